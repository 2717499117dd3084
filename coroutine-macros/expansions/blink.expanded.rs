fn blink(
    times: u32,
) -> impl ::coroutine_core::__private::Coroutine<
    bool,
    Output = u32,
> + ::coroutine_core::__private::Send {
    use ::coroutine_core::__private as __co;
    #[allow(non_camel_case_types)]
    enum __State<Times, Flashes> {
        /// Not yet resumed.
        Start { times: Times },
        /// At `yield_!('lit: 0.1)`.
        lit { flashes: Flashes, times: Times },
        /// At `yield_!(0.4)`.
        Yield2 { flashes: Flashes, times: Times },
        /// Returned, cancelled, or running at this moment.
        Done,
    }
    impl<Times, Flashes> __co::State for __State<Times, Flashes> {
        const DIAGRAM: &'static __co::Diagram = &__co::diagram(
            "blink",
            ::core::file!(),
            &[
                __co::StateInfo {
                    name: "Start",
                    source: "",
                    line: ::core::line!(),
                    next: &[1, 3],
                },
                __co::StateInfo {
                    name: "lit",
                    source: "yield_!('lit: 0.1)",
                    line: ::core::line!(),
                    next: &[2],
                },
                __co::StateInfo {
                    name: "Yield2",
                    source: "yield_!(0.4)",
                    line: ::core::line!(),
                    next: &[1, 3],
                },
                __co::StateInfo {
                    name: "Done",
                    source: "",
                    line: ::core::line!(),
                    next: &[],
                },
            ],
            &[],
        );
        #[inline(always)]
        fn done() -> Self {
            Self::Done
        }
        #[inline]
        fn index(&self) -> usize {
            match self {
                Self::Start { .. } => 0,
                Self::lit { .. } => 1,
                Self::Yield2 { .. } => 2,
                Self::Done => 3,
            }
        }
    }
    impl<__World: ?__co::Sized, Times, Flashes> __co::Suspended<__World>
    for __State<Times, Flashes>
    where
        Self: __co::State,
    {}
    #[allow(clippy::used_underscore_binding)]
    let start = __State::Start { times };
    #[allow(
        unreachable_code,
        clippy::diverging_sub_expression,
        clippy::needless_late_init,
        clippy::no_effect_underscore_binding,
        clippy::used_underscore_binding
    )]
    let resume = __co::coroutine_body::<
        bool,
        u32,
        _,
        _,
    >(
        &start,
        #[inline(always)]
        |state, world, cx, cancel| {
            match state {
                __State::Start { .. } => {
                    #[allow(unused)]
                    let __State::Start { times, .. } = __co::take(state) else {
                        __co::wrong_state()
                    };
                    let lamp = &mut *world;
                    let mut flashes = 0;
                    let _ = &mut flashes;
                    'exit: {
                        if flashes < times {
                            *lamp = true;
                            __co::store(state, __State::lit { flashes, times });
                            return __co::Step::Yielded(__co::seconds(0.1));
                        } else {
                            break 'exit;
                        }
                    }
                    return __co::Step::<__co::Wait, u32>::Complete(flashes);
                }
                __State::lit { .. } => {
                    #[allow(unused)]
                    let __State::lit { times, mut flashes, .. } = __co::take(state) else {
                        __co::wrong_state()
                    };
                    let lamp = &mut *world;
                    *lamp = false;
                    flashes += 1;
                    __co::store(state, __State::Yield2 { flashes, times });
                    return __co::Step::Yielded(__co::seconds(0.4));
                }
                __State::Yield2 { .. } => {
                    #[allow(unused)]
                    let __State::Yield2 { times, mut flashes, .. } = __co::take(state)
                    else { __co::wrong_state() };
                    let lamp = &mut *world;
                    'exit: {
                        if flashes < times {
                            *lamp = true;
                            __co::store(state, __State::lit { flashes, times });
                            return __co::Step::Yielded(__co::seconds(0.1));
                        } else {
                            break 'exit;
                        }
                    }
                    return __co::Step::<__co::Wait, u32>::Complete(flashes);
                }
                _ => __co::resumed_after_end("blink"),
            }
        },
    );
    let _: fn(&mut _, &mut _, &mut _, bool) -> _ = resume;
    __co::machine(start, resume)
}
