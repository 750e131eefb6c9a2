//! The plugin in a real headless app.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use coroutine_bevy::prelude::*;
use coroutine_bevy::with_scheduler;

#[derive(Resource, Default)]
struct Log {
    frame: u32,
    notes: Vec<String>,
}

#[derive(Component)]
struct Health(i32);

#[derive(Message, Clone)]
struct Hit(i32);

#[derive(Event, Clone)]
struct Alarm(&'static str);

fn note(world: &mut World, what: impl std::fmt::Display) {
    let mut log = world.resource_mut::<Log>();
    let note = format!("{}:{what}", log.frame);
    log.notes.push(note);
}

/// Frames last 0.1 s, and fixed steps 0.04 s.
fn app() -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, CoroutinePlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)))
        .insert_resource(Time::<Fixed>::from_duration(Duration::from_millis(40)))
        .init_resource::<Log>()
        .add_message::<Hit>();
    // Bevy's first frame has no length.
    app.update();
    app
}

fn run(app: &mut App, frames: u32) -> String {
    for _ in 0..frames {
        app.world_mut().resource_mut::<Log>().frame += 1;
        app.update();
    }
    app.world().resource::<Log>().notes.join(" ")
}

#[co::coroutine]
fn after(#[context] world: &mut World, wait: Wait, label: &'static str) {
    yield_!(wait);
    note(world, label);
}

#[co::coroutine]
fn bleed(#[context] world: &mut World, entity: Entity) {
    defer! { note(world, "healed"); }
    loop {
        let mut health = world.get_mut::<Health>(entity).unwrap();
        health.0 -= 1;
        let left = health.0;
        note(world, left);
        if left == 0 {
            world.despawn(entity);
        }
        yield_!();
    }
}

fn bleeding(app: &mut App, health: i32) -> Entity {
    let mut commands = app.world_mut().commands();
    let entity = commands.spawn(Health(health)).id();
    commands.entity(entity).start_coroutine(bleed(entity));
    entity
}

#[test]
fn a_system_starts_one_that_runs_in_the_same_frame() {
    let mut app = app();
    app.add_systems(Update, |mut commands: Commands, log: Res<Log>| match log.frame {
        1 | 2 => commands.restart_coroutine("flash", after(Wait::seconds(0.2), "dark")),
        3 => commands.pause_coroutines("flash"),
        6 => commands.resume_coroutines("flash"),
        _ => {}
    });
    assert_eq!(run(&mut app, 9), "7:dark");
}

#[test]
fn game_time_is_virtual_time() {
    let mut app = app();
    let mut commands = app.world_mut().commands();
    commands.start_coroutine(after(Wait::seconds(0.4), "game"));
    commands.start_coroutine(after(Wait::realtime(Duration::from_millis(300)), "real"));
    commands.start_coroutine(after(Wait::frames(2), "frames"));
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    assert_eq!(run(&mut app, 5), "3:frames 4:real");
    let mut time = app.world_mut().resource_mut::<Time<Virtual>>();
    time.unpause();
    time.set_relative_speed(2.0);
    assert_eq!(run(&mut app, 5), "3:frames 4:real 7:game");
}

#[test]
fn phases_follow_the_schedules() {
    #[co::coroutine]
    fn physics(#[context] world: &mut World, #[frame] frame: &mut Frame<World>) {
        loop {
            yield_!(Wait::fixed_update());
            note(world, frame.delta().as_millis());
        }
    }
    let mut app = app();
    app.world_mut().commands().start_coroutine(physics());
    app.world_mut().commands().start_coroutine(after(Wait::end_of_frame(), "end"));
    assert_eq!(run(&mut app, 3), "1:end 2:40 2:40 2:40 3:40 3:40");
}

#[test]
fn a_despawn_stops_them_before_they_can_run_again() {
    #[co::coroutine]
    fn kill(#[context] world: &mut World, entity: Entity) {
        yield_!();
        world.despawn(entity);
    }
    let mut app = app();
    let by_coroutine = app.world_mut().spawn(Health(20)).id();
    app.world_mut().commands().start_coroutine(kill(by_coroutine));
    app.world_mut().commands().entity(by_coroutine).start_coroutine(bleed(by_coroutine));
    let (by_system, _by_itself) = (bleeding(&mut app, 10), bleeding(&mut app, 2));
    assert_eq!(run(&mut app, 2), "1:19 1:9 1:1 2:healed 2:8 2:0 2:healed");
    app.world_mut().despawn(by_system);
    app.world_mut().commands().entity(by_system).start_coroutine(bleed(by_system));
    assert!(run(&mut app, 2).ends_with("2:healed 3:healed"));
    assert!(with_scheduler(app.world_mut(), |scheduler, _| scheduler.is_empty()));
}

