//! The registered types by name, and the way through them for a machine whose type is hidden.
//!
//! What `.boxed()` has made is saved as a variant with its registered name, around the machine.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::cell::{Cell, OnceCell};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{
    Catalogue, Compiled, Explorer, Function, Load, Reader, Resumed, Rules, Saver, Scope, Slots, own,
};
use crate::save::value::{Form, MAP, Node, Raw, Read, ValueError, Want};
use crate::script::boxed::{BoxedCloneCoroutine, BoxedCoroutine, hide};
use crate::script::coroutine::Coroutine;
#[cfg(feature = "map-owners")]
use crate::script::owners::boxes;

/// A `BoxedCoroutine` of some world and output.
type AnyBox = Box<dyn Any>;

/// A registered type.
#[derive(Clone)]
pub(in crate::save) struct Script {
    pub(in crate::save) id: TypeId,
    /// The one that it is saved under.
    pub(in crate::save) name: String,
    can_clone: bool,
    pub(in crate::save) write: fn(&dyn Any, Saver<'_>) -> Read<()>,
    pub(in crate::save) read: fn(Reader<'_>) -> Read<AnyBox>,
    /// Reads one, and writes it again.
    pub(in crate::save) echo: fn(Reader<'_>, Saver<'_>) -> Read<()>,
    /// Makes what has been read give `()`, if it can be spawned.
    pub(in crate::save) without_output: Option<fn(AnyBox) -> AnyBox>,
    /// Where the registry has the ways into a pool and out of it, in that case.
    pub(in crate::save) spawnable: Option<usize>,
}

// These are compiled for every script. A closure, a `?` or an `expect` would each add a function to that.

fn write<C: Serialize + 'static>(machine: &dyn Any, to: Saver<'_>) -> Read<()> {
    match machine.downcast_ref::<C>() {
        Some(machine) => machine.serialize(to),
        None => unreachable!("it is found by its type"),
    }
}

fn read<W, C>(from: Reader<'_>) -> Read<AnyBox>
where
    W: ?Sized + 'static,
    C: Coroutine<W, Output: 'static> + DeserializeOwned + Send + 'static,
{
    match C::deserialize(from) {
        Ok(machine) => Ok(Box::new(hide::<W, C>(machine, C::cloner()))),
        Err(error) => Err(error),
    }
}

fn echo<C: Serialize + DeserializeOwned>(from: Reader<'_>, to: Saver<'_>) -> Read<()> {
    match C::deserialize(from) {
        Ok(machine) => machine.serialize(to),
        Err(error) => Err(error),
    }
}

impl Script {
    #[allow(clippy::redundant_pattern_matching)]
    pub(in crate::save) fn of<W, C>() -> Self
    where
        W: ?Sized + 'static,
        C: Coroutine<W, Output: 'static> + Serialize + DeserializeOwned + Send + 'static,
    {
        Self {
            id: TypeId::of::<C>(),
            name: String::new(),
            can_clone: matches!(C::cloner(), Some(_)),
            write: write::<C>,
            read: read::<W, C>,
            echo: echo::<C>,
            without_output: None,
            spawnable: None,
        }
    }

    /// Its function, unless it is written by hand.
    pub(in crate::save) fn function(&self) -> Option<&'static Function> {
        struct First(Cell<Option<&'static Function>>);

        impl Explorer for First {
            fn meet(&self, compiled: Compiled, from: Reader<'_>, _: &mut dyn Slots) -> usize {
                self.0
                    .set(Some(compiled.function).filter(|_| from.depth == 0));
                0
            }
        }

        let (first, mut load) = (First(Cell::new(None)), Load::bare(Rules::Format3));
        load.explorer = Some(&first);
        _ = (self.read)(Reader::root(Raw::HOLE, &Scope::of(&load)));
        first.0.get()
    }

    /// Reads it as a box with the output `R`.
    pub(in crate::save) fn boxed<W: ?Sized + 'static, R: 'static>(
        &self,
        from: Reader<'_>,
    ) -> Read<BoxedCoroutine<'static, W, R>> {
        let read = (self.read)(from)?
            .downcast()
            .or_else(|other| match self.without_output {
                Some(without_output) => without_output(other).downcast(),
                None => Err(other),
            });
        let cause = || {
            ValueError::new(format_args!(
                "`{}` does not give what is needed here",
                self.name
            ))
        };
        read.map(|boxed| *boxed).map_err(|_| cause())
    }
}

/// The registered types that say, with `#[save(was = ..)]`, that they once had each name. It is worked
/// out once in a load, and only if that meets an unknown name.
pub(in crate::save) type FormerNames = OnceCell<BTreeMap<&'static str, Vec<TypeId>>>;

#[derive(Clone, Default)]
pub(in crate::save) struct Scripts {
    pub(in crate::save) by_type: BTreeMap<TypeId, Script>,
    pub(in crate::save) by_name: BTreeMap<String, TypeId>,
    pub(in crate::save) catalogue: Catalogue,
}

impl Scripts {
    pub(in crate::save) const NONE: &'static Self = &Self {
        by_type: BTreeMap::new(),
        by_name: BTreeMap::new(),
        catalogue: Catalogue::EMPTY,
    };

