//! After a panic, `cancel` runs the `defer!` blocks that were pending, and a generator's drop does too.

use std::panic::{AssertUnwindSafe, catch_unwind};

use coroutine_core::prelude::*;

use crate::support::{Loud, note, notes};

/// Resumes it until it panics, cancels it, and gives what it has noted.
fn after_its_panic(mut machine: impl Coroutine<Vec<u32>>) -> String {
    let (mut world, mut cx) = (vec![7, 8], Cx::detached());
    let run = || while !machine.resume(&mut world, &mut cx).is_complete() {};
    assert!(catch_unwind(AssertUnwindSafe(run)).is_err());
    _ = catch_unwind(AssertUnwindSafe(|| machine.cancel(&mut world, &mut cx)));
    machine.cancel(&mut world, &mut cx);
    notes()
}

fn fail<T>(_: T) -> T {
    panic!("on purpose")
}

macro_rules! info {
    ($text:literal $(, $value:expr)*) => { note(format!($text $(, $value)*)) };
}

#[test]
fn the_blocks_see_the_latest_values_and_run_among_the_drops() {
    #[co::coroutine]
    fn script(#[world] _: &mut Vec<u32>, _outer: Loud) {
        let (mut shown, mut count) = (Vec::new(), 0);
        defer! { note(format!("{shown:?}/{count}")); }
        let _between = Loud('b');
        for name in ['x', 'y'] {
            defer! { note(name); }
            let _inner = Loud('i');
            yield_!();
            shown.push(name);
            count += 1;
            info!("<{count}{}>", shown.len());
            assert!(count < 2);
        }
        defer! { note("never"); }
    }

    let expected = "<11> i x <22> i y b ['x', 'y']/2 o";
    assert_eq!(after_its_panic(script(Loud('o'))), expected);
}

#[test]
fn a_panic_in_a_block_spares_the_others() {
    #[co::coroutine]
    fn script(#[world] _: &mut Vec<u32>) {
        let mut name = String::from("outer");
        defer! { note(&name); }
        defer! { note("second"); fail(()); }
        defer! { name.push('!'); fail(()); }
        yield_!();
    }

    assert_eq!(after_its_panic(script()), "second outer!");
}

#[test]
#[deny(unused_variables)]
fn a_local_is_back_in_place_after_its_move_inside_a_statement_without_a_yield() {
    #[co::coroutine]
    fn script(#[world] list: &mut Vec<u32>, way: u8) {
        let mut title = String::from("squire");
        defer! { note(&title); }
        yield_!();
        #[allow(unused_variables)]
        if way == 0 {
            let unused = 0;
            title = [title, "!".into()].concat();
            fail(());
        }
        for &number in list.iter() {
            match way {
                1 => {
                    let old = title;
                    title = old + "?";
                    assert!(number != 8);
                }
                _ => fail(()),
            }
        }
    }

    let seen = [0, 1, 2].map(|way| after_its_panic(script(way)));
    assert_eq!(seen, ["squire!", "squire??", "squire"]);
}

#[test]
fn a_local_is_back_in_place_inside_a_value_and_inside_a_deferred_block() {
    macro_rules! is_short {
        ($text:ident) => {
            $text.len() < 9
        };
    }

    #[co::coroutine]
    fn script(#[world] list: &mut Vec<u32>, way: u8) {
        let mut title = String::from("squire");
        defer! { note(&title); }
        defer! {
            title = [title, "!".into()].concat();
            assert!(way != 4);
        }
        yield_!();
        let first = if way == 0 && is_short!(title) {
            fail(0)
        } else {
            1
        };
        list[0] = match is_short!(title) {
            true if way == 1 => fail(0),
            _ => first,
        };
        let false = (is_short!(title) && way == 3) else {
            fail(());
            return;
        };
    }

    for way in [0, 1, 3, 4] {
        assert_eq!(after_its_panic(script(way)), "squire!", "way {way}");
    }
}

