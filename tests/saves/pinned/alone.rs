//! Machines that are serialised on their own, in every state that they pass through.
//!
//! Their bytes carry no version, and postcard goes by the order of variants and fields, so they
//! must be written, as well as read, exactly as they were.

use super::script::{Machine, Script, World};
use super::{FORMATS, Golden, assert_same_lines, ended, loops, names, waits};
use crate::formats::Format;

fn groups() -> [(&'static str, Vec<Script>); 4] {
    [
        ("alone/names", names::scripts()),
        ("alone/loops", loops::scripts()),
        ("alone/waits", waits::scripts()),
        ("alone/ended", ended::scripts()),
    ]
}

/// A machine's bytes before its first resume and after each, and a line of log for each resume.
#[derive(Default)]
struct Run {
    states: Vec<Vec<u8>>,
    log: Vec<String>,
}

impl Run {
    fn play(&mut self, name: &str, mut machine: Box<dyn Machine>, tick: usize, format: Format) {
        self.states.push(machine.write(format));
        for tick in tick as u64..100 {
            let log = Vec::new();
            let mut world = World { tick, log };
            let more = machine.advance(&mut world);
            self.log.push(format!("{name}: [{}]", world.log.join("; ")));
            self.states.push(machine.write(format));
            if !more {
                return;
            }
        }
        panic!("`{name}` does not end");
    }

    fn of(scripts: &[Script], format: Format) -> Self {
        let mut run = Self::default();
        for script in scripts {
            run.play(script.name, (script.start)(), 0, format);
        }
        run
    }

    /// JSON has a state on each line, and postcard a list of byte strings.
    fn recorded(group: &str, format: Format) -> Self {
        let file = Golden::new(group, format);
        let states = match format {
            Format::Postcard => postcard::from_bytes(&file.bytes()).unwrap(),
            _ => file.lines().into_iter().map(String::into_bytes).collect(),
        };
        let log = Golden::log(group).lines();
        Self { states, log }
    }

    fn record(&self, group: &str, format: Format) {
        Golden::new(group, format).write_if_missing(match format {
            Format::Postcard => postcard::to_allocvec(&self.states).unwrap(),
            _ => [self.states.join(&b'\n'), vec![b'\n']].concat(),
        });
        Golden::log(group).write_if_missing(self.log.join("\n") + "\n");
    }
}

fn shown(states: &[Vec<u8>]) -> Vec<String> {
    let show = |bytes: &Vec<u8>| bytes.escape_ascii().to_string().replace("\\\"", "'");
    states.iter().map(show).collect()
}

#[test]
fn each_state_is_written_as_it_was() {
    for (group, scripts) in groups() {
        for format in FORMATS {
            let (run, golden) = (Run::of(&scripts, format), Run::recorded(group, format));
            let what = format!("{group} in {format:?}");
            assert_same_lines(&shown(&run.states), &shown(&golden.states), &what);
            assert_same_lines(&run.log, &golden.log, &what);
        }
    }
}

#[test]
fn each_state_is_read_and_goes_on_as_it_did() {
    for (group, scripts) in groups() {
        for format in FORMATS {
            let mut golden = Run::recorded(group, format);
            for Script { name, start, .. } in &scripts {
                let prefix = format!("{name}: ");
                let own = |line: &&String| line.starts_with(&prefix);
                let resumes = golden.log.iter().take_while(own).count();
                let log: Vec<_> = golden.log.drain(..resumes).collect();
                let states: Vec<_> = golden.states.drain(..=resumes).collect();
                for (tick, state) in states.iter().enumerate() {
                    let what = format!("`{name}` from {format:?} after {tick} resumes");
                    let read = start().read(format, state);
                    let machine = read.unwrap_or_else(|error| panic!("{what}: {error}"));
                    if tick < resumes {
                        let mut run = Run::default();
                        run.play(name, machine, tick, format);
                        assert_same_lines(&run.log, &log[tick..], &what);
                    }
                }
            }
            assert!(golden.states.is_empty(), "{group} has lost a script");
        }
    }
}

#[test]
#[ignore = "writes the files that are missing"]
fn write_golden_files() {
    for (group, scripts) in groups() {
        for format in FORMATS {
            Run::of(&scripts, format).record(group, format);
        }
    }
}
