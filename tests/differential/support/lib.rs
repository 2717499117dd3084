//! The crate that generated programs link to: things to observe, and the drivers of both sides.

pub mod drive;
pub mod machine;
pub mod plain;

use std::cell::{Cell, RefCell};
use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

#[derive(Default)]
struct Run {
    trace: String,
    muted: bool,
    made: u32,
    passes: u32,
    /// Which call of `say` panics, counted down.
    fuse: Option<u32>,
    /// The state of the generator of resume values.
    answers: u64,
}

thread_local! {
    static RUN: RefCell<Run> = RefCell::default();
    static YIELDS_LEFT: Cell<u32> = const { Cell::new(0) };
}

fn log(event: fmt::Arguments<'_>) {
    RUN.with_borrow_mut(|run| {
        if !run.muted {
            write!(run.trace, "{event};").unwrap();
        }
    });
}

/// The next resume value.
pub fn answer() -> i64 {
    RUN.with_borrow_mut(|run| {
        run.answers = run.answers.wrapping_mul(6_364_136_223_846_793_005) | 1;
        (run.answers >> 40) as i64 % 7
    })
}

/// True a limited number of times in a run, so that every loop ends.
pub fn fuel() -> bool {
    let passes = RUN.with_borrow_mut(|run| {
        run.passes += 1;
        run.passes
    });
    assert!(passes < 100_000, "endless loop");
    passes < 40 && passes % 4 != 0
}

pub fn say(value: i64) -> i64 {
    log(format_args!("say {value}"));
    let burns_down = |run: &mut Run| {
        run.fuse = run.fuse.and_then(|left| left.checked_sub(1));
        run.fuse == Some(0)
    };
    if RUN.with_borrow_mut(burns_down) {
        std::panic::resume_unwind(Box::new(plain::Stop));
    }
    value
}

pub fn show(value: &dyn fmt::Debug) -> i64 {
    let text = format!("{value:?}");
    log(format_args!("show {text}"));
    text.len() as i64
}

pub fn mix(a: i64, b: i64, c: i64) -> i64 {
    say(a + 3 * b + 5 * c)
}

pub fn odd(value: i64) -> bool {
    value % 2 != 0
}

pub fn small(value: i64) -> i64 {
    value.rem_euclid(4)
}

/// An index that fits every list.
pub fn at(value: i64) -> usize {
    value.rem_euclid(2) as usize
}

pub fn some(value: i64) -> Option<i64> {
    (value % 3 != 0).then_some(value)
}

pub fn check(value: i64) -> Result<i64, i64> {
    if value % 4 == 1 {
        Err(value)
    } else {
        Ok(value)
    }
}

/// Logs when it is made, used and dropped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Loud {
    id: u32,
    value: i64,
}

fn make(kind: &str, value: i64) -> Loud {
    let id = RUN.with_borrow_mut(|run| {
        run.made += 1;
        run.made
    });
    log(format_args!("{kind} {id}"));
    Loud { id, value }
}

pub fn loud(value: i64) -> Loud {
    make("loud", value)
}

/// A value that a body never uses, or only to `drop` it.
pub fn guard(value: i64) -> Loud {
    make("guard", value)
}

/// A value that is only borrowed, while later operands are evaluated.
pub fn temporary(value: i64) -> Loud {
    make("temporary", value)
}

pub fn maybe(value: i64) -> Option<Loud> {
    some(value).map(loud)
}

pub fn maybe_guard(value: i64) -> Option<Loud> {
    some(value).map(guard)
}

/// A value with a destructor inside standard containers.
pub fn nest(value: i64) -> Vec<Option<Box<Loud>>> {
    vec![None, Some(Box::new(loud(value)))]
}

/// A use that keeps a value to this place.
pub fn keep<T>(_: &T) {}

pub fn consume(first: Loud, second: i64) -> i64 {
    first.get() + second
}

pub fn inspect(first: &Loud, second: i64) -> i64 {
    first.get() + second
}

impl Loud {
    pub fn new(value: i64) -> Self {
        loud(value)
    }

    pub fn get(&self) -> i64 {
        log(format_args!("use {}={}", self.id, self.value));
        self.value
    }

    pub fn plus(&self, more: i64) -> i64 {
        self.get() + more
    }

    pub fn bump(&mut self, more: i64) -> i64 {
        self.value += more;
        self.get()
    }

    pub fn finish(self, more: i64) -> i64 {
        self.plus(more)
    }

    pub fn with(mut self, more: i64) -> Self {
        self.bump(more);
        self
    }
}

impl PartialEq for Loud {
    fn eq(&self, other: &Self) -> bool {
        odd(self.get()) == odd(other.get())
    }
}

impl Drop for Loud {
    fn drop(&mut self) {
        log(format_args!("drop {}", self.id));
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub n: i64,
    pub loud: Loud,
    pub inner: Inner,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inner {
    pub n: i64,
    pub list: Vec<i64>,
}

pub fn inner(n: i64) -> Inner {
    let list = vec![n, 1, 2];
    Inner { n, list }
}

#[derive(Debug)]
pub struct World {
    pub n: i64,
    pub inner: Inner,
}

impl Inner {
    pub fn made<T>(&self, make: fn(i64) -> T) -> T {
        make(self.n)
    }
}

impl World {
    pub fn made<T>(&self, make: fn(i64) -> T) -> T {
        make(self.n)
    }
}

pub fn list(first: i64) -> Vec<i64> {
    vec![first, 1, 2, 3, 4]
}

pub fn text(value: i64) -> String {
    format!(" é{value}\n\nb c")
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Big {
    pub n: i64,
    pub loud: Loud,
    pub cells: [[i64; 32]; 8],
}

pub fn big(n: i64) -> Big {
    let (loud, cells) = (loud(n), [[n; 32]; 8]);
    Big { n, loud, cells }
}

impl Big {
    pub fn total(self) -> i64 {
        self.n + self.loud.get() + self.cells[7][31]
    }
}

impl fmt::Debug for Big {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.n, &self.loud, self.cells[7][31]).fmt(out)
    }
}

pub struct Enemy;

/// Coerces to an [`Enemy`], which has another method of the same name.
pub struct Boss;

impl std::ops::Deref for Boss {
    type Target = Enemy;

    fn deref(&self) -> &Enemy {
        &Enemy
    }
}

impl Enemy {
    pub fn reward(&self) {
        say(1);
    }
}

impl Boss {
    pub fn reward(&self) {
        say(100);
    }
}

pub fn boss() -> &'static Boss {
    &Boss
}

pub fn announce(_: &Enemy) {}

/// What a trace shows for each of a coroutine's waits.
pub mod code {
    pub const NEXT_TICK: i64 = 0;
    /// Plus their number.
    pub const TICKS: i64 = 100;
    /// Plus the number of quarters.
    pub const SECONDS: i64 = 200;
    pub const FIRST_POLL: i64 = 300;
    /// It keeps the first one's place in the order.
    pub const LATER_POLL: i64 = 301;
    pub const OTHER: i64 = -1;
}
