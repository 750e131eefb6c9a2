fn fade(seconds: f32) -> impl coroutine_runtime::Script<Game, Output = ()> {
    use coroutine_runtime::__private as co_rt;
    #[allow(unexpected_cfgs)]
    {
        #[cfg(rust_analyzer)]
        #[allow(warnings)]
        let _ = || -> () {
            let seconds: f32 = seconds;
            let game: &mut Game = co_rt::any();
            let frame: &mut Frame<Game> = co_rt::any();
            {
                let mut elapsed = 0.0;
                while elapsed < seconds {
                    game.alpha = elapsed / seconds;
                    co_rt::inert::yield_!();
                    elapsed += frame.delta_secs();
                }
            }
        };
    }
    enum FadeState<Seconds, Elapsed> {
        Start { seconds: Seconds },
        Yield1 { elapsed: Elapsed, seconds: Seconds },
        Finished,
        Panicked,
        Loop1 { elapsed: Elapsed, seconds: Seconds },
    }
    impl<AnyWorld, Seconds, Elapsed> co_rt::State<AnyWorld>
    for FadeState<Seconds, Elapsed> {
        const FUNCTION: co_rt::Function = co_rt::Function(
            "fade",
            ::core::file!(),
            "Start -> Loop1\nLoop1 -> Yield1 [*]\nYield1 -> Loop1",
            &[::core::line!(), ::core::line!(), ::core::line!()],
        );
        fn ended(finished: bool) -> Self {
            if finished { Self::Finished } else { Self::Panicked }
        }
        fn position(&self) -> co_rt::Position {
            match self {
                FadeState::Start { .. } => co_rt::Position::At(0),
                FadeState::Yield1 { .. } => co_rt::Position::At(2),
                Self::Finished => co_rt::Position::Finished,
                _ => co_rt::Position::Panicked,
            }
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
        FadeState::Start { seconds },
        || co_rt::script_step(
            co_rt::Inferred,
            co_rt::Inferred::<()>,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |state: &mut _, game: &mut Game, frame: &mut Frame<Game>, step, ()| {
                'step: loop {
                    match co_rt::replace(state, FadeState::Panicked) {
                        FadeState::Start { seconds } => {
                            co_rt::unlikely();
                            let mut elapsed = 0.0;
                            *state = FadeState::Loop1 {
                                elapsed,
                                seconds,
                            };
                            continue 'step;
                        }
                        FadeState::Loop1 { seconds, mut elapsed } => {
                            co_rt::unlikely();
                            'exit1: {
                                if elapsed < seconds {
                                    game.alpha = elapsed / seconds;
                                    step.yields(co_rt::Wait::next_frame());
                                    *state = FadeState::Yield1 {
                                        elapsed,
                                        seconds,
                                    };
                                    return;
                                } else {
                                    break 'exit1;
                                }
                            }
                        }
                        FadeState::Yield1 { seconds, mut elapsed } => {
                            {
                                elapsed += frame.delta_secs();
                            }
                            #[allow(unreachable_code)]
                            {
                                *state = FadeState::Loop1 {
                                    elapsed,
                                    seconds,
                                };
                                continue 'step;
                            }
                        }
                        ended => {
                            co_rt::resumed_after_end(
                                "fade",
                                matches!(ended, FadeState::Finished),
                            )
                        }
                    }
                    #[allow(unreachable_code)] return;
                }
            },
        ),
        co_rt::unit_abilities,
    )
}