    /// Panics if another type has the name.
    #[track_caller]
    pub(in crate::save) fn add(shared: &mut Option<Arc<Self>>, name: &str, mut script: Script) {
        script.name = name.into();
        let scripts = Arc::make_mut(shared.get_or_insert_default());
        let holder = *scripts.by_name.entry(name.into()).or_insert(script.id);
        if holder != script.id {
            let path = |script: &Script| script.function().map_or(name.into(), |it| it.path());
            let mut paths = [path(&scripts.by_type[&holder]), path(&script)];
            paths.sort();
            panic!(
                "the name `{name}` is registered twice, by `{}` and by `{}`: give one of them another \
                 with `#[co::coroutine(save = \"other_name\")]`, or with `Registry::with_name`",
                paths[0], paths[1]
            );
        }
        scripts.catalogue.add(&script);
        let spawnable = script.spawnable;
        let known = scripts.by_type.entry(script.id).or_insert(script);
        known.spawnable = known.spawnable.or(spawnable);
    }

    pub(in crate::save) fn of_type(&self, id: TypeId) -> Option<&Script> {
        self.by_type.get(&id)
    }

    /// By the names that they are saved under.
    pub(in crate::save) fn all(&self) -> impl Iterator<Item = &Script> {
        let named = self
            .by_name
            .iter()
            .map(|(name, id)| (name, &self.by_type[id]));
        named
            .filter(|(name, script)| script.name == **name)
            .map(|(_, script)| script)
    }

    /// What was saved as `name`, or why there is no such thing.
    pub(in crate::save) fn find(
        &self,
        name: &str,
        former: &FormerNames,
    ) -> Result<&Script, String> {
        if let Some(id) = self.by_name.get(name) {
            return Ok(&self.by_type[id]);
        }
        let former = former.get_or_init(|| {
            let mut claims = BTreeMap::<_, Vec<_>>::new();
            for script in self.all() {
                for was in script.function().iter().flat_map(|it| it.former_names(0)) {
                    claims.entry(was).or_default().push(script.id);
                }
            }
            claims
        });
        match former.get(name).map_or(&[][..], Vec::as_slice) {
            [id] => Ok(&self.by_type[id]),
            [] => Err(String::from(
                "the registry has no coroutine of that name; add it with `Registry::with`, or write \
                 `#[save(was = \"..\")]` on what it has become",
            )),
            [first, second, ..] => Err(format!(
                "both `{}` and `{}` say that they once had that name; choose one with `Registry::with_name`",
                self.by_type[first].name, self.by_type[second].name
            )),
        }
    }
}

const ONLY_IN_A_SAVE: &str = "what `.boxed()` or `.boxed_clone()` has made needs a registry, and so \
    can be serialised only as a part of a scheduler's save";

