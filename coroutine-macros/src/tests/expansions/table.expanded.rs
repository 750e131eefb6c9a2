fn table(
    a: u8,
) -> impl coroutine_runtime::Coroutine<
    (),
    Yield = u8,
    Return = (),
> + ::core::iter::Iterator<Item = u8> + coroutine_runtime::__private::derived::Clone {
    use coroutine_runtime::__private as co_rt;
    #[allow(unexpected_cfgs)]
    {
        #[cfg(rust_analyzer)]
        #[allow(warnings)]
        let _ = || -> () {
            let a: u8 = a;
            {
                let mut cells = [a; 4096];
                loop {
                    cells[0] += 1;
                    co_rt::inert::yield_!(cells[0]);
                    co_rt::inert::yield_!(cells[1]);
                }
            }
        };
    }
    #[derive(Clone)]
    enum TableState<A, Cells> {
        Start { a: A },
        Running { at: TableAt, cells: Cells },
        Finished,
        Panicked,
    }
    #[derive(Clone)]
    enum TableAt {
        Yield1 {},
        Yield2 {},
        Loop1 {},
        Stepping,
    }
    impl<AnyWorld, A, Cells> co_rt::State<AnyWorld> for TableState<A, Cells>
    where
        Self: co_rt::derived::Clone,
    {
        const FUNCTION: co_rt::Function = co_rt::Function(
            "table",
            ::core::file!(),
            "Start -> Loop1\nLoop1 -> Yield1\nYield1 -> Yield2: cells [0]\nYield2 -> Loop1: cells [1]",
            &[::core::line!(), ::core::line!(), ::core::line!(), ::core::line!()],
        );
        fn ended(finished: bool) -> Self {
            if finished { Self::Finished } else { Self::Panicked }
        }
        fn position(&self) -> co_rt::Position {
            match self {
                TableState::Start { .. } => co_rt::Position::At(0),
                TableState::Running { at: TableAt::Yield1 { .. }, .. } => {
                    co_rt::Position::At(2)
                }
                TableState::Running { at: TableAt::Yield2 { .. }, .. } => {
                    co_rt::Position::At(3)
                }
                Self::Finished => co_rt::Position::Finished,
                _ => co_rt::Position::Panicked,
            }
        }
        #[inline]
        fn try_clone(&self) -> co_rt::Option<Self> {
            co_rt::Some(co_rt::derived::Clone::clone(self))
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
        TableState::Start { a },
        || co_rt::generator_step(
            co_rt::Inferred,
            co_rt::Inferred::<()>,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |state: &mut _, context, step, ()| {
                let mut is_first = true;
                'step: loop {
                    match (is_first, &mut *state) {
                        (true, TableState::Start { .. }) => {
                            co_rt::unlikely();
                            let TableState::Start { a } = co_rt::replace(
                                state,
                                TableState::Panicked,
                            ) else { co_rt::never() };
                            let mut cells = [a; 4096];
                            *state = TableState::Running {
                                cells: co_rt::held!(cells, can_be_cloned),
                                at: TableAt::Loop1 {},
                            };
                            is_first = false;
                            continue 'step;
                        }
                        (
                            false,
                            TableState::Running { at: TableAt::Loop1 { .. }, .. },
                        ) => {
                            let TableState::Running { cells: saved_cells, at } = state
                            else { co_rt::never() };
                            let TableAt::Loop1 {} = co_rt::replace(at, TableAt::Stepping)
                            else { co_rt::never() };
                            #[allow(unused_variables)]
                            let cells = &mut *saved_cells;
                            {
                                (*cells)[0] += 1;
                                step.yields((*cells)[0]);
                                *at = TableAt::Yield1 {};
                                return;
                            }
                        }
                        (
                            true,
                            TableState::Running { at: TableAt::Yield1 { .. }, .. },
                        ) => {
                            let TableState::Running { cells: saved_cells, at } = state
                            else { co_rt::never() };
                            let TableAt::Yield1 {} = co_rt::replace(
                                at,
                                TableAt::Stepping,
                            ) else { co_rt::never() };
                            #[allow(unused_variables)]
                            let cells = &mut *saved_cells;
                            {
                                step.yields((*cells)[1]);
                                *at = TableAt::Yield2 {};
                                return;
                            }
                        }
                        (
                            true,
                            TableState::Running { at: TableAt::Yield2 { .. }, .. },
                        ) => {
                            let TableState::Running { cells: saved_cells, at } = state
                            else { co_rt::never() };
                            let TableAt::Yield2 {} = co_rt::replace(
                                at,
                                TableAt::Stepping,
                            ) else { co_rt::never() };
                            #[allow(unused_variables)]
                            let cells = &mut *saved_cells;
                            {}
                            *at = TableAt::Loop1 {};
                            is_first = false;
                            continue 'step;
                        }
                        (_, ended) => {
                            co_rt::resumed_after_end(
                                "table",
                                matches!(ended, TableState::Finished),
                            )
                        }
                    }
                }
            },
        ),
    )
}
