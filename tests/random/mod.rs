//! Seeded random operations against a plain model. `VOUCHMEM_SEEDS=100..200` runs other seeds.

mod filters;
mod model;
mod reads;
mod writes;

use model::{Model, Row};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IteratorRandom};
use vouchmem::{Clock, Policy, Session, Tier, Timestamp};

use crate::harness::{Fixture, HOUR, ToyEmbedder, word};

const STEPS: usize = 900;
const TIERS: [Tier; 3] = [Tier::Untrusted, Tier::Standard, Tier::Trusted];
const NAMESPACES: [&str; 6] = ["acme", "acme", "acme/al", "acme/al/work", "acme/alice", "bolt"];
const KEYS: [&str; 4] = ["rules/pay", "rules/travel", "rules", "home"];
const TAGS: [&str; 3] = ["red", "green", "blue"];
const CITIES: [&str; 4] = ["Lagos", "Lima", "Oslo", "Pune"];

fn source_of(tier: Tier) -> &'static str {
    ["outside", "agent", "user"][tier as usize]
}

struct Run {
    store: Fixture,
    model: Model,
    random: StdRng,
    graphs_built: usize,
}

impl Run {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())]
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }

    fn row(&mut self, is_wanted: impl Fn(&Row) -> bool) -> Option<usize> {
        (0..self.model.rows.len())
            .filter(|&n| is_wanted(&self.model.rows[n]))
            .choose(&mut self.random)
    }

    fn text(&mut self) -> String {
        [0; 5].map(|_| word(self.random.random_range(0..300))).join(" ")
    }

    /// On the hour like every write, so that bounds are often met exactly.
    fn past_time(&mut self) -> Timestamp {
        self.model.now - HOUR * self.random.random_range(0..80)
    }

    /// A new session has read nothing, so what it writes has its source's tier.
    fn session(&self, (tier, namespace): (Tier, &str)) -> Session {
        self.store.of(source_of(tier)).within(namespace).unwrap()
    }

    fn step(&mut self) {
        match self.random.random_range(0..400) {
            0..100 => self.put_batch(),
            100..120 => self.compare_and_set(),
            120..160 => self.update(),
            160..172 => self.rollback(),
            172..210 => self.delete(),
            210..225 => self.undelete(),
            225..250 => self.review(),
            250..280 => self.get(),
            280..305 => self.list(),
            305..360 => self.search(),
            360..386 => {
                self.store.clock.advance(HOUR * self.random.random_range(1..5));
                self.model.now = self.store.clock.now();
                self.model.expire();
            }
            386..392 => self.settle(),
            392..395 => self.check_all(),
            395..398 => self.store.reopen(),
            398 => self.store.restore_from_backup(),
            _ => self.store.repair().unwrap(),
        }
    }

    fn settle(&mut self) {
        let built = &mut self.graphs_built;
        self.store
            .settle_with(|progress| *built += usize::from(progress.stage == "building graphs"))
            .unwrap();
    }
}

/// Returns how many graphs were built in the foreground.
fn run(seed: u64, in_background: bool) -> usize {
    println!("seed {seed}");
    let mut policy = Policy::default();
    policy.rate.floor = u32::MAX;
    let store = Fixture::with(|options| {
        let options = options.embedder(ToyEmbedder::new("toy", 127)).policy(policy);
        options.segment_size(48).background_work(in_background)
    });
    let mut model = Model::default();
    model.now = store.clock.now();
    let mut run = Run { store, model, random: StdRng::seed_from_u64(seed), graphs_built: 0 };
    (0..STEPS).for_each(|_| run.step());
    run.check_all();
    run.graphs_built
}

fn seeds() -> std::ops::Range<u64> {
    let range = std::env::var("VOUCHMEM_SEEDS").unwrap_or("0..3".to_owned());
    let (first, end) = range.split_once("..").expect("a range, such as 100..200");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn the_store_matches_the_model() {
    for seed in seeds() {
        assert!(run(seed, false) >= 2, "too few graphs were built");
    }
}

#[test]
fn background_work_changes_no_answer() {
    run(seeds().end, true);
}