#[test]
fn a_coroutine_starts_others_through_commands() {
    #[co::coroutine]
    fn summon(#[context] world: &mut World) {
        let entity = world.spawn(Health(1)).id();
        world.commands().entity(entity).start_coroutine(bleed(entity));
    }
    let mut app = app();
    app.world_mut().commands().start_coroutine(summon());
    assert_eq!(run(&mut app, 2), "1:0 1:healed");
}

#[test]
fn each_message_and_event_arrives_once() {
    #[co::coroutine]
    fn listen(#[context] world: &mut World) {
        loop {
            match yield_from!(race(next_message::<Hit>(), next_event::<Alarm>())) {
                Either::First(Hit(damage)) => note(world, damage),
                Either::Second(Alarm(place)) => note(world, place),
            }
        }
    }
    let mut app = app();
    app.world_mut().write_message(Hit(99));
    app.world_mut().commands().start_coroutine(listen());
    app.add_systems(
        Update,
        |mut hits: MessageWriter<Hit>, mut commands: Commands, log: Res<Log>| {
            if log.frame == 2 {
                hits.write_batch([Hit(1), Hit(2)]);
                commands.trigger(Alarm("gate"));
            }
        },
    );
    assert_eq!(run(&mut app, 4), "2:1 2:2 2:gate");
}

#[test]
fn a_new_script_hears_what_follows_its_command_in_its_first_wait_only() {
    #[co::coroutine]
    #[derive(Clone)]
    fn eager(#[context] world: &mut World) {
        loop {
            let Hit(damage) = yield_from!(next_message::<Hit>());
            note(world, damage);
            yield_!();
        }
    }
    #[co::coroutine]
    #[derive(Clone)]
    fn late(#[context] world: &mut World) {
        yield_!();
        let Hit(damage) = yield_from!(next_message::<Hit>());
        note(world, format_args!("late {damage}"));
    }
    #[co::coroutine]
    #[derive(Clone)]
    fn alarmed(#[context] world: &mut World) {
        let Alarm(place) = yield_from!(timeout(Duration::MAX, next_event())).unwrap();
        note(world, place);
    }
    let before = |mut hits: MessageWriter<Hit>, mut commands: Commands| {
        hits.write(Hit(0));
        commands.trigger(Alarm("before"));
        commands.spawn_empty().start_coroutine(eager());
        commands.start_coroutine(late());
        commands.restart_coroutine("alarm", alarmed());
    };
    let roll_back = |world: &mut World| {
        with_scheduler(world, |scheduler, _| scheduler.restore(&scheduler.snapshot().unwrap()));
    };
    let after = |mut hits: MessageWriter<Hit>, mut commands: Commands| {
        hits.write_batch([Hit(1), Hit(2)]);
        commands.trigger(Alarm("after"));
    };
    let mut app = app();
    let systems = (before, roll_back, after).chain();
    app.add_systems(Update, systems.run_if(|log: Res<Log>| log.frame == 1));
    assert_eq!(run(&mut app, 5), "1:1 1:after 2:2");
}

#[test]
fn each_script_sees_each_change_once() {
    #[co::coroutine]
    fn watch(#[context] world: &mut World, entity: Entity, label: &'static str) {
        loop {
            yield_!();
            if world.entity(entity).get_ref::<Health>().unwrap().is_changed() {
                note(world, label);
            }
        }
    }
    #[co::coroutine]
    fn hurt(#[context] world: &mut World, entity: Entity) {
        yield_!(Wait::frames(2));
        world.get_mut::<Health>(entity).unwrap().0 -= 1;
    }
    let mut app = app();
    let world = app.world_mut();
    let entity = world.spawn(Health(9)).id();
    world.start_coroutine(watch(entity, "earlier"));
    world.start_coroutine(hurt(entity));
    world.start_coroutine(watch(entity, "later"));
    assert_eq!(run(&mut app, 6), "3:later 4:earlier");
    app.world_mut().get_mut::<Health>(entity).unwrap().0 -= 1;
    assert_eq!(run(&mut app, 3), "3:later 4:earlier 7:earlier 7:later");
}

#[test]
fn exiting_runs_the_clean_up() {
    let mut app = app();
    bleeding(&mut app, 5);
    app.world_mut().write_message(AppExit::Success);
    assert_eq!(run(&mut app, 1), "1:4 1:healed");
}

#[test]
fn an_exit_that_is_written_in_last_runs_the_clean_up_too() {
    let mut app = app();
    bleeding(&mut app, 5);
    let quit = |mut exits: MessageWriter<AppExit>| _ = exits.write(AppExit::Success);
    app.add_systems(
        Last,
        quit.after(coroutine_bevy::CoroutineSystems).before(bevy_app::OnAppExitSystems),
    );
    assert_eq!(run(&mut app, 1), "1:4 1:healed");
}

