//! `boxed`: recursion that can be cloned and saved.

use std::fmt::Debug;
use std::rc::Rc;
use std::time::Duration;

use coroutine_core::prelude::*;

use crate::support::{run, run_saved};

const FRAME: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
enum Effect {
    Hit(i32),
    Wait,
    InTurn(Vec<Effect>),
    AtOnce(Vec<Effect>),
}

#[co::coroutine(boxed)]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn apply(#[world] log: &mut Vec<i32>, effect: Effect) {
    defer! { log.push(0); }
    match effect {
        Effect::Hit(damage) => yield_!(tween!(0.1, |_| log.push(damage))),
        Effect::Wait => yield_!(0.2),
        Effect::InTurn(effects) => yield_!(in_turn(effects)),
        Effect::AtOnce(effects) => _ = yield_!(join_all(effects.into_iter().map(apply))),
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn in_turn(#[world] _: &mut Vec<i32>, effects: Vec<Effect>) {
    for effect in effects {
        yield_!(apply(effect));
    }
}

fn combo() -> Effect {
    use Effect::*;
    InTurn(vec![
        Hit(1),
        AtOnce(vec![InTurn(vec![Wait, Hit(2)]), Hit(3)]),
        Hit(4),
    ])
}

fn play(between_frames: impl Fn(&mut Scheduler<Vec<i32>>)) -> Vec<i32> {
    let (mut scheduler, mut log) = (Scheduler::new(), Vec::new());
    scheduler.spawn(apply(combo()));
    while scheduler.running_count() > 0 {
        scheduler.run_frame(FRAME, &mut log);
        between_frames(&mut scheduler);
    }
    log
}

#[test]
fn recursion_is_rolled_back_and_saved_at_every_frame() {
    let straight = play(|_| {});
    assert_eq!(straight, [1, 0, 3, 0, 0, 2, 0, 0, 0, 4, 0, 0]);
    let rolled_back = play(|scheduler| {
        let snapshot = scheduler.snapshot().unwrap();
        scheduler.run_frame(FRAME, &mut Vec::new());
        scheduler.restore(&snapshot);
    });
    assert_eq!(rolled_back, straight);
    let saved = play(|scheduler| {
        let registry = Registry::new().with(apply);
        let json = serde_json::to_string(&scheduler.save(&registry).unwrap()).unwrap();
        *scheduler = Scheduler::new();
        let mut source = serde_json::Deserializer::from_str(&json);
        scheduler.load(&registry, &mut source).unwrap();
    });
    assert_eq!(saved, straight);
}

#[test]
fn it_is_inspected_and_cancelled_through_the_boxes() {
    let (mut scheduler, mut log) = (Scheduler::new(), Vec::new());
    let machine = apply(Effect::InTurn(vec![Effect::Wait]));
    assert_eq!(
        format!("{machine:?}"),
        "apply::Start { effect: InTurn([Wait]) }"
    );
    let handle = scheduler.start(machine, &mut log);
    let stack = scheduler.tasks().next().unwrap().stack;
    let names: Vec<_> = stack.iter().map(|frame| frame.name).collect();
    assert_eq!(names, ["apply", "in_turn", "apply"]);
    scheduler.cancel(handle);
    scheduler.run_frame(FRAME, &mut log);
    assert_eq!(log, [0, 0]);
}

macro_rules! diver {
    ($module:ident, [$($argument:tt)*], $local:ident) => {
        mod $module {
            use super::*;

            #[co::coroutine($($argument)*)]
            #[derive(Serialize, Deserialize)]
            pub fn floor($local: u32) {
                yield_!('resting: 1.0);
                let _ = $local + 1;
            }

            #[co::coroutine(boxed)]
            #[derive(Serialize, Deserialize)]
            pub fn dive(#[world] _: &mut (), depth: u32) {
                match depth {
                    0 => yield_!(floor(7)),
                    _ => yield_!(dive(depth - 1)),
                }
            }

            pub fn save(depth: u32) -> Result<Save, SaveError> {
                let mut scheduler = Scheduler::new();
                scheduler.start(dive(depth), &mut ());
                scheduler.save(&Registry::new().with(dive))
            }
        }
    };
}

diver!(in_a_box, [boxed], air);
diver!(inline, [], air);
diver!(patched, [boxed], oxygen);

#[test]
fn a_box_leaves_no_trace_in_a_save() {
    // A save names the module of each function.
    let json = |save: Result<Save, _>, module| {
        (serde_json::to_string(&save.unwrap()).unwrap()).replace(module, "module")
    };
    let boxed = json(in_a_box::save(2), "in_a_box");
    assert_eq!(boxed, json(inline::save(2), "inline"));
    assert_ne!(boxed, json(patched::save(2), "patched"));
}

#[test]
fn what_can_be_saved_can_be_loaded_and_the_rest_is_refused() {
    let deepest = (100..200)
        .take_while(|&depth| in_a_box::save(depth).is_ok())
        .last()
        .unwrap();
    assert_eq!(deepest, 126);
    let (save, registry) = (
        in_a_box::save(deepest).unwrap(),
        Registry::new().with(in_a_box::dive),
    );
    assert_eq!(Scheduler::new().load(&registry, &save).unwrap().loaded, 1);
    let error = in_a_box::save(300).err().unwrap().to_string();
    assert!(error.contains("too deep"), "{error}");
}

#[test]
fn an_error_deep_inside_names_its_cause() {
    let (save, registry) = (
        in_a_box::save(40).unwrap(),
        Registry::new().with(patched::dive),
    );
    let error = Scheduler::new()
        .load(&registry, &save)
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("`floor`") && error.contains("now holds `oxygen`"),
        "{error}"
    );
}

#[co::generator(boxed, yields = u32)]
#[derive(Clone, Serialize, Deserialize)]
fn halves(size: u32) -> u32 {
    yield_!(size);
    if size == 1 {
        return 1;
    }
    yield_from!(halves(size / 2)) + yield_from!(halves(size - size / 2))
}

#[test]
fn a_generator_is_saved_on_its_own() {
    assert_eq!(run_saved(halves(3)), (vec![3, 1, 2, 1, 1], 3));
}

struct Tree<T>(T, Vec<Tree<T>>);

impl<T: Sync> Tree<T> {
    #[co::generator(boxed, yields = &'a T)]
    fn walk<'a>(&'a self) {
        yield_!(&self.0);
        for child in &self.1 {
            yield_from!(child.walk());
        }
    }
}

