#[co::coroutine]
fn intro(#[context] game: &mut Game) -> bool {
    game.input_locked = true;
    defer! { game.input_locked = false; }
    yield_from!(fade(2.0));
    wait_until!(game.door_open);
    yield_from!(timeout(Duration::from_secs(5), fade(9.0))).is_some()
}
