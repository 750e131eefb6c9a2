#[co::coroutine]
fn fade(#[context] game: &mut Game, #[frame] frame: &mut Frame<Game>, seconds: f32) {
    let mut elapsed = 0.0;
    while elapsed < seconds {
        game.alpha = elapsed / seconds;
        yield_!();
        elapsed += frame.delta_secs();
    }
}
