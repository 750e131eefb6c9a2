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
fn what_ron_or_json_gives_back_is_saved_and_nothing_else() {
    let offer = Offer { price: Price::Fixed(Coins(3)), rest: [("tax".into(), Coins(1))].into() };
    assert_eq!(through_a_save(offer.clone()), Ok(format!("1:{offer:?}")));
    let odd = (f32::NAN, Some(None::<u8>), HashMap::from([((1, 2), u128::MAX)]));
    assert_eq!(through_a_save(odd.clone()), Ok(format!("1:{odd:?}")));
    let error = through_a_save((Price::Fixed(Coins(3)), Some(None::<u8>))).unwrap_err();
    assert!(error.to_string().ends_with("it would come back as another value"), "{error}");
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
