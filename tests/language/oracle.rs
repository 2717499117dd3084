//! Runs a body as a generator and as a plain function, and compares what the two did.

use std::cell::{Cell, RefCell};
use std::fmt::Debug;

use coroutine_core::{Generator, Step};

thread_local! {
    static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static REPLIES: Cell<i64> = const { Cell::new(0) };
}

pub fn log(event: impl Into<String>) {
    LOG.with_borrow_mut(|log| log.push(event.into()));
}

pub fn take_log() -> Vec<String> {
    REPLIES.set(0);
    LOG.take()
}

/// Logs its evaluation.
pub fn say<T: Debug>(value: T) -> T {
    log(format!("say {value:?}"));
    value
}

/// Logs its drop.
#[derive(Debug)]
pub struct Loud(pub &'static str);

impl Loud {
    pub fn touch(&self) -> i64 {
        log(format!("touch {}", self.0));
        1
    }

    pub fn consume(self) {
        log(format!("consume {}", self.0));
    }
}

impl Drop for Loud {
    fn drop(&mut self) {
        log(format!("drop {}", self.0));
    }
}

/// A yield as a blocking call. The replies count up from 1.
pub fn reply(value: i64) -> i64 {
    log(format!("yield {value}"));
    REPLIES.set(REPLIES.get() + 1);
    REPLIES.get()
}

pub fn drive<G: Generator<i64, Yield = i64>>(mut machine: G) -> G::Return {
    let mut argument = 0;
    loop {
        match machine.resume(argument) {
            Step::Yielded(value) => argument = reply(value),
            Step::Complete(output) => return output,
        }
    }
}

/// What it does if it is cloned, saved and loaded before each resume, and what it does if not.
pub fn both_ways<G>(machine: G) -> [(G::Return, Vec<String>); 2]
where
    G: Generator<i64, Yield = i64> + Clone + serde::Serialize + serde::de::DeserializeOwned,
{
    struct Reloading<G>(G);

    impl<G> Generator<i64> for Reloading<G>
    where
        G: Generator<i64> + Clone + serde::Serialize + serde::de::DeserializeOwned,
    {
        type Yield = G::Yield;
        type Return = G::Return;

        fn resume(&mut self, argument: i64) -> Step<G::Yield, G::Return> {
            let text = serde_json::to_string(&self.0.clone()).unwrap();
            let bytes = postcard::to_allocvec(&serde_json::from_str::<G>(&text).unwrap()).unwrap();
            self.0 = postcard::from_bytes(&bytes).unwrap();
            self.0.resume(argument)
        }
    }

    take_log();
    [
        (drive(Reloading(machine.clone())), take_log()),
        (drive(machine), take_log()),
    ]
}

/// A test for each function, which is called with each list of arguments after it.
macro_rules! same_as_plain {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident $parameters:tt -> $output:ty $body:block
        with $($arguments:tt),+;
    )*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            use $crate::oracle::{drive, take_log};

            #[coroutine_core::generator(yields = i64, resume = i64)]
            fn compiled $parameters -> $output $body

            macro_rules! yield_ {
                ($value:expr) => { $crate::oracle::reply($value) };
            }
            fn plain $parameters -> $output $body

            $(
                take_log();
                let expected = (format!("{:?}", plain $arguments), take_log());
                let actual = (format!("{:?}", drive(compiled $arguments)), take_log());
                assert_eq!(actual, expected, "with {}", stringify!($arguments));
            )+
        }
    )*};
}

/// The same, for a machine that is also cloned, saved and loaded before each resume.
macro_rules! saved_as_plain {
    ($(fn $name:ident $parameters:tt -> $output:ty $body:block with $($arguments:tt),+;)*) => {$(
        #[test]
        #[allow(clippy::redundant_closure, reason = "the closures are what is tested")]
        fn $name() {
            use $crate::oracle::{both_ways, take_log};

            #[coroutine_core::generator(yields = i64, resume = i64)]
            #[derive(Clone, Serialize, Deserialize)]
            fn compiled $parameters -> $output $body

            macro_rules! yield_ {
                ($value:expr) => { $crate::oracle::reply($value) };
            }
            fn plain $parameters -> $output $body

            $(
                take_log();
                let expected = (format!("{:?}", plain $arguments), take_log());
                for (output, log) in both_ways(compiled $arguments) {
                    assert_eq!((format!("{output:?}"), log), expected, "with {}", stringify!($arguments));
                }
            )+
        }
    )*};
}
