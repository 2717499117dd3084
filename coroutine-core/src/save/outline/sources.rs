//! Follows a value back to all that has gone into it, through locals and the results of nested functions.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::classes::Matcher;
use super::items::{Item, Outline, Role, mix};
use super::kind;

/// What an outline calls a function's result, as if that were a local.
const RESULT: &str = "return";

/// A line of some function.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) outline: &'a Outline,
    pub(super) at: usize,
}

/// The hash of each item of a constant, if it is a list.
pub(super) fn items(digest: &str) -> Option<Vec<&str>> {
    Some(digest.strip_prefix('l')?.split_terminator('.').collect())
}

impl<'a> Source<'a> {
    pub(super) fn item(self) -> &'a Item {
        &self.outline.items[self.at]
    }

    pub(super) fn constants(self) -> impl Iterator<Item = &'a str> {
        self.outline.constants(self.at)
    }

    /// A hash of its words, floats aside.
    pub(super) fn words(self) -> u64 {
        (self.item().get("words")).map_or(self.item().keys[0], |it| mix(0, it.as_bytes()))
    }

    /// The ids of the signals among its constants, in the order that they are written.
    pub(super) fn signals(self) -> impl Iterator<Item = u64> {
        let digests = self
            .constants()
            .flat_map(|it| it.trim_start_matches('l').split('.'));
        digests.filter_map(|it| u64::from_str_radix(it.strip_prefix('s')?, 16).ok())
    }

    /// Whether a signal that it names could be the value that it gives.
    pub(super) fn may_give_a_signal(self) -> bool {
        self.item().role == Role::Value || matches!(self.item().kind, kind::NESTED | kind::STORED)
    }

    /// Whether it gives the variables of a `for` that `at` is inside.
    pub(super) fn is_item_around(self, other: Self) -> bool {
        let is_around = |it| self.outline.is_inside(other.at, it);
        self.item().has("item")
            && core::ptr::eq(self.outline, other.outline)
            && self.item().parent.is_some_and(is_around)
    }

    /// The lines of its own function that have gone into it, in order.
    pub(super) fn trail(self) -> Vec<Self> {
        self.outline
            .trail(self.item().list("from"), [self.at], |_| true)
    }

    /// The same, but for what the loops around it go over. A loop answers for that itself.
    pub(super) fn own_trail(self) -> Vec<Self> {
        (self.outline).trail(self.item().list("from"), [self.at], |it| {
            !it.is_item_around(self)
        })
    }

    /// The lines that have gone into the `locals` of the state here, also in an earlier pass of a loop.
    pub(super) fn held_trail(self, locals: impl Iterator<Item = &'a str>) -> Vec<Self> {
        let items = &self.outline.items;
        let loops = self
            .outline
            .around(self.at)
            .filter(|&it| items[it].role == Role::Loop);
        let end = loops.last().map_or(0, |it| items[it].end);
        self.outline.trail(locals, [self.at, end], |_| true)
    }
}

impl Outline {
    pub(super) fn source(&self, at: usize) -> Source<'_> {
        Source { outline: self, at }
    }

    /// Goes back from each of the `ends` in turn, and behind those lines that it `follows`.
    fn trail<'a>(
        &'a self,
        locals: impl IntoIterator<Item = &'a str>,
        ends: impl IntoIterator<Item = usize>,
        follows: impl Fn(Source<'a>) -> bool,
    ) -> Vec<Source<'a>> {
        let (mut locals, mut found) = (BTreeSet::from_iter(locals), BTreeSet::new());
        let ends = ends.into_iter().filter({
            let has_locals = !locals.is_empty();
            move |_| has_locals
        });
        for at in ends.flat_map(|end| (0..end).rev()) {
            let item = &self.items[at];
            if item.list("into").any(|it| locals.contains(it))
                && found.insert(at)
                && follows(self.source(at))
            {
                locals.extend(item.list("from"));
            }
        }
        found.into_iter().map(|at| self.source(at)).collect()
    }
}

impl Matcher {
    /// Adds what has gone into the result of each function that one of the `lines` waits for.
    pub(super) fn with_results<'a>(
        &'a self,
        side: usize,
        lines: Vec<Source<'a>>,
    ) -> Vec<Source<'a>> {
        self.add_results(side, lines, false)
    }

    /// The same, where a boxed wait may give the result of any function.
    pub(super) fn with_any_results<'a>(
        &'a self,
        side: usize,
        lines: Vec<Source<'a>>,
    ) -> Vec<Source<'a>> {
        self.add_results(side, lines, true)
    }

    fn add_results<'a>(
        &'a self,
        side: usize,
        mut lines: Vec<Source<'a>>,
        of_any: bool,
    ) -> Vec<Source<'a>> {
        let (program, mut next, mut met) = (&self.programs[side], 0, BTreeSet::new());
        while let Some(&Source { outline, at }) = lines.get(next) {
            let paths = outline.nested(at).filter(|&path| met.insert(path));
            let functions = paths.filter_map(|path| {
                program
                    .functions(path)
                    .or_else(|| of_any.then(|| program.all()))
            });
            for function in functions.flatten() {
                lines.extend(function.trail([RESULT], [function.items.len()], |_| true));
            }
            next += 1;
        }
        lines
    }
}
