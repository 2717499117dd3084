fn blink(
    times: u32,
) -> impl ::coroutine_core::__private::Coroutine<
    bool,
    Output = u32,
> + ::coroutine_core::__private::Send {
    #![allow(unreachable_code, clippy::diverging_sub_expression)]
    use ::coroutine_core::__private as __co;
    enum __State<Times, Flashes> {
        Start { times: Times },
        /// At `yield_!('lit: 0.1)`.
        lit { flashes: Flashes, times: Times },
        /// At `yield_!(0.4)`.
        Yield2 { flashes: Flashes, times: Times },
        Done,
    }
    let start = __State::Start { times };
    let body = __co::coroutine(
        &start,
        #[inline(always)]
        |state, world: &mut bool, cx| -> __co::Next<__co::Wait, u32> {
            match state {
                _ if __co::is_at_an_end(state) => {
                    let __State::Start { times } = __co::take(state) else {
                        __co::resumed_after_end("blink")
                    };
                    let lamp = &mut *world;
                    let mut flashes = 0;
                    let _ = &mut flashes;
                    if flashes < times {
                        *lamp = true;
                        __co::store(state, __State::lit { flashes, times });
                        return __co::Yield(__co::seconds(0.1));
                    }
                    return __co::Return(flashes);
                }
                __State::lit { .. } => {
                    let __State::lit { times, mut flashes } = __co::take(state) else {
                        __co::bug()
                    };
                    let lamp = &mut *world;
                    *lamp = false;
                    flashes += 1;
                    __co::store(state, __State::Yield2 { flashes, times });
                    return __co::Yield(__co::seconds(0.4));
                }
                __State::Yield2 { .. } => {
                    let __State::Yield2 { times, flashes } = __co::take(state) else {
                        __co::bug()
                    };
                    let lamp = &mut *world;
                    if flashes < times {
                        *lamp = true;
                        __co::store(state, __State::lit { flashes, times });
                        return __co::Yield(__co::seconds(0.1));
                    }
                    return __co::Return(flashes);
                }
                _ => __co::bug(),
            }
        },
    );
    impl<Times, Flashes> __co::State for __State<Times, Flashes> {
        const DIAGRAM: &'static __co::Diagram = &__co::diagram(
            __co::At("blink", ::core::file!(), ::core::line!(), &[1, 3]),
            &[
                __co::At("lit", "yield_!('lit: 0.1)", ::core::line!(), &[2]),
                __co::At("Yield2", "yield_!(0.4)", ::core::line!(), &[1, 3]),
            ],
            &[],
        );
        fn done() -> Self {
            __State::Done
        }
        fn index(&self) -> usize {
            match self {
                __State::Start { .. } => 0,
                __State::lit { .. } => 1,
                __State::Yield2 { .. } => 2,
                __State::Done => 3,
            }
        }
    }
    __co::machine(start, body)
}
