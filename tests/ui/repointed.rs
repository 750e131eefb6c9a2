use coroutine_runtime::prelude::*;

macro_rules! show {
    ($text:literal) => {
        println!($text)
    };
}

// The local cannot become an index, as a macro would print that.
#[co::coroutine]
fn named_in_a_string(rooms: Vec<u8>) {
    let mut room = &rooms[0];
    yield_!();
    show!("{room}");
    room = &rooms[1];
    println!("{room}");
}

struct Room;

// Nor can a method point it elsewhere.
#[co::coroutine]
fn changed_by_a_method(rooms: Vec<Room>) {
    let mut room = &rooms[0];
    yield_!();
    Clone::clone_from(&mut room, &&rooms[1]);
}

fn main() {}
