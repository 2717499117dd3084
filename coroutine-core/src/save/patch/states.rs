//! Which state of the present function a saved one has become.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::RefCell;

use super::places::{self, Outline, is_unnamed};
use super::{Function, kind};
use crate::save::value::{Read, ValueError};

/// A function as a save describes it.
pub(in crate::save) struct SavedFunction<'a> {
    pub(in crate::save) key: &'a str,
    pub(in crate::save) outline: &'a str,
    pub(in crate::save) waits: &'a str,
    pub(super) notes: BTreeSet<&'a str>,
    /// For each function that it has been loaded into: `None` if nothing has changed.
    patches: RefCell<Vec<(&'static Function, Option<Patch>)>>,
}

/// The index that each saved state now has, or why it has none.
type Patch = BTreeMap<String, Read<usize>>;

impl<'a> SavedFunction<'a> {
    pub(in crate::save) fn new([key, outline, waits]: [&'a str; 3]) -> Self {
        Self {
            key,
            outline,
            waits,
            notes: places::notes(outline).collect(),
            patches: RefCell::default(),
        }
    }

    /// The index in `function` of the yield that was saved as `state`.
    #[inline]
    pub(super) fn find(&self, state: &str, function: &'static Function) -> Read<usize> {
        let mut patches = self.patches.borrow_mut();
        let known = (patches.iter()).position(|(it, _)| core::ptr::eq(*it, function));
        if known.is_none() {
            patches.push((function, self.patch(function)?));
        }
        let Some(patch) = &patches[known.unwrap_or(patches.len() - 1)].1 else {
            return by_name(state, function);
        };
        match patch.get(state) {
            Some(found) => found.clone(),
            None => Err(ValueError::damage(format_args!(
                "its outline in the save has no state `{state}`"
            ))),
        }
    }

    #[cold]
    fn patch(&self, function: &Function) -> Read<Option<Patch>> {
        if self.outline == function.outline && self.waits.as_bytes() == function.waits {
            return Ok(None);
        }
        let malformed = || ValueError::damage("its outline in the save is malformed");
        let old = Outline::parse(self.outline).ok_or_else(malformed)?;
        let new = Outline::parse(function.outline).ok_or_else(malformed)?;
        let mut patch = Patch::new();
        for (from, to) in old.yields.iter().zip(places::places(&old, &new)) {
            let Some(nth) = from.state.checked_sub(1) else {
                continue;
            };
            let (state, &was) = (
                from.name,
                self.waits.as_bytes().get(nth).ok_or_else(malformed)?,
            );
            let found = to.ok_or_else(|| lost(state)).and_then(|to| {
                let to = &new.yields[to];
                let is = function.waits[to.state - 1];
                if !kind::goes_on(was, is) {
                    let [was, is] = [was, is].map(kind::describe);
                    return Err(ValueError::new(format_args!(
                        "state `{state}` waited for {was}, and now waits for {is}"
                    )));
                }
                match places::changed_parts(from, to) {
                    Some(how) => Err(ValueError::new(format_args!(
                        "the parts that state `{state}` waits for {how}"
                    ))),
                    None => Ok(to.state),
                }
            });
            patch.insert(state.into(), found);
        }
        Ok(Some(patch))
    }
}

/// The rule of format 1: an unnamed state has its position and a hash of the yields in its name.
#[inline]
pub(super) fn by_name(state: &str, function: &Function) -> Read<usize> {
    (function.state(state)).ok_or_else(|| lost(state))
}

#[cold]
fn lost(state: &str) -> ValueError {
    if is_unnamed(state) {
        ValueError::new(format_args!(
            "it was saved at the unnamed state `{state}`, and the function's yields have changed so \
             that its place cannot be told"
        ))
        .advise("a state that has a name when it is saved, as in `yield_!('name: ..)`, outlives that")
    } else {
        ValueError::new(format_args!(
            "it was saved in state `{state}`, and the function no longer has a state of that name"
        ))
        .advise(format_args!(
            "write `yield_!('{state}: ..)` where it should go on"
        ))
    }
}
