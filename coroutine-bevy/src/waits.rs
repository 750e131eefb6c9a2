//! Waits for what happens in Bevy.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use coroutine_runtime::__private::Outliner;
use coroutine_runtime::prelude::*;
use coroutine_runtime::{Call, Clocks, NotClone, Waiting};
#[cfg(feature = "serde")]
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::bridges::{AsEvent, AsMessage, Bridge, Bridges, channel, plan};
use crate::orders::Orders;

/// Passes on what came before a wait begins, so that it never hears that, whether or not its type
/// was awaited before. A script whose entity has been despawned is stopped here too.
fn catch_up<Kind: Bridge<T>, T>(world: &mut World, frame: &mut Frame<World>) {
    let is_built = Bridges::catch_up(world, plan::<Kind, T>());
    assert!(is_built, "call `add_message::<{}>()` on the app", type_name::<T>());
    Orders::carry_out(world, frame);
}

/// See [`next_message`] and [`next_event`].
#[must_use = "a coroutine does nothing until it is given to `yield_from!`, `spawn` or `start`"]
pub struct Next<Kind, T> {
    has_begun: bool,
    kind: PhantomData<fn() -> (Kind, T)>,
}

impl<Kind, T> Next<Kind, T> {
    fn new(has_begun: bool) -> Self {
        Self { has_begun, kind: PhantomData }
    }
}

impl<Kind: Bridge<T>, T: Clone + 'static> Script<World> for Next<Kind, T> {
    type Output = T;

    fn step(&mut self, world: &mut World, frame: &mut Frame<World>) -> CoroutineState<Wait, T> {
        if !std::mem::replace(&mut self.has_begun, true) {
            catch_up::<Kind, T>(world, frame);
        }
        channel::<Kind, T>().receive().step(world, frame)
    }

    fn outline(outliner: &mut Outliner) {
        outliner.notes.push(Box::new(plan::<Kind, T>()));
    }

    fn name(&self) -> &'static str {
        type_name::<T>()
    }

    fn describe(&self, _: &Clocks) -> Call {
        Call { waiting: Some(Waiting::Event), ..Call::new(format!("next {}", type_name::<T>())) }
    }

    fn try_clone(&self) -> Result<Self, NotClone> {
        Ok(self.clone())
    }

    fn clone_output(&self, output: &T) -> Option<T> {
        Some(output.clone())
    }
}

impl<Kind, T> Clone for Next<Kind, T> {
    fn clone(&self) -> Self {
        Self::new(self.has_begun)
    }
}

impl<Kind, T> fmt::Debug for Next<Kind, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Next<{}>", type_name::<T>())
    }
}

#[cfg(feature = "serde")]
impl<Kind, T> Serialize for Next<Kind, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (type_name::<T>(), self.has_begun).serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, Kind: Bridge<T>, T> Deserialize<'de> for Next<Kind, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, has_begun) = <(String, bool)>::deserialize(deserializer)?;
        // The channel is named after the type, so under another name the wait would never end.
        if name != type_name::<T>() {
            return Err(serde::de::Error::custom(format_args!(
                "it waits for `{name:.200}`, which has been renamed"
            )));
        }
        crate::bridges::make_known::<Kind, T>();
        Ok(Self::new(has_begun))
    }
}

/// The next message of this type, as on a [`Channel`]: a loop around this gets each one once.
/// Messages are passed on at the start of each tick, and whenever a wait for their type begins.
pub fn next_message<M: Message + Clone>() -> Next<AsMessage, M> {
    Next::new(false)
}

/// The next event of this type that is triggered, as on a [`Channel`].
pub fn next_event<E: Event + Clone>() -> Next<AsEvent, E> {
    Next::new(false)
}

/// The channel of this type's messages from now on, for `subscribe!`. [`next_message`] then also
/// gives those that came while the script was busy.
pub fn messages<M: Message + Clone>(world: &mut World, frame: &mut Frame<World>) -> Channel<M> {
    catch_up::<AsMessage, M>(world, frame);
    channel::<AsMessage, M>()
}

/// The same for [`next_event`].
pub fn events<E: Event + Clone>(world: &mut World, frame: &mut Frame<World>) -> Channel<E> {
    catch_up::<AsEvent, E>(world, frame);
    channel::<AsEvent, E>()
}

/// The next event of this type whose target is `entity`.
#[co::coroutine]
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub fn next_event_of<E: EntityEvent + Clone>(#[context] _: &mut World, entity: Entity) -> E {
    loop {
        let event = yield_from!(next_event::<E>());
        if event.event_target() == entity {
            return event;
        }
    }
}

/// Waits until `entity` is despawned. It looks once a frame.
#[co::coroutine]
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub fn despawned(#[context] world: &mut World, entity: Entity) {
    wait_while!(world.get_entity(entity).is_ok());
}

/// Waits until `entity` has this component, and gives `false` if it is despawned first. It looks
/// once a frame.
#[co::coroutine]
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub fn component_added<C: Component>(#[context] world: &mut World, entity: Entity) -> bool {
    wait_while!(world.get_entity(entity).is_ok_and(|entity| !entity.contains::<C>()));
    world.get::<C>(entity).is_some()
}
