fn intro() -> impl coroutine_runtime::Script<Game, Output = bool> {
    use coroutine_runtime::__private as co_rt;
    #[allow(unexpected_cfgs)]
    {
        #[cfg(rust_analyzer)]
        #[allow(warnings)]
        let _ = || -> bool {
            let game: &mut Game = co_rt::any();
            {
                game.input_locked = true;
                co_rt::inert::defer! {
                    game.input_locked = false;
                }
                co_rt::inert::yield_from!(
                    [co_rt::inert::output_of:: < Game, _ >] fade(2.0)
                );
                co_rt::inert::wait_until!(game.door_open);
                co_rt::inert::yield_from!(
                    [co_rt::inert::output_of:: < Game, _ >]
                    timeout(Duration::from_secs(5), fade(9.0))
                )
                    .is_some()
            }
        };
    }
    enum IntroState<Child1, Child2> {
        Start {},
        Call1 { child: Child1 },
        Yield1 {},
        Call2 { child: Child2 },
        Finished,
        Panicked,
        Loop1 {},
        Join1 {},
        Join2 {},
    }
    impl<AnyWorld, Child1, Child2> co_rt::State<AnyWorld> for IntroState<Child1, Child2>
    where
        Child1: co_rt::Script<AnyWorld>,
        Child2: co_rt::Script<AnyWorld>,
    {
        const FUNCTION: co_rt::Function = co_rt::Function(
            "intro",
            ::core::file!(),
            "Start -> Call1\nCall1 -> Loop1 Join2: fade (2.0)\nLoop1 -> Yield1 Join1\nYield1 -> Loop1 Join2\nJoin1 -> Call2\nCall2 -> Join2 [*]: timeout (Duration :: from_secs (5) , fade (9.0))\nJoin2 -> [*]",
            &[
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
                ::core::line!(),
            ],
        );
        const DEFERS: bool = true;
        fn ended(finished: bool) -> Self {
            if finished { Self::Finished } else { Self::Panicked }
        }
        fn position(&self) -> co_rt::Position {
            match self {
                IntroState::Start { .. } => co_rt::Position::At(0),
                IntroState::Call1 { .. } => co_rt::Position::At(1),
                IntroState::Yield1 { .. } => co_rt::Position::At(3),
                IntroState::Call2 { .. } => co_rt::Position::At(5),
                Self::Finished => co_rt::Position::Finished,
                _ => co_rt::Position::Panicked,
            }
        }
        fn child(&self) -> co_rt::Option<&dyn co_rt::Child<AnyWorld>> {
            match self {
                IntroState::Call1 { child, .. } => co_rt::Some(child),
                IntroState::Call2 { child, .. } => co_rt::Some(child),
                _ => co_rt::None,
            }
        }
        fn child_mut(&mut self) -> co_rt::Option<&mut dyn co_rt::Child<AnyWorld>> {
            match self {
                IntroState::Call1 { child, .. } => co_rt::Some(child),
                IntroState::Call2 { child, .. } => co_rt::Some(child),
                _ => co_rt::None,
            }
        }
        fn outline_children(outliner: &mut co_rt::Outliner) {
            Child1::outline(outliner);
            Child2::outline(outliner);
        }
        fn uses_frame() -> bool {
            Child1::uses_frame() || Child2::uses_frame()
        }
        fn awaits_condition(&self) -> bool {
            matches!(self, IntroState::Yield1 { .. })
        }
    }
    co_rt::script::<
        Game,
        _,
        _,
        _,
        _,
        _,
    >(
        IntroState::Start {},
        || co_rt::script_step(
            co_rt::Inferred,
            co_rt::Inferred::<bool>,
            #[inline]
            |state: &mut _, game: &mut Game, frame, step, ()| {
                'step: loop {
                    match state {
                        IntroState::Start { .. } => {
                            co_rt::unlikely();
                            *state = IntroState::Panicked;
                            game.input_locked = true;
                            #[allow(unused_variables)]
                            let value: bool;
                            {
                                let child = fade(2.0);
                                *state = IntroState::Call1 { child };
                                continue 'step;
                            }
                        }
                        IntroState::Call1 { child, .. } => {
                            let returned = step.call_unless_stopping(child, game, frame);
                            if returned.is_none() && !step.is_stopping() {
                                return co_rt::Exit::placeholder();
                            }
                            let IntroState::Call1 { .. } = co_rt::replace(
                                state,
                                IntroState::Panicked,
                            ) else { co_rt::never() };
                            {
                                'exit2: {
                                    if step.is_stopping() {
                                        break 'exit2;
                                    }
                                    returned.unwrap();
                                    *state = IntroState::Loop1 {};
                                    continue 'step;
                                }
                                *state = IntroState::Join2 {};
                                continue 'step;
                            }
                        }
                        IntroState::Loop1 { .. } => {
                            co_rt::unlikely();
                            *state = IntroState::Panicked;
                            {
                                'exit1: {
                                    if game.door_open {
                                        step.condition_met();
                                        break 'exit1;
                                    }
                                    step.yields(co_rt::Wait::next_frame());
                                    *state = IntroState::Yield1 {};
                                    return co_rt::Exit::placeholder();
                                }
                                *state = IntroState::Join1 {};
                                continue 'step;
                            }
                        }
                        IntroState::Yield1 { .. } => {
                            *state = IntroState::Panicked;
                            {
                                'exit2: {
                                    {
                                        if step.is_stopping() {
                                            break 'exit2;
                                        }
                                    }
                                    *state = IntroState::Loop1 {};
                                    continue 'step;
                                }
                                *state = IntroState::Join2 {};
                                continue 'step;
                            }
                        }
                        IntroState::Join1 { .. } => {
                            co_rt::unlikely();
                            *state = IntroState::Panicked;
                            {
                                let child = timeout(Duration::from_secs(5), fade(9.0));
                                *state = IntroState::Call2 { child };
                                continue 'step;
                            }
                        }
                        IntroState::Call2 { child, .. } => {
                            let returned = step.call_unless_stopping(child, game, frame);
                            if returned.is_none() && !step.is_stopping() {
                                return co_rt::Exit::placeholder();
                            }
                            let IntroState::Call2 { .. } = co_rt::replace(
                                state,
                                IntroState::Panicked,
                            ) else { co_rt::never() };
                            let value: bool;
                            {
                                'exit3: {
                                    'exit2: {
                                        if step.is_stopping() {
                                            break 'exit2;
                                        }
                                        {
                                            value = returned.unwrap().is_some();
                                            break 'exit3;
                                        };
                                    }
                                    #[allow(unreachable_code)]
                                    {
                                        *state = IntroState::Join2 {};
                                        continue 'step;
                                    }
                                }
                                {
                                    game.input_locked = false;
                                };
                                return value;
                            }
                        }
                        IntroState::Join2 { .. } => {
                            co_rt::unlikely();
                            *state = IntroState::Panicked;
                            {
                                {
                                    game.input_locked = false;
                                };
                                return co_rt::Exit::placeholder();
                            }
                        }
                        ended => {
                            co_rt::resumed_after_end(
                                "intro",
                                matches!(ended, IntroState::Finished),
                            )
                        }
                    }
                }
            },
        ),
        |output| co_rt::abilities!(output),
    )
}
