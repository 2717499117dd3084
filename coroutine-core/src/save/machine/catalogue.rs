//! The functions that a registry's scripts can wait for, and which of them nests which.
//!
//! A machine's type is known only by its `Deserialize`. So each is asked to read a [hole](Raw::HOLE),
//! at which it hands over its function, and so is each of its waits. No value is made on the way.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::TypeId;
use core::cell::RefCell;

use super::{Compiled, Description, Explorer, Load, Reader, Rules, Scope, Script, Slots};
use crate::save::outline::{ANY, kind};
use crate::save::value::samples::{fields, leaf, list};
use crate::save::value::{Form, Node, Raw, Want};

/// A function, in one instance if it is generic.
pub(in crate::save) struct Entry {
    pub(super) compiled: Compiled,
    /// Without its sources.
    pub(in crate::save) described: Description<'static>,
    /// The index, the name and the source text of each yield.
    pub(super) sources: Vec<(usize, &'static str, &'static str)>,
}

#[derive(Clone, Default)]
pub(in crate::save) struct Catalogue {
    by_type: BTreeMap<TypeId, Vec<Arc<Entry>>>,
    /// The instances of a function are sorted by what a save says of them.
    by_path: BTreeMap<String, Vec<Arc<Entry>>>,
}

impl Entry {
    fn new(compiled: Compiled) -> Self {
        Self {
            compiled,
            described: compiled.describe(),
            sources: compiled.function.sources(),
        }
    }
}

impl Catalogue {
    pub(super) const EMPTY: Self = Self {
        by_type: BTreeMap::new(),
        by_path: BTreeMap::new(),
    };

    /// Adds the function of a script, and all that it nests.
    pub(in crate::save) fn add(&mut self, script: &Script) {
        let surveyor = Surveyor {
            catalogue: RefCell::new(self),
            met: RefCell::default(),
            begun: RefCell::default(),
        };
        let mut load = Load::bare(Rules::Format3);
        load.explorer = Some(&surveyor);
        _ = (script.read)(Reader::root(Raw::HOLE, &Scope::of(&load)));
    }

    fn find(&self, compiled: Compiled) -> Option<&Arc<Entry>> {
        let instances = self.by_type.get(&(compiled.id)())?;
        // One function may have several addresses, but its constants have the same values at each.
        let by_address = instances
            .iter()
            .find(|it| it.compiled.addresses()[1] == compiled.addresses()[1]);
        by_address.or_else(|| {
            let constants = compiled.digests();
            instances
                .iter()
                .find(|it| it.described.constants == constants)
        })
    }

    /// A function that no script waits for, such as a generator in a local, counts as nesting nothing.
    pub(in crate::save) fn entry(&self, compiled: Compiled) -> Arc<Entry> {
        (self.find(compiled).cloned()).unwrap_or_else(|| Arc::new(Entry::new(compiled)))
    }

    /// The instances of the functions that `path` stands for, in an order that depends on them alone.
    pub(super) fn at(&self, path: &str) -> impl Iterator<Item = &Arc<Entry>> {
        let all = (path == ANY)
            .then(|| self.by_path.values())
            .into_iter()
            .flatten();
        all.chain(self.by_path.get(path)).flatten()
    }

    fn insert(&mut self, entry: Entry) {
        let entry = Arc::new(entry);
        self.by_type
            .entry((entry.compiled.id)())
            .or_default()
            .push(entry.clone());
        let instances = self
            .by_path
            .entry(entry.described.path.to_string())
            .or_default();
        instances.insert(
            instances.partition_point(|it| it.described < entry.described),
            entry,
        );
    }
}

struct Surveyor<'c> {
    catalogue: RefCell<&'c mut Catalogue>,
    /// By the numbers that they were given.
    met: RefCell<Vec<Compiled>>,
    /// The addresses of those that have been begun, since a function may nest itself.
    begun: RefCell<BTreeSet<[usize; 2]>>,
}

impl Explorer for Surveyor<'_> {
    fn meet(&self, compiled: Compiled, from: Reader<'_>, slots: &mut dyn Slots) -> usize {
        if self.catalogue.borrow().find(compiled).is_none()
            && self.begun.borrow_mut().insert(compiled.addresses())
        {
            let mut entry = Entry::new(compiled);
            entry.described.nests = self.nests(compiled, from, slots).into();
            self.catalogue.borrow_mut().insert(entry);
        }
        self.met.borrow_mut().push(compiled);
        self.met.borrow().len() - 1
    }
}

impl Surveyor<'_> {
    /// `scripts::say=1,3` for each function that some states wait for, between spaces.
    fn nests(&self, compiled: Compiled, from: Reader<'_>, slots: &mut dyn Slots) -> String {
        let (scope, mut states) = (Scope::of(from.context.load), BTreeMap::<_, Vec<_>>::new());
        for (wait, index) in compiled.function.waits.iter().zip(1_usize..) {
            let may_nest =
                matches!(wait.letter, kind::NESTED | kind::STORED) || kind::has_parts(wait.letter);
            let Some((_, &[number, ..])) = slots.held(index).filter(|_| may_nest) else {
                continue;
            };
            let mut paths = BTreeSet::new();
            self.add_paths(&mut paths, &mut |value| {
                let from = Reader::root(Raw::whole(value).ok()?, &scope).below().ok()?;
                slots.fill(number, from).err()?.want()
            });
            for path in paths {
                states.entry(path).or_default().push(index.to_string());
            }
        }
        let words = states
            .iter()
            .map(|(path, states)| format!("{path}={}", states.join(",")));
        words.collect::<Vec<_>>().join(" ")
    }

    /// Adds those of a wait, or of the parts of a combinator. `want` reads a value as that wait.
    fn add_paths(&self, paths: &mut BTreeSet<String>, want: &mut dyn FnMut(&[u8]) -> Option<Want>) {
        match want(Raw::HOLE.bytes()) {
            Some(Want::Machine(number)) => {
                _ = paths.insert(self.met.borrow()[number].function.path())
            }
            Some(Want::Leaf(Form::Boxed)) => _ = paths.insert(ANY.into()),
            Some(Want::Struct(_, ["parts"], _)) => {
                let count = match want(&fields([("parts", Raw::HOLE.bytes())])) {
                    Some(Want::Tuple(length, _)) => length,
                    _ => 1,
                };
                // A part can only be reached through those before it, which are given as ended.
                let [over, dropped] = ["Over", "Dropped"].map(|it| leaf(Node::String(it)));
                let ended = fields([("stage", &*over), ("work", &*dropped)]);
                for nth in 0..count {
                    self.add_paths(paths, &mut |value| {
                        let part = fields([("work", &*fields([("Held", value)]))]);
                        let parts = core::iter::repeat_n(&*ended, nth).chain([&*part]);
                        want(&fields([("parts", &*list(parts))]))
                    });
                }
            }
            _ => {}
        }
    }
}