#[co::generator(boxed, local, yields = T)]
fn repeat<T: Copy + Debug>(value: Rc<T>, times: u32) {
    if times > 0 {
        yield_!(*value);
        yield_from!(repeat(value, times - 1));
    }
}

#[test]
fn it_may_borrow_be_generic_and_be_local() {
    let tree = Tree(
        'a',
        vec![Tree('b', vec![Tree('c', vec![])]), Tree('d', vec![])],
    );
    assert_eq!(tree.walk().collect::<String>(), "abcd");
    assert_eq!(run(repeat(Rc::new(5), 2)).0, [5, 5]);
}

#[test]
fn one_without_clone_is_named_by_a_snapshot() {
    let mut scheduler = Scheduler::new();
    scheduler.spawn(in_a_box::dive(1));
    assert!(
        scheduler
            .snapshot()
            .err()
            .unwrap()
            .to_string()
            .contains("dive")
    );
}

struct Plant {
    height: usize,
    kids: Vec<Plant>,
}

/// A name of one letter, which a type parameter could have too.
struct B<'a>(&'a str);

#[co::generator(boxed, yields = usize)]
fn grow(tree: &mut Plant, rain: &str, bonus: B<'_>) {
    tree.height += rain.len() + bonus.0.len();
    yield_!(tree.height);
    let kids = tree.kids.iter_mut();
    for kid in kids {
        yield_from!(grow(kid, &rain[1..], B(bonus.0)));
    }
}

#[test]
fn a_box_holds_several_references() {
    let tree = |height, kids| Plant { height, kids };
    let mut oak = tree(10, vec![tree(20, vec![tree(30, Vec::new())])]);
    let rain = String::from("|||");
    let heights: Vec<_> = grow(&mut oak, &rain, B("+")).collect();
    assert_eq!(heights, [14, 23, 32]);
    assert_eq!(oak.kids[0].kids[0].height, 32);
}
