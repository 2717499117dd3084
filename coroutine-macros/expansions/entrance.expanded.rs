fn entrance(
    me: usize,
) -> impl ::coroutine_core::__private::Coroutine<
    Game,
    Output = (),
> + ::coroutine_core::__private::Send + ::coroutine_core::__private::Clone {
    #![allow(unreachable_code, clippy::diverging_sub_expression)]
    use ::coroutine_core::__private as __co;
    #[derive(__co::Clone)]
    enum __State<Me, Waiting> {
        Start { me: Me },
        /// At `wait_until!(game.landed[me])`.
        Yield1 { me: Me },
        /// At `yield_!(bounce(me, 3))`.
        Yield2 { waiting: Waiting },
        Deferred1,
        Done,
    }
    let start = __State::Start { me };
    let body = __co::coroutine(
        &start,
        #[inline(always)]
        |state, world: &mut Game, cx| -> __co::Next<__co::Wait, ()> {
            match state {
                _ if __co::is_at_an_end(state) => {
                    let __State::Start { me } = __co::take(state) else {
                        __co::resumed_after_end("entrance")
                    };
                    __co::store(state, __State::Yield1 { me });
                    return __co::Yield(__co::begin_polling());
                }
                __State::Yield1 { .. } => {
                    let __State::Yield1 { me } = __co::replace(state, __State::Deferred1)
                    else { __co::bug() };
                    let game = &mut *world;
                    if game.landed[me] {
                        let mut wait = bounce(me, 3);
                        let (request, waiting) = __co::begin(world, cx, wait);
                        let waiting = waiting.must_be_send().must_be_clone().0;
                        __co::store(state, __State::Yield2 { waiting });
                        return __co::begun(request);
                    } else {
                        __co::store(state, __State::Yield1 { me });
                        return __co::Yield(__co::polled());
                    }
                }
                __State::Yield2 { waiting } => {
                    let reply = match __co::Pending::proceed(waiting, world, cx) {
                        __co::Yielded(inner) => return __co::Yield(inner),
                        __co::Complete(output) => output,
                    };
                    __co::replace(state, __State::Deferred1);
                    let game = &mut *world;
                    {
                        let hops = reply;
                        game.sounds.push(format!("thud x{hops}"));
                    }
                    __co::store(state, __State::Done);
                    game.controls = true;
                    return __co::Return(());
                }
                _ => __co::bug(),
            }
        },
    );
    let body = body
        .on_cancel(|state, world, cx| {
            match state {
                __State::Yield1 { .. } => *state = __State::Deferred1,
                __State::Yield2 { waiting } => {
                    __co::Pending::abandon(waiting, world, cx);
                    *state = __State::Deferred1;
                }
                _ => {}
            }
            if let __State::Deferred1 = __co::take(state) {
                let game = &mut *world;
                game.controls = true;
            }
        })
        .on_inspect(|state, inspector| match state {
            __State::Yield2 { waiting } => __co::describe::<Game>(waiting, inspector),
            _ => {}
        });
    impl<Me: __co::Clone, Waiting: __co::Clone> __co::State for __State<Me, Waiting> {
        const DIAGRAM: &'static __co::Diagram = &__co::diagram(
            __co::At("entrance", ::core::file!(), ::core::line!(), &[1]),
            &[
                __co::At(
                    "Yield1",
                    "wait_until!(game.landed[me])",
                    ::core::line!(),
                    &[1, 2],
                ),
                __co::At("Yield2", "yield_!(bounce(me, 3))", ::core::line!(), &[3]),
            ],
            &[],
        );
        const CLONE: __co::Cloner<Self> = __co::Some(__co::Clone::clone);
        fn done() -> Self {
            __State::Done
        }
        fn index(&self) -> usize {
            match self {
                __State::Start { .. } => 0,
                __State::Yield1 { .. } => 1,
                __State::Yield2 { .. } => 2,
                _ => 3,
            }
        }
    }
    __co::machine(start, body)
}
