//! The kinds of function that can be a coroutine.

use std::convert::Infallible;
use std::fmt::{Debug, Display};
use std::rc::Rc;

use coroutine_core::prelude::*;

/// Resumes `script` to its end, and counts the waits.
fn finish<W: ?Sized, C: Coroutine<W>>(mut script: C, world: &mut W) -> (C::Output, usize) {
    let mut cx = Cx::detached();
    let end = (0..100).find_map(|waits| Some((script.resume(world, &mut cx).complete()?, waits)));
    end.expect("it ends")
}

#[derive(Clone, Debug, Default)]
struct Counter<T> {
    seen: Vec<T>,
}

#[coroutines]
impl<T: Debug + Clone> Counter<T> {
    #[coroutine]
    #[derive(Clone)]
    fn add_twice(#[world] &mut self, item: T) -> String {
        self.seen.push(item.clone());
        yield_!();
        self.seen.push(item);
        format!("{self:?}")
    }

    #[coroutine]
    #[derive(Clone)]
    fn drain_into(mut self, #[world] other: &mut Self) -> usize
    where
        T: Send,
    {
        while let Some(item) = self.seen.pop() {
            yield_!(Self::add_twice(item));
        }
        other.seen.len()
    }
}

#[test]
fn methods_take_self_as_the_world_or_as_an_argument() {
    let mut world = Counter::default();
    assert_eq!(
        finish(Counter::add_twice(1), &mut world),
        ("Counter { seen: [1, 1] }".into(), 1)
    );
    assert_eq!(
        finish(Counter { seen: vec![2, 3] }.drain_into(), &mut world),
        (6, 2)
    );
}

struct Row<T, const N: usize>([T; N]);

macro_rules! methods_of_a_row {
    ($method:item) => {
        #[coroutines]
        impl<T: Copy> Row<T, { 1 + 1 }> {
            $method
        }
    };
}

methods_of_a_row! {
    #[coroutine]
    fn either(self, #[world] is_first: &mut bool, other: T) -> T {
        yield_!();
        if *is_first { self.0[0] } else { other }
    }
}

#[test]
fn an_impl_is_seen_past_a_constant_argument_and_through_a_macro() {
    assert_eq!(finish(Row([1, 2]).either(3), &mut false), (3, 1));
}

#[coroutines]
trait Actor {
    fn name(&self) -> &str;

    #[coroutine]
    fn act(&self, #[world] log: &mut Vec<String>, times: u32);

    #[coroutine]
    fn bow(&self, #[world] log: &mut Vec<String>) {
        yield_!(self.act(2));
        log.push(format!("{} bows", self.name()));
    }
}

#[coroutines]
impl Actor for String {
    fn name(&self) -> &str {
        self
    }

    #[coroutine]
    fn act(&self, #[world] log: &mut Vec<String>, times: u32) {
        yield_!(ticks(times));
        log.push(format!("{self} acts"));
    }
}

#[test]
fn traits_declare_and_provide_coroutines() {
    let mut log = Vec::new();
    finish("ann".to_string().bow(), &mut log);
    assert_eq!(log, ["ann acts", "ann bows"]);
}

#[test]
fn the_world_may_be_any_type_unsized_or_bounded() {
    #[co::coroutine]
    fn pause<const N: u32>(label: impl Display, extra: &impl Display) -> impl Display {
        for _ in 0..N {
            yield_!();
        }
        format!("{label}{extra}")
    }

    #[co::coroutine]
    fn show(#[world] value: &dyn Debug) -> String {
        let label = yield_!(pause::<2, _>("is", &' '));
        format!("{label}{value:?}")
    }

    #[co::coroutine(local)]
    fn extend(#[world] list: &mut impl Extend<u8>, shared: Rc<u8>) {
        yield_!();
        list.extend([*shared]);
    }

    #[co::coroutine]
    fn forever() -> ! {
        loop {
            yield_!();
        }
    }

    fn never_ends(_: impl Coroutine<str, Output = Infallible>) {}

    let mut list = Vec::new();
    finish(extend(Rc::new(4)), &mut list);
    assert_eq!(
        finish(show(), &mut list as &mut dyn Debug),
        ("is [4]".into(), 2)
    );
    never_ends(forever());
}

#[test]
fn recursion_goes_through_a_box() {
    #[co::coroutine]
    fn countdown(#[world] log: &mut Vec<u32>, n: u32) {
        log.push(n);
        if n > 0 {
            yield_!();
            yield_!(countdown(n - 1).boxed());
        }
    }

    let mut log = Vec::new();
    assert_eq!((finish(countdown(2), &mut log).1, log), (2, vec![2, 1, 0]));
}

#[test]
fn a_coroutine_for_any_world_recurses_through_a_box() {
    #[co::coroutine]
    fn depth(left: u32) -> u32 {
        if left == 0 {
            return 0;
        }
        1 + yield_!(depth(left - 1).boxed())
    }

    let step = depth(3).resume(&mut (), &mut Cx::detached());
    assert!(matches!(step, Step::Complete(3)));
}

#[test]
fn the_items_of_a_callers_list_are_handed_out() {
    #[co::generator(yields = &'a mut T)]
    fn each<'a, T>(list: &'a mut [T]) {
        for item in list.iter_mut() {
            yield_!(item);
        }
    }

    let mut list = [1, 2];
    each(&mut list).for_each(|item| *item += 1);
    assert_eq!(list, [2, 3]);
}

#[test]
fn the_name_of_a_return_type_does_not_mislead() {
    type FightResult = Option<u8>;
    type Outcome = Result<u8, u8>;
    macro_rules! bail {
        ($error:expr) => {
            return Err($error)
        };
    }

    #[co::generator(yields = ())]
    fn fight() -> FightResult {
        None?
    }

    #[co::generator(yields = ())]
    fn flee() -> Outcome {
        bail!(1);
    }

    assert_eq!(fight().resume(()), Step::Complete(None));
    assert_eq!(flee().resume(()), Step::Complete(Err(1)));
}

#[test]
fn a_let_comes_in_as_a_statement_fragment() {
    macro_rules! script {
        ($($statement:stmt);* => $last:expr) => {
            #[co::generator(yields = u8)]
            fn script() {
                $($statement; yield_!(0);)*
                yield_!($last);
            }
        };
    }
    script!(let first = 1; let second = first + 1 => second);

    assert_eq!(script().collect::<Vec<_>>(), [0, 0, 2]);
}

#[test]
#[deny(unused, unfulfilled_lint_expectations)]
fn lint_levels_hold_where_a_body_is_cut_up() {
    #[co::generator(name = Quiet, yields = u8)]
    #[expect(unused_mut)]
    fn quiet() {
        let mut item: u8 = 1;
        #[allow(unused_variables)]
        for pass in 0..2_u8 {
            yield_!(item);
        }
    }

    assert_eq!(quiet().count(), 2);
}
