//! What `subscribe!` calls where it stands, and when its block is left.

use crate::combinators::Channel;
use crate::frame::Frame;

pub fn subscribe<W, T>(frame: &mut Frame<W>, channel: &Channel<T>) {
    frame.context_mut().subscribe(channel.number());
}

pub fn unsubscribe<W, T>(frame: &mut Frame<W>, channel: &Channel<T>) {
    frame.context_mut().unsubscribe(channel.number());
}