#[test]
fn only_a_despawn_stops_them() {
    let mut app = app();
    let entity = bleeding(&mut app, 9);
    run(&mut app, 1);
    app.world_mut().entity_mut(entity).retain::<Health>();
    assert_eq!(run(&mut app, 1), "1:8 2:7");
    app.world_mut().despawn(entity);
    assert_eq!(run(&mut app, 1), "1:8 2:7 3:healed");
}

#[test]
fn a_script_takes_no_message_after_its_despawn_also_in_another_app() {
    #[co::coroutine]
    #[derive(Clone)]
    fn fragile(#[context] world: &mut World, me: Entity) {
        loop {
            let Hit(damage) = yield_from!(next_message::<Hit>());
            note(world, damage);
            world.despawn(me);
        }
    }
    let (mut old, mut new) = (app(), app());
    let [me, same] = [&mut old, &mut new].map(|app| app.world_mut().spawn_empty().id());
    assert_eq!(me, same);
    old.world_mut().commands().entity(me).start_coroutine(fragile(me));
    old.update();
    let snapshot = with_scheduler(old.world_mut(), |scheduler, _| scheduler.snapshot().unwrap());
    with_scheduler(new.world_mut(), |scheduler, _| scheduler.restore(&snapshot));
    for mut app in [old, new] {
        app.world_mut().write_message_batch([Hit(1), Hit(2)]);
        assert_eq!(run(&mut app, 3), "1:1");
    }
}

#[test]
fn a_wait_hears_only_what_follows_it_even_if_its_observer_is_despawned() {
    #[co::coroutine]
    fn listen(#[context] world: &mut World) {
        world.trigger(Alarm("before"));
        world.write_message(Hit(0));
        if let Either::First(Alarm(place)) =
            yield_from!(race(next_event::<Alarm>(), next_message::<Hit>()))
        {
            note(world, place);
        }
    }
    let mut app = app();
    for _ in 0..2 {
        app.world_mut().commands().start_coroutine(listen());
        run(&mut app, 1);
        let world = app.world_mut();
        let observers: Vec<_> =
            world.query_filtered::<Entity, With<Observer>>().iter(world).collect();
        assert!(!observers.is_empty());
        observers.into_iter().for_each(|observer| _ = world.despawn(observer));
        run(&mut app, 1);
        app.world_mut().trigger(Alarm("after"));
        run(&mut app, 1);
    }
    assert_eq!(run(&mut app, 0), "3:after 6:after");
}

#[test]
fn a_script_of_a_component_follows_the_schedulers_scale() {
    #[co::coroutine]
    fn heal(#[context] health: &mut Health) {
        tween!(Wait::seconds(1.0), |t| health.0 = (t * 100.0).round() as i32);
    }
    let mut app = app();
    let entity = app.world_mut().spawn(Health(0)).id();
    app.world_mut().commands().with_frame(|frame| frame.set_time_scale(0.5));
    app.world_mut().commands().start_coroutine(heal().on(ComponentOf::new(entity)));
    run(&mut app, 5);
    assert_eq!(app.world().get::<Health>(entity).unwrap().0, 20);
}

#[test]
fn faults_go_to_bevys_handler_by_name_and_cost_others_nothing() {
    static TOLD: std::sync::Mutex<Vec<String>> = std::sync::Mutex::new(Vec::new());
    #[co::coroutine]
    fn quest(panics: bool) -> Result<(), &'static str> {
        assert!(!panics, "on purpose");
        Err("no key")
    }
    let mut app = app();
    app.insert_resource(bevy_ecs::error::FallbackErrorHandler(|error, _| {
        TOLD.lock().unwrap().extend(error.to_string().lines().next().map(String::from));
    }));
    [true, false]
        .into_iter()
        .for_each(|panics| app.world_mut().commands().start_coroutine(quest(panics)));
    bleeding(&mut app, 5);
    assert_eq!(run(&mut app, 1), "1:4");
    let expected = [
        "coroutine `quest` (#1) panicked: on purpose",
        "coroutine `quest` (#2) failed: \"no key\"",
    ];
    assert_eq!(*TOLD.lock().unwrap(), expected);
}

#[test]
fn a_script_that_waits_for_a_message_is_saved() {
    #[co::coroutine]
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    fn listen(#[context] world: &mut World) {
        let Hit(damage) = yield_from!(next_message::<Hit>());
        note(world, damage);
    }
    let (mut old, mut new, registry) = (app(), app(), Registry::new().add("listen", listen));
    old.world_mut().commands().start_coroutine(listen());
    old.update();
    let snapshot = with_scheduler(old.world_mut(), |scheduler, _| scheduler.snapshot().unwrap());
    let loaded = registry.open(&registry.save(&snapshot).unwrap()).unwrap();
    with_scheduler(new.world_mut(), |scheduler, _| scheduler.restore(&loaded));
    new.world_mut().write_message(Hit(3));
    assert_eq!(run(&mut new, 2), "1:3");
}
