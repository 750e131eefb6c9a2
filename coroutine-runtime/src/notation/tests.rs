use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::keyed::Codecs;
use super::{Coder, Context, boxed};

#[derive(Debug, Serialize, Deserialize)]
struct Unit;

#[derive(Debug, Serialize, Deserialize)]
struct Newtype(Box<Value>);

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Empty,
    Named { text: String, count: Option<u8> },
}

#[derive(Debug, Serialize, Deserialize)]
enum Value {
    None,
    Some(Unit),
    #[serde(rename = "dash-and.dot")]
    Renamed {},
    #[serde(rename = "inf")]
    Numbers(u8, i16, u64, i128, u128, f32, f64),
    Letters {
        letter: char,
        text: String,
        r#true: bool,
    },
    Bytes(std::ffi::CString),
    Optional(Option<Option<Newtype>>),
    Single((Box<Value>,), [u8; 0]),
    List(Vec<Value>),
    Map(BTreeMap<(i8, char), Value>),
    Tagged(Tagged),
}

fn letter(rng: &mut Rng) -> char {
    let any = rng.char(..);
    rng.choice("\"'\\\n\0,:)é ".chars().chain([any]).collect::<Vec<_>>()).unwrap()
}

fn text(rng: &mut Rng) -> String {
    (0..rng.u8(..20)).map(|_| letter(rng)).collect()
}

fn value(rng: &mut Rng, depth: u8) -> Value {
    let (count, mut other) = (rng.u8(..3), rng.fork());
    let mut inner = || value(&mut other, depth - 1);
    match rng.u8(..if depth == 0 { 8 } else { 12 }) {
        0 => Value::None,
        1 => Value::Some(Unit),
        2 => Value::Renamed {},
        3 => {
            let small = [f32::from_bits(rng.u32(..)), f32::NEG_INFINITY, f32::NAN, -0.0];
            let (small, large) = (rng.choice(small).unwrap(), f64::from_bits(rng.u64(..)));
            let (a, b, c, d, e) =
                (rng.u8(..), rng.i16(..), rng.u64(..), rng.i128(..), rng.u128(..));
            Value::Numbers(a, b, c, d, e, small, large)
        }
        4 => Value::Letters { letter: letter(rng), text: text(rng), r#true: rng.bool() },
        5 => {
            Value::Bytes((0..9).map(|_| rng.u8(1..).try_into().unwrap()).collect::<Vec<_>>().into())
        }
        6 => Value::Tagged(Tagged::Empty),
        7 => Value::Tagged(Tagged::Named { text: text(rng), count: count.checked_sub(1) }),
        8 => {
            Value::Optional(count.checked_sub(1).map(|n| (n > 0).then(|| Newtype(inner().into()))))
        }
        9 => Value::Single((inner().into(),), []),
        10 => Value::List((0..count).map(|_| inner()).collect()),
        _ => Value::Map((0..count).map(|_| ((rng.i8(..), letter(rng)), inner())).collect()),
    }
}

fn with_context<T>(run: impl FnOnce(&Context) -> T) -> T {
    run(&Context { codecs: &Codecs::default(), ids: None, is_ambiguous: false })
}

fn read(text: &str) -> Result<String, String> {
    let value = with_context(|context| Coder::of::<Value>().read(text, context))?;
    Ok(format!("{:?}", boxed::<Value>(value)))
}

fn write(value: &Value) -> Result<String, String> {
    with_context(|context| Coder::of::<Value>().write(value, context))
}

#[test]
fn it_reads_what_it_writes_and_the_ron_of_format_1() {
    let one_line = ron::ser::PrettyConfig::new().depth_limit(0).separator("").number_suffixes(true);
    for seed in 0..3000 {
        let value = value(&mut Rng::with_seed(seed), 4);
        let ours = write(&value).unwrap();
        assert!(!ours.contains('\n') && !ours.starts_with('~'), "{ours}");
        for text in [ours, ron::ser::to_string_pretty(&value, one_line.clone()).unwrap()] {
            assert_eq!(read(&text), Ok(format!("{value:?}")), "{text}");
        }
    }
}

#[test]
fn damaged_text_is_refused_without_a_panic() {
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let mut letters: Vec<_> = write(&value(rng, 3)).unwrap().chars().collect();
        let at = rng.usize(..letters.len());
        assert!(read(&String::from_iter(&letters[..at])).is_err());
        letters[at] = rng.choice("()[]{},:'\"\\~é1-".chars().collect::<Vec<_>>()).unwrap();
        let text = String::from_iter(letters);
        _ = (read(&text), read(&format!("~{text}")));
    }
}

#[test]
fn deep_nesting_is_refused() {
    let deep = (0..300).fold(Value::None, |inner, _| Value::List(vec![inner]));
    let refusal = Err("it nests more than 512 levels".into());
    assert_eq!(write(&deep), refusal);
    assert_eq!(read(&"List([".repeat(100_000)), refusal);
}

#[test]
fn a_number_that_would_come_back_with_another_type_is_refused() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Count {
        Small(u8),
        Large(u32),
    }
    let is_written = |count| with_context(|it| Coder::of::<Count>().write(&count, it)).is_ok();
    assert_eq!(
        [Count::Small(5), Count::Large(5), Count::Large(500)].map(is_written),
        [true, false, true]
    );
}
