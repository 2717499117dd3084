//! A `&'static str` can be held wherever a `String` can, in a save and on its own.

use coroutine_core::prelude::*;

use crate::formats::FORMATS;
use crate::patches::scripts;
use crate::scene::{Log, play};

#[derive(serde::Serialize, serde::Deserialize)]
struct Line {
    who: &'static str,
    bytes: &'static [u8],
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Ask(&'static str);

impl Instruction<Log> for Ask {
    type Output = &'static str;

    fn poll(&mut self, _: &mut Log, _: &mut Cx<Log>) -> std::task::Poll<&'static str> {
        self.0.into()
    }
}

scripts! {
    fn pick(line: &'static str) -> &'static str {
        yield_!();
        line
    }

    fn scene(#[world] log: &mut Log) {
        let (pair, maybe) = (("a\n\"b\"", 1), Some(vec!["é"]));
        let line = Line { who: "guard", bytes: b"hi" };
        for count in ["2", "1"] {
            let said = yield_!(pick(count));
            log.push(said.into());
        }
        let ask = Ask("who");
        let who = yield_!(ask);
        let (why, _) = yield_!(join((timeout(1.0, Ask("why")), pick("how"))));
        let ask = Ask("when");
        yield_!(timeout(1.0, ask));
        log.push(format!("{who} {why:?}"));
        let word = if log.is_empty() { "never" } else { "go" };
        let (first, ..) = yield_!(join((pick("early"), ticks(3), until!(word == "go"))));
        log.push(format!("{first} {pair:?} {maybe:?} {} {:?}", line.who, line.bytes));
    }
}

#[test]
fn literals_come_back_from_every_format_at_every_frame() {
    let registry = Registry::new().with(scene);
    for format in FORMATS {
        let (mut scheduler, mut log) = (Scheduler::new(), Log::new());
        scheduler.spawn(scene());
        while scheduler.running_count() > 0 {
            scheduler = format
                .load(&registry, &format.save(&scheduler, &registry))
                .unwrap();
            scheduler.run_frame(std::time::Duration::ZERO, &mut log);
        }
        let last = r#"early ("a\n\"b\"", 1) Some(["é"]) guard [104, 105]"#;
        assert_eq!(log, ["2", "1", r#"who Some("why")"#, last], "{format:?}");
    }
    let mut scheduler = Scheduler::new();
    scheduler.spawn(scene());
    assert_eq!(play(&mut scheduler, 2), ["2"]);
}

#[co::generator(yields = &'static str)]
#[derive(Serialize, Deserialize)]
fn echo(line: &'static str) {
    yield_!(line);
}

#[test]
fn a_machine_on_its_own_keeps_each_text_once() {
    fn copies<T: serde::Serialize + serde::de::DeserializeOwned>(machine: &T) -> [T; 2] {
        let json = serde_json::to_vec(machine).unwrap();
        let bytes = postcard::to_allocvec(machine).unwrap();
        [
            serde_json::from_reader(&json[..]).unwrap(),
            postcard::from_bytes(&bytes).unwrap(),
        ]
    }
    let [first, second] = copies(&echo("Halt!")).map(|mut copy| copy.next().unwrap());
    assert_eq!(first, "Halt!");
    assert!(std::ptr::eq(first, second));
}
