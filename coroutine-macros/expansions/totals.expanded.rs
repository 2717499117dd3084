fn totals(
    list: Vec<i64>,
) -> impl ::coroutine_core::__private::Generator<i64, Yield = i64, Return = i64> {
    use ::coroutine_core::__private as __co;
    enum __State<List, Total, ItemLoop, Item> {
        /// Not yet resumed.
        Start { list: List },
        /// At `yield_!(total)`.
        Yield1 { item: Item, item_loop: ItemLoop, total: Total, list: List },
        /// Returned, cancelled, or running at this moment.
        Done,
    }
    impl<List, Total, ItemLoop, Item> __co::State
    for __State<List, Total, ItemLoop, Item> {
        const DIAGRAM: &'static __co::Diagram = &__co::diagram(
            "totals",
            ::core::file!(),
            &[
                __co::StateInfo {
                    name: "Start",
                    source: "",
                    line: ::core::line!(),
                    next: &[3],
                },
                __co::StateInfo {
                    name: "Yield1",
                    source: "yield_!(total)",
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
            &[&[1, 2, 3]],
        );
        #[inline(always)]
        fn done() -> Self {
            Self::Done
        }
        #[inline]
        fn index(&self) -> usize {
            match self {
                Self::Start { .. } => 0,
                Self::Yield1 { .. } => 1,
                Self::Done => 2,
            }
        }
    }
    #[allow(clippy::used_underscore_binding)]
    let start = __State::Start { list };
    #[allow(
        unreachable_code,
        clippy::diverging_sub_expression,
        clippy::needless_late_init,
        clippy::no_effect_underscore_binding,
        clippy::used_underscore_binding
    )]
    let resume = __co::generator_body::<
        i64,
        i64,
        i64,
        _,
        _,
    >(
        &start,
        #[inline(always)]
        |state, argument| {
            enum __Next<__Argument, List, Total, ItemLoop> {
                Resume(__Argument),
                Loop1 { item_loop: ItemLoop, total: Total, list: List },
            }
            let mut next = __Next::Resume(argument);
            loop {
                next = 'dispatch: {
                    match (next, &mut *state) {
                        (__Next::Resume(argument), __State::Start { .. }) => {
                            #[allow(unused)]
                            let __State::Start { list, .. } = __co::take(state) else {
                                __co::wrong_state()
                            };
                            let mut total = 0;
                            let _ = &mut total;
                            {
                                let (mut item_loop, mut list2) = {
                                    use __co::cursor::{AnyBorrow as _, ListBorrow as _};
                                    let items = __co::IntoIterator::into_iter(&list);
                                    (&&__co::Probe::of(&items)).split(items)
                                };
                                __co::still_borrowed(&list2);
                                break 'dispatch __Next::Loop1 {
                                    item_loop,
                                    total,
                                    list,
                                };
                            }
                        }
                        (next @ __Next::Loop1 { .. }, _) => {
                            #[allow(unused)]
                            let __Next::Loop1 {
                                list,
                                mut total,
                                item_loop: item_loop_2,
                            } = next else { __co::wrong_state() };
                            {
                                let mut item_loop = item_loop_2;
                                let mut list2 = item_loop
                                    .source(|| __co::IntoIterator::into_iter(&list));
                                'exit: {
                                    match item_loop.advance(&mut list2) {
                                        __co::Some(item) => {
                                            if *item > 0 {
                                                {
                                                    let mut yielded: i64 = total;
                                                    let item_4 = item_loop.park(item);
                                                    __co::still_borrowed(&list2);
                                                    __co::store(
                                                        state,
                                                        __State::Yield1 {
                                                            item: item_4,
                                                            item_loop,
                                                            total,
                                                            list,
                                                        },
                                                    );
                                                    return __co::Step::Yielded(yielded);
                                                }
                                            }
                                        }
                                        __co::None => {
                                            break 'exit;
                                        }
                                    }
                                    __co::still_borrowed(&list2);
                                    break 'dispatch __Next::Loop1 {
                                        item_loop,
                                        total,
                                        list,
                                    };
                                }
                            }
                            return __co::Step::<i64, i64>::Complete(total);
                        }
                        (__Next::Resume(argument), __State::Yield1 { .. }) => {
                            #[allow(unused)]
                            let __State::Yield1 {
                                list,
                                mut total,
                                item_loop: item_loop_2,
                                item: item_4,
                                ..
                            } = __co::take(state) else { __co::wrong_state() };
                            {
                                let mut item_loop = item_loop_2;
                                let mut list2 = item_loop
                                    .source(|| __co::IntoIterator::into_iter(&list));
                                {
                                    #[allow(unused)]
                                    let (item,) = match item_loop.current(&mut list2) {
                                        __co::Some(item) => (item,),
                                        _ => (item_loop.unpark(item_4),),
                                    };
                                    {
                                        let mut reply = argument;
                                        total += item * reply;
                                    }
                                }
                                __co::still_borrowed(&list2);
                                break 'dispatch __Next::Loop1 {
                                    item_loop,
                                    total,
                                    list,
                                };
                            }
                        }
                        _ => __co::resumed_after_end("totals"),
                    }
                };
            }
        },
    );
    let _: fn(&mut _, _) -> _ = resume;
    __co::machine(start, resume)
}
