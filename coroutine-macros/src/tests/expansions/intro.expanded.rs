fn intro() -> impl coroutine_runtime::Script<Game, Output = bool> {
    use coroutine_runtime::__private as co_rt;
    enum IntroState<Fade, Timeout> {
        Start,
        Fade { child: Fade },
        DoorOpen,
        Timeout { child: Timeout },
        Finished,
        Panicked,
    }
    impl<AnyWorld, Fade, Timeout> co_rt::State<AnyWorld> for IntroState<Fade, Timeout>
    where
        Fade: co_rt::Script<AnyWorld>,
        Timeout: co_rt::Script<AnyWorld>,
    {
        type Children = ((Fade,), (Timeout,));
        const FUNCTION: co_rt::Source = (
            "intro",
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
        const OUTLINE: &'static str = "Start -> 1\nFade -> 2 5: fade (2.0)\nDoorOpenLoop -> 3 4\nDoorOpen -> 2 5\nTimeout -> 5 [*]: timeout (Duration :: from_secs (5) , fade (9.0))\nAfterTimeout -> [*]";
        const DEFERS: bool = true;
        fn ended(finished: bool) -> Self {
            if finished { Self::Finished } else { Self::Panicked }
        }
        fn position(&self) -> co_rt::Position<'_, AnyWorld> {
            match self {
                IntroState::Start => co_rt::At(0),
                IntroState::Fade { child } => co_rt::Calling(1, child),
                IntroState::DoorOpen => co_rt::Testing(3),
                IntroState::Timeout { child } => co_rt::Calling(4, child),
                Self::Finished => co_rt::Finished,
                _ => co_rt::Panicked,
            }
        }
    }
    co_rt::script(
        co_rt::Inferred::<Game>,
        IntroState::Start,
        || co_rt::script_step(
            co_rt::Inferred,
            co_rt::Inferred::<bool>,
            #[inline]
            |state: &mut _, game: &mut Game, frame, step, ()| {
                if let IntroState::Start = state {
                    co_rt::unlikely();
                    *state = IntroState::Panicked;
                    game.input_locked = true;
                    let child = fade(2.0);
                    *state = IntroState::Fade { child };
                }
                if let IntroState::Fade { child } = state && !step.is_stopping() {
                    let returned = step.call(child, game, frame);
                    if let co_rt::None = returned {
                        return co_rt::Exit::placeholder();
                    }
                    *state = IntroState::Panicked;
                    returned.unwrap();
                    *state = IntroState::DoorOpen;
                }
                if let IntroState::DoorOpen = state && !step.is_stopping() {
                    *state = IntroState::Panicked;
                    if !game.door_open {
                        step.yields(co_rt::Wait::next_frame());
                        *state = IntroState::DoorOpen;
                        return co_rt::Exit::placeholder();
                    }
                    step.condition_met();
                    let child = timeout(Duration::from_secs(5), fade(9.0));
                    *state = IntroState::Timeout { child };
                }
                match state {
                    IntroState::Timeout { child } if !step.is_stopping() => {
                        let returned = step.call(child, game, frame);
                        if let co_rt::None = returned {
                            return co_rt::Exit::placeholder();
                        }
                        *state = IntroState::Panicked;
                        let value: bool;
                        value = returned.unwrap().is_some();
                        game.input_locked = false;
                        return value;
                    }
                    IntroState::Fade { .. }
                    | IntroState::DoorOpen
                    | IntroState::Timeout { .. } => {
                        *state = IntroState::Panicked;
                        game.input_locked = false;
                        return co_rt::Exit::placeholder();
                    }
                    IntroState::Finished => co_rt::resumed_after("intro", "finished"),
                    _ => co_rt::resumed_after("intro", "panicked"),
                }
            },
        ),
        co_rt::copy_abilities,
    )
}
