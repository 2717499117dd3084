//! The attributes, and the macros that they give a meaning to.
//!
//! An attribute replaces each of those macros in the body that it compiles. The definitions here
//! carry the documentation, and explain a call anywhere else.

/// The attributes, under a short path: rustc reserves the bare `#[coroutine]`.
pub mod co {
    pub use super::{coroutine, generator};
}

/// Calling the function runs none of its body, and returns a [`Coroutine`](crate::Coroutine) in its
/// start state.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[co::coroutine]
/// #[derive(Clone)]
/// fn blink(#[world] lamp: &mut bool, times: u32) -> &'static str {
///     for _ in 0..times * 2 {
///         *lamp = !*lamp;
///         yield_!(0.25);
///     }
///     "done"
/// }
///
/// let (mut script, mut lamp, mut cx) = (blink(1), false, Cx::detached());
/// assert_eq!(script.resume(&mut lamp, &mut cx), Step::Yielded(seconds(0.25)));
/// assert!(lamp);
/// ```
///
/// | parameter | meaning |
/// |---|---|
/// | `#[world] name: &mut W`, `&W` or `&mut self` | Left out of the call, and lent on every resume. Without one, it runs in any world. |
/// | `#[world(lent)] name: &mut Frame<'_>` | The same for a world that borrows, and derives `Lend`. |
/// | `#[cx] name: &mut Cx<W>` | Left out of the call: the scheduler's services. |
/// | any other | Passed in the call, and stored. |
///
/// | argument | meaning |
/// |---|---|
/// | `save`, `save = "name"` | Derives `Clone`, `Serialize` and `Deserialize`, and lists the function for `Registry::all`, under its own name or this one. In an `impl`, it needs `#[coroutines]` on that. |
/// | `name = Door` | Returns a new struct `Door`, not an `impl Coroutine`. All that is held over a yield needs a type annotation. |
/// | `boxed` | The machine is on the heap, so the function can nest itself. |
/// | `local` | The machine need not be `Send`, so no scheduler takes it. |
/// | `crate = path` | Where this crate is, if it has been renamed or re-exported. |
///
/// A `#[derive]` under the attribute applies to the machine. It takes `Clone`, `Copy`, `Debug`,
/// `PartialEq`, `Eq`, `Hash`, `Serialize` and `Deserialize`, with no import.
pub use coroutine_macros::coroutine;
/// ```
/// use coroutine_core::prelude::*;
///
/// struct Door {
///     open: bool,
/// }
///
/// #[coroutines]
/// impl Door {
///     #[coroutine]
///     fn swing(#[world] &mut self) {
///         self.open = true;
///         yield_!(2.0);
///         self.open = false;
///     }
/// }
///
/// let mut door = Door { open: false };
/// Door::swing().resume(&mut door, &mut Cx::detached());
/// assert!(door.open);
/// ```
///
/// `#[coroutines(save)]` gives `save` to each function inside.
pub use coroutine_macros::coroutines;
/// The function returns a [`Generator`](crate::Generator). With no `resume` type and no return
/// value, that is an [`Iterator`] too.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[co::generator(yields = u32, resume = bool)]
/// fn count(n: u32) -> &'static str {
///     for i in 0..n {
///         if yield_!(i) {
///             return "stopped";
///         }
///     }
///     "done"
/// }
///
/// let mut numbers = count(5);
/// assert_eq!(numbers.resume(false), Step::Yielded(0));
/// assert_eq!(numbers.resume(false), Step::Yielded(1));
/// assert_eq!(numbers.resume(true), Step::Complete("stopped"));
/// ```
///
/// The first resume's argument goes to the parameter marked `#[resume]`, if there is one. `name =`,
/// `boxed`, `crate =` and derives work as for [`macro@coroutine`]. A boxed one is `Send` unless it is `local`.
pub use coroutine_macros::generator;

#[doc(hidden)]
#[macro_export]
macro_rules! __outside_a_body {
    ($name:literal) => {
        ::core::compile_error!(::core::concat!(
            "`",
            $name,
            "!` works only in the body of a function marked `#[co::coroutine]` or `#[co::generator]`, and not through another macro"
        ))
    };
}

/// Suspends the function.
///
/// In a coroutine it takes what to wait for, which is anything [`Yieldable`](crate::Yieldable), or
/// nothing for one tick, and evaluates to the outcome of the wait. In a generator it takes the value
/// to hand out, and evaluates to the next resume's argument.
///
/// `yield_!('name: ..)` names the state, for the inspector and so that saves outlive a patch.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[co::coroutine]
/// fn roll() -> u32 {
///     yield_!(ticks(3));
///     6
/// }
///
/// #[co::coroutine]
/// fn turn(#[world] score: &mut u32) {
///     yield_!();
///     yield_!('thinking: 0.5);
///     *score += yield_!(roll());
/// }
/// ```
#[macro_export]
macro_rules! yield_ {
    ($($name:lifetime :)? $($operand:expr)? $(,)?) => {
        $crate::__outside_a_body!("yield_")
    };
}

