//! Pins the text of each compile error. `TRYBUILD=overwrite` writes the `.stderr` files anew.

#[test]
#[rustversion::attr(
    not(stable(1.95)),
    ignore = "rustc's own wording differs between versions"
)]
fn errors_read_as_recorded() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
