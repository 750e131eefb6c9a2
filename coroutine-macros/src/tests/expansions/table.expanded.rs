fn table(
    a: u8,
) -> impl coroutine_runtime::Coroutine<
    (),
    Yield = u8,
    Return = (),
> + ::core::iter::Iterator<Item = u8> + coroutine_runtime::__private::derived::Clone {
    use coroutine_runtime::__private as co_rt;
    #[derive(Clone)]
    enum TableState<A, Cells> {
        Start { a: A },
        Running { at: TableAt, cells: Cells },
        Finished,
        Panicked,
    }
    #[derive(Clone)]
    enum TableAt {
        Cells {},
        Cells2 {},
        CellsLoop {},
        Stepping,
    }
    impl<AnyWorld, A, Cells> co_rt::State<AnyWorld> for TableState<A, Cells>
    where
        Self: co_rt::derived::Clone,
    {
        type Children = ();
        const FUNCTION: co_rt::Source = (
            "table",
            ::core::file!(),
            &[::core::line!(), ::core::line!(), ::core::line!(), ::core::line!()],
        );
        const OUTLINE: &'static str = "Start -> 1\nCellsLoop -> 2\nCells -> 3: cells [0]\nCells2 -> 1: cells [1]";
        fn ended(finished: bool) -> Self {
            if finished { Self::Finished } else { Self::Panicked }
        }
        fn position(&self) -> co_rt::Position<'_, AnyWorld> {
            match self {
                TableState::Start { .. } => co_rt::At(0),
                TableState::Running { at: TableAt::Cells { .. }, .. } => co_rt::At(2),
                TableState::Running { at: TableAt::Cells2 { .. }, .. } => co_rt::At(3),
                Self::Finished => co_rt::Finished,
                _ => co_rt::Panicked,
            }
        }
        #[inline]
        fn try_clone(&self) -> co_rt::Option<Self> {
            co_rt::Some(co_rt::derived::Clone::clone(self))
        }
    }
    co_rt::generator(
        co_rt::Inferred::<((), u8)>,
        TableState::Start { a },
        || co_rt::generator_step(
            co_rt::Inferred,
            co_rt::Inferred::<()>,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |state: &mut _, context, step, ()| {
                let _: co_rt::standard::Primitive<u8>;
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
                                at: TableAt::CellsLoop {},
                            };
                            is_first = false;
                            continue 'step;
                        }
                        (
                            false,
                            TableState::Running { at: TableAt::CellsLoop { .. }, .. },
                        )
                        | (
                            true,
                            TableState::Running { at: TableAt::Cells2 { .. }, .. },
                        ) => {
                            let TableState::Running { cells: saved_cells, at } = state
                            else { co_rt::never() };
                            let (TableAt::CellsLoop {} | TableAt::Cells2 {}) = co_rt::replace(
                                at,
                                TableAt::Stepping,
                            ) else { co_rt::never() };
                            #[allow(unused_variables)]
                            let cells = &mut *saved_cells;
                            (*cells)[0] += 1;
                            step.yields((*cells)[0]);
                            *at = TableAt::Cells {};
                            return;
                        }
                        (
                            true,
                            TableState::Running { at: TableAt::Cells { .. }, .. },
                        ) => {
                            let TableState::Running { cells: saved_cells, at } = state
                            else { co_rt::never() };
                            let TableAt::Cells {} = co_rt::replace(at, TableAt::Stepping)
                            else { co_rt::never() };
                            #[allow(unused_variables)]
                            let cells = &mut *saved_cells;
                            step.yields((*cells)[1]);
                            *at = TableAt::Cells2 {};
                            return;
                        }
                        (_, TableState::Finished) => {
                            co_rt::resumed_after("table", "finished")
                        }
                        _ => co_rt::resumed_after("table", "panicked"),
                    }
                }
            },
        ),
    )
}
