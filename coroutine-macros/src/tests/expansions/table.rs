#[co::coroutine(yields = u8)]
#[derive(Clone)]
fn table(a: u8) {
    let mut cells = [a; 4096];
    loop {
        cells[0] += 1;
        yield_!(cells[0]);
        yield_!(cells[1]);
    }
}