#[test]
fn a_local_is_back_in_place_however_its_move_is_written() {
    macro_rules! length {
        ($text:expr) => {
            $text.len()
        };
    }

    #[co::coroutine]
    fn script(#[world] list: &mut Vec<u32>, way: u8) {
        let (mut title, mut other) = (String::from("squire"), String::from("squire"));
        defer! { note(&title); }
        macro_rules! measure {
            () => {
                title.len()
            };
        }
        yield_!();
        if way == 0 {
            (title, other) = (other, title);
            fail(other);
        }
        if way == 1 {
            assert!(length!(title) > 0);
            fail(());
        }
        if way == 2 {
            list.retain(|_| length!(title) > 0);
            fail(());
        }
        if way == 3 {
            _ = measure!();
            fail(());
        }
        if way == 4 && length!(title) > 0 {
            panic!("on purpose");
        }
        title = if way != 5 {
            title + ""
        } else {
            fail(String::new())
        };
        let _ = if way == 7 {
            title = String::from_utf8(title.into_bytes()).unwrap();
            fail(0)
        } else {
            0
        };
        if way == 6 {
            fail(());
            drop(title);
        }
        title = String::new();
    }

    for way in 0..8 {
        assert_eq!(after_its_panic(script(way)), "squire", "way {way}");
    }
}

#[test]
fn a_block_sees_the_latest_value_of_a_copy() {
    macro_rules! twice {
        ($number:ident) => {
            $number * 2
        };
    }

    #[co::coroutine]
    fn script(#[world] list: &mut Vec<u32>) {
        let (mut open, mut most) = (false, list[0]);
        let mut count = 0;
        defer! { note(format!("{open}{most}{count}")); }
        yield_!();
        for number in 7..10 {
            (open, count) = (!open, count + 1);
            most = most.max(number);
            _ = twice!(count);
            assert!(number != 9);
        }
    }

    assert_eq!(after_its_panic(script()), "true93");
}

#[test]
fn a_block_sees_an_old_value_that_was_kept_over_a_yield_for_it() {
    #[co::coroutine(save)]
    fn script(#[world] _: &mut Vec<u32>, mut level: u32) {
        yield_!();
        let _ = &level;
        defer! { note(level); }
        level = fail(9);
    }

    assert_eq!(after_its_panic(script(3)), "3");
}

#[test]
fn a_range_is_moved_and_not_copied() {
    #[co::coroutine]
    fn script(#[world] _: &mut Vec<u32>) {
        let all = 0..3;
        let mut left = all;
        defer! { note(format!("{left:?}")); }
        yield_!();
        left = std::convert::identity(left).start + 1..2;
        fail(());
    }

    assert_eq!(after_its_panic(script()), "1..2");
}

#[test]
fn only_a_block_whose_local_has_been_moved_away_is_left_out() {
    #[co::coroutine]
    fn script(#[world] _: &mut Vec<u32>, way: u8) {
        let (mut title, mut level) = (String::from("squire"), Some(1));
        defer! { note(format!("{level:?}")); }
        defer! { note(&title); }
        defer! { note("inner"); }
        yield_!();
        title.push('!');
        match way {
            0 => title = fail(String::new()),
            1 => level = fail(level),
            _ => yield_!(),
        }
        title = fail(title);
    }

    assert_eq!(after_its_panic(script(0)), "inner squire! Some(1)");
    assert_eq!(after_its_panic(script(1)), "inner squire! Some(1)");
    assert_eq!(after_its_panic(script(2)), "inner Some(1)");
}

#[test]
fn a_local_stays_for_its_block_while_its_next_value_is_made_from_a_borrow() {
    #[co::coroutine]
    fn script(#[world] _: &mut Vec<u32>, mut path: Vec<u32>) {
        defer! { note(format!("{path:?}")); }
        yield_!();
        path = path.iter().map(|step| step + 1).collect();
        path = fail(path.to_vec());
    }

    assert_eq!(after_its_panic(script(vec![1, 2])), "[2, 3]");
}

#[test]
fn a_block_finds_the_entry_of_a_loop_that_has_no_yield() {
    #[co::coroutine]
    fn script(#[world] _: &mut Vec<u32>, names: std::collections::BTreeMap<u8, char>) {
        for name in names.values() {
            defer! { note(name); }
            assert!(*name != 'b');
        }
    }

    assert_eq!(after_its_panic(script([(1, 'a'), (2, 'b')].into())), "a b");
}

