//! The plugin's benchmark, with the same work in two other libraries beside it.

#[path = "../../coroutine-bevy/benches/update/rows.rs"]
mod rows;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use divan::Bencher;
use rows::{Height, SIZES, time};

#[divan::bench(args = &SIZES[..2])]
fn bevy_defer(bencher: Bencher, size: u32) {
    use ::bevy_defer::{AsyncCommandsExtension, AsyncPlugin, AsyncWorld};

    let mut app = App::new();
    app.add_plugins((bevy_diagnostic::FrameCountPlugin, AsyncPlugin::default_settings()));
    let start = |entity: &mut EntityCommands| {
        let id = entity.id();
        entity.commands().spawn_task(move || async move {
            loop {
                AsyncWorld.run(|world| world.get_mut::<Height>(id).unwrap().0 += 1);
                AsyncWorld.yield_now().await;
            }
        });
    };
    time(bencher, size, start, app);
}

#[divan::bench(args = &SIZES[..2])]
fn bevy_flurx(bencher: Bencher, size: u32) {
    use ::bevy_flurx::prelude::{FlurxPlugin, Reactor, wait};

    let mut app = App::new();
    app.add_plugins(FlurxPlugin);
    let start = |entity: &mut EntityCommands| {
        let id = entity.id();
        let rise = move |mut heights: Query<&mut Height>| {
            heights.get_mut(id).unwrap().0 += 1;
            false
        };
        entity.insert(Reactor::schedule(move |task| async move {
            task.will(Update, wait::until(rise)).await;
        }));
    };
    time(bencher, size, start, app);
}

fn main() {
    divan::main();
}
