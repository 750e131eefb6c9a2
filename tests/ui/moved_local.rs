use coroutine_runtime::prelude::*;

trait Redeem: Sized {
    fn redeem(self) {}
}

struct Ticket(Box<u32>);

impl Redeem for Ticket {}

#[co::coroutine]
fn by_a_trait_method(ticket: Ticket) {
    ticket.redeem();
    yield_!();
}

#[co::coroutine]
fn partly(ticket: Ticket) {
    drop(ticket.0);
    yield_!();
}

fn main() {}
