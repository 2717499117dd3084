//! The golden files hold what they are there for. A script may compile to less than it seems to.

use super::Golden;
use crate::formats::Format;

/// Every name that the compiler gives to a value that a state can hold.
const NAMES: [&str; 23] = [
    "waiting",
    "waiting_2",
    "operand",
    "operand_2",
    "reply",
    "reply_2",
    "value",
    "value_2",
    "value_3",
    "self_",
    "self_2",
    "x_2",
    "x_3",
    "type",
    "argument",
    "argument2",
    "argument3",
    "ignored",
    "ignored_2",
    "list",
    "item_loop",
    "loop_",
    "loop__2",
];

/// In these lists, `'` stands for `"`.
const STATES: &[&str] = &[
    "{'Start':{",
    "{'Yield1_0f4bd9e7':{'waiting':null,'number':",
    "{'named':{'waiting_2':null,",
    "{'loop':{'waiting_2':{'double':",
    "'x_3':70,'type':8,'x':7,'x_2':6,",
    "'captures':{'self_':{",
    "'dropped_later':'later','_guard':'guard','_unmentioned':'kept'}",
    "'waiting':{'echo':{'Yield2_b0ef4fbe':{'waiting':{'echo':",
    "'waiting':{'door':{'shut':{'waiting':null,",
    "'waiting':{'tally':{'counting':{'start':6}}}",
    "'grid':[[0,8,0,0,0,0],[0,0,8,0,0,0],",
];

const CURSORS: &[&str] = &[
    "'item_loop':{'start':1,'end':2}",
    "'item_loop':{'first':255,'last':255,'finished':false}",
    "'item_loop':{'first':255,'last':255,'finished':true}",
    "'item_loop':{'reversed':{'start':-1,'end':0}}",
    "'item_loop':{'items':{'first':2,'last':7,'finished':false},'step':3,'started':true}",
    "{'reversed':{'items':{'start':0,'end':3},'step':3,'started':false}}",
    "'item_loop':[2,3]",
    "'item_loop':{'items':{'reversed':[1,2]},'index':1}",
    "'item':null,'item_loop':1,'list':[1,2]",
    "'item':'a','item_loop':1,'list':['a','b']",
    "'item_loop':{'digits':{",
    "'cell':null,'cell_loop':1,'row':null,'row_loop':1,",
    "'spark':1,'spark_loop':1,'fuse':2",
];

const WAITS: &[&str] = &[
    "{'stage':'Fresh','work':{'Held':",
    "{'stage':{'Waiting':1},'work':{'Held':{'nap':",
    "'work':{'Held':{'parts':[",
    "{'stage':{'Done':0},'work':'Dropped'}",
    "'work':{'Held':{'secs':0,'nanos':250000000}}",
    "'work':{'Held':{'serial':0,'row':0}}",
    "{'handle':{'serial':0,'row':0},'at':'LateUpdate'}",
    "{'period':70000000,'began':null,'reported':0,'at':null}",
    "'waiting':{'period':150000000,'began':{'frame_clock':",
    "'waiting':{'beat':{'period':70000000,'began':{'frame_clock':",
    "'at':null},'at':'EndOfFrame'}",
    "'waiting':{'captures':{'label':'tween','to':3},'length':250000000,'began':",
    "'fade':{'captures':{'gap':2},'length':100000000,'began':0,'at':'LateUpdate'}",
    "'gap':2},'at':null}",
    "'waiting':{'captures':{},'at':'LateUpdate'}",
    "{'waiting':2}",
    "{'waiting':1,'bare':",
    "'work':{'Held':[4,'EndOfFrame']}",
    "'waiting':{'left':2}",
    "{'kind':'NextTick',",
    "{'kind':'Ticks','value':2,'index':0,'at':'EndOfFrame'}",
    "{'kind':'Scaled',",
    "{'kind':'Unscaled',",
    "{'kind':'Signal',",
    "[{'First':1},{'Second':2},{'Third':3},{'Fourth':4}]",
    "['Completed','Cancelled','Failed','Unknown']",
    "['Update','LateUpdate','FixedStep','EndOfFrame']",
];

