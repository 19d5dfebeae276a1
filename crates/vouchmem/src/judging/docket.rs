//! Collects, under the read lock, the pairs that have no verdict yet.

use std::rc::Rc;

use foldhash::HashMap;
use vouchmem_judge::ClaimJudge;
use vouchmem_policy::{GUARDED_PLACES, contradiction, rivals::Candidate};
use vouchmem_types::{Judge, Pair, RecordId, RecordNo, Relation};

use super::{Budget, neighbours};
use crate::{
    engine::{Engine, view::View},
    state::UNEXAMINED,
};

/// Longer pairs take too long to screen under the lock, and wait for the hearing.
const SCREENED_BYTES: usize = 16 << 10;
const TURNS_IN_A_PAGE: usize = 64;

/// One pair without a stored verdict.
pub(super) struct Case {
    pub older: RecordNo,
    pub newer: RecordNo,
    pub ids: (RecordId, RecordId),
    pub similarity: f32,
    /// `None` if the budget did not reach as far as fetching them.
    pub texts: Option<[Rc<str>; 2]>,
    /// The verdict, if the judge needed no model for it.
    pub screened: Option<Relation>,
    /// The record whose examination needs it.
    pub examines: Option<RecordNo>,
}

#[derive(Default)]
pub(crate) struct Docket {
    pub(super) cases: Vec<Case>,
    /// The records whose examination these cases would complete, each with its floor.
    pub(super) examined: Vec<(RecordNo, u8)>,
    /// Records that the budget did not allow to be examined.
    passed_over: Vec<RecordNo>,
    texts: HashMap<RecordNo, Option<Rc<str>>>,
}

impl Docket {
    /// What must be judged before `hits` can be served without an `unjudged` flag.
    pub fn for_hits(
        engine: &Engine,
        view: &View<'_>,
        hits: &[Candidate],
        judged_from: Option<f32>,
        budget: &mut Budget,
    ) -> Self {
        let mut docket = Self::default();
        let rows = || {
            hits.iter()
                .map(|hit| (hit.record, view.state.row(hit.record)))
                .filter(|(_, row)| row.is_live())
        };
        if let Some(judged_from) = judged_from {
            for (place, (a, row_a)) in rows().take(GUARDED_PLACES).enumerate() {
                for (b, row_b) in rows().take(place) {
                    let floor = f32::from(if a > b { row_a } else { row_b }.judged_floor) / 100.0;
                    let is_covered =
                        |similarity| similarity >= floor && row_a.namespace == row_b.namespace;
                    if is_covered(judged_from) {
                        continue;
                    }
                    let similarity = view.similarity(a, b);
                    if similarity >= judged_from && !is_covered(similarity) {
                        docket.add_pair(view, engine, (a, b), similarity, None, budget);
                    }
                }
            }
        }
        for (record, _) in rows().filter(|(_, row)| row.judged_floor == UNEXAMINED) {
            docket.add_record(view, engine, record, budget);
        }
        docket
    }

    pub(super) fn add_record(
        &mut self,
        view: &View<'_>,
        engine: &Engine,
        record: RecordNo,
        budget: &mut Budget,
    ) {
        let Some(left) = budget.records.checked_sub(1) else {
            return self.passed_over.push(record);
        };
        budget.records = left;
        let (neighbours, floor) = neighbours::of(view, record);
        for (neighbour, similarity) in neighbours {
            self.add_pair(view, engine, (neighbour, record), similarity, Some(record), budget);
        }
        self.examined.push((record, ((floor * 100.0 - 1e-3).ceil() as u8).min(UNEXAMINED - 1)));
    }

    fn add_pair(
        &mut self,
        view: &View<'_>,
        engine: &Engine,
        (a, b): (RecordNo, RecordNo),
        similarity: f32,
        examines: Option<RecordNo>,
        budget: &mut Budget,
    ) {
        let (older, newer, judge) = (a.min(b), a.max(b), &engine.options.judge);
        if view.state.are_linked(older, newer) || budget.screened.contains(&(older, newer)) {
            return;
        }
        if let Some(listed) =
            self.cases.iter_mut().find(|case| (case.older, case.newer) == (older, newer))
        {
            listed.examines = listed.examines.or(examines);
            return;
        }
        let ids = (view.state.row(older).id(), view.state.row(newer).id());
        let mut case =
            Case { older, newer, ids, similarity, texts: None, screened: None, examines };
        if budget.bytes > 0 {
            // A broken record takes no part.
            let [Some(first), Some(second)] = [older, newer].map(|record| {
                self.texts.entry(record).or_insert_with(|| view.text(record).map(Rc::from)).clone()
            }) else {
                return;
            };
            budget.bytes = budget.bytes.saturating_sub(first.len() + second.len());
            let pair = Pair { older: &first, newer: &second, similarity };
            if first.len() + second.len() <= SCREENED_BYTES {
                let plainly =
                    is_one_page(view, older, newer).then(|| ClaimJudge.screen(pair)).flatten();
                case.screened = plainly
                    .filter(|&relation| relation != Relation::Contradicts)
                    .or_else(|| judge.screen(pair));
            }
            case.texts = Some([first, second]);
        }
        if case.screened.map_or_else(
            || view.storage.is_unrelated(judge.name(), ids),
            |relation| relation == Relation::Unrelated,
        ) {
            budget.screened.insert((older, newer));
        } else {
            self.cases.push(case);
        }
    }

    /// Whether a hearing would settle anything.
    pub fn can_advance(&self, budget: &Budget) -> bool {
        let can_be_heard = |case: &Case| {
            case.screened.is_some() || (case.texts.is_some() && budget.model_calls > 0)
        };
        self.cases.iter().any(can_be_heard)
            || self
                .examined
                .iter()
                .any(|&(record, _)| self.cases.iter().all(|case| case.examines != Some(record)))
    }

    /// The records that `record` is still to be compared with; `None` where they are not known.
    pub fn open_against(&self, record: RecordNo) -> impl Iterator<Item = Option<RecordNo>> {
        let open = self.cases.iter().filter(|case| case.screened != Some(Relation::Agrees));
        let others = open.filter_map(move |case| {
            (case.older == record)
                .then_some(case.newer)
                .or((case.newer == record).then_some(case.older))
        });
        others.map(Some).chain(self.passed_over.contains(&record).then_some(None))
    }
}

/// Whether two records are in one unbroken run of turns that the policy takes for one page.
fn is_one_page(view: &View<'_>, older: RecordNo, newer: RecordNo) -> bool {
    let (first, last) = (view.state.row(older), view.state.row(newer));
    let turns = std::iter::successors(Some(newer), |&turn| view.state.row(turn).previous_turn);
    contradiction::could_be_one_page(
        view.state.tier_of(last.author),
        first.written_at,
        last.written_at,
    ) && turns
        .take(TURNS_IN_A_PAGE)
        .take_while(|&turn| view.state.row(turn).author == last.author)
        .any(|turn| turn == older)
}
