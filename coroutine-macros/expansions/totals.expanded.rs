fn totals(
    list: Vec<i64>,
) -> impl ::coroutine_core::__private::Generator<i64, Yield = i64, Return = i64> {
    #![allow(unreachable_code, clippy::diverging_sub_expression)]
    use ::coroutine_core::__private as __co;
    enum __State<List, Total, ItemLoop, Item> {
        Start { list: List },
        /// At `yield_!(total)`.
        Yield1 { item: Item, item_loop: ItemLoop, total: Total, list: List },
        Done,
    }
    let start = __State::Start { list };
    let body = __co::generator(
        &start,
        #[inline(always)]
        |state, argument: i64| -> __co::Next<i64, i64, i64> {
            let is_at_an_end = __co::is_at_an_end(state);
            enum __Goto<__Argument, List, Total, ItemLoop> {
                State(__Argument),
                Loop1 { item_loop: ItemLoop, total: Total, list: List },
            }
            let mut has_jumped = false;
            let mut goto = __Goto::State(argument);
            loop {
                goto = 'dispatch: {
                    match (has_jumped, goto, &mut *state) {
                        (false, __Goto::State(argument), _) if is_at_an_end => {
                            #[allow(unused)]
                            let __State::Start { list } = __co::take(state) else {
                                __co::resumed_after_end("totals")
                            };
                            let mut total = 0;
                            let _ = &mut total;
                            let mut item_loop = __co::cursor::rebuild(
                                __co::cursor::walk::whole(
                                    __co::cursor::over(|| __co::IntoIterator::into_iter(&list)),
                                ),
                            );
                            let mut list2 = item_loop
                                .again(|()| __co::cursor::walk::source(
                                    __co::IntoIterator::into_iter(&list),
                                ));
                            __co::still_borrowed(&list2);
                            break 'dispatch __Goto::Loop1 {
                                item_loop,
                                total,
                                list,
                            };
                        }
                        (_, goto @ __Goto::Loop1 { .. }, _) => {
                            #[allow(unused)]
                            let __Goto::Loop1 { list, total, item_loop: item_loop_2 } = goto
                            else { __co::bug() };
                            {
                                let mut item_loop = item_loop_2;
                                let mut list2 = item_loop
                                    .again(|()| __co::cursor::walk::source(
                                        __co::IntoIterator::into_iter(&list),
                                    ));
                                'exit: {
                                    match item_loop.advance(&mut list2) {
                                        __co::Some(item) => {
                                            if *item > 0 {
                                                let mut yielded: i64 = total;
                                                let item_4 = item_loop.put_away(item);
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
                                                return __co::Yield(yielded);
                                            }
                                        }
                                        __co::None => {
                                            break 'exit;
                                        }
                                    }
                                    __co::still_borrowed(&list2);
                                    break 'dispatch __Goto::Loop1 {
                                        item_loop,
                                        total,
                                        list,
                                    };
                                }
                            }
                            return __co::Return(total);
                        }
                        (false, __Goto::State(argument), __State::Yield1 { .. }) => {
                            let __State::Yield1 {
                                list,
                                mut total,
                                item_loop: item_loop_2,
                                item: item_4,
                            } = __co::take(state) else { __co::bug() };
                            let mut item_loop = item_loop_2;
                            let mut list2 = item_loop
                                .again(|()| __co::cursor::walk::source(
                                    __co::IntoIterator::into_iter(&list),
                                ));
                            {
                                #[allow(unused)]
                                let (item,) = match item_loop.current(&mut list2) {
                                    __co::Some(item) => (item,),
                                    _ => (item_loop.take_back(item_4),),
                                };
                                let mut reply = argument;
                                total += item * reply;
                            }
                            __co::still_borrowed(&list2);
                            break 'dispatch __Goto::Loop1 {
                                item_loop,
                                total,
                                list,
                            };
                        }
                        _ => __co::bug(),
                    }
                };
                has_jumped = __co::jumped();
            }
        },
    );
    impl<List, Total, ItemLoop, Item> __co::State
    for __State<List, Total, ItemLoop, Item> {
        const DIAGRAM: &'static __co::Diagram = &__co::diagram(
            __co::At("totals", ::core::file!(), ::core::line!(), &[3]),
            &[__co::At("Yield1", "yield_!(total)", ::core::line!(), &[3])],
            &[&[1, 2, 3]],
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
