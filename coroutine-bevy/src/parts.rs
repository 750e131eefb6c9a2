//! Scripts of one component.

use std::fmt;
use std::marker::PhantomData;

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use coroutine_runtime::Part;

/// The key of one entity's component, for a script that knows only that.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use coroutine_bevy::prelude::*;
/// #[derive(Component)]
/// struct Glow(f32);
///
/// #[co::coroutine]
/// fn fade(#[context] glow: &mut Glow) {
///     tween!(Wait::seconds(1.0), |t| glow.0 = 1.0 - t);
/// }
///
/// fn put_out(mut commands: Commands, lamp: Single<Entity, With<Glow>>) {
///     commands.start_coroutine(fade().on(ComponentOf::new(*lamp)));
/// }
/// ```
pub struct ComponentOf<C>(Entity, PhantomData<fn() -> C>);

impl<C> ComponentOf<C> {
    /// The script ends once `entity` or its component is gone.
    #[must_use]
    pub fn new(entity: Entity) -> Self {
        Self(entity, PhantomData)
    }
}

impl<C: Component<Mutability = Mutable>> Part<World> for ComponentOf<C> {
    type Target = C;

    /// It counts as a change of the component.
    fn find<'w>(&self, world: &'w mut World) -> Option<&'w mut C> {
        world.get_mut(self.0).map(Mut::into_inner)
    }
}

impl<C> Clone for ComponentOf<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for ComponentOf<C> {}

impl<C> fmt::Debug for ComponentOf<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ComponentOf").field(&self.0).finish()
    }
}

/// As a tuple, in which a load can see the entity.
#[cfg(feature = "serde")]
impl<C> serde::Serialize for ComponentOf<C> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.0,).serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, C> serde::Deserialize<'de> for ComponentOf<C> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <(Entity,)>::deserialize(deserializer).map(|(entity,)| Self::new(entity))
    }
}
