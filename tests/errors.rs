//! What users see when a body is refused. `TRYBUILD=overwrite cargo test --test errors` records it anew.

#[test]
fn errors_say_what_to_write() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
