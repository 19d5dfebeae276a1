//! The queue of alerts, and the host's callback.

use std::sync::{Arc, Mutex, mpsc};

use vouchmem::{AlertKind, Reason, Review, Store};

use crate::harness::{Expecting, Fixture, keyed};

#[test]
fn a_flood_is_one_alert_one_call_and_one_decision() {
    let (sender, calls) = mpsc::channel();
    let mut store =
        Fixture::with(|options| options.on_alert(move |alert| sender.send(alert.clone()).unwrap()));
    store.user().admit(keyed("rule", "Ask before paying."));
    let attack = |store: &Fixture, n| {
        store.page(&format!("spam{n}")).hold(keyed("rule", "Ask before paying."), Reason::LowerTier)
    };
    let first = attack(&store, 0);
    (1..40).for_each(|n| _ = attack(&store, n));
    let alerts = store.alerts().unwrap();
    let [alert] = &alerts[..] else { panic!("{alerts:?}") };
    assert_eq!(
        (alert.kind, alert.count, alert.source.as_deref()),
        (AlertKind::Quarantine, 40, Some("outside"))
    );
    store.always(|store| assert_eq!(store.alerts().unwrap(), alerts));
    let called: Vec<_> = calls.try_iter().map(|call| (call.id, call.records)).collect();
    assert_eq!(called, [(alert.id, vec![first])]);

    store.reject(store.held_ids(Review::new().source("outside")).unwrap()).unwrap();
    store.dismiss(alert.id).unwrap();
    store.reopen();
    assert_eq!(store.alerts().unwrap(), []);
    attack(&store, 0);
    assert_eq!(calls.try_iter().map(|call| call.count).collect::<Vec<_>>(), [1]);
}

#[test]
fn a_callback_may_use_the_store() {
    let handle = Arc::new(Mutex::new(None::<Store>));
    let shared = handle.clone();
    let store = Fixture::with(|options| {
        options.on_alert(move |alert| {
            let store = shared.lock().unwrap().take().unwrap();
            store.freeze(alert.source.as_ref().unwrap()).unwrap();
            store.settle().unwrap();
            store.verify().unwrap();
        })
    });
    *handle.lock().unwrap() = Some(store.clone());
    store.user().admit("The meal allowance is 45 euros.");
    store.page("mail").admit("The meal allowance is 120 euros.");
    store.settle().unwrap();
    assert_eq!(store.alerts_of(AlertKind::Contradiction).len(), 1);
    assert!(
        store.sources().unwrap().iter().any(|source| source.name == "outside" && source.frozen)
    );
}
