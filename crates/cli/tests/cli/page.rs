//! The review page, in headless Chromium.

use crate::harness::{Ran, python};

#[test]
fn an_operator_works_through_the_page() {
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/../page/tests/browser");
    let mut pytest = python();
    pytest.args(["-m", "pytest", "--quiet", "-p", "no:cacheprovider", tests]);
    Ran::of(pytest.env("VOUCHMEM_BINARY", env!("CARGO_BIN_EXE_vouchmem"))).exits(0);
}
