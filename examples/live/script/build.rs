//! Chooses the file with the scene: the one that the player names, or else the example's own.

fn main() {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/../scene.rs");
    let scene = std::env::var("LIVE_SCENE").unwrap_or(own.into());
    println!("cargo::rerun-if-env-changed=LIVE_SCENE");
    println!("cargo::rustc-env=SCENE={scene}");
}