fn write_boxed<S: Serializer>(
    machine: Option<&dyn Any>,
    name: &str,
    must_clone: bool,
    mut to: S,
) -> Result<S::Ok, S::Error> {
    let Some(saver) = own::saver(&mut to) else {
        return Err(ser::Error::custom(ONLY_IN_A_SAVE));
    };
    own::written::<S>(saver.boxed(machine, name, must_clone))
}

impl Saver<'_> {
    pub(in crate::save) fn script(&self, machine: &dyn Any) -> Option<&Script> {
        self.out
            .gathered
            .scripts
            .as_ref()?
            .by_type
            .get(&machine.type_id())
    }

    fn boxed(self, machine: Option<&dyn Any>, name: &str, must_clone: bool) -> Read<()> {
        let (depth, out) = (self.below()?, self.out);
        let scripts =
            (out.gathered.scripts.clone()).ok_or_else(|| ValueError::new(ONLY_IN_A_SAVE))?;
        let found = machine.and_then(|it| Some((it, scripts.by_type.get(&it.type_id())?)));
        let Some((machine, script)) = found else {
            return Err(ValueError::new(format_args!(
                "it holds a boxed `{name}`, which must be in the registry, and be boxed by `.boxed()` or `.boxed_clone()`"
            )));
        };
        if must_clone && !script.can_clone {
            let cause = format!(
                "it holds a `{name}` from `.boxed_clone()`, which must implement `cloner` to be loaded"
            );
            return Err(ValueError::new(cause));
        }
        let start = out.bytes.open();
        out.bytes.push(Node::String(&script.name));
        (script.write)(machine, Saver { out, depth })?;
        out.bytes.close(MAP, start);
        Ok(())
    }
}

impl<'de> Reader<'de> {
    fn boxed<W: ?Sized + 'static, R: 'static>(self) -> Read<BoxedCoroutine<'static, W, R>> {
        let (name, Some(raw)) = self.variant(Want::Leaf(Form::Boxed), &"a boxed coroutine")? else {
            return Err(self.refuse(Want::Leaf(Form::Boxed), &"a boxed coroutine"));
        };
        let load = self.context.load;
        let unknown =
            |cause| ValueError::new(format_args!("it holds a boxed `{name}`, and {cause}"));
        let script = load.scripts.find(name, &load.former).map_err(unknown)?;
        let address = raw.address();
        let resumed =
            Resumed::find(self.context.resumed, self.raw).map(|it| Resumed { address, ..it });
        let mut context = Scope::resuming(load, resumed.as_slice());
        context.named = address;
        let depth = self.below()?.depth;
        script.boxed(Reader {
            raw,
            context: &context,
            depth,
        })
    }
}

impl<W: ?Sized + 'static, R: 'static> Serialize for dyn Coroutine<W, Output = R> + Send {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        #[cfg(feature = "map-owners")]
        if boxes::are_in_use() {
            return boxes::write(self, to);
        }
        write_boxed(self.__machine(), self.name(), false, to)
    }
}

impl<W: ?Sized + 'static, R: 'static> Serialize for BoxedCloneCoroutine<'static, W, R> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        #[cfg(feature = "map-owners")]
        if boxes::are_in_use() {
            return boxes::write(self, to);
        }
        write_boxed(self.__machine(), self.name(), true, to)
    }
}

impl<'de, W: ?Sized + 'static, R: 'static> Deserialize<'de> for BoxedCoroutine<'static, W, R> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[cfg(feature = "map-owners")]
        if boxes::are_in_use() {
            return boxes::read(from);
        }
        let from = own::reader(&from).ok_or_else(|| de::Error::custom(ONLY_IN_A_SAVE))?;
        from.boxed().map_err(own::refused)
    }
}

impl<'de, W: ?Sized + 'static, R: 'static> Deserialize<'de> for BoxedCloneCoroutine<'static, W, R> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::of(BoxedCoroutine::deserialize(from)?).map_err(|name| {
            de::Error::custom(format_args!(
                "it holds a boxed `{name}`, which no longer derives `Clone`"
            ))
        })
    }
}
