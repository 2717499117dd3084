//! `loaded` and `SavedHandle`, with assets that are read from memory.

use std::path::Path;

use bevy_asset::io::memory::{Dir, MemoryAssetReader};
use bevy_asset::io::{AssetSourceBuilder, AssetSourceId, Reader};
use bevy_asset::prelude::*;
use bevy_asset::{AssetLoader, LoadContext};
use bevy_reflect::TypePath;

use crate::support::*;

#[derive(Asset, TypePath)]
struct Line(String);

#[derive(TypePath)]
struct LineLoader;

impl AssetLoader for LineLoader {
    type Asset = Line;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> std::io::Result<Line> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(Line(String::from_utf8_lossy(&bytes).into()))
    }
}

fn game() -> App {
    let (mut app, root) = (app(), Dir::default());
    root.insert_asset_text(Path::new("greeting.txt"), "hello");
    let source =
        AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }));
    app.register_asset_source(AssetSourceId::Default, source)
        .add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()))
        .init_asset::<Line>()
        .register_asset_loader(LineLoader);
    app
}

#[co::coroutine]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
fn speak(#[world] world: &mut World, line: SavedHandle<Line>) {
    let text = match yield_!(loaded(line.clone())) {
        Ok(()) => world
            .resource::<Assets<Line>>()
            .get(line.get(world))
            .unwrap()
            .0
            .clone(),
        Err(error) => error.to_string(),
    };
    log(world, text);
}

fn speaking(path: &'static str) -> App {
    let mut app = game();
    let line = app.world().resource::<AssetServer>().load(path);
    app.world_mut().spawn_coroutine(speak(line.into()));
    app
}

/// Another thread may do the loading.
fn first_line(app: &mut App) -> String {
    let mut frames = (0..10_000).flat_map(|_| {
        std::thread::sleep(Duration::from_millis(1));
        app.frame()
    });
    frames.next().expect("nothing was logged")
}

#[test]
fn a_file_a_missing_file_and_an_asset_that_the_game_has_added() {
    assert_eq!(first_line(&mut speaking("greeting.txt")), "hello");
    assert!(first_line(&mut speaking("missing.txt")).contains("missing.txt"));
    let mut app = game();
    let line = app
        .world_mut()
        .resource_mut::<Assets<Line>>()
        .add(Line("made up".into()));
    app.world_mut().spawn_coroutine(speak(line.into()));
    assert_eq!(first_line(&mut app), "made up");
    #[cfg(feature = "serde")]
    {
        app.world_mut()
            .spawn_coroutine(speak(Handle::default().into()));
        let error = app
            .scheduler(|it| it.save(&Registry::new().with(speak)))
            .unwrap_err();
        assert!(
            error.to_string().contains("a `Line` that has no path"),
            "{error}"
        );
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_handle_is_saved_by_its_path_and_loaded_in_another_app() {
    let (mut old, mut new, registry) = (
        speaking("greeting.txt"),
        game(),
        Registry::new().with(speak),
    );
    assert_eq!(old.frame(), NOTHING);
    let save = old.scheduler(|it| it.save(&registry).unwrap());
    new.scheduler(|it| it.load(&registry, &save).unwrap());
    assert_eq!(first_line(&mut new), "hello");
}

#[cfg(feature = "serde")]
#[test]
fn a_mapping_keeps_the_asset_of_a_script_loaded() {
    #[co::coroutine]
    #[derive(Serialize, Deserialize)]
    fn keep(#[world] world: &mut World, line: SavedHandle<Line>) {
        yield_!(loaded(line.clone())).unwrap();
        log(world, "loaded");
        yield_!(BELL);
        drop(line);
    }

    let mut app = game();
    let line = app.world().resource::<AssetServer>().load("greeting.txt");
    app.world_mut().spawn_coroutine(keep(line.into()));
    assert_eq!(first_line(&mut app), "loaded");
    let mut map = (app.entity(), app.entity());
    app.scheduler(|it| it.map_entities(&mut map).unwrap());
    (0..3).for_each(|_| app.update());
    assert_eq!(app.world().resource::<Assets<Line>>().len(), 1);
}
