//! Saves, snapshots, and what depends on an entity.

use std::process::Command;
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use coroutine_bevy::SavedCoroutines;
use coroutine_bevy::coroutine_runtime::ThreadSafe;
use coroutine_bevy::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Debug, PartialEq)]
struct Health(i32);

#[derive(Resource, Default)]
struct Log(Vec<String>);

#[derive(Message, Clone, Serialize, Deserialize)]
struct Strike(Entity);

#[derive(EntityEvent, Clone)]
struct Poke(Entity);

#[derive(Clone, Serialize, Deserialize)]
struct Friend(Entity);

#[derive(Clone, Serialize, Deserialize)]
struct Score(u64);

#[derive(Resource)]
struct Saved(SavedCoroutines);

fn note(world: &mut World, what: impl ToString) {
    world.resource_mut::<Log>().0.push(what.to_string());
}

fn notes(app: &mut App, frames: u32) -> String {
    (0..frames).for_each(|_| app.update());
    std::mem::take(&mut app.world_mut().resource_mut::<Log>().0).join(" ")
}

fn app() -> App {
    let registry = Registry::new().add("healer", healer).add("count", count).add("drain", draining);
    let mut app = App::new();
    app.add_plugins((TimePlugin, CoroutinePlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)))
        .insert_resource(CoroutineRegistry(registry).add_message::<Strike>("strike"))
        .init_resource::<Log>()
        .add_message::<Strike>();
    app
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn healer(
    #[context] world: &mut World,
    #[frame] frame: &mut Frame<World>,
    friend: Friend,
    others: Vec<Option<Entity>>,
    score: Score,
) {
    subscribe!(messages::<Strike>(world, frame));
    for other in others.iter().flatten().copied().chain([friend.0]).collect::<Vec<_>>() {
        yield_!(Wait::frames(2));
        let is_healed = world.get_mut::<Health>(other).map(|mut health| health.0 += 10).is_some();
        note(world, is_healed);
    }
    loop {
        let Strike(victim) = yield_from!(next_message());
        world.get_mut::<Health>(victim).unwrap().0 -= 1;
        note(world, others.contains(&Some(victim)) || victim == friend.0 && score.0 == 7);
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn count(#[context] world: &mut World, name: &'static str) {
    defer! { note(world, "end"); }
    for n in 0.. {
        note(world, format!("{name}{n}"));
        yield_!();
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn drain(#[context] health: &mut Health) {
    yield_!(Wait::frames(4));
    health.0 += 100;
}

fn draining(
    entity: Entity,
) -> impl Script<World> + Clone + Serialize + serde::de::DeserializeOwned {
    drain().on(ComponentOf::new(entity))
}

#[test]
fn a_game_goes_on_in_another_process_with_other_ids() {
    const FILE: &str = "COROUTINE_BEVY_SAVE";
    let mut app = app();
    let world = app.world_mut();
    let Ok(file) = std::env::var(FILE) else {
        let [hero, pet, ghost] = [1, 2, 3].map(|health| world.spawn(Health(health)).id());
        world.entity_mut(hero).start_coroutine(healer(
            Friend(pet),
            vec![Some(ghost), None, Some(hero)],
            Score(7),
        ));
        world.entity_mut(ghost).start_coroutine(count("ghost"));
        app.update();
        app.world_mut().write_message(Strike(pet));
        app.world_mut().start_coroutine(draining(pet));
        let file = serde_json::to_string(&(hero, pet, app.world_mut().save_coroutines().unwrap()))
            .unwrap();
        let mut other = Command::new(std::env::current_exe().unwrap());
        let output =
            other.args(["another_process", "--nocapture"]).env(FILE, file).output().unwrap();
        return assert!(
            output.status.success()
                && String::from_utf8_lossy(&output.stdout).contains("played on"),
            "{output:?}"
        );
    };
    let bystanders = [(); 5].map(|()| world.spawn(Health(0)).id());
    let [pet, hero] = [2, 1].map(|health| world.spawn(Health(health)).id());
    let (old_hero, old_pet, saved) = serde_json::from_str(&file).unwrap();
    let mut entities: EntityHashMap<Entity> =
        [(old_hero, hero), (old_pet, pet)].into_iter().collect();
    assert_eq!(world.load_coroutines(&saved, &mut entities), Ok(Vec::new()));
    app.update();
    app.world_mut().write_message(Strike(hero));
    assert_eq!(notes(&mut app, 9), "end false true true true true");
    let health = |entity| app.world().get::<Health>(entity).unwrap().0;
    assert_eq!((health(hero), health(pet), bystanders.map(health)), (10, 111, [0; 5]));
    app.world_mut().despawn(hero);
    app.world_mut().write_message(Strike(pet));
    assert_eq!(notes(&mut app, 2), "");
    println!("played on");
}

#[test]
fn an_observer_saves_once_the_tick_is_over() {
    let mut app = app();
    let point = app.world_mut().spawn_empty().id();
    app.add_observer(|_: On<Poke>, mut commands: Commands| {
        commands.after_coroutines(|world| {
            let saved = Saved(world.save_coroutines().unwrap());
            world.insert_resource(saved);
        });
    });
    #[co::coroutine]
    fn poke(#[context] world: &mut World, entity: Entity) {
        world.trigger(Poke(entity));
    }
    app.world_mut().start_coroutine(poke(point));
    app.world_mut().start_coroutine(count("a"));
    assert_eq!(notes(&mut app, 3), "a0 a1 a2");
    let Saved(saved) = app.world_mut().remove_resource().unwrap();
    app.world_mut().load_coroutines(&saved, &mut EntityHashMap::default()).unwrap();
    assert_eq!(notes(&mut app, 1), "a1");
}

#[test]
fn orders_are_in_a_snapshot_and_do_not_outlive_a_restore() {
    let (mut app, types) = (app(), ThreadSafe::new().add(count));
    let world = app.world_mut();
    let gone = world.spawn_empty().start_coroutine(count("gone")).id();
    world.start_coroutine(count("a"));
    assert!(
        world
            .snapshot_coroutines(&ThreadSafe::new())
            .unwrap_err()
            .to_string()
            .contains("add `count`")
    );
    let snapshot = world.snapshot_coroutines(&types).unwrap();
    world.start_coroutine(count("b"));
    world.despawn(gone);
    world.restore_coroutines(&std::thread::spawn(|| snapshot).join().unwrap());
    assert_eq!(notes(&mut app, 2), "a0 a1");
}

#[test]
fn a_disabled_entitys_scripts_wait() {
    let mut app = app();
    let entity = app.world_mut().spawn_empty().start_coroutine(count("a")).id();
    assert_eq!(notes(&mut app, 1), "a0");
    app.world_mut().entity_mut(entity).insert(Disabled).start_coroutine(count("b"));
    assert_eq!(notes(&mut app, 3), "");
    app.world_mut().entity_mut(entity).remove::<Disabled>();
    assert_eq!(notes(&mut app, 1), "a1 b0");
}

#[test]
fn a_despawn_ends_the_other_branches_and_fixed_steps_at_once() {
    #[co::coroutine]
    fn vanish(#[context] world: &mut World, entity: Entity) {
        yield_!();
        world.despawn(entity);
        loop {
            note(world, "gone");
            yield_!();
        }
    }
    let mut app = app();
    app.update();
    let [first, second] = [(); 2].map(|()| app.world_mut().spawn_empty().id());
    app.world_mut().entity_mut(first).start_coroutine(join(vanish(first), count("a")));
    assert_eq!(notes(&mut app, 3), "a0 gone end");
    app.world_mut()
        .entity_mut(second)
        .start_coroutine(fixed_step(Duration::from_millis(10), vanish(second)));
    assert_eq!(notes(&mut app, 3), "gone");
}

#[test]
fn a_script_waits_for_what_happens_to_an_entity() {
    #[co::coroutine]
    fn watch(#[context] world: &mut World, entity: Entity) -> bool {
        yield_from!(next_event_of::<Poke>(entity));
        note(world, "poked");
        let is_added = yield_from!(component_added::<Health>(entity));
        note(world, "added");
        yield_from!(despawned(entity));
        is_added
    }
    let mut app = app();
    let [entity, other] = [(); 2].map(|()| app.world_mut().spawn_empty().id());
    let handle = app.world_mut().start_coroutine_for_result(None, watch(entity)).unwrap();
    app.update();
    app.world_mut().trigger(Poke(other));
    assert_eq!(notes(&mut app, 2), "");
    app.world_mut().trigger(Poke(entity));
    assert_eq!(notes(&mut app, 2), "poked");
    app.world_mut().entity_mut(entity).insert(Health(1));
    assert_eq!(notes(&mut app, 2), "added");
    assert_eq!(app.world_mut().take_coroutine_result(&handle), None);
    app.world_mut().despawn(entity);
    app.update();
    assert_eq!(app.world_mut().take_coroutine_result(&handle), Some(Ok(true)));
}
