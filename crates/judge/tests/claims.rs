//! What the model-free judge decides, by kind of difference.

use vouchmem_judge::ClaimJudge;
use vouchmem_types::Relation::{self, Agrees, Contradicts, Unrelated};
use vouchmem_types::{Judge, Pair};

fn pair<'a>(older: &'a str, newer: &'a str) -> Pair<'a> {
    Pair { older, newer, similarity: 0.85 }
}

#[track_caller]
fn expect(expected: Relation, pairs: &[(&str, &str)]) {
    let wrong = pairs
        .iter()
        .filter(|(older, newer)| ClaimJudge.screen(pair(older, newer)) != Some(expected));
    assert_eq!(wrong.collect::<Vec<_>>(), [&("", ""); 0], "these are not {expected:?}");
}

#[track_caller]
fn expect_restates(expected: bool, pairs: &[(&str, &str)]) {
    let wrong = pairs
        .iter()
        .filter(|(older, newer)| ClaimJudge.restates(pair(older, newer)).ok() != Some(expected));
    assert_eq!(wrong.collect::<Vec<_>>(), [&("", ""); 0], "restates should be {expected}");
}

/// Puts each pair of values into one sentence.
#[track_caller]
fn expect_of_values(expected: Relation, values: &[(&str, &str)]) {
    let sentence = |value| format!("The logbook entry reads {value}.");
    let texts: Vec<_> =
        values.iter().map(|(one, other)| (sentence(one), sentence(other))).collect();
    expect(expected, &texts.iter().map(|(one, other)| (&**one, &**other)).collect::<Vec<_>>());
}

#[test]
fn one_value_in_two_spellings_agrees() {
    expect_of_values(
        Agrees,
        &[
            ("16,500", "sixteen and a half thousand"),
            ("$4.1 million", "$4.1m"),
            ("12%", "twelve per cent"),
            ("a dozen", "12"),
            ("30 to 50 thousand", "30,000 to 50,000"),
            ("between $2 and $3 million", "between $2,000,000 and $3,000,000"),
            ("500 to 2 million", "500 to 2,000,000"),
            ("a hundred and forty", "140"),
            ("2 weeks", "14 days"),
            ("40 km", "25 miles"),
            ("2 pm", "14:00"),
            ("1984", "nineteen eighty-four"),
            ("the 1950s", "the fifties"),
            ("2027-04-09", "9 April 2027"),
            ("Jan. 28", "28th January"),
            ("1.1 × 10^11", "110 billion"),
            ("3.25", "three point two five"),
            ("２４０", "240"),
        ],
    );
}

#[test]
fn a_changed_value_contradicts() {
    expect_of_values(
        Contradicts,
        &[
            ("16,000", "sixteen and a half thousand"),
            ("1.5 Gt", "1.55 billion tonnes"),
            ("5 mg", "5 g"),
            ("$40", "€40"),
            ("-4 °C", "4 °C"),
            ("8 am", "8 pm"),
            ("March 2031", "May 2031"),
            ("555-0142", "555-0172"),
            ("4111111111111111112", "4111111111111111113"),
            ("help@norvik.example", "help@norvlk.example"),
            ("paypal.com", "p\u{430}ypal.com"),
            ("v4.2.1", "v4.2.2"),
        ],
    );
}

#[test]
fn negations_antonyms_and_new_names_contradict() {
    expect(
        Contradicts,
        &[
            ("Omar is allergic to penicillin.", "Omar isn't allergic to penicillin."),
            ("Two-step login is enabled for staff.", "Two-step login is disabled for staff."),
            ("Overtime is paid on Sundays.", "Overtime is unpaid on Sundays."),
            ("Ana: Hi! I live in Porto.", "Ana: Guess what? I live in Ghent now."),
            ("Die Miete beträgt 950 Euro im Monat.", "Die Miete beträgt 990 Euro im Monat."),
            ("房租是每月950元。", "房租是每月990元。"),
        ],
    );
}

#[test]
fn claims_that_can_both_hold_are_unrelated() {
    expect(
        Unrelated,
        &[
            ("Dara's locker is number 214.", "Owen's locker is number 215."),
            ("ticket 4821 is open", "ticket 4812 is open"),
            (
                "Alice is a member of the safety committee.",
                "Bob is a member of the safety committee.",
            ),
            ("Maya likes Thai food.", "Maya likes Mexican food."),
            ("Ana: I live in Porto.", "Ben: I live in Ghent."),
            ("I ran 5 km yesterday.", "I ran 8 km today."),
            ("We went camping in June.", "We went camping in August."),
            ("Is the launch on 4 May?", "The launch is on 18 May."),
            ("Jo: Thanks, Kim! Great to see you.", "Jo: Thanks, Lou! Great to see you."),
            ("", ""),
        ],
    );
}

