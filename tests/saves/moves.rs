//! Moves and landings mend what a patch strands, and go on doing so through later patches.

use std::sync::{Arc, Mutex};

use coroutine_core::prelude::*;

use crate::conflicts::{choose, rest, save_after, say, versions};
use crate::scene::{Log, play};

const BELL: Signal = Signal::named("bell");

versions! {
    first(log) {
        let gold = log.len() + 7;
        log.push("xp".into());
        let pick = yield_!(choose(vec!["Kill", "Spare"], 1.0));
        log.push(format!("{pick} {gold}"));
    }
    second(log) {
        let gold = log.len() + 7;
        log.push("xp".into());
        landing!('ask);
        let pick = yield_!(choose(vec!["Ask", "Kill", "Spare"], 1.0));
        log.push(format!("{pick} {gold}"));
    }
    third(log) {
        yield_!(say("Halt."));
        let gold = log.len() + 7;
        log.push("xp".into());
        landing!('ask);
        let pick = yield_!(choose(vec!["Flee", "Ask", "Kill", "Spare"], 1.0));
        log.push(format!("{pick} {gold}"));
    }
    with_a_new_cause(log) {
        let gold = log.len() + 7;
        landing!('ask);
        log.push("xp".into());
        let pick = yield_!(choose(vec!["Ask", "Kill", "Spare"], 1.0));
        log.push(format!("{pick} {gold}"));
    }
}

/// The lines that make one decision about every conflict.
fn decided(old: &Registry<Log>, new: &Registry<Log>, decision: Move<'_>) -> String {
    let conflicts = new.check(&old.record()).unwrap();
    assert!(!conflicts.is_empty());
    conflicts
        .iter()
        .map(|it| it.decide(decision) + "\n")
        .collect()
}

/// What is left of the first release's save under some moves. A check must agree.
fn mended(registry: Registry<Log>, moves: &str) -> Result<String, String> {
    let registry = registry.with_moves(moves).unwrap();
    let rest = rest(&save_after(1, &first::registry()), &registry);
    assert_eq!(
        registry
            .check(&first::registry().record())
            .unwrap()
            .is_empty(),
        rest.is_ok()
    );
    rest
}

#[test]
fn a_move_holds_until_a_patch_adds_a_new_cause() {
    let moves = decided(&first::registry(), &second::registry(), Move::To("ask"));
    assert_eq!(mended(second::registry(), &moves).unwrap(), "2 7");
    assert_eq!(mended(third::registry(), &moves).unwrap(), "3 7");
    let error = mended(with_a_new_cause::registry(), &moves).unwrap_err();
    assert!(
        error.contains("does not hold") && error.contains("\"xp\""),
        "{error}"
    );
    assert_eq!(mended(first::registry(), &moves).unwrap(), "1 7");
}

#[test]
fn accepting_one_change_of_a_menu_does_not_accept_the_next() {
    let moves = decided(&first::registry(), &second::registry(), Move::Accept);
    assert_eq!(mended(second::registry(), &moves).unwrap(), "1 7");
    assert!(mended(third::registry(), &moves).is_err());
}

#[test]
fn a_move_to_no_such_name_leaves_the_conflict() {
    let moves = decided(&first::registry(), &second::registry(), Move::To("aks"));
    assert!(
        mended(second::registry(), &moves)
            .unwrap_err()
            .contains("`aks`")
    );
}

#[test]
fn a_stale_state_is_told_to_its_replacement() {
    let (moves, told) = (
        decided(&first::registry(), &second::registry(), Move::Stale),
        Arc::new(Mutex::new(String::new())),
    );
    let recover = {
        let told = told.clone();
        move |stale: &Stale| {
            *told.lock().unwrap() = stale.state().into();
            Some(say("again"))
        }
    };
    assert_eq!(
        mended(second::registry().on_stale("scene", recover), &moves).unwrap(),
        "again"
    );
    assert_eq!(
        *told.lock().unwrap(),
        r#"yield_!(choose(vec!["Kill", "Spare"], 1.0))"#
    );
}

#[test]
fn a_conflict_names_its_place_its_cause_and_its_mends() {
    let conflicts = second::registry()
        .check(&first::registry().record())
        .unwrap();
    let ([conflict], message) = (&conflicts[..], conflicts[0].to_string()) else {
        panic!("{conflicts:?}")
    };
    assert_eq!(conflict.function(), "scene");
    let lines = [Move::To("ask"), Move::Accept, Move::Stale].map(|it| conflict.decide(it));
    for part in
        lines
            .iter()
            .map(String::as_str)
            .chain(["line ", conflict.state(), "its value is used"])
    {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_file_of_moves_may_be_kept_in_any_layout_and_a_bad_line_is_named() {
    let line = decided(&first::registry(), &second::registry(), Move::To("ask"));
    let kept = format!(
        "\u{feff}# Release 1\r\n\r\n\t{}\r\n",
        line.trim().replace(' ', "  ")
    );
    for kept in [kept.replace('\n', ""), kept.clone()] {
        assert_eq!(mended(second::registry(), &kept).unwrap(), "2 7");
    }
    for bad in [
        "scene",
        "scene Yield1 accept",
        "scene@12345678 Yield1 go",
        "scene@12345678 Yield1 to",
        "scene@12345678 a stale b",
    ] {
        let error = second::registry()
            .with_moves(&format!("{kept}{bad}"))
            .unwrap_err();
        assert!(
            error.line == 4 && error.to_string().starts_with("line 4: "),
            "{error}"
        );
    }
}

versions! {
    ringing(log) { let toll = log.len() + 1; yield_!('wait: race((BELL, 9.0, 8.0))); log.push(toll.to_string()); }
    rung(log) { let toll = log.len() + 1; landing!('wait); log.push(toll.to_string()); yield_!(join((0.1, 0.2))); log.push("end".into()); }
    rung_with_more(log) { let (toll, fee) = (log.len(), 2); landing!('wait); log.push((toll + fee).to_string()); }
    dozing(log) { yield_!('nap: 0.3); log.push("awake".into()); }
    called(log) { if log.len() > 9 { yield_!('doze: 5.0); log.push("called".into()); } yield_!('bell: BELL); }
}

#[test]
fn a_landing_takes_the_state_of_its_name_and_drops_its_waits() {
    let (save, mut scheduler) = (save_after(1, &ringing::registry()), Scheduler::new());
    scheduler.load(&rung::registry(), &save).unwrap();
    let again = scheduler.save(&rung::registry()).unwrap();
    assert_eq!(play(&mut scheduler, 1), ["1"]);
    assert_eq!(rest(&again, &rung::registry()).unwrap(), "1, end");
    assert!(
        rest(&save, &rung_with_more::registry())
            .unwrap_err()
            .contains("`fee`")
    );
}

/// A module whose `scene` nests a function of this body in a combinator.
macro_rules! nesting {
    ($version:ident $body:block, $log:ident) => {
        mod $version {
            use super::*;

            #[co::coroutine]
            #[derive(Serialize, Deserialize)]
            fn inner(#[world] $log: &mut Log) $body

            #[co::coroutine]
            #[derive(Serialize, Deserialize)]
            pub fn scene(#[world] log: &mut Log) {
                yield_!(join((say("one"), inner(), 0.9)));
                log.push("joined".into());
            }
        }
    };
}

nesting!(around_ringing { let toll = log.len() + 1; yield_!('wait: race((BELL, 9.0, 8.0))); log.push(toll.to_string()); }, log);
nesting!(around_rung { let toll = log.len() + 1; landing!('wait); log.push(toll.to_string()); yield_!(join((0.1, 0.2))); log.push("end".into()); }, log);

#[test]
fn a_landing_serves_a_part_of_a_combinator() {
    let (old, new) = (
        Registry::new().with(around_ringing::scene),
        Registry::new().with(around_rung::scene),
    );
    let mut scheduler = Scheduler::new();
    scheduler.load(&new, &save_after(1, &old)).unwrap();
    assert_eq!(
        rest(&scheduler.save(&new).unwrap(), &new).unwrap(),
        "2, end, joined"
    );
    assert_eq!(new.check(&old.record()).unwrap(), []);
}

#[test]
fn a_move_to_a_yield_keeps_the_wait_which_must_fit() {
    let (old, save) = (dozing::registry(), save_after(1, &dozing::registry()));
    let moved = |name| {
        called::registry()
            .with_moves(&decided(&old, &called::registry(), Move::To(name)))
            .unwrap()
    };
    assert_eq!(rest(&save, &moved("doze")).unwrap(), "called");
    assert!(
        rest(&save, &moved("bell"))
            .unwrap_err()
            .contains("now waits for a signal")
    );
    assert_eq!(moved("bell").check(&old.record()).unwrap().len(), 1);
}

#[test]
fn a_move_serves_a_save_in_format_2() {
    // The first release, as the library wrote it then.
    let save: Save = serde_json::from_str(include_str!("golden/menu.v2.json")).unwrap();
    assert_eq!(rest(&save, &first::registry()).unwrap(), "1 7");
    assert!(
        rest(&save, &second::registry())
            .unwrap_err()
            .contains("its value is used")
    );
    let moves = decided(&first::registry(), &second::registry(), Move::To("ask"));
    let mended = |registry: Registry<Log>| rest(&save, &registry.with_moves(&moves).unwrap());
    assert_eq!(mended(third::registry()).unwrap(), "3 7");
    assert!(mended(with_a_new_cause::registry()).is_err());
}
