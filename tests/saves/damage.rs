//! Damaged saves. `SAVE_MUTATIONS=1000000 cargo test --release --test saves damage` tries more.

use coroutine_runtime::LoadError;

use crate::released::{registry, scene};
use crate::{FORMATS, read, write};

#[test]
fn a_cut_save_is_refused() {
    for format in FORMATS {
        let (file, registry) = (write(&registry(), &scene(), format), registry());
        assert!(
            (0..file.len()).all(|len| read(&registry, &file[..len], format).is_err()),
            "{format}"
        );
    }
}

#[test]
fn a_changed_save_is_refused_or_means_the_same() {
    let mutations = std::env::var("SAVE_MUTATIONS").map_or(3_000, |count| count.parse().unwrap());
    let (registry, mut rng) = (registry(), fastrand::Rng::with_seed(1));
    let expected = registry.checksum(&scene().scheduler.snapshot().unwrap());
    for format in FORMATS {
        let original = write(&registry, &scene(), format);
        for _ in 0..mutations {
            let mut file = original.clone();
            for _ in 0..rng.u8(1..4) {
                let at = rng.usize(..file.len());
                match rng.u8(..5) {
                    0 => file[at] = rng.u8(..),
                    1 => file[at] ^= 1 << rng.u8(..8),
                    2 => _ = file.remove(at),
                    3 => _ = file.splice(at..at, [0xff; 9]),
                    _ => file.insert(at, b'0' + rng.u8(..10)),
                }
            }
            if let Ok(snapshot) = read(&registry, &file, format) {
                assert_eq!(registry.checksum(&snapshot), expected, "{format}");
            }
        }
    }
}

#[test]
fn the_error_names_the_cause() {
    let text = String::from_utf8(write(&registry(), &scene(), "json")).unwrap();
    let error =
        |from, to| read(&registry(), text.replacen(from, to, 1).as_bytes(), "json").unwrap_err();
    assert_eq!(
        error("héllo", "hello"),
        LoadError::Corrupt("its checksum does not match its contents")
    );
    assert!(
        error("\"format\": 2", "\"format\": 3")
            .to_string()
            .contains("it has format 3, and this version reads formats 1 to 2")
    );
}
