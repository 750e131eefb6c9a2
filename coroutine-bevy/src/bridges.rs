//! Passes Bevy's messages and events on to channels. A type gets its bridge when it is first awaited.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use bevy_ecs::message::MessageCursor;
use bevy_ecs::prelude::*;
use coroutine_runtime::__private::Outliner;
use coroutine_runtime::{Channel, CoroutineId, Frame, Script};

use crate::orders::Orders;

// Channels are named after these, so saves depend on their paths.
pub struct AsMessage;
pub struct AsEvent;

/// Passes on what has been written since its last call, and mends the bridge if that is needed.
type Forward = Box<dyn FnMut(&mut World) + Send + Sync>;
/// Gives `None` if the app lacks the type.
type Build = fn(&mut World) -> Option<Forward>;

/// The name of a bridge's channel, and how to build it.
pub(crate) type Plan = (&'static str, Build);

pub(crate) fn plan<Kind: Bridge<T>, T>() -> Plan {
    (type_name::<(Kind, T)>(), Kind::BUILD)
}

/// Each type that any app has awaited, or that a loaded script waits for. A snapshot may be restored
/// in another app, whose scripts then wait without having run there.
static KNOWN: Mutex<Vec<Plan>> = Mutex::new(Vec::new());

#[derive(Resource, Default)]
pub(crate) struct Bridges {
    forwards: Vec<Forward>,
    /// The place of each in `forwards`, by the name of its channel.
    places: HashMap<&'static str, usize>,
    /// Those that each type of machine may wait on.
    wanted: HashMap<TypeId, Arc<[Plan]>>,
}

impl Bridges {
    fn with<T>(world: &mut World, act: impl FnOnce(&mut Self, &mut World) -> T) -> T {
        // Building one may apply commands, which could not reach these meanwhile.
        world.flush();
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

    /// Passes on what has come over one bridge. Gives false if the app lacks its type.
    pub fn catch_up(world: &mut World, (name, build): Plan) -> bool {
        Self::with(world, |this, world| {
            if !this.places.contains_key(name) {
                remember((name, build));
            }
            this.build(world, name, build).map(|place| this.forwards[place](world)).is_some()
        })
    }

    /// For a machine that a command starts now, and that first runs in the tick. Gives what to
    /// call at its spawn, so that its first wait hears all that comes from now on.
    pub fn listen_early<M: Script<World> + 'static>(
        world: &mut World,
    ) -> impl FnOnce(&mut Frame<World>, CoroutineId) + Send + use<M> {
        let find = || {
            let mut outliner = Outliner::default();
            M::outline(&mut outliner);
            outliner.notes.iter().filter_map(|note| note.downcast_ref().copied()).collect()
        };
        let mut this = world.get_resource_mut::<Self>().expect("add `CoroutinePlugin` to the app");
        let plans = this.wanted.entry(TypeId::of::<M>()).or_insert_with(find).clone();
        plans.iter().for_each(|&plan| _ = Self::catch_up(world, plan));
        move |frame, id| {
            for (name, _) in &*plans {
                frame.keep_events_for(id, Channel::<()>::named(name));
            }
        }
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

#[cfg(feature = "serde")]
pub fn make_known<Kind: Bridge<T>, T>() {
    remember(plan::<Kind, T>());
}

fn remember((name, build): Plan) {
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
