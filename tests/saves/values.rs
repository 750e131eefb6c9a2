//! A value comes back equal, or saving fails.

use std::collections::{HashMap, HashSet};
use std::fmt::Debug;

use coroutine_runtime::SaveError;
use coroutine_runtime::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::restored;
use crate::support::*;

trait Value: Clone + Debug + Serialize + DeserializeOwned + 'static {}
impl<T: Clone + Debug + Serialize + DeserializeOwned + 'static> Value for T {}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn show<T: Value>(#[context] game: &mut Game, value: T) {
    game.note(format!("{value:?}"));
}

fn through_a_save<T: Value>(value: T) -> Result<String, SaveError> {
    let registry = Registry::new().add("show", show::<T>);
    let save = registry.save(&Rig::with(show(value)).scheduler.snapshot().unwrap())?;
    Ok(restored(&registry.open(&save).unwrap(), Game::default()).run(1))
}

fn checksum<T: Value>(value: T) -> u64 {
    let snapshot = Rig::with(show(value)).scheduler.snapshot().unwrap();
    Registry::new().add("show", show::<T>).checksum(&snapshot).unwrap()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Coins(u8);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Price {
    Fixed(Coins),
    Range(Vec<u8>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Offer {
    #[serde(rename = "asking price")]
    price: Price,
    #[serde(flatten)]
    rest: HashMap<String, Coins>,
}

#[test]
fn a_value_comes_back_equal_or_is_not_saved() {
    let offer = Offer { price: Price::Fixed(Coins(3)), rest: [("tax".into(), Coins(1))].into() };
    assert_eq!(through_a_save(offer.clone()), Ok(format!("1:{offer:?}")));
    let odd = (f32::NAN, Some(None::<u8>), HashMap::from([((1, 2), u128::MAX)]));
    assert_eq!(through_a_save(odd.clone()), Ok(format!("1:{odd:?}")));
    assert_eq!(
        through_a_save((offer.clone(), Some(None::<u8>))),
        Ok(format!("1:({offer:?}, Some(None))"))
    );

    #[derive(Clone, Debug, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Hidden {
        First { gold: u8 },
        Second { gold: u8, gems: u8 },
    }
    let error = through_a_save(Hidden::Second { gold: 1, gems: 2 }).unwrap_err();
    assert!(error.to_string().ends_with("it would come back as another value"), "{error}");
}

/// Each of these is written as one kind of value and read as another, which JSON cannot tell apart.
#[test]
fn what_json_gives_back_is_saved() {
    macro_rules! lopsided {
        ($($value:expr => $type:ty, written as $written:expr;)*) => {$({
            #[derive(Clone, Debug, Deserialize)]
            #[serde(transparent)]
            struct Lopsided($type);
            impl Serialize for Lopsided {
                fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    ($written)(&self.0).serialize(to)
                }
            }
            let value = Lopsided($value);
            assert!(serde_json::from_value::<Lopsided>(serde_json::json!(value)).is_ok());
            assert_eq!(through_a_save(value.clone()), Ok(format!("1:{value:?}")));
        })*};
    }
    #[derive(Clone, Debug, Serialize, Deserialize)]
    struct Point {
        x: f32,
    }
    lopsided! {
        7 => u64, written as |n: &u64| *n as u8;
        Some(7) => Option<u8>, written as |n: &Option<u8>| n.unwrap();
        Coins(7) => Coins, written as |coins: &Coins| coins.0;
        'é' => char, written as char::to_string;
        Point { x: 2.0 } => Point, written as |point: &Point| [point.x as i32];
        Point { x: 0.1 } => Point, written as |point: &Point| HashMap::from([("x", point.x)]);
        vec![Ok(1), Err((2,))] => Vec<Result<u8, (u8,)>>, written as |all| serde_json::json!(all);
        c"hi".into() => std::ffi::CString, written as |text: &std::ffi::CString| text.as_bytes().to_vec();
    }
}

#[test]
fn ids_are_mapped_wherever_serde_shows_them() {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    #[serde(transparent)]
    struct Id(u64);
    #[derive(Clone, Debug, Serialize, Deserialize)]
    struct Target(Id);
    #[derive(Clone, Debug, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Order {
        Follow { leader: Id },
    }
    #[derive(Clone, Debug, Serialize, Deserialize)]
    struct Plan {
        #[serde(flatten)]
        order: Order,
        others: (Box<Id>, Vec<Id>, Option<Id>, Target, u64),
        rivals: HashMap<Id, Id>,
    }
    let plan = |id| Plan {
        order: Order::Follow { leader: id },
        others: (id.into(), vec![id], Some(id), Target(id), 1),
        rivals: [(id, id)].into(),
    };
    let registry = Registry::new().add("show", show::<Plan>);
    let save = registry.save(&Rig::with(show(plan(Id(1)))).scheduler.snapshot().unwrap()).unwrap();
    let mut asked = Vec::new();
    let map = |old| {
        asked.push(old);
        old + 10
    };
    let (snapshot, _) = registry.open_with_ids::<Id>(&save, |_| false, map).unwrap();
    assert_eq!(restored(&snapshot, Game::default()).run(1), format!("1:{:?}", plan(Id(11))));
    assert_eq!(asked, [1]);
}

#[test]
fn equal_games_have_equal_checksums() {
    let game = |last: u32, nan: f64| {
        let map: HashMap<_, _> = (0..50).chain([last]).map(|key| (key, key % 7)).collect();
        checksum((map.keys().copied().collect::<HashSet<_>>(), map, nan, vec![1, 2]))
    };
    assert_eq!(game(50, f64::NAN), game(50, -f64::NAN));
    assert_ne!(game(50, 0.0), game(51, 0.0));
    assert_ne!(checksum(vec![1, 2]), checksum(vec![2, 1]));
    assert_ne!(checksum((vec![1], vec![2, 3])), checksum((vec![1, 2], vec![3])));
}

#[test]
fn a_save_survives_toml_and_the_numbers_of_javascript() {
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn listen(#[context] game: &mut Game) {
        let hits = Channel::<u8>::named("hits");
        subscribe!(hits);
        let hit = yield_from!(timeout(TENTH * u32::MAX, hits.receive()));
        game.note(format!("{hit:?}"));
    }
    let (mut rig, registry) = (Rig::default(), Registry::new().add("listen", listen));
    rig.scheduler.set_time_scale_of(Owner(u64::MAX), 0.5);
    rig.scheduler.spawn_as(Owner(u64::MAX), listen());
    rig.run_at(2, TENTH * (1 << 28));
    let save = registry.save(&rig.scheduler.snapshot().unwrap()).unwrap();
    let json = serde_json::to_string(&save).unwrap();
    let mut outside_strings =
        json.split('"').step_by(2).flat_map(|part| part.split(|c: char| !c.is_ascii_digit()));
    assert!(outside_strings.all(|digits| digits.len() < 16), "{json}");
    let loaded = toml::from_str(&toml::to_string(&save).unwrap()).unwrap();
    let mut rig = restored(&registry.open(&loaded).unwrap(), Game::default());
    assert!(rig.scheduler.is_running(Owner(u64::MAX)));
    rig.scheduler.send(Channel::named("hits"), 7u8);
    assert_eq!(rig.run(1), "1:Some(7)");
}
