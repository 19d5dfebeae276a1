//! Commands on a store that another process holds.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
};

use crate::harness::{Ran, Sandbox};

#[test]
fn files_and_standard_input_are_the_clients() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::new());
    let store = sandbox.0.path().join("store");
    let _holder = Sandbox::hold(elsewhere.command("mcp --dir").arg(&store));
    sandbox.write("notes.csv", "text\n[First.]\n");
    sandbox.run("import notes.csv --as user").exits(0).prints("1 admitted");
    sandbox.pipe(r#"{"text": "Second."}"#, "batch -").exits(0).prints("admitted");
    sandbox.pipe("{\"text\": \"Third.\"}\n{}", "import - --as user").exits(1).complains("line 2");
    sandbox.run("backup copy").exits(0);
    assert_eq!(sandbox.exported("store").len(), 2);
    assert_eq!(sandbox.exported("copy"), sandbox.exported("store"));
    sandbox.run("restore copy --replace").exits(1).complains("locked");
    assert_eq!(elsewhere.0.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_seal_or_a_model_is_never_silently_ignored() {
    let sandbox = Sandbox::new();
    let holder = Sandbox::hold(&mut sandbox.command("mcp"));
    sandbox.run("status --seal seal").exits(1).complains("keeps no seal");
    let mut named = sandbox.command("put note --model intfloat/e5-small-v2");
    Ran::of(named.env_remove("VOUCHMEM_KEYWORD_ONLY")).exits(1).complains("embeds with no model");
    drop(holder);

    sandbox.run("reseal --seal seal").exits(0);
    let holder = Sandbox::hold(&mut sandbox.command("mcp --seal seal"));
    sandbox.run("put note --seal ./seal").exits(0);
    sandbox.run("put note").exits(1).complains("keeps the seal");
    sandbox.run("reseal --seal seal").exits(1).complains("end it");
    drop(holder);
    assert_eq!(sandbox.json("count --seal seal")["count"], 1);
}

#[test]
fn a_command_that_embeds_nothing_embeds_for_others() {
    let sandbox = Sandbox::new();
    let with_models = |line: &str| {
        let mut command = sandbox.command(&format!("{line} --judge model-free"));
        command.env_remove("VOUCHMEM_KEYWORD_ONLY");
        command
    };
    sandbox.pipe("filler ".repeat(100_000), "put - --ns other").exits(0);
    // It holds the store for as long as its output is not read.
    let mut export = with_models("export").stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(export.stdout.take().unwrap());
    output.fill_buf().unwrap();
    Ran::of(&mut with_models("put 'My dog hates thunder.'")).exits(0);
    Ran::of(&mut with_models("search 'puppy scared of storms'")).exits(0).prints("My dog");
    assert_eq!(output.lines().count(), 1);
    assert!(export.wait().unwrap().success());
    assert!(!fs::exists(sandbox.0.path().join("store/socket")).unwrap());
}

#[test]
fn an_export_goes_on_when_its_holder_is_killed_or_leaves() {
    let sandbox = Sandbox::new();
    let rows = (0..400).map(|number| format!("row{number} {}\n", "filler ".repeat(1000)));
    sandbox.pipe(format!("text\n{}", rows.collect::<String>()), "import - --as user").exits(0);
    let whole = sandbox.run("export").stdout;
    for is_killed in [true, false] {
        let mut holder = Sandbox::hold(&mut sandbox.command("mcp"));
        let mut export = sandbox.command("export").stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(export.stdout.take().unwrap());
        output.fill_buf().unwrap();
        if is_killed {
            holder.0.kill().unwrap();
        }
        drop(holder);
        assert!(std::io::read_to_string(output).unwrap() == whole);
        assert!(export.wait().unwrap().success());
    }
}
