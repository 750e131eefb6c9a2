//! Passes Bevy's messages and events on to channels. A type gets its bridge when it is first awaited.

use std::any::type_name;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use bevy_ecs::message::MessageCursor;
use bevy_ecs::prelude::*;
use coroutine_runtime::{Channel, Frame};

use crate::orders::Orders;

// Channels are named after these, so saves depend on their paths.
pub struct AsMessage;
pub struct AsEvent;

/// Passes on what has been written since its last call, and mends the bridge if that is needed.
type Forward = Box<dyn FnMut(&mut World) + Send + Sync>;
/// Gives `None` if the app lacks the type.
type Build = fn(&mut World) -> Option<Forward>;

/// Each type that any app has awaited, or that a loaded script waits for. A snapshot may be restored
/// in another app, whose scripts then wait without having run there.
static KNOWN: Mutex<Vec<(&str, Build)>> = Mutex::new(Vec::new());

#[derive(Resource, Default)]
pub(crate) struct Bridges {
    forwards: Vec<Forward>,
    /// The place of each in `forwards`, by the name of its channel.
    places: HashMap<&'static str, usize>,
}

impl Bridges {
    fn with<T>(world: &mut World, act: impl FnOnce(&mut Self, &mut World) -> T) -> T {
        let mut this = std::mem::take(&mut *world.resource_mut::<Self>());
        let result = act(&mut this, world);
        *world.resource_mut::<Self>() = this;
        result
    }

    fn build(&mut self, world: &mut World, name: &'static str, build: Build) -> Option<usize> {
        if !self.places.contains_key(name) {
            self.forwards.push(build(world)?);
            self.places.insert(name, self.forwards.len() - 1);
        }
        Some(self.places[name])
    }

    /// Passes on what has come over one bridge.
    pub fn catch_up<Kind: Bridge<T>, T>(world: &mut World) {
        let (name, build) = (type_name::<(Kind, T)>(), Kind::BUILD);
        let is_built = Self::with(world, |this, world| {
            if !this.places.contains_key(name) {
                make_known::<Kind, T>();
            }
            this.build(world, name, build).map(|place| this.forwards[place](world)).is_some()
        });
        assert!(is_built, "call `add_message::<{}>()` on the app", type_name::<T>());
    }

    pub fn build_all_known(world: &mut World) {
        let known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Self::with(world, |this, world| {
            known.into_iter().for_each(|(name, build)| _ = this.build(world, name, build));
        });
    }

    pub fn forward(world: &mut World) {
        Self::with(world, |this, world| {
            this.forwards.iter_mut().for_each(|forward| forward(world))
        });
    }
}

pub fn channel<Kind, T>() -> Channel<T> {
    Channel::named(type_name::<(Kind, T)>())
}

pub fn make_known<Kind: Bridge<T>, T>() {
    let (name, build) = (type_name::<(Kind, T)>(), Kind::BUILD);
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if known.iter().all(|&(other, _)| other != name) {
        known.push((name, build));
    }
}

/// How a `T` comes from Bevy.
pub trait Bridge<T> {
    const BUILD: Build;
}

impl<M: Message + Clone> Bridge<M> for AsMessage {
    const BUILD: Build = bridge_message::<M>;
}

impl<E: Event + Clone> Bridge<E> for AsEvent {
    const BUILD: Build = bridge_event::<E>;
}

fn bridge_message<M: Message + Clone>(world: &mut World) -> Option<Forward> {
    let mut cursor: MessageCursor<M> = world.get_resource::<Messages<M>>()?.get_cursor_current();
    Some(Box::new(move |world| {
        let new: Vec<M> = cursor.read(world.resource()).cloned().collect();
        if !new.is_empty() {
            let channel = channel::<AsMessage, M>();
            let send = move |frame: &mut Frame<World>| {
                new.into_iter().for_each(|message| frame.send(channel, message))
            };
            world.resource_mut::<Orders>().leave(send);
        }
    }))
}

#[allow(clippy::unnecessary_wraps, reason = "it has to be a `Build`")]
fn bridge_event<E: Event + Clone>(world: &mut World) -> Option<Forward> {
    let observe = |world: &mut World| {
        let pass_on = |event: On<E>, mut orders: ResMut<Orders>| {
            let event = event.event().clone();
            orders.leave(move |frame| frame.send(channel::<AsEvent, E>(), event));
        };
        world.add_observer(pass_on).id()
    };
    let mut observer = observe(world);
    Some(Box::new(move |world| {
        // A level's clean-up may despawn all entities, and an observer is one.
        if world.get_entity(observer).is_err() {
            observer = observe(world);
        }
    }))
}
