//! One `App::update` in which each coroutine moves its entity, beside one with a system that does.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use coroutine_bevy::prelude::*;
use divan::Bencher;

pub const SIZES: [u32; 3] = [100, 10_000, 1_000_000];

#[derive(Component)]
pub struct Height(pub u32);

#[co::coroutine]
fn rise(#[context] world: &mut World, entity: Entity) {
    loop {
        world.get_mut::<Height>(entity).unwrap().0 += 1;
        yield_!();
    }
}

pub fn time(bencher: Bencher, size: u32, start: fn(&mut EntityCommands), mut app: App) {
    app.add_plugins((bevy_time::TimePlugin, CoroutinePlugin)).update();
    (0..size).for_each(|_| start(&mut app.world_mut().commands().spawn(Height(0))));
    app.world_mut().flush();
    // One tick starts at most 65,536.
    (0..3).for_each(|_| app.update());
    let world = app.world_mut();
    assert!(world.query::<&Height>().iter(world).all(|height| height.0 > 0));
    bencher.bench_local(|| app.update());
}

#[divan::bench(args = SIZES)]
fn coroutines(bencher: Bencher, size: u32) {
    time(
        bencher,
        size,
        |entity| {
            let machine = rise(entity.id());
            entity.start_coroutine(machine);
        },
        App::new(),
    );
}

#[divan::bench(args = SIZES)]
fn system(bencher: Bencher, size: u32) {
    let mut app = App::new();
    app.add_systems(Update, |mut heights: Query<&mut Height>| {
        heights.iter_mut().for_each(|mut height| height.0 += 1)
    });
    time(bencher, size, |_| {}, app);
}

/// What a game would write instead: the same lookups, in one exclusive system.
#[divan::bench(args = SIZES)]
fn exclusive_system(bencher: Bencher, size: u32) {
    let mut app = App::new();
    app.add_systems(Update, |world: &mut World, mut entities: Local<Vec<Entity>>| {
        if entities.is_empty() {
            entities.extend(world.query_filtered::<Entity, With<Height>>().iter(world));
        }
        entities.iter().for_each(|&entity| world.get_mut::<Height>(entity).unwrap().0 += 1);
    });
    time(bencher, size, |_| {}, app);
}
