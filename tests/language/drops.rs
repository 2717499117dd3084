//! When values are dropped.

use std::collections::BTreeMap;
use std::rc::Rc;

use coroutine_core::prelude::*;
use smallvec::SmallVec;

use crate::oracle::{Loud, drive, log, say, take_log};

same_as_plain! {
    fn moved_on_the_path_that_yields(give: bool) -> () {
        let gift = Loud("gift");
        if give { yield_!(1); drop(gift); }
        say("leaving");
    }
    with (true), (false);

    fn perhaps_moved_by_a_method(way: i64) -> () {
        let _outer = Loud("outer");
        let tool = Loud("tool");
        match way {
            0 => { yield_!(0); tool.consume(); }
            1 => { yield_!(1); tool.touch(); }
            _ => {}
        }
        say("leaving");
    }
    with (0), (1), (2);

    fn not_yet_used_on_the_path_that_yields(early: bool) -> () {
        let key = Loud("key");
        if early { yield_!(0); say("early"); return; }
        key.consume();
    }
    with (true), (false);

    fn replaced_in_a_loop() -> () {
        let mut _track = Loud("first");
        for _ in 0..2 {
            say("pass");
            _track = Loud("next");
            if yield_!(0) > 1 { yield_!(1); }
        }
        say("end");
    }
    with ();

    fn temporaries_end_with_their_statement() -> i64 {
        fn second(_: &Loud, n: i64) -> i64 { n }
        let n = second(&Loud("lent"), yield_!(0)) + Loud("late").touch();
        say("between");
        (Loud("a"), yield_!(1), Loud("b"));
        say("after");
        n
    }
    with ();

    fn format_ends_its_temporaries() -> usize {
        fn second(_: &Loud, n: i64) -> i64 { n }
        say(format!("{}", second(&Loud("lent"), yield_!(0)))).len()
    }
    with ();

    fn an_element_of_a_temporary() -> i64 {
        fn second(_: &Loud, n: i64) -> i64 { n }
        let n = [0, second(&Loud("lent"), yield_!(0))][1];
        say(n)
    }
    with ();

    fn an_early_exit_drops_half_an_expression(stop: bool) -> Option<(Loud, i64, Loud)> {
        let _guard = Loud("guard");
        Some((Loud("a"), (!stop).then_some(yield_!(0))?, Loud("b")))
    }
    with (true), (false);

    fn a_block_value_outlives_its_locals() -> () {
        { let _inner = Loud("inner"); yield_!(0); Loud("value") };
        say("end");
    }
    with ();

    fn a_loop_drops_the_items_it_did_not_reach() -> () {
        for item in vec![Loud("a"), Loud("b"), Loud("c")] {
            if yield_!(0) == 2 { break; }
            item.consume();
        }
        say("end");
    }
    with ();

    fn ignored_parts_of_parameters((kept, _): (Loud, Loud), _last: Loud) -> () {
        yield_!(0);
        kept.touch();
    }
    with ((Loud("kept"), Loud("ignored")), Loud("last"));
}

struct Enemy {
    name: String,
    loot: BTreeMap<u8, Option<Box<Enemy>>>,
}

enum Cue {
    Play { track: Loud },
    Rest,
}

fn cue(plays: bool) -> Cue {
    let track = plays.then(|| Loud("track"));
    track.map_or(Cue::Rest, |track| Cue::Play { track })
}

// None of these ends a value with a destructor at a yield, so none is refused.
same_as_plain! {
    fn plain_data_may_end_at_a_yield() -> () {
        let enemy = Enemy { name: "orc".into(), loot: BTreeMap::new() };
        let near: SmallVec<[String; 2]> = ["a".to_string()].into_iter().collect();
        let far = Some(SmallVec::from([1, 2]));
        say((enemy.name.len(), enemy.loot.len(), near.len(), &far));
        for n in [1, 2].into_iter().rev() {
            if String::from("ab").len() == 2 { yield_!(n); return; }
        }
    }
    with ();

    fn what_is_consumed_or_taken_apart_leaves_nothing(plays: bool) -> () {
        let (voice, pair) = (Loud("voice"), (Loud("left"), Loud("right")));
        let (sting, next) = (plays.then(|| Loud("sting")), cue(plays));
        voice.consume();
        let (left, right) = pair;
        if let Some(sting) = sting { sting.consume(); }
        match next {
            Cue::Play { track } => { yield_!(0); track.consume(); }
            Cue::Rest => {}
        }
        match plays.then(|| Loud("made")) {
            Some(made) => made.consume(),
            _ => { yield_!(1); }
        }
        left.consume();
        yield_!(2);
        drop(right);
    }
    with (true), (false);

    fn an_overloaded_operator_may_follow_an_index_that_cannot_change(me: usize) -> [String; 2] {
        let mut notes = [String::new(), String::new()];
        notes[me] += &yield_!(me as i64).to_string();
        notes[1 - me] += &yield_!(0).to_string();
        notes
    }
    with (0), (1);
}

#[test]
fn deferred_code_runs_between_the_drops_around_it() {
    #[co::generator(yields = i64, resume = i64)]
    fn script(way: i64) -> Option<Loud> {
        let _before = Loud("before");
        let name = "outer";
        defer! { log(format!("deferred {name}")); }
        let (_after, name) = (Loud("after"), "inner");
        for _ in 0..1 {
            defer! { log(format!("deferred {name}")) }
            yield_!(way);
            match way {
                0 => break,
                1 => None?,
                _ => return Some(Loud("value")),
            }
        }
        None
    }

    for way in 0..3 {
        let value = drive(script(way));
        assert_eq!(
            take_log()[1..],
            [
                "deferred inner",
                "drop after",
                "deferred outer",
                "drop before"
            ]
        );
        assert_eq!(value.is_some(), way == 2);
        drop(value);
        take_log();
    }
}

#[test]
fn cancelling_runs_only_what_has_been_deferred() {
    #[co::coroutine]
    fn inner() {
        defer! { log("inner"); }
        yield_!();
    }

    #[co::coroutine]
    fn outer() {
        yield_!();
        let mut stage = 1;
        defer! { log(format!("outer {stage}")); }
        let _guard = Loud("guard");
        yield_!();
        stage += 1;
        yield_!(inner());
    }

    let expected: [&[&str]; 4] = [
        &[],
        &[],
        &["drop guard", "outer 1"],
        &["inner", "drop guard", "outer 2"],
    ];
    for (resumes, expected) in expected.into_iter().enumerate() {
        let (mut script, mut cx) = (outer(), Cx::detached());
        (0..resumes).for_each(|_| assert!(!script.resume(&mut (), &mut cx).is_complete()));
        script.cancel(&mut (), &mut cx);
        script.cancel(&mut (), &mut cx);
        assert_eq!(take_log(), expected);
    }
}

#[co::generator(yields = usize)]
fn takes_pointers_out(list: Vec<Rc<()>>, maybe: Option<Rc<()>>, outcome: std::io::Result<usize>) {
    let mut all = list.into_iter().chain([maybe.unwrap()]).collect::<Vec<_>>();
    let number = outcome.unwrap_or(0);
    yield_!(number);
    all.pop();
    yield_!(Rc::strong_count(&all[0]));
    drop(all);
}

#[test]
fn a_container_of_pointers_that_is_consumed_needs_no_drop() {
    let token = Rc::new(());
    let counts = takes_pointers_out(vec![token.clone()], Some(token), Ok(7));
    assert_eq!(counts.collect::<Vec<_>>(), [7, 1]);
}
