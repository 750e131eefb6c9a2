fn locals(
    a: Vec<Line>,
    key: Key,
) -> impl coroutine_runtime::Coroutine<
    (),
    Yield = u8,
    Return = Result<Report, Error>,
> + ::core::iter::Iterator<Item = u8> {
    use coroutine_runtime::__private as co_rt;
    enum LocalsState<
        A,
        Key,
        KeyKept,
        LockKept,
        Cursor,
        Temporary,
        ChosenArm,
        Ask,
        TemporaryKept,
        TextKept,
        AKept,
    > {
        Start { a: A, key: Key },
        Ask {
            child: Ask,
            chosen_arm: ChosenArm,
            temporary: Temporary,
            cursor: Cursor,
            _lock: LockKept,
            key: KeyKept,
            a: A,
        },
        Len {
            text: TextKept,
            temporary: TemporaryKept,
            cursor: Cursor,
            _lock: LockKept,
            key: KeyKept,
            a: A,
        },
        Finished,
        Panicked,
        AskLoop { cursor: Cursor, _lock: LockKept, key: KeyKept, a: A },
        AfterAsk {
            chosen_arm: ChosenArm,
            temporary: Temporary,
            cursor: Cursor,
            _lock: LockKept,
            key: KeyKept,
            a: A,
        },
        AfterLen { _lock: LockKept, key: KeyKept, a: AKept },
    }
    impl<
        AnyWorld,
        A,
        Key,
        KeyKept,
        LockKept,
        Cursor,
        Temporary,
        ChosenArm,
        Ask,
        TemporaryKept,
        TextKept,
        AKept,
    > co_rt::State<AnyWorld>
    for LocalsState<
        A,
        Key,
        KeyKept,
        LockKept,
        Cursor,
        Temporary,
        ChosenArm,
        Ask,
        TemporaryKept,
        TextKept,
        AKept,
    > {
        type Children = ();
        const FUNCTION: co_rt::Source = (
            "locals",
            ::core::file!(),
            &[
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
            ],
        );
        const OUTLINE: &'static str = "Start -> 1\nAskLoop -> 2 3 5 [*]\nAsk -> 3: ask (index)\nAfterAsk -> 4 1\nLen -> 1: text . len ()\nAfterLen -> [*]";
        fn ended(finished: bool) -> Self {
            if finished { Self::Finished } else { Self::Panicked }
        }
        fn position(&self) -> co_rt::Position<'_, AnyWorld> {
            match self {
                LocalsState::Start { .. } => co_rt::At(0),
                LocalsState::Ask { .. } => co_rt::At(2),
                LocalsState::Len { .. } => co_rt::At(4),
                Self::Finished => co_rt::Finished,
                _ => co_rt::Panicked,
            }
        }
    }
    co_rt::generator(
        co_rt::Inferred::<((), u8)>,
        LocalsState::Start { a, key },
        || co_rt::generator_step(
            co_rt::Inferred,
            co_rt::probe::<Result<Report, Error>>(co_rt::None).exit(),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |state: &mut _, context, step, ()| {
                'step: loop {
                    match state {
                        LocalsState::Start { .. } => {
                            co_rt::unlikely();
                            let LocalsState::Start { a, key: saved_key } = co_rt::replace(
                                state,
                                LocalsState::Panicked,
                            ) else { co_rt::never() };
                            let key = saved_key;
                            let mut kept_key = co_rt::Default::default();
                            let _lock = Lock::new();
                            if a.is_empty() {
                                drop(key);
                            } else {
                                kept_key = co_rt::keep!(owned key, retain is_buffer);
                            }
                            co_rt::require!(standard_adaptor, a.iter().enumerate());
                            let items = &a;
                            let mut cursor = (
                                co_rt::start!(items, items, | source | source.iter()),
                                0usize,
                            );
                            co_rt::touch(&items);
                            *state = LocalsState::AskLoop {
                                cursor: co_rt::lasting(cursor),
                                _lock: co_rt::keep!(owned _lock, retain is_buffer),
                                key: kept_key,
                                a,
                            };
                            continue 'step;
                        }
                        LocalsState::AskLoop { .. } => {
                            co_rt::unlikely();
                            let LocalsState::AskLoop {
                                a,
                                key: mut kept_key,
                                _lock: mut kept_lock,
                                cursor: saved_cursor,
                            } = co_rt::replace(state, LocalsState::Panicked) else {
                                co_rt::never()
                            };
                            {
                                #[allow(
                                    irrefutable_let_patterns,
                                    unused_mut,
                                    unused_parens
                                )]
                                let items = &a;
                                let mut cursor = saved_cursor;
                                match co_rt::next(
                                    co_rt::cursor::enumerate(
                                        cursor.0.step(items, |source| source.iter()),
                                        &mut cursor.1,
                                    ),
                                ) {
                                    co_rt::None => {}
                                    co_rt::Some((index, line)) => {
                                        let mut temporary = (match co_rt::Try::branch(
                                            line.parse(),
                                        ) {
                                            co_rt::ControlFlow::Continue(value) => value,
                                            co_rt::ControlFlow::Break(value) => {
                                                return co_rt::returns::<
                                                    Result<Report, Error>,
                                                    _,
                                                >(co_rt::FromResidual::from_residual(value));
                                            }
                                        });
                                        let mut chosen_arm = usize::MAX;
                                        if let Step::Say(_, _) = temporary {
                                            let child = ask(index);
                                            co_rt::touch(&items);
                                            *state = LocalsState::Ask {
                                                child,
                                                chosen_arm,
                                                temporary: co_rt::lasting(temporary),
                                                cursor,
                                                _lock: kept_lock,
                                                key: kept_key,
                                                a,
                                            };
                                            continue 'step;
                                        }
                                        co_rt::touch(&items);
                                        *state = LocalsState::AfterAsk {
                                            chosen_arm,
                                            temporary: co_rt::lasting(temporary),
                                            cursor,
                                            _lock: kept_lock,
                                            key: kept_key,
                                            a,
                                        };
                                        continue 'step;
                                    }
                                }
                            }
                            *state = LocalsState::AfterLen {
                                _lock: kept_lock,
                                key: kept_key,
                                a: co_rt::keep!(owned a, retain is_buffer),
                            };
                            continue 'step;
                        }
                        LocalsState::Ask { child, .. } => {
                            let returned = step.delegate(child, ());
                            if let co_rt::None = returned {
                                return co_rt::Exit::placeholder();
                            }
                            let LocalsState::Ask {
                                a,
                                key: mut kept_key,
                                _lock: mut kept_lock,
                                cursor: saved_cursor,
                                temporary: saved_temporary,
                                chosen_arm: saved_chosen_arm,
                                ..
                            } = co_rt::replace(state, LocalsState::Panicked) else {
                                co_rt::never()
                            };
                            #[allow(irrefutable_let_patterns, unused_mut, unused_parens)]
                            let items = &a;
                            let mut cursor = saved_cursor;
                            let mut temporary = saved_temporary;
                            let mut chosen_arm = saved_chosen_arm;
                            'exit2: {
                                if returned.unwrap() {
                                    chosen_arm = 0usize;
                                    break 'exit2;
                                }
                            }
                            co_rt::touch(&items);
                            *state = LocalsState::AfterAsk {
                                chosen_arm,
                                temporary,
                                cursor,
                                _lock: kept_lock,
                                key: kept_key,
                                a,
                            };
                            continue 'step;
                        }
                        LocalsState::AfterAsk { .. } => {
                            co_rt::unlikely();
                            let LocalsState::AfterAsk {
                                a,
                                key: mut kept_key,
                                _lock: mut kept_lock,
                                cursor: saved_cursor,
                                temporary: saved_temporary,
                                chosen_arm: saved_chosen_arm,
                            } = co_rt::replace(state, LocalsState::Panicked) else {
                                co_rt::never()
                            };
                            #[allow(irrefutable_let_patterns, unused_mut, unused_parens)]
                            let items = &a;
                            let mut cursor = saved_cursor;
                            {
                                let mut temporary = saved_temporary;
                                let mut kept_temporary2 = co_rt::Default::default();
                                let mut chosen_arm = saved_chosen_arm;
                                match temporary {
                                    #[allow(unused_variables)]
                                    Step::Say(text, leftover1) if chosen_arm == 0usize => {
                                        co_rt::types_only! {
                                            if let opened = temporary { co_rt::require!(no_destructor,
                                            opened); }
                                        }
                                        kept_temporary2 = co_rt::keep!(maybe_borrowing(leftover1,));
                                        step.yields(text.len());
                                        co_rt::touch(&items);
                                        *state = LocalsState::Len {
                                            text: co_rt::keep!(
                                                maybe_borrowing text, retain is_scalar_buffer
                                            ),
                                            temporary: kept_temporary2,
                                            cursor,
                                            _lock: kept_lock,
                                            key: kept_key,
                                            a,
                                        };
                                        return co_rt::Exit::placeholder();
                                    }
                                    _ => {}
                                }
                            }
                            co_rt::touch(&items);
                            *state = LocalsState::AskLoop {
                                cursor,
                                _lock: kept_lock,
                                key: kept_key,
                                a,
                            };
                            continue 'step;
                        }
                        LocalsState::Len { .. } => {
                            let LocalsState::Len {
                                a,
                                key: mut kept_key,
                                _lock: mut kept_lock,
                                cursor: saved_cursor,
                                temporary: saved_temporary,
                                text: saved_text,
                            } = co_rt::replace(state, LocalsState::Panicked) else {
                                co_rt::never()
                            };
                            #[allow(irrefutable_let_patterns, unused_mut, unused_parens)]
                            let items = &a;
                            let mut cursor = saved_cursor;
                            {
                                let mut kept_temporary2 = saved_temporary;
                                let mut kept_text = saved_text;
                            }
                            co_rt::touch(&items);
                            *state = LocalsState::AskLoop {
                                cursor,
                                _lock: kept_lock,
                                key: kept_key,
                                a,
                            };
                            continue 'step;
                        }
                        LocalsState::AfterLen { .. } => {
                            co_rt::unlikely();
                            let LocalsState::AfterLen {
                                a: mut kept_a,
                                key: mut kept_key,
                                _lock: mut kept_lock,
                            } = co_rt::replace(state, LocalsState::Panicked) else {
                                co_rt::never()
                            };
                            return co_rt::returns::<
                                Result<Report, Error>,
                                _,
                            >(Ok(Report::default()));
                        }
                        LocalsState::Finished => {
                            co_rt::resumed_after("locals", "finished")
                        }
                        _ => co_rt::resumed_after("locals", "panicked"),
                    }
                }
            },
        ),
    )
}
