//! Feeds one of vouchmem's parsers with made-up input. `fuzz/run` builds this with libFuzzer and
//! coverage; an ordinary build only replays inputs.
#![cfg_attr(fuzzing, no_main)]

#[cfg(fuzzing)]
mod guided;
mod targets;

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let target = targets::named(&arguments.next().unwrap_or_default());
    let paths: Vec<_> = arguments.collect();
    for path in &paths {
        println!("{path}: accepted: {}", target.feed(&std::fs::read(path)?));
    }
    if paths.is_empty() {
        let accepted = target.seeds().iter().filter(|seed| target.feed(seed)).count();
        println!("{accepted} seeds accepted");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::targets;

    #[test]
    fn every_seed_is_accepted_and_its_mutants_cause_no_panic() {
        for (name, make) in targets::ALL {
            let (target, mut random) = (make(), StdRng::seed_from_u64(1));
            let seeds = target.seeds();
            assert!(seeds.iter().all(|seed| target.feed(seed)), "a seed of {name} is refused");
            for seed in seeds.iter().cycle().take(1000) {
                let mut mutant = seed.clone();
                for _ in 0..random.random_range(1..4) {
                    mutant[random.random_range(0..seed.len())] ^= 1 << random.random_range(0..8);
                }
                target.feed(&mutant);
            }
        }
    }
}
