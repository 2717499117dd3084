//! Locals may come, go and be renamed, in a state and in its `until!` or `tween!`.

use coroutine_core::prelude::*;

use crate::patches::{as_hero, goes_on, refused, saved, scripts};
use crate::scene::Log;

scripts! {
    fn toll(#[world] log: &mut Log, gold: u32) {
        let price = gold / 2;
        let tax = 1;
        yield_!('asked: 0.2);
        log.push(format!("{price} {tax}"));
    }
    fn hinted(#[world] log: &mut Log, #[save(default = 7)] luck: u8) {
        #[save(was = "cost", was = "price", default)]
        let toll = u32::from(luck);
        let tax = 5;
        let fee = -2;
        let who = "guard";
        #[save(default)]
        let mut tries = vec![toll];
        #[save(default = "calm".repeat(2))]
        let mood = format!("angry at {toll}");
        yield_!('asked: 0.2);
        tries.push(3);
        log.push(format!("{toll} {tax} {fee} {who} {tries:?} {mood} {luck}"));
    }
    fn computed(#[world] log: &mut Log) {
        let fee = log.len();
        yield_!('asked: 0.2);
        log.push(format!("{fee}"));
    }
    fn mutable(#[world] log: &mut Log) {
        let mut fee = 2;
        fee += 1;
        yield_!('asked: 0.2);
        log.push(format!("{fee}"));
    }
    fn of_another_type(#[world] log: &mut Log) {
        #[save(default)]
        let price = String::from("a lot");
        yield_!('asked: 0.2);
        log.push(price);
    }
    fn shadowed(#[world] log: &mut Log, gold: u32) {
        let price = gold;
        {
            #[save(default)]
            let price = price + 1;
            yield_!('asked: 0.2);
            log.push(format!("{price}"));
        }
        log.push(format!("{price}"));
    }
    fn renamed_from_two(#[world] log: &mut Log, #[save(was = "price")] toll: u32) {
        yield_!('asked: 0.2);
        log.push(format!("{toll}"));
    }

    fn numbered(#[world] log: &mut Log, door: u8, door_2: u8, waiting: u8) {
        yield_!('asked: 0.2);
        log.push(format!("{door} {door_2} {waiting}"));
    }
    fn fewer_numbered(#[world] log: &mut Log, door: u8, waiting: u8) {
        yield_!('asked: 0.2);
        log.push(format!("{door} {waiting}"));
    }

    fn watch(#[world] log: &mut Log, least: usize, label: u8) {
        yield_!('watching: until!(log.len() >= least));
        log.push(format!("{label}"));
    }
    fn clones_swapped(#[world] log: &mut Log, least: usize, label: u8) {
        yield_!('watching: until!(label == 9));
        log.push(format!("{least}"));
    }
    fn clones_hinted(#[world] log: &mut Log, #[save(was = "least")] fewest: usize) {
        let word = "open";
        #[save(default = 4)]
        let length = log.capacity();
        yield_!('watching: until!(log.len() == fewest && word.len() == length));
        log.push("through".into());
    }
    fn cloned_early(#[world] log: &mut Log, mut least: usize) {
        let watching = until!(log.len() >= least);
        least += 5;
        log.reserve(least);
        yield_!('watching: watching);
    }
    fn cloned_early_and_used(#[world] log: &mut Log, mut least: usize) {
        let watching = until!(log.len() >= least);
        least += 5;
        yield_!('watching: watching);
        log.push(format!("{least}"));
    }
    fn cloned_early_with_more(#[world] log: &mut Log, least: usize) {
        let spare = 3;
        let watching = until!(log.len() + spare >= least + 3);
        yield_!('asked: 0.1);
        yield_!(watching);
        log.push("through".into());
    }
    fn cloned_early_with_less(#[world] log: &mut Log, least: usize) {
        let watching = until!(log.len() >= least);
        yield_!('asked: 0.1);
        yield_!(watching);
    }
    fn watch_in_place(#[world] log: &mut Log, least: usize) {
        wait_until!('watching: log.len() >= least);
    }
    fn cloned_in_a_block(#[world] log: &mut Log, least: usize) {
        yield_!('watching: { let least = least + 5; until!(log.len() >= least) });
    }

    fn counting(#[world] _: &mut Log) {
        for _lap in 0..3 {
            yield_!('asked: 0.2);
        }
    }

    fn say(#[world] log: &mut Log, line: &'static str) {
        yield_!(0.2);
        log.push(line.into());
    }
    #[save(was = "say")]
    fn speak(#[world] log: &mut Log, line: &'static str) {
        yield_!(0.2);
        log.push(line.to_uppercase());
    }
    #[save(was = "say")]
    fn whisper(#[world] _: &mut Log) {}
    fn sayer(#[world] _: &mut Log) {
        yield_!(say("Halt"));
    }
    fn speaker(#[world] _: &mut Log) {
        yield_!(speak("Halt"));
    }
}

#[co::coroutine(name = Named)]
#[derive(Serialize, Deserialize)]
fn with_a_name(#[world] log: &mut Log, #[save(was = "price")] toll: u32) {
    let who: &'static str = "guard";
    yield_!('asked: 0.2);
    log.push(format!("{toll} {who}"));
}

#[co::coroutine(boxed)]
#[derive(Serialize, Deserialize)]
fn in_a_box(#[world] log: &mut Log, #[save(was = "price")] toll: u32) {
    let who = "guard";
    yield_!('asked: 0.2);
    log.push(format!("{toll} {who}"));
}

#[test]
fn a_saved_value_comes_first_and_then_the_hints() {
    let saves = saved!(toll(60));
    goes_on(&saves, &as_hero!(hinted), "30 1 -2 guard [3] calmcalm 7");
    goes_on(&saves, &as_hero!(with_a_name), "30 guard");
    goes_on(&saves, &as_hero!(in_a_box), "30 guard");
}

#[test]
fn a_value_is_never_made_up() {
    let saves = saved!(toll(60));
    refused(&saves, &as_hero!(computed), "it now holds `fee`");
    refused(&saves, &as_hero!(mutable), "`#[save(default)]`");
    refused(
        &saves,
        &as_hero!(of_another_type),
        "at `yield_!('asked: 0.2)`: `price`",
    );
}

#[test]
fn one_of_two_locals_of_a_name_is_not_guessed() {
    refused(
        &saved!(toll(60)),
        &as_hero!(shadowed),
        "has 1 of the name `price`",
    );
    let saves = saved!(shadowed(60));
    refused(&saves, &as_hero!(toll), "has 2 of the name `price`");
    refused(&saves, &as_hero!(renamed_from_two), "any could be meant");
}

#[test]
fn a_name_may_look_like_one_of_the_compilers() {
    goes_on(&saved!(numbered(1, 2, 3)), &as_hero!(fewer_numbered), "1 3");
}

#[test]
fn clones_count_as_locals() {
    let saves = saved!(watch(0, 9));
    goes_on(&saves, &as_hero!(clones_swapped), "0");
    goes_on(&saves, &as_hero!(clones_hinted), "through");
}

#[test]
fn a_clone_from_before_the_yield_does_not_stand_for_its_local() {
    let saves = saved!(cloned_early(0));
    refused(
        &saves,
        &as_hero!(cloned_early_and_used),
        "now holds `least`",
    );
}

#[test]
fn a_clone_of_another_variable_does_not_stand_for_its_namesake() {
    let saves = saved!(cloned_in_a_block(0));
    refused(&saves, &as_hero!(watch_in_place), "now holds `least`");
}

#[test]
fn a_condition_that_is_held_in_a_local_takes_hints() {
    let saves = saved!(cloned_early_with_less(0));
    goes_on(&saves, &as_hero!(cloned_early_with_more), "through");
}

#[test]
fn a_loop_is_not_told_to_take_a_hint() {
    refused(
        &saved!(toll(60)),
        &as_hero!(counting),
        "the place of a `for`",
    );
}

#[test]
fn a_function_loads_from_its_former_name() {
    goes_on(&saved!(sayer()), &as_hero!(speaker), "HALT");

    let mut scheduler = Scheduler::new();
    scheduler.start(say("Halt"), &mut Log::new());
    let saves =
        crate::formats::FORMATS.map(|it| (it, it.save(&scheduler, &Registry::new().with(say))));
    goes_on(&saves, &Registry::new().with(speak), "HALT");
    goes_on(&saves, &Registry::new().with(speak).with(say), "Halt");
    let (format, bytes) = &saves[0];
    let both = format.load(&Registry::new().with(whisper).with(speak), bytes);
    let message = both.err().unwrap().to_string();
    assert!(message.contains("both `speak` and `whisper`"), "{message}");
}

#[test]
fn a_machine_on_its_own_takes_no_hint() {
    let json = r#"{"with_a_name": {"asked": {"waiting": null, "toll": 3}}}"#;
    let error = serde_json::from_str::<Named>(json).err().unwrap();
    assert!(error.to_string().contains("missing field `who`"), "{error}");
}

#[test]
fn format_1_takes_hints_too() {
    let golden = crate::golden::bytes(1, crate::formats::Format::Json);
    let mut document: serde_json::Value = serde_json::from_slice(&golden).unwrap();
    document["handles"]["free_rows"] = serde_json::json!([]);
    document["cancelled"] = serde_json::json!([]);
    document["running"] = serde_json::json!([{
        "name": "hero",
        "handle": {"serial": 1, "row": 0},
        "waits": [{"at": "Update", "for": "Tick"}],
        "state": {"asked": {"waiting": null, "price": 30, "gone": true}},
    }]);
    let mut scheduler = Scheduler::new();
    scheduler.load(&as_hero!(hinted), &document).unwrap();
    let log = crate::scene::play(&mut scheduler, 1);
    assert_eq!(log, ["30 5 -2 guard [3] calmcalm 7"]);
}

#[test]
fn a_hint_does_nothing_where_nothing_is_loaded() {
    #[co::generator(yields = u8)]
    #[save(was = "older")]
    fn plain(#[save(default)] first: u8) {
        #[save(default = there_is_no_such_function())]
        let second = first + 1;
        yield_!(first);
        yield_!(second);
    }
    assert!(plain(1).eq([1, 2]));
}
