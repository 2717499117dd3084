use coroutine_core::prelude::*;

#[co::coroutine]
#[derive(Serialize, Deserialize)]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "sve"))]
fn fast() {
    yield_!();
}

fn main() {}
