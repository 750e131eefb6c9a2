fn fade(seconds: f32) -> impl coroutine_runtime::Script<Game, Output = ()> {
    use coroutine_runtime::__private as co_rt;
    enum FadeState<Seconds, Elapsed> {
        Start { seconds: Seconds },
        Next { elapsed: Elapsed, seconds: Seconds },
        Finished,
        Panicked,
        NextLoop { elapsed: Elapsed, seconds: Seconds },
    }
    impl<AnyWorld, Seconds, Elapsed> co_rt::State<AnyWorld>
    for FadeState<Seconds, Elapsed> {
        type Children = ();
        const FUNCTION: co_rt::Source = (
            "fade",
            ::core::file!(),
            &[::core::line!(), ::core::line!(), ::core::line!()],
        );
        const OUTLINE: &'static str = "Start -> 1\nNextLoop -> 2 [*]\nNext -> 1";
        fn ended(finished: bool) -> Self {
            if finished { Self::Finished } else { Self::Panicked }
        }
        fn position(&self) -> co_rt::Position<'_, AnyWorld> {
            match self {
                FadeState::Start { .. } => co_rt::At(0),
                FadeState::Next { .. } => co_rt::At(2),
                Self::Finished => co_rt::Finished,
                _ => co_rt::Panicked,
            }
        }
    }
    co_rt::script(
        co_rt::Inferred::<Game>,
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
                            *state = FadeState::NextLoop {
                                elapsed,
                                seconds,
                            };
                            continue 'step;
                        }
                        FadeState::NextLoop { seconds, mut elapsed } => {
                            co_rt::unlikely();
                            if elapsed < seconds {
                                game.alpha = elapsed / seconds;
                                step.yields(co_rt::Wait::next_frame());
                                *state = FadeState::Next {
                                    elapsed,
                                    seconds,
                                };
                                return;
                            }
                            return;
                        }
                        FadeState::Next { seconds, mut elapsed } => {
                            elapsed += frame.delta_secs();
                            *state = FadeState::NextLoop {
                                elapsed,
                                seconds,
                            };
                            continue 'step;
                        }
                        FadeState::Finished => co_rt::resumed_after("fade", "finished"),
                        _ => co_rt::resumed_after("fade", "panicked"),
                    }
                }
            },
        ),
        co_rt::copy_abilities,
    )
}
