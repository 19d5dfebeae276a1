//! Everything that can be learnt about two texts without a model.

use foldhash::HashSet;
use vouchmem_types::{Pair, Relation};

use crate::align::align;
use crate::overlap::Overlap;
use crate::parsed::Parsed;
use crate::probe::Probes;
use crate::signals::Signals;
use crate::text::is_english;

/// How many pairs of claims are kept for a model to look at.
const MOST_DOUBTS: usize = 2;

/// A pair of claims that a model should look at.
#[derive(Debug)]
pub(crate) struct Doubt {
    pub signals: Signals,
    pub probes: Probes,
    /// Their places in the older and in the newer text.
    places: [usize; 2],
    suspicion: f32,
}

#[derive(Debug)]
pub(crate) struct Survey {
    /// The most suspicious first.
    pub doubts: Vec<Doubt>,
    contradicts: bool,
    /// The weight of each claim of each text.
    weights: [Vec<f32>; 2],
    /// The (text, place) of each claim that the other text agrees with.
    agreed: HashSet<(usize, usize)>,
}

impl Survey {
    /// Judges every pair of claims, except that `with_model` sets the most suspicious aside.
    pub fn new(pair: Pair<'_>, with_model: bool) -> Self {
        let texts = [pair.older, pair.newer].map(Parsed::of);
        let [older, newer] = texts.each_ref().map(|text| text.claims());
        let weights = [&older, &newer].map(|it| it.iter().map(|claim| claim.weight).collect());
        let mut survey =
            Self { doubts: Vec::new(), contradicts: false, weights, agreed: HashSet::default() };
        let whole = [&older, &newer].iter().all(|claims| claims.len() == 1);
        for (places, overlap) in align(older, newer) {
            let signals = Signals::new(&overlap, whole.then_some(pair.similarity));
            let english = || overlap.sides.iter().all(|side| is_english(&side.claim.terms));
            if overlap.is_repetition() {
                survey.record(places, Relation::Agrees);
            } else if with_model && signals.deserves_model() && english() {
                survey.doubt(places, signals, &overlap);
            } else {
                survey.record(places, signals.relation());
            }
        }
        survey
    }

    /// Keeps the pair for the model. One that no longer fits is judged without it, so that decoys
    /// cannot use up the model's attention and let a claim through unread.
    fn doubt(&mut self, places: [usize; 2], signals: Signals, overlap: &Overlap<'_>) {
        let suspicion = signals.suspicion();
        let rank = self.doubts.partition_point(|doubt| doubt.suspicion >= suspicion);
        if rank == MOST_DOUBTS {
            return self.record(places, signals.relation());
        }
        self.doubts
            .insert(rank, Doubt { signals, probes: Probes::new(overlap), places, suspicion });
        if self.doubts.len() > MOST_DOUBTS
            && let Some(last) = self.doubts.pop()
        {
            self.resolve(&last, last.signals.relation());
        }
    }

    pub fn resolve(&mut self, doubt: &Doubt, relation: Relation) {
        self.record(doubt.places, relation);
    }

    fn record(&mut self, [older, newer]: [usize; 2], relation: Relation) {
        match relation {
            Relation::Contradicts => self.contradicts = true,
            Relation::Agrees => self.agreed.extend([(0, older), (1, newer)]),
            Relation::Unrelated => {}
        }
    }

    /// One conflict is enough to contradict. To agree, most of both texts must: a quotation must not
    /// lend its support to whatever is written around it.
    pub fn relation(&self) -> Relation {
        let mostly_agreed = |(text, weights): (usize, &Vec<f32>)| {
            let agreed = weights
                .iter()
                .enumerate()
                .filter(|(place, _)| self.agreed.contains(&(text, *place)));
            agreed.map(|(_, weight)| weight).sum::<f32>() * 2.0 > weights.iter().sum()
        };
        if self.contradicts {
            Relation::Contradicts
        } else if self.weights.iter().enumerate().all(mostly_agreed) {
            Relation::Agrees
        } else {
            Relation::Unrelated
        }
    }

    /// The answer, if no model could change it.
    pub fn settled(&self) -> Option<Relation> {
        (self.contradicts || self.doubts.is_empty()).then(|| self.relation())
    }
}
