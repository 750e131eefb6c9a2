#[co::coroutine(yields = u8)]
fn locals(a: Vec<Line>, key: Key) -> Result<Report, Error> {
    let _lock = Lock::new();
    if a.is_empty() {
        drop(key);
    }
    for (index, line) in a.iter().enumerate() {
        match line.parse()? {
            Step::Say(text, _) if yield_from!(ask(index)) => yield_!(text.len()),
            _ => continue,
        }
    }
    Ok(Report::default())
}
