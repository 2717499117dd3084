//! `save` lists a function, and a script that is chosen at run time can be saved.

use std::collections::BTreeMap;
use std::time::Duration;

use coroutine_core::prelude::*;
use serde_json::json;

use crate::formats::FORMATS;

/// A world of this module's own, so that no other's functions are listed for it.
#[derive(Default)]
struct Town(Vec<String>);

fn play(scheduler: &mut Scheduler<Town>) -> Vec<String> {
    let mut town = Town::default();
    (0..9).for_each(|_| scheduler.run_frame(Duration::from_secs(1), &mut town));
    town.0
}

/// What is left to see, which is the same after a restore and after a load from each format.
fn rest(mut scheduler: Scheduler<Town>) -> Vec<String> {
    scheduler.run_frame(Duration::ZERO, &mut Town::default());
    let (registry, snapshot) = (Registry::all(), scheduler.snapshot().unwrap());
    let loaded = FORMATS.map(|format| {
        format
            .load(&registry, &format.save(&scheduler, &registry))
            .unwrap()
    });
    let expected = play(&mut scheduler);
    scheduler.restore(&snapshot);
    for mut copy in loaded.into_iter().chain([scheduler]) {
        copy.restore(&copy.snapshot().unwrap());
        assert_eq!(play(&mut copy), expected);
    }
    expected
}

#[co::coroutine(save)]
fn toll(#[world] town: &mut Town, guard: String, toll: u32, #[save(default = 'g')] coin: char) {
    yield_!(1.0);
    town.0.push(format!("{guard} takes {toll}{coin}"));
}

#[co::coroutine(save)]
#[derive(Clone, Debug)]
fn roll(#[world] _: &mut Town, sides: u32) -> u32 {
    yield_!(1.0);
    sides
}

#[co::coroutine(save, boxed)]
fn risky(#[world] _: &mut Town) -> Result<(), String> {
    yield_!(1.0);
    Err("as planned".into())
}

#[co::coroutine(save)]
fn generic<T: Send + 'static>(#[world] _: &mut Town, _value: T) {}

trait Npc {
    fn talk(&self) -> BoxedCloneCoroutine<'static, Town, u32>;
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Smith(u32);

#[coroutines(save)]
impl Smith {
    #[coroutine]
    fn haggle(self, #[world] _: &mut Town) -> u32 {
        let roll = yield_!(roll(self.0).boxed_clone());
        roll + 1
    }

    #[co::coroutine(save = "smith's bell")]
    fn bell(#[world] _: &mut Town) {}
}

impl Npc for Smith {
    fn talk(&self) -> BoxedCloneCoroutine<'static, Town, u32> {
        self.clone().haggle().boxed_clone()
    }
}

#[coroutines(save)]
mod square {
    use super::*;

    #[coroutine(name = Bell)]
    pub fn bell(#[world] town: &mut Town) {
        yield_!(2.0);
        town.0.push("dong".into());
    }

    #[coroutine]
    pub fn visit(#[world] town: &mut Town) {
        let npc: Box<dyn Npc> = Box::new(Smith(6));
        let talk = npc.talk();
        drop(npc);
        let (price, ()) = yield_!(join((talk, bell().boxed_clone())));
        town.0.push(format!("{price} gold"));
    }
}

#[test]
fn all_has_each_listed_function_of_its_world() {
    let names = r#"{"bell", "haggle", "risky", "roll", "smith's bell", "toll", "visit"}"#;
    assert_eq!(format!("{:?}", Registry::<Town>::all()), names);
    let registry = Registry::all().with(toll).with(generic::<u8>);
    assert!(format!("{registry:?}").contains("generic"));
    assert_eq!(registry.check(&registry.record()).unwrap(), []);
}

#[test]
fn two_of_one_name_are_told_how_to_differ() {
    struct Twins;

    #[coroutines(save)]
    mod left {
        #[coroutine]
        fn twin(#[world] _: &mut Option<u128>) {}
    }

    #[coroutines(save)]
    impl Twins {
        #[coroutine]
        fn twin(#[world] _: &mut Option<u128>) {}
    }

    let panic = std::panic::catch_unwind(Registry::<Option<u128>>::all).unwrap_err();
    let message = panic.downcast::<String>().unwrap();
    assert!(
        ["left::twin`", "Twins::twin`", "save = "]
            .iter()
            .all(|it| message.contains(it)),
        "{message}"
    );
}

#[test]
fn a_box_is_saved_spawned_or_nested() {
    let mut scheduler = Scheduler::new();
    scheduler.spawn(square::visit().boxed_clone());
    scheduler.spawn(toll("Ada".into(), 1, 's').boxed_clone());
    assert_eq!(rest(scheduler), ["Ada takes 1s", "dong", "7 gold"]);
}

#[test]
fn a_box_that_cannot_be_cloned_is_saved_too_if_it_is_registered() {
    let mut scheduler = Scheduler::new();
    scheduler.spawn(square::bell().boxed());
    let save = scheduler.save(&Registry::all()).unwrap();
    assert!(
        scheduler
            .snapshot()
            .unwrap_err()
            .to_string()
            .contains("`.boxed()`")
    );
    let error = scheduler
        .save(&Registry::new().with(toll))
        .unwrap_err()
        .to_string();
    assert!(error.contains("`bell`: it is boxed"), "{error}");
    scheduler.load(&Registry::all(), &save).unwrap();
    assert_eq!(play(&mut scheduler), ["dong"]);

    scheduler.start(square::visit(), &mut Town::default());
    let error = scheduler
        .save(&Registry::new().with(square::visit))
        .unwrap_err()
        .to_string();
    assert!(error.contains("a boxed `haggle`"), "{error}");
    assert!(serde_json::to_string(&square::bell().boxed()).is_err());
}

#[test]
fn a_script_is_made_from_level_data() {
    let (registry, mut scheduler) = (Registry::all(), Scheduler::new());
    let made = [
        registry.make("toll", json!({ "toll": 3, "guard": "Ada", "coin": "c" })),
        registry.make("toll", json!({ "toll": 4, "guard": "Bo" })),
        registry.make("bell", BTreeMap::<String, u8>::new()),
    ];
    made.into_iter()
        .for_each(|script| _ = scheduler.spawn(script.unwrap()));
    assert_eq!(rest(scheduler), ["Ada takes 3c", "Bo takes 4g", "dong"]);
}

#[test]
fn what_cannot_be_made_is_named() {
    for (name, arguments, cause) in [
        ("tol", json!({}), "`tol`"),
        (
            "toll",
            json!({ "guard": "Ada" }),
            "`toll`: this argument is missing",
        ),
        (
            "toll",
            json!({ "guard": "Ada", "toll": 3, "tip": 4 }),
            "no parameter `tip`",
        ),
        (
            "toll",
            json!({ "guard": 7, "toll": 3 }),
            "`guard`: expected a string",
        ),
        ("toll", json!([]), "expected"),
        ("roll", json!({ "sides": 6 }), "`roll` does not give"),
    ] {
        let error = Registry::<Town>::all()
            .make(name, arguments)
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_error_of_a_script_that_was_made_is_a_fault() {
    let (mut scheduler, (sender, faults)) = (Scheduler::new(), std::sync::mpsc::channel());
    scheduler.on_fault(move |fault| sender.send(fault.to_string()).unwrap());
    scheduler.spawn(Registry::all().make("risky", ()).unwrap());
    play(&mut scheduler);
    assert!(faults.try_recv().unwrap().contains("as planned"));
}
