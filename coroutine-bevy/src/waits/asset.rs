//! Holding an asset in a script that is saved, and waiting for it.

use std::fmt;
use std::sync::OnceLock;
use std::task::Poll;

use bevy_asset::{
    Asset, AssetPath, AssetServer, Assets, Handle, LoadState, RecursiveDependencyLoadState,
};
use bevy_ecs::prelude::*;
use coroutine_core::{Cx, Instruction};

#[cfg(feature = "serde")]
use crate::base::carried;

/// A [`Handle`] that is saved as its asset's path, and loaded again when it is next asked for.
///
/// A save refuses one whose asset has no path, such as one from `Assets::add`, and so does
/// `map_entities` when an id changes. A script that is loaded or mapped holds only the path at first.
///
/// ```
/// # use {bevy_asset::prelude::*, bevy_ecs::prelude::*};
/// use coroutine_bevy::prelude::*;
///
/// #[derive(Asset, bevy_reflect::TypePath)]
/// struct Song;
///
/// #[derive(Component)]
/// struct Playing(Handle<Song>);
///
/// #[co::coroutine]
/// fn encore(#[world] world: &mut World, song: SavedHandle<Song>) -> Result {
///     yield_!(loaded(song.clone()))?;
///     world.spawn(Playing(song.get(world).clone()));
///     Ok(())
/// }
/// ```
pub struct SavedHandle<A: Asset> {
    /// One that came from a save has only this at first.
    path: Option<AssetPath<'static>>,
    handle: OnceLock<Handle<A>>,
}

impl<A: Asset> SavedHandle<A> {
    /// The handle. After a load, the first call asks the [`AssetServer`] for the asset.
    ///
    /// # Panics
    ///
    /// If it must ask, and the app has no `AssetPlugin`.
    pub fn get(&self, world: &World) -> &Handle<A> {
        self.handle.get_or_init(|| {
            let path = self.path.clone().expect("it has a handle or a path");
            world.resource::<AssetServer>().load(path)
        })
    }
}

impl<A: Asset> From<Handle<A>> for SavedHandle<A> {
    fn from(handle: Handle<A>) -> Self {
        let path = handle.path().cloned();
        Self {
            path,
            handle: handle.into(),
        }
    }
}

impl<A: Asset> Clone for SavedHandle<A> {
    fn clone(&self) -> Self {
        let (path, handle) = (self.path.clone(), self.handle.clone());
        Self { path, handle }
    }
}

impl<A: Asset> fmt::Debug for SavedHandle<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "SavedHandle({path})"),
            None => write!(f, "SavedHandle({:?})", self.handle.get()),
        }
    }
}

#[cfg(feature = "serde")]
impl<A: Asset> serde::Serialize for SavedHandle<A> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let no_path = || {
            let asset = A::short_type_path();
            serde::ser::Error::custom(format_args!(
                "it holds a handle of a `{asset}` that has no path"
            ))
        };
        let path = self.path.as_ref().ok_or_else(no_path)?;
        if let Some(handle) = self.handle.get() {
            carried::put(path, handle);
        }
        path.serialize(to)
    }
}

#[cfg(feature = "serde")]
impl<'de, A: Asset> serde::Deserialize<'de> for SavedHandle<A> {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let path = String::deserialize(from)?;
        let handle = carried::get::<Handle<A>>(&path).map_or_else(OnceLock::new, OnceLock::from);
        let path = AssetPath::try_parse(&path).map_err(serde::de::Error::custom)?;
        let path = Some(path.into_owned());
        Ok(Self { path, handle })
    }
}

/// Waits until an asset and all that it depends on have loaded, and evaluates to an error if one of
/// them fails. It takes a `Handle` or a [`SavedHandle`], and looks once a tick from the next on.
pub fn loaded<A: Asset>(handle: impl Into<SavedHandle<A>>) -> AssetLoaded<A> {
    AssetLoaded(handle.into())
}

/// The instruction that [`loaded`] makes. It can be part of a snapshot, and of a save if the asset
/// has a path.
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound = "")
)]
#[must_use = "a wait does nothing until it is yielded"]
pub struct AssetLoaded<A: Asset>(SavedHandle<A>);

impl<A: Asset> Clone for AssetLoaded<A> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<A: Asset> fmt::Debug for AssetLoaded<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "loaded({:?})", self.0)
    }
}

impl<A: Asset> Instruction<World> for AssetLoaded<A> {
    type Output = Result<(), AssetFailed>;

    fn poll(&mut self, world: &mut World, _: &mut Cx<World>) -> Poll<Self::Output> {
        let id = self.0.get(world).id();
        let server = world.get_resource::<AssetServer>();
        match server.and_then(|server| server.get_load_states(id)) {
            Some(
                (LoadState::Failed(error), ..) | (.., RecursiveDependencyLoadState::Failed(error)),
            ) => Poll::Ready(Err(AssetFailed(error.to_string()))),
            Some((LoadState::Loaded, _, RecursiveDependencyLoadState::Loaded)) => {
                Poll::Ready(Ok(()))
            }
            // The server knows nothing of an asset that the game has added by itself.
            None if world.resource::<Assets<A>>().contains(id) => Poll::Ready(Ok(())),
            _ => Poll::Pending,
        }
    }
}

/// Why an asset that a script has waited for did not load, in Bevy's words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct AssetFailed(pub String);

impl fmt::Display for AssetFailed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for AssetFailed {}
