fn letters(
    line: String,
) -> impl ::coroutine_core::__private::Generator<
    (),
    Yield = char,
    Return = (),
> + ::coroutine_core::__private::FusedIterator<Item = char> {
    #![allow(unreachable_code, clippy::diverging_sub_expression)]
    use ::coroutine_core::__private as __co;
    enum __State<Line, CLoop> {
        Start { line: Line },
        /// At `yield_!(c)`.
        Yield1 { c_loop: CLoop, line: Line },
        Done,
    }
    let start = __State::Start { line };
    let body = __co::generator(
        &start,
        #[inline(always)]
        |state, argument: ()| -> __co::Next<char, (), ()> {
            match state {
                _ if __co::is_at_an_end(state) => {
                    #[allow(unused)]
                    let __State::Start { line } = __co::take(state) else {
                        __co::resumed_after_end("letters")
                    };
                    {
                        let mut c_loop = __co::cursor::rebuild(
                            __co::cursor::walk::with(
                                __co::cursor::over(|| line.chars()),
                                (),
                            ),
                        );
                        let mut list = c_loop.again(|()| __co::cursor::borrowed(&line));
                        if let __co::Some(c) = c_loop.advance(&mut list) {
                            let mut yielded: char = c;
                            __co::still_borrowed(&list);
                            __co::store(state, __State::Yield1 { c_loop, line });
                            return __co::Yield(yielded);
                        }
                    }
                    return __co::Return(());
                }
                __State::Yield1 { .. } => {
                    #[allow(unused)]
                    let __State::Yield1 { line, c_loop: c_loop_1 } = __co::take(state)
                    else { __co::bug() };
                    {
                        let mut c_loop = c_loop_1;
                        let mut list = c_loop.again(|()| __co::cursor::borrowed(&line));
                        if let __co::Some(c) = c_loop.advance(&mut list) {
                            let mut yielded: char = c;
                            __co::still_borrowed(&list);
                            __co::store(state, __State::Yield1 { c_loop, line });
                            return __co::Yield(yielded);
                        }
                    }
                    return __co::Return(());
                }
                _ => __co::bug(),
            }
        },
    );
    impl<Line, CLoop> __co::State for __State<Line, CLoop> {
        const DIAGRAM: &'static __co::Diagram = &__co::diagram(
            __co::At("letters", ::core::file!(), ::core::line!(), &[1, 2]),
            &[__co::At("Yield1", "yield_!(c)", ::core::line!(), &[1, 2])],
            &[],
        );
        fn done() -> Self {
            __State::Done
        }
        fn index(&self) -> usize {
            match self {
                __State::Start { .. } => 0,
                __State::Yield1 { .. } => 1,
                __State::Done => 2,
            }
        }
    }
    __co::machine(start, body)
}