const SCHEDULER: &[&str] = &[
    "'for':'Drain'",
    "'for':'Tick'",
    "'for':'Condition'",
    "'for':{'Ticks':",
    "'for':{'Scaled':",
    "'for':{'Scaled':{'$int':'18446744073709551615'}}",
    "'for':{'Unscaled':",
    "'for':{'Signal':",
    "'for':{'Coroutine':",
    "'for':{'Ended':'Completed'}",
    "'for':{'Ended':'Cancelled'}",
    "'for':{'Ended':'Failed'}",
    "'for':{'Ended':'Unknown'}",
    "'owes_tick':true",
    "'owner':1,'clocks':{'stopped':false,'time_scale':0.5,",
    "'owner':2,'clocks':{'stopped':true,",
    "'owner':2,'paused':true,'clocks':",
    "{'owner':1,'paused':false,'time_scale':0.5}",
    "{'owner':2,'paused':true,'time_scale':1.0}",
    "{'name':'the director',",
    "'cancelled':[{'name':'juggler',",
    "'waits':[],'state':{'Start':",
    "'label':'doomed'",
];

fn text(name: &str) -> String {
    Golden::new(name, Format::Json)
        .lines()
        .concat()
        .replace('"', "'")
}

#[track_caller]
fn assert_holds(name: &str, shapes: &[&str]) {
    let text = text(name);
    let missing: Vec<_> = shapes
        .iter()
        .filter(|shape| !text.contains(**shape))
        .collect();
    assert!(missing.is_empty(), "{name} lacks {missing:#?}");
}

#[test]
fn the_files_hold_each_of_the_compilers_names() {
    let alone = text("alone/names") + &text("alone/loops");
    let json = text("scenes/names.v1") + &text("scenes/loops.v1");
    let binary = ["scenes/names.v1", "scenes/loops.v1"]
        .map(|name| Golden::new(name, Format::Postcard).bytes())
        .concat();
    for name in NAMES {
        let key = format!("'{name}':");
        assert!(alone.contains(&key) && json.contains(&key), "{name}");
        let key = [&[8, name.len() as u8], name.as_bytes()].concat();
        assert!(
            binary.windows(key.len()).any(|bytes| bytes == key),
            "{name}"
        );
    }
}

#[test]
fn the_files_hold_each_shape_alone_and_in_a_scheduler() {
    for (group, shapes) in [("names", STATES), ("loops", CURSORS), ("waits", WAITS)] {
        assert_holds(&format!("alone/{group}"), shapes);
        assert_holds(&format!("scenes/{group}.v1"), shapes);
    }
    let ended_beat = |beats| format!("{{'stage':{{'Done':{beats}}},'work':{{'Held':{{'beat':");
    assert_holds("alone/waits", &[&ended_beat(1)]);
    assert_holds("scenes/waits.v1", &[&ended_beat(2)]);
    for name in ["alone/ended", "scenes/ended.v1"] {
        assert_holds(
            name,
            &[
                "{'stage':'Over','work':{'Held':{'beat':",
                "{'stage':'Over','work':'Dropped'}",
            ],
        );
    }
    // Only a scheduler counts the waits of a part.
    assert_holds("scenes/waits.v1", &["{'stage':{'Waiting':2},"]);
}

#[test]
fn the_files_hold_each_state_of_a_scheduler() {
    for (name, home) in [
        ("scenes/frames.v1", "Update"),
        ("scenes/steps.v1", "FixedStep"),
    ] {
        assert_holds(name, SCHEDULER);
        assert_holds(name, &[&format!("'home':'{home}'")]);

        let bytes = Golden::new(name, Format::Json).bytes();
        let save: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
        let free = save["handles"]["free_rows"].as_array().unwrap();
        assert!(!free.is_sorted_by_key(|row| row.as_u64()));

        // The transient is left out, but for its handle in other scripts.
        let (text, handle) = (text(name), "{'serial':4,'row':3}");
        assert!(text.contains(&format!("'other':{handle}")));
        assert!(!text.contains(&format!("'handle':{handle}")));
    }
}
