//! Makes a test of each block of code in the manual. `bevy.md` is tested by `coroutine-bevy`.

#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident: $file:literal,)*) => {$(
        #[doc = include_str!($file)]
        mod $name {}
    )*};
}

pages! {
    readme: "../README.md",
    guide: "guide.md",
    recipes: "recipes.md",
    yields: "yields.md",
    timing: "timing.md",
    language: "language.md",
    errors: "errors.md",
    saves: "saves.md",
    shipping_a_patch: "shipping-a-patch.md",
    debugging: "debugging.md",
    expansion: "expansion.md",
    performance: "performance.md",
    coming_from: "coming-from.md",
    comparison: "comparison.md",
    architecture: "architecture.md",
}
