fn entrance(
    me: usize,
) -> impl ::coroutine_core::__private::Coroutine<
    Game,
    Output = (),
> + ::coroutine_core::__private::Send + ::coroutine_core::__private::Clone {
    use ::coroutine_core::__private as __co;
    #[derive(__co::Clone)]
    enum __State<Me, Waiting> {
        /// Not yet resumed.
        Start { me: Me },
        /// At `wait_until!(game.landed[me])`.
        Yield1 { me: Me },
        /// At `yield_!(bounce(me, 3))`.
        Yield2 { waiting: Waiting },
        /// Returned, cancelled, or running at this moment.
        Done,
    }
    impl<Me: __co::Clone, Waiting: __co::Clone> __co::State for __State<Me, Waiting> {
        const DIAGRAM: &'static __co::Diagram = &__co::diagram(
            "entrance",
            ::core::file!(),
            &[
                __co::StateInfo {
                    name: "Start",
                    source: "",
                    line: ::core::line!(),
                    next: &[1],
                },
                __co::StateInfo {
                    name: "Yield1",
                    source: "wait_until!(game.landed[me])",
                    line: ::core::line!(),
                    next: &[1, 2],
                },
                __co::StateInfo {
                    name: "Yield2",
                    source: "yield_!(bounce(me, 3))",
                    line: ::core::line!(),
                    next: &[3],
                },
                __co::StateInfo {
                    name: "Done",
                    source: "",
                    line: ::core::line!(),
                    next: &[],
                },
            ],
            &[&[]],
        );
        #[inline(always)]
        fn done() -> Self {
            Self::Done
        }
        const CLONE: __co::Option<fn(&Self) -> Self> = __co::Some(__co::Clone::clone);
        #[inline]
        fn index(&self) -> usize {
            match self {
                Self::Start { .. } => 0,
                Self::Yield1 { .. } => 1,
                Self::Yield2 { .. } => 2,
                Self::Done => 3,
            }
        }
    }
    impl<__World: ?__co::Sized, Me, Waiting> __co::Suspended<__World>
    for __State<Me, Waiting>
    where
        Self: __co::State,
        Waiting: __co::Pending<__World>,
    {
        const DEFERS: bool = true;
        fn abandon(&mut self, world: &mut __World, cx: &mut __co::Cx<__World>) {
            match self {
                __State::Yield2 { waiting, .. } => {
                    __co::Pending::abandon(waiting, world, cx)
                }
                _ => {}
            }
        }
        fn describe(&self, inspector: &mut __co::Inspector) {
            match self {
                __State::Yield2 { waiting, .. } => {
                    __co::Pending::describe(waiting, inspector)
                }
                _ => {}
            }
        }
    }
    #[allow(clippy::used_underscore_binding)]
    let start = __State::Start { me };
    #[allow(
        unreachable_code,
        clippy::diverging_sub_expression,
        clippy::needless_late_init,
        clippy::no_effect_underscore_binding,
        clippy::used_underscore_binding
    )]
    let resume = __co::coroutine_body::<
        Game,
        (),
        _,
        _,
    >(
        &start,
        #[inline(always)]
        |state, world, cx, cancel| {
            enum __Next {
                Resume,
                Cancel,
                Join1 {},
            }
            let mut next = if cancel { __Next::Cancel } else { __Next::Resume };
            loop {
                next = 'dispatch: {
                    match (next, &mut *state) {
                        (__Next::Resume, __State::Start { .. }) => {
                            #[allow(unused)]
                            let __State::Start { me, .. } = __co::take(state) else {
                                __co::wrong_state()
                            };
                            __co::store(state, __State::Yield1 { me });
                            return __co::Step::Yielded(__co::begin_polling());
                        }
                        (__Next::Resume, __State::Yield1 { .. }) => {
                            #[allow(unused)]
                            let __State::Yield1 { me, .. } = __co::take(state) else {
                                __co::wrong_state()
                            };
                            let game = &mut *world;
                            {
                                'exit: {
                                    if game.landed[me] {
                                        break 'exit;
                                    }
                                    __co::store(state, __State::Yield1 { me });
                                    return __co::Step::Yielded(__co::polled());
                                }
                                let mut wait = bounce(me, 3);
                                let (request, waiting) = __co::begin::<
                                    Game,
                                    _,
                                    _,
                                >(wait, world, cx);
                                __co::store(
                                    state,
                                    __State::Yield2 {
                                        waiting: __co::HeldOverYield(waiting)
                                            .must_be_send()
                                            .must_be_clone()
                                            .0,
                                    },
                                );
                                let __co::Some(request) = request else {
                                    break 'dispatch __Next::Resume
                                };
                                return __co::Step::Yielded(request);
                            }
                        }
                        (__Next::Cancel, __State::Yield1 { .. }) => {
                            #[allow(unused)]
                            let __State::Yield1 { me, .. } = __co::take(state) else {
                                __co::wrong_state()
                            };
                            'cancelled: {
                                break 'cancelled;
                            }
                            break 'dispatch __Next::Join1 {};
                        }
                        (__Next::Resume, __State::Yield2 { waiting, .. }) => {
                            let argument = match __co::Pending::proceed(
                                waiting,
                                world,
                                cx,
                            ) {
                                __co::Step::Yielded(inner) => {
                                    return __co::Step::Yielded(inner);
                                }
                                __co::Step::Complete(output) => output,
                            };
                            let __State::Yield2 { .. } = __co::take(state) else {
                                __co::wrong_state()
                            };
                            let game = &mut *world;
                            'deferred: {
                                {
                                    let mut reply = argument;
                                    let hops = reply;
                                    {
                                        game.sounds.push(format!("thud x{hops}"));
                                    }
                                }
                                {
                                    game.controls = true;
                                }
                                break 'deferred;
                            }
                            return __co::Step::<__co::Wait, ()>::Complete(());
                        }
                        (__Next::Cancel, __State::Yield2 { .. }) => {
                            let __State::Yield2 { .. } = __co::take(state) else {
                                __co::wrong_state()
                            };
                            'cancelled: {
                                break 'cancelled;
                            }
                            break 'dispatch __Next::Join1 {};
                        }
                        (next @ __Next::Join1 { .. }, _) => {
                            let __Next::Join1 {} = next else { __co::wrong_state() };
                            let game = &mut *world;
                            {
                                game.controls = true;
                            }
                            return __co::Step::Yielded(__co::next_tick());
                        }
                        (__Next::Cancel, _) => {
                            return __co::Step::Yielded(__co::next_tick());
                        }
                        _ => __co::resumed_after_end("entrance"),
                    }
                };
            }
        },
    );
    let _: fn(&mut _, &mut _, &mut _, bool) -> _ = resume;
    __co::machine(start, resume)
}
