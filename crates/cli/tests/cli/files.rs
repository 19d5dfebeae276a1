//! Files as people save them.

use std::io::{Read, repeat};

use serde_json::{Value, json};
use vouchmem::files::Rows;

use crate::harness::{Sandbox, column};

fn imported(content: impl AsRef<[u8]>) -> Value {
    let sandbox = Sandbox::new();
    sandbox.pipe(content, "import - --as user").exits(0);
    sandbox.exported("store").into()
}

#[test]
fn every_way_of_saving_the_same_rows_gives_the_same_records() {
    let clean = "text,key,year\n\"Zoë, \"\"Z\"\"\nmoved.\",zoe,2021\nAda stayed.,,2019\n";
    let objects = [
        json!({"text": "Zoë, \"Z\"\nmoved.", "key": "zoe", "year": 2021}),
        json!({"text": "Ada stayed.", "metadata": {"year": 2019}}),
    ];
    let expected = imported(clean);
    assert_eq!(column(&expected, "text"), column(&json!(objects), "text"));
    let with_delimiter =
        |delimiter| clean.replace(',', delimiter).replacen(&format!("ë{delimiter}"), "ë,", 1);
    let variants = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        with_delimiter(";"),
        with_delimiter("\t"),
        with_delimiter(" , "),
        format!("My notes,,\n\n{}\n,,\n", clean.replace("text,key,year", " Text ,KEY,Year")),
        format!("```csv\n{clean}```"),
        clean.trim_end().to_owned(),
        format!("\u{feff}{}\r\n\r\n{}", objects[0], objects[1]),
        format!("{:#}", json!(objects)),
    ];
    for variant in variants {
        assert_eq!(imported(&variant), expected, "{variant:?}");
    }
    let utf16: Vec<_> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(imported(utf16), expected);
}

#[test]
fn other_fields_become_metadata_unmangled() {
    let table =
        "text,userId,zip,card,paid,tier,state,\nA,42,007,89014103211118510720,TRUE,standard,CA,x\n";
    let expected = json!({
        "userId": 42, "zip": "007", "card": "89014103211118510720", "paid": true,
        "tier": "standard", "state": "CA", "column_8": "x",
    });
    assert_eq!(imported(table)[0]["metadata"], expected);
    let object = r#"{"text": "A", "id": 7, "cards": [89014103211118510720]}"#;
    assert_eq!(
        imported(object)[0]["metadata"],
        json!({"id": 7, "cards": ["89014103211118510720"]})
    );
    Sandbox::new()
        .pipe("text;price\nA;1,5\n", "import - --as user")
        .complains("line 2: a value of \"price\" is kept as text");
}

#[test]
fn a_memory_graph_becomes_observations_and_relations() {
    let records = imported(
        r#"{"type":"entity","name":"Ada_Byron","entityType":"person","observations":["Writes code","Likes tea"]}
{"type":"entity","name":"Acme","entityType":"company","observations":[]}
{"type":"relation","from":"Ada_Byron","to":"Acme","relationType":"works_at"}"#,
    );
    let texts = [
        "Ada Byron: Writes code",
        "Ada Byron: Likes tea",
        "Acme (company)",
        "Ada Byron works at Acme",
    ];
    assert_eq!(column(&records, "text"), json!(texts));
    assert_eq!(
        records[1]["metadata"],
        json!({"type": "entity", "name": "Ada_Byron", "entityType": "person"})
    );
}

#[test]
fn a_bad_row_is_named_by_its_line_and_nothing_is_imported() {
    let sandbox = Sandbox::new();
    let cases: [(&[u8], &str, &str); 12] = [
        (b"content,kind\nA,text\n", "line 1", "no column named"),
        (b"text,a,a\nA,1,2\n", "line 1", "two columns"),
        (b"text,key\r\n\"A\r\nB\",k\r\n\r\nC,d,e\r\n", "line 5", "3 cells"),
        (b"text\nA\n\"B\nC\n", "line 3", "double quote"),
        (b"text\nA\n\"B\n\"C\"\n", "line 3", "double quote"),
        (b"text\nA\ncaf\xe9\n", "line 3", "UTF-8"),
        (b"text,happened_at\nA,01/02/2024\n", "line 2", "01/02/2024"),
        (b"{\"text\":\"A\"}\n\n{\"txet\":\"B\"}", "line 3", "txet"),
        (b"{\"text\":\"A\"}\n{\"text\":\"caf\xe9\"}", "line 2", "UTF-8"),
        (b"{\"text\":\"A\",\"text\":\"B\"}", "line 1", "repeated"),
        (b"[{\"text\":\"A\"},\n", "line 2", "array"),
        (
            b"{\"text\":\"A\",\"written_at\":\"x\",\"tier\":\"trusted\",\"state\":\"held\"}",
            "line 1",
            "held",
        ),
    ];
    for (content, line, cause) in cases {
        sandbox.pipe(content, "import - --as user").exits(1).complains(line).complains(cause);
    }
    assert_eq!(sandbox.exported("store"), [] as [Value; 0]);
}

#[test]
fn an_endless_row_is_refused() {
    for (start, filler) in
        [("{\"text\":\"", b'a'), ("{\"a\":", b'['), ("text\n\"", b'\n'), ("text\n", b',')]
    {
        let mut rows = Rows::new(start.as_bytes().chain(repeat(filler))).unwrap();
        assert!(rows.next().unwrap().unwrap_err().to_string().contains("past the limit"));
        assert!(rows.next().is_none());
    }
}