#[test]
fn a_block_finds_the_item_of_its_loop_and_a_borrow() {
    #[co::coroutine]
    fn script(#[world] world: &mut Vec<u32>, names: Vec<String>) {
        let spare = &mut vec![1];
        #[again]
        let Some(last) = world.last_mut() else { return };
        for name in &names {
            defer! { note(format!("{name}{last}{spare:?}")); }
            defer! { note(name.len() + *last as usize); }
            yield_!();
            spare.push(2);
            *last += 1;
            assert!(name != "bo");
        }
    }

    let names = vec!["a".into(), "bo".into()];
    assert_eq!(
        after_its_panic(script(names)),
        "10 a9[1, 2] 12 bo10[1, 2, 2]"
    );
}

#[test]
fn a_local_that_no_yield_holds_needs_none_of_the_derives() {
    struct Ticket(u32);

    #[co::coroutine]
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    fn script(#[world] world: &mut Vec<u32>) {
        yield_!();
        let ticket = Ticket(world[0]);
        defer! { note(ticket.0); }
        fail(());
    }

    assert_eq!(after_its_panic(script()), "7");
}

#[test]
fn an_assertion_quotes_the_names_of_the_source() {
    struct Hero(u8);

    impl Hero {
        #[co::coroutine]
        fn check(self, own: bool) {
            let list = [1];
            defer! { note(list[0]); }
            yield_!();
            assert!(!own || self.0 > 1);
            assert!(list.is_empty());
        }
    }

    for (own, condition) in [(true, "!own || self.0 > 1"), (false, "list.is_empty()")] {
        let (mut machine, mut cx) = (Hero(0).check(own), Cx::detached());
        let run = || while !machine.resume(&mut (), &mut cx).is_complete() {};
        let panic = catch_unwind(AssertUnwindSafe(run)).unwrap_err();
        let text = panic.downcast_ref::<&str>().copied();
        let text = text.or(panic.downcast_ref::<String>().map(String::as_str));
        assert_eq!(text, Some(&*format!("assertion failed: {condition}")));
    }
}

macro_rules! lanterns {
    ($($name:ident($($form:tt)*);)*) => {$(
        #[co::generator(yields = u8, $($form)*)]
        #[derive(Debug)]
        fn $name(fails: bool) {
            let _outer: Box<char> = Box::new('o');
            let mut lit: u8 = 0;
            defer! { note(lit); }
            defer! { assert!(!fails); }
            loop {
                lit += 1;
                yield_!(lit);
            }
        }
    )*};
}

lanterns! {
    unnamed();
    boxed(boxed);
    named(name = Lantern);
}

#[test]
fn a_generator_that_is_dropped_runs_its_blocks() {
    unnamed(false).nth(1);
    boxed(false).nth(2);
    named(false).nth(3);
    drop(unnamed(false));
    assert_eq!(notes(), "2 3 4");
    assert!(catch_unwind(|| unnamed(true).next()).is_err());
    assert_eq!(notes(), "1");
}

#[test]
fn one_that_can_be_cloned_does_not() {
    #[co::generator(yields = ())]
    #[derive(Clone)]
    fn script() {
        defer! { note("once"); }
        yield_!();
    }

    let mut original = script();
    original.next();
    drop(original.clone());
    assert_eq!((original.count(), notes()), (0, "once".into()));
}

#[test]
fn a_block_sees_a_local_that_only_a_panic_leads_to() {
    #[co::coroutine]
    fn script(#[world] log: &mut Vec<u32>, share: u32) {
        yield_!();
        defer! { note(format!("{share}")); }
        panic!("{log:?}");
    }

    assert_eq!(after_its_panic(script(3)), "3");
}

/// It is not `Copy`, though all its fields are.
#[derive(Debug)]
enum Mood {
    Calm,
    Chasing(u8),
}

