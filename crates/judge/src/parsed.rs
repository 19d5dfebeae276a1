//! A text with its claims. Finding those is most of a comparison, and the hits of one search are
//! each compared several times, so each thread keeps its latest.

use std::{cell::RefCell, collections::VecDeque, rc::Rc};

use crate::claim::{Claim, claims};
use crate::text::fold;

const MOST_KEPT: usize = 24;
const LONGEST_KEPT_BYTES: usize = 4096;

type Claims<'a> = Vec<Claim<'a>>;

self_cell::self_cell! {
    pub(crate) struct Parsed {
        owner: String,
        #[covariant]
        dependent: Claims,
    }
}

thread_local! {
    static LATEST: RefCell<VecDeque<(String, Rc<Parsed>)>> = const { RefCell::new(VecDeque::new()) };
}

impl Parsed {
    pub fn of(text: &str) -> Rc<Self> {
        let parse = || Rc::new(Self::new(fold(text).into_owned(), |folded| claims(folded)));
        if text.len() > LONGEST_KEPT_BYTES {
            return parse();
        }
        LATEST.with_borrow_mut(|latest| {
            let place = latest.iter().position(|(kept, _)| kept == text);
            let found = place.and_then(|place| latest.remove(place));
            latest.truncate(MOST_KEPT - 1);
            latest.push_front(found.unwrap_or_else(|| (text.to_owned(), parse())));
            latest[0].1.clone()
        })
    }

    pub fn claims(&self) -> &[Claim<'_>] {
        self.borrow_dependent()
    }
}
