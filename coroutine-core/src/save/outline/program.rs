//! The outlines of all the functions of one version, by which a nested function is looked into.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::items::Outline;

/// Takes the place of a path for a boxed wait, which may be any function. Before a name, it
/// stands for the functions of that name.
pub(crate) const ANY: &str = "*";

#[derive(Default)]
pub(crate) struct Program {
    /// The instances of a generic function share their path.
    by_path: BTreeMap<String, Vec<Outline>>,
    /// How many lines have been looked at, and how many may be. A crafted save could ask for any number.
    work: AtomicUsize,
    most_work: usize,
}

impl Program {
    pub(crate) fn new(outlines: impl IntoIterator<Item = Outline>, most_work: usize) -> Self {
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for outline in outlines {
            by_path
                .entry(outline.path.clone())
                .or_default()
                .push(outline);
        }
        Self {
            by_path,
            work: AtomicUsize::new(0),
            most_work,
        }
    }

    /// Once it is, no more functions are found, and nothing that was worked out can be trusted.
    pub(crate) fn is_exhausted(&self) -> bool {
        self.work.load(Relaxed) > self.most_work
    }

    /// The instances of the functions that `path` stands for, or `None` if it could be any.
    pub(super) fn functions(&self, path: &str) -> Option<Vec<&Outline>> {
        let found: Vec<_> = match path.strip_prefix(ANY) {
            _ if self.is_exhausted() => Vec::new(),
            Some(name) => Some(
                self.all()
                    .into_iter()
                    .filter(|it| bare(&it.path) == name)
                    .collect::<Vec<_>>(),
            )
            .filter(|it| !it.is_empty())?,
            None => self.by_path.get(path).into_iter().flatten().collect(),
        };
        (self.work).fetch_add(found.iter().map(|it| 1 + it.items.len()).sum(), Relaxed);
        Some(found)
    }

    pub(super) fn all(&self) -> Vec<&Outline> {
        let all: Vec<_> = self
            .by_path
            .values()
            .flatten()
            .filter(|_| !self.is_exhausted())
            .collect();
        (self.work).fetch_add(all.iter().map(|it| 1 + it.items.len()).sum(), Relaxed);
        all
    }

    /// The functions at `paths`, and all that they nest.
    pub(super) fn reach<'p>(&'p self, paths: impl IntoIterator<Item = &'p str>) -> Reach<'p> {
        self.reach_by(paths, false)
    }

    /// The same without those that only some instances of a generic function nest, as with the
    /// scripts that are passed to a wrapper. A path does not tell which instance is meant.
    pub(super) fn sure_reach<'p>(&'p self, path: &'p str) -> Reach<'p> {
        self.reach_by([path], true)
    }

    fn reach_by<'p>(
        &'p self,
        paths: impl IntoIterator<Item = &'p str>,
        must_be_sure: bool,
    ) -> Reach<'p> {
        let (mut open, mut met, mut reach) =
            (Vec::from_iter(paths), BTreeSet::new(), Reach::default());
        while let Some(path) = open.pop() {
            let functions = if met.insert(path) {
                self.functions(path)
            } else {
                continue;
            };
            reach.may_be_any |= functions.is_none();
            let (functions, mut nested) =
                (functions.unwrap_or_default(), BTreeMap::<_, usize>::new());
            for &function in &functions {
                reach.known.insert(&*function.path, function);
                for path in BTreeSet::from_iter(function.all_nested()) {
                    *nested.entry(path).or_default() += 1;
                }
            }
            nested.retain(|_, count| !must_be_sure || *count == functions.len());
            open.extend(nested.into_keys());
        }
        reach
    }
}

#[derive(Default)]
pub(super) struct Reach<'p> {
    /// One instance of each, by path.
    pub(super) known: BTreeMap<&'p str, &'p Outline>,
    /// Whether there is a box among them that may hold any function.
    pub(super) may_be_any: bool,
}

/// The name of the function at a path.
pub(super) fn bare(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}
