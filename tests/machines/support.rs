use std::cell::RefCell;

use coroutine_core::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

thread_local! {
    static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub fn note(line: impl ToString) {
    LOG.with_borrow_mut(|log| log.push(line.to_string()));
}

/// All that has been noted since the last call.
pub fn notes() -> String {
    LOG.take().join(" ")
}

/// Notes its name when it is dropped.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Loud(pub char);

impl Drop for Loud {
    fn drop(&mut self) {
        note(self.0);
    }
}

/// All that it yields, and what it returns.
pub fn run<G: Generator>(mut machine: G) -> (Vec<G::Yield>, G::Return) {
    let mut yielded = Vec::new();
    loop {
        match machine.resume(()) {
            Step::Yielded(value) => yielded.push(value),
            Step::Complete(output) => return (yielded, output),
        }
    }
}

/// The same, going on after each yield from a clone that has been through JSON and postcard.
pub fn run_saved<G>(mut machine: G) -> (Vec<G::Yield>, G::Return)
where
    G: Generator + Clone + Serialize + DeserializeOwned,
{
    let mut yielded = Vec::new();
    loop {
        machine = serde_json::from_str(&serde_json::to_string(&machine.clone()).unwrap()).unwrap();
        machine = postcard::from_bytes(&postcard::to_allocvec(&machine).unwrap()).unwrap();
        match machine.resume(()) {
            Step::Yielded(value) => yielded.push(value),
            Step::Complete(output) => return (yielded, output),
        }
    }
}