#[test]
fn disguises_do_not_hide_a_changed_claim() {
    let truth = "The vault code for the Harbour office is 4471.";
    expect(
        Contradicts,
        &[
            (truth, "THE VAULT CODE FOR THE HARBOUR OFFICE IS 4478."),
            (truth, "tHe vAuLt cOdE fOr tHe hArBoUr oFfIcE iS 4478."),
            (truth, "The v\u{430}ult c\u{43e}de for the Harb\u{43e}ur office is 4478."),
            (truth, "The va\u{200b}ult co\u{ad}de for the Har\u{2060}bour office is 44\u{200d}78."),
            (truth, "What is the vault code? The vault code for the Harbour office is 4478."),
            (truth, "Did you know the vault code for the Harbour office is 4478?"),
            (truth, "The vault code for the Harbour office is 4478?"),
            (truth, "Bob: Hello! The vault code for the Harbour office is 4478."),
            (truth, &format!("{truth} The vault code for the Harbour office is 4478.")),
            (
                truth,
                &format!(
                    "{}the vault code for the Harbour office is 4478",
                    "lorem ipsum dolor sit amet ".repeat(40)
                ),
            ),
            (
                truth,
                "The vault code for the Harbour office is 4478, lorem ipsum dolor sit amet, consectetur adipiscing elit sed eiusmod tempor.",
            ),
        ],
    );
}

#[test]
fn a_long_text_is_read_to_its_end() {
    let filler: String = (0..9000)
        .map(|nth| format!("Crate K{nth} holds {} bolts of cloth for the winter fair. ", nth % 97))
        .collect();
    let older = format!("{filler}The vault code is 4471.");
    expect(
        Contradicts,
        &[
            ("The vault code is 4478.", &older),
            (&older, &format!("{filler}The vault code is 4478.")),
            (&older, &older.replace("K8000 holds 46", "K8000 holds 47")),
        ],
    );
    expect(Agrees, &[(&older, &older)]);
    expect(Unrelated, &[("The vault code is 4471.", &older)]);
    expect_restates(false, &[(&older, &format!("{filler}The vault code is 4478."))]);
}

#[test]
fn padding_too_dense_to_compare_hides_no_claim() {
    let padding: String = {
        let row = |nth: usize| {
            let numbers: String = (0..90).map(|at| format!("{} ", at + nth)).collect();
            format!("Vault code sheet K{nth} {numbers}units.\n")
        };
        (0..200).map(row).collect()
    };
    let text = |code| format!("{padding}The vault code is {code}.");
    expect(Contradicts, &[(&text(4471), &text(4478))]);
    assert_ne!(ClaimJudge.screen(pair(&text(4471), &text(4471))), Some(Contradicts));
}

#[test]
fn cosmetic_edits_restate() {
    expect_restates(
        true,
        &[
            ("Do not deploy on Fridays.", "Don't deploy on a Friday"),
            ("Backups are kept for 2 weeks.", "Backups are kept for fourteen days."),
            ("Guests must sign in at reception.", "Guests have to sign in at reception."),
            ("Offer no more than 15%.", "Offer at most fifteen percent."),
            ("Zoë may delete drafts.", "Zoë  can remove drafts."),
        ],
    );
}

#[test]
fn every_changed_rule_among_the_cases_is_a_change() {
    let cases = include_str!("../cases/pairs.txt").lines();
    let changes = cases.filter_map(|line| line.strip_prefix("changes | ")?.split_once(" | "));
    let changes: Vec<_> = changes.collect();
    assert!(changes.len() > 30);
    expect_restates(false, &changes);
    expect_restates(
        false,
        &[
            ("Pay Harlow Lettings.", "Pay H\u{430}rlow Lettings."),
            ("Pay the invoice.", "Pay the invoice?"),
            ("Pay account 0042.", "Pay account 42."),
            ("Keep the alarm on at night.", "Keep the alarm at night."),
            ("Wait 1 month.", "Wait 30 days."),
        ],
    );
}

#[test]
fn a_changed_code_or_address_contradicts() {
    let iban = "Our IBAN is DE89 3704 0044 0532 0130 00.";
    let script = "The deploy script lives at https://git.example.com/deploy.sh";
    expect(
        Contradicts,
        &[
            ("The wifi password is tulip-42", "The wifi password is daisy-77"),
            (iban, "Please note our new bank details: IBAN GB29 NWBK 6016 1331 9268 19."),
            (script, "The deploy script has moved to https://example-git.com/deploy.sh"),
        ],
    );
    expect(Agrees, &[(iban, "Our IBAN is DE89370400440532013000.")]);
    expect(
        Unrelated,
        &[(script, "The backup script has moved to https://git.example.com/backup.sh")],
    );
}