#[test]
fn a_local_that_is_not_moved_stays_for_its_block_until_it_is_overwritten() {
    #[co::coroutine]
    fn script(#[world] list: &mut Vec<u32>, way: u8) {
        let (mut health, mut mood) = (list[0], Mood::Chasing(1));
        let mut name = String::new();
        name.push('a');
        defer! { note(format!("{health}{mood:?}{name}")); }
        name = if way == 0 {
            fail(String::new())
        } else {
            "b".into()
        };
        yield_!();
        let damage = health / 2;
        health = 9 / u32::from(way - 1) - damage;
        if let Mood::Chasing(target) = mood {
            assert!(way != target + 1);
        }
        mood = fail(Mood::Calm);
    }

    let seen = [0, 1, 2, 3].map(|way| after_its_panic(script(way)));
    let expected = [
        "7Chasing(1)a",
        "7Chasing(1)b",
        "6Chasing(1)b",
        "1Chasing(1)b",
    ];
    assert_eq!(seen, expected);
}

#[test]
fn a_local_that_only_another_way_moves_is_there_after_a_join() {
    fn unless(_: &Loud, fails: bool) -> Loud {
        assert!(!fails);
        Loud('n')
    }

    #[co::coroutine]
    fn script(#[world] _: &mut Vec<u32>, gives_it_away: bool, fails: bool) {
        let mut held = Loud('o');
        defer! { note(format!("<{}>", held.0)); }
        match gives_it_away {
            true => drop(held),
            false => yield_!(),
        }
        held = unless(&Loud('t'), fails);
        yield_!();
        fail(());
    }

    assert_eq!(after_its_panic(script(false, true)), "t <o> o");
    assert_eq!(after_its_panic(script(true, true)), "o t");
    assert_eq!(after_its_panic(script(false, false)), "o t <n> n");
}

#[test]
fn a_yield_holds_a_value_that_only_a_panic_shows() {
    #[co::coroutine]
    fn script(#[world] list: &mut Vec<u32>, fails_at: u32) {
        let mut level = list[0];
        for pass in 0..2 {
            yield_!();
            defer! { note(level); }
            level = if pass == fails_at { fail(0) } else { pass };
        }
        defer! { note(level); }
        defer! { level = fail(5); }
        yield_!();
    }

    let seen = [0, 1, 2].map(|pass| after_its_panic(script(pass)));
    assert_eq!(seen, ["7", "0 0", "0 1 1"]);
}

#[test]
fn a_block_puts_back_what_a_method_of_the_world_has_copied() {
    #[co::coroutine(save)]
    fn script(#[world] list: &mut Vec<u32>) {
        let old = list.clone();
        defer! { *list = old; note(list.len()); }
        list.clear();
        yield_!();
        fail(());
    }

    assert_eq!(after_its_panic(script()), "2");
}

#[test]
fn an_assignment_to_a_local_that_may_be_gone_drops_and_panics_as_it_would() {
    #[co::coroutine]
    #[allow(unused)]
    fn script(#[world] _: &mut Vec<u32>, way: u8) {
        let (mut first, mut second) = (Loud('a'), Loud('b'));
        defer! { note(format!("<{}>", first.0)); }
        yield_!();
        if way == 9 {
            drop(first);
        }
        match way {
            0 => (first, second) = (Loud('c'), Loud('d')),
            1 => (first, second) = fail((Loud('c'), Loud('d'))),
            _ => first = unimplemented!(),
        }
        drop(second);
        fail(());
    }

    let seen = [0, 1, 2].map(|way| after_its_panic(script(way)));
    assert_eq!(seen, ["a b d <c> c", "c d b <a> a", "b <a> a"]);
}

#[test]
fn braces_move_a_local_of_a_block_as_a_whole() {
    #[co::coroutine]
    fn script(#[world] _: &mut Vec<u32>, mut guest: Option<String>) {
        defer! { note(format!("{guest:?}")); }
        yield_!();
        let name = { guest }.unwrap();
        guest = Some(name + "!");
        guest = match { guest } {
            Some(name) if !name.is_empty() => Some(name + "?"),
            other => other,
        };
        fail(());
    }

    assert_eq!(after_its_panic(script(Some("a".into()))), r#"Some("a!?")"#);
}
