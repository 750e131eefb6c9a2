fn locals(
    a: Vec<Line>,
    key: Key,
) -> impl coroutine_runtime::Coroutine<
    (),
    Yield = u8,
    Return = Result<Report, Error>,
> + ::core::iter::Iterator<Item = u8> {
    use coroutine_runtime::__private as co_rt;
    #[allow(unexpected_cfgs)]
    {
        #[cfg(rust_analyzer)]
        #[allow(warnings)]
        let _ = || -> Result<Report, Error> {
            let a: Vec<Line> = a;
            let key: Key = key;
            {
                let _lock = Lock::new();
                if a.is_empty() {
                    drop(key);
                }
                for (index, line) in a.iter().enumerate() {
                    match line.parse()? {
                        Step::Say(
                            text,
                            _,
                        ) if co_rt::inert::yield_from!(
                            [co_rt::inert::return_of] ask(index)
                        ) => co_rt::inert::yield_!(text.len()),
                        _ => continue,
                    }
                }
                Ok(Report::default())
            }
        };
    }
    enum LocalsState<
        A,
        Key,
        KeyKept,
        LockKept,
        Cursor,
        Temporary,
        ChosenArm,
        Child1,
        TemporaryKept,
        TextKept,
        AKept,
    > {
        Start { a: A, key: Key },
        Call1 {
            child: Child1,
            chosen_arm: ChosenArm,
            temporary: Temporary,
            cursor: Cursor,
            _lock: LockKept,
            key: KeyKept,
            a: A,
        },
        Yield1 {
            text: TextKept,
            temporary: TemporaryKept,
            cursor: Cursor,
            _lock: LockKept,
            key: KeyKept,
            a: A,
        },
        Finished,
        Panicked,
        Loop1 { cursor: Cursor, _lock: LockKept, key: KeyKept, a: A },
        Join1 {
            chosen_arm: ChosenArm,
            temporary: Temporary,
            cursor: Cursor,
            _lock: LockKept,
            key: KeyKept,
            a: A,
        },
        Join2 { _lock: LockKept, key: KeyKept, a: AKept },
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
        Child1,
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
        Child1,
        TemporaryKept,
        TextKept,
        AKept,
    > {
        const FUNCTION: co_rt::Function = co_rt::Function(
            "locals",
            ::core::file!(),
            "Start -> Loop1\nLoop1 -> Call1 Join1 Join2 [*]\nCall1 -> Join1: ask (index)\nJoin1 -> Yield1 Loop1\nYield1 -> Loop1: text . len ()\nJoin2 -> [*]",
            &[
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
            ],
        );
        fn ended(finished: bool) -> Self {
            if finished { Self::Finished } else { Self::Panicked }
        }
        fn position(&self) -> co_rt::Position {
            match self {
                LocalsState::Start { .. } => co_rt::Position::At(0),
                LocalsState::Call1 { .. } => co_rt::Position::At(2),
                LocalsState::Yield1 { .. } => co_rt::Position::At(4),
                Self::Finished => co_rt::Position::Finished,
                _ => co_rt::Position::Panicked,
            }
        }
    }
    co_rt::generator::<
        (),
        u8,
        _,
        _,
        _,
        _,
    >(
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
                            {
                                co_rt::require!(standard_adaptor, a.iter().enumerate());
                                let items = &a;
                                let mut cursor = (
                                    co_rt::start!(items, items, | source | source.iter()),
                                    0usize,
                                );
                                co_rt::touch(&items);
                                *state = LocalsState::Loop1 {
                                    cursor: co_rt::lasting(cursor),
                                    _lock: co_rt::keep!(owned _lock, retain is_buffer),
                                    key: kept_key,
                                    a,
                                };
                                continue 'step;
                            }
                        }
                        LocalsState::Loop1 { .. } => {
                            co_rt::unlikely();
                            let LocalsState::Loop1 {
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
                                'exit1: {
                                    match co_rt::next(
                                        co_rt::cursor::enumerate(
                                            cursor.0.step(items, |source| source.iter()),
                                            &mut cursor.1,
                                        ),
                                    ) {
                                        co_rt::None => {
                                            break 'exit1;
                                        }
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
                                            {
                                                if let Step::Say(_, _) = temporary {
                                                    let child = ask(index);
                                                    co_rt::touch(&items);
                                                    *state = LocalsState::Call1 {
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
                                            }
                                            #[allow(unreachable_code)]
                                            {
                                                co_rt::touch(&items);
                                                *state = LocalsState::Join1 {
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
                                }
                            }
                            #[allow(unreachable_code)]
                            {
                                *state = LocalsState::Join2 {
                                    _lock: kept_lock,
                                    key: kept_key,
                                    a: co_rt::keep!(owned a, retain is_buffer),
                                };
                                continue 'step;
                            }
                        }
                        LocalsState::Call1 { child, .. } => {
                            let returned = step.delegate(child, ());
                            if returned.is_none() {
                                return co_rt::Exit::placeholder();
                            }
                            let LocalsState::Call1 {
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
                            {
                                #[allow(
                                    irrefutable_let_patterns,
                                    unused_mut,
                                    unused_parens
                                )]
                                let items = &a;
                                let mut cursor = saved_cursor;
                                {
                                    let mut temporary = saved_temporary;
                                    let mut chosen_arm = saved_chosen_arm;
                                    'exit2: {
                                        if returned.unwrap() {
                                            chosen_arm = 0usize;
                                            break 'exit2;
                                        }
                                    }
                                    co_rt::touch(&items);
                                    *state = LocalsState::Join1 {
                                        chosen_arm,
                                        temporary,
                                        cursor,
                                        _lock: kept_lock,
                                        key: kept_key,
                                        a,
                                    };
                                    continue 'step;
                                }
                            }
                        }
                        LocalsState::Join1 { .. } => {
                            co_rt::unlikely();
                            let LocalsState::Join1 {
                                a,
                                key: mut kept_key,
                                _lock: mut kept_lock,
                                cursor: saved_cursor,
                                temporary: saved_temporary,
                                chosen_arm: saved_chosen_arm,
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
                                'round1: {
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
                                            {
                                                step.yields(text.len());
                                                co_rt::touch(&items);
                                                *state = LocalsState::Yield1 {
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
                                        }
                                        _ => {
                                            break 'round1;
                                        }
                                    }
                                }
                                #[allow(unreachable_code)]
                                {
                                    co_rt::touch(&items);
                                    *state = LocalsState::Loop1 {
                                        cursor,
                                        _lock: kept_lock,
                                        key: kept_key,
                                        a,
                                    };
                                    continue 'step;
                                }
                            }
                        }
                        LocalsState::Yield1 { .. } => {
                            let LocalsState::Yield1 {
                                a,
                                key: mut kept_key,
                                _lock: mut kept_lock,
                                cursor: saved_cursor,
                                temporary: saved_temporary,
                                text: saved_text,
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
                                {
                                    let mut kept_temporary2 = saved_temporary;
                                    {
                                        let mut kept_text = saved_text;
                                    }
                                }
                                co_rt::touch(&items);
                                *state = LocalsState::Loop1 {
                                    cursor,
                                    _lock: kept_lock,
                                    key: kept_key,
                                    a,
                                };
                                continue 'step;
                            }
                        }
                        LocalsState::Join2 { .. } => {
                            co_rt::unlikely();
                            let LocalsState::Join2 {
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
                        ended => {
                            co_rt::resumed_after_end(
                                "locals",
                                matches!(ended, LocalsState::Finished),
                            )
                        }
                    }
                }
            },
        ),
    )
}