/// Runs another generator to its end, passing its values out, and evaluates to what it returns.
///
/// If the generators take resume values, the second argument is the inner one's first.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[co::generator(yields = u32)]
/// fn twice(n: u32) {
///     yield_!(n);
///     yield_!(n);
/// }
///
/// #[co::generator(yields = u32)]
/// fn both() {
///     yield_from!(twice(1));
///     yield_from!(twice(2));
/// }
///
/// assert_eq!(both().collect::<Vec<_>>(), [1, 1, 2, 2]);
/// ```
#[macro_export]
macro_rules! yield_from {
    ($($name:lifetime :)? $generator:expr $(, $first:expr)? $(,)?) => {
        $crate::__outside_a_body!("yield_from")
    };
}

/// Suspends a coroutine until the condition is true. It reads locals and the world in place.
///
/// The condition is tested once a tick from the next on, so even one that is already true costs a
/// tick. `while !condition { yield_!() }` does not.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[co::coroutine]
/// fn land(#[world] height: &f32, floor: f32) {
///     wait_until!('falling: *height <= floor);
/// }
/// ```
///
/// `wait_until!(test => value)` evaluates to `value`, which is worked out in the tick in which `test`
/// holds. `test` is whatever an `if` takes, and `value` sees its bindings.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[co::coroutine]
/// fn pick(#[world] choice: &mut Option<u32>) -> u32 {
///     wait_until!(let Some(card) = choice.take() => card)
/// }
/// ```
#[macro_export]
macro_rules! wait_until {
    ($($condition:tt)*) => {
        $crate::__outside_a_body!("wait_until")
    };
}

/// Suspends a coroutine until the condition is false. See [`wait_until!`].
#[macro_export]
macro_rules! wait_while {
    ($($name:lifetime :)? $condition:expr $(,)?) => {
        $crate::__outside_a_body!("wait_while")
    };
}

/// A place where a load can go on. Passing it does nothing, and takes no tick.
///
/// A saved state goes there if it had this name, or if a move says so. It drops its wait, and goes on
/// in the next drain of its point, with the locals that the landing needs.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[co::coroutine]
/// fn gate(#[world] open: &mut bool) {
///     // An earlier release had `yield_!('creaking: 3.0)` here.
///     landing!('creaking);
///     *open = true;
/// }
/// ```
#[macro_export]
macro_rules! landing {
    ($name:lifetime) => {
        $crate::__outside_a_body!("landing")
    };
    ($($other:tt)*) => {
        ::core::compile_error!("`landing!` takes a name, as in `landing!('ask)`")
    };
}

/// A condition as a value to yield, for `.at(..)` and combinators. `until!(test => value)` gives a
/// value, as in [`wait_until!`].
///
/// It may use the world and `cx`, and holds read-only clones of the locals that it names.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[co::coroutine]
/// fn land(#[world] height: &f32, floor: f32) {
///     yield_!(until!(*height <= floor).at(ResumePoint::FixedStep));
/// }
/// ```
#[macro_export]
macro_rules! until {
    ($($condition:tt)*) => {
        $crate::__outside_a_body!("until")
    };
}

/// A value to yield that runs a step once a tick, with `t` rising to exactly `1.0`.
///
/// Its length is a duration, `seconds(x)`, `unscaled_seconds(x)` or `ticks(n)`, and counts on that clock.
///
/// It may use the world and `cx`, and holds read-only clones of the locals that it names.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[co::coroutine]
/// fn fade_to(#[world] opacity: &mut f32, end: f32) {
///     let start = *opacity;
///     yield_!(tween!(0.5, |t| *opacity = start + (end - start) * t));
/// }
/// ```
#[macro_export]
macro_rules! tween {
    ($duration:expr, $step:expr $(,)?) => {
        $crate::__outside_a_body!("tween")
    };
}

/// Runs statements when the enclosing block is left by any route, or the coroutine is cancelled in it.
///
/// They may use the world, `cx` and locals, and may not yield. Several run in reverse order. They
/// also run after a panic. They do not run when a coroutine is simply dropped, as by a `restore`.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[co::coroutine]
/// fn cutscene(#[world] controls: &mut bool) {
///     *controls = false;
///     defer! { *controls = true; }
///     yield_!(10.0);
/// }
///
/// let (mut script, mut controls, mut cx) = (cutscene(), true, Cx::detached());
/// script.resume(&mut controls, &mut cx);
/// script.cancel(&mut controls, &mut cx);
/// assert!(controls);
/// ```
#[macro_export]
macro_rules! defer {
    ($($statement:tt)*) => {
        $crate::__outside_a_body!("defer")
    };
}
