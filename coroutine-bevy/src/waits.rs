//! Waits for Bevy's messages and events. Each type is bridged to a channel when it is first awaited.

use std::any::{TypeId, type_name};
use std::collections::HashSet;

use bevy_ecs::message::MessageCursor;
use bevy_ecs::prelude::*;
use coroutine_runtime::prelude::*;

use crate::orders::Orders;

struct AsMessage;
struct AsEvent;

type Forward = Box<dyn FnMut(&World, &mut Scheduler<World>) + Send + Sync>;

#[derive(Resource, Default)]
pub(crate) struct Bridges {
    built: HashSet<TypeId>,
    forwards: Vec<Forward>,
}

impl Bridges {
    pub fn forward(world: &mut World, scheduler: &mut Scheduler<World>) {
        let mut forwards = std::mem::take(&mut world.resource_mut::<Self>().forwards);
        forwards.iter_mut().for_each(|forward| forward(world, scheduler));
        world.resource_mut::<Self>().forwards = forwards;
    }

    /// Calls `build` the first time.
    fn channel<Kind: 'static, T: 'static>(
        world: &mut World,
        build: fn(&mut World, Channel<T>),
    ) -> Channel<T> {
        let channel = Channel::named(type_name::<(Kind, T)>());
        if world.resource_mut::<Self>().built.insert(TypeId::of::<(Kind, T)>()) {
            build(world, channel);
        }
        channel
    }
}

fn bridge_message<M: Message + Clone>(world: &mut World, channel: Channel<M>) {
    let messages = world
        .get_resource::<Messages<M>>()
        .unwrap_or_else(|| panic!("call `add_message::<{}>()` on the app", type_name::<M>()));
    let mut cursor: MessageCursor<M> = messages.get_cursor_current();
    world.resource_mut::<Bridges>().forwards.push(Box::new(move |world, scheduler| {
        cursor.read(world.resource()).for_each(|message| scheduler.send(channel, message.clone()));
    }));
}

fn bridge_event<E: Event + Clone>(world: &mut World, channel: Channel<E>) {
    world.add_observer(move |event: On<E>, mut orders: ResMut<Orders>| {
        let event = event.event().clone();
        orders.leave(move |frame| frame.send(channel, event));
    });
}

/// The next message of this type, as on a [`Channel`]: a loop around this gets each one once.
/// Messages are passed on at the start of each tick.
#[co::coroutine]
#[derive(Clone)]
pub fn next_message<M: Message + Clone>(#[context] world: &mut World) -> M {
    yield_from!(Bridges::channel::<AsMessage, M>(world, bridge_message).receive())
}

/// The next event of this type that is triggered, as on a [`Channel`].
#[co::coroutine]
#[derive(Clone)]
pub fn next_event<E: Event + Clone>(#[context] world: &mut World) -> E {
    yield_from!(Bridges::channel::<AsEvent, E>(world, bridge_event).receive())
}
