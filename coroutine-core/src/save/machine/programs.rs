//! The old code and the new as wholes, which a load parses at most once.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::{OnceCell, RefCell};

use super::{Load, Rules};
use crate::save::outline::{ANY, Outline, Program, Shift, Written};
use crate::save::value::{Read, ValueError};

/// How many lines of nested functions one load may look at.
const MOST_WORK: usize = 1 << 26;

/// What one load knows of the old code and the new as wholes.
#[derive(Default)]
pub(super) struct Programs {
    are_same: OnceCell<bool>,
    parsed: OnceCell<[Arc<Program>; 2]>,
    /// What states have handed down to the functions that they wait for, by its number less one.
    handed_down: RefCell<Vec<Arc<[Shift]>>>,
}

impl Load<'_> {
    /// Whether each function of the save is as it was, and where it was.
    pub(super) fn has_same_code(&self) -> bool {
        *self.programs.are_same.get_or_init(|| {
            self.functions.iter().all(|saved| {
                let mut present = self.scripts.catalogue.at(&saved.described.path).peekable();
                present.peek().is_some() && present.all(|it| it.described.is_same(saved.described))
            })
        })
    }

    pub(super) fn programs(&self) -> Read<[Arc<Program>; 2]> {
        if self.rules != Rules::Format3 {
            return Ok(Default::default());
        }
        if let Some(known) = self.programs.parsed.get() {
            return Ok(known.clone());
        }
        let old = self
            .functions
            .iter()
            .map(|it| it.described.written(false, ""));
        let new = self.scripts.catalogue.at(ANY);
        let new = new.map(|it| it.described.written(false, it.compiled.function.texts));
        let parse = |all: &mut dyn Iterator<Item = _>, most_work| {
            // A save has the instances of a generic function in the order that it met them, and those
            // that are alike only once.
            let mut all: Vec<Written<'_>> = all.collect();
            all.sort_unstable();
            all.dedup();
            let outlines: Result<Vec<_>, _> = all.into_iter().map(Outline::parse).collect();
            Read::Ok(Arc::new(Program::new(
                outlines.map_err(malformed)?,
                most_work,
            )))
        };
        // A record is the author's own.
        let most_work = if self.explorer.is_some() {
            usize::MAX
        } else {
            MOST_WORK
        };
        let parsed = [
            parse(&mut { old }, most_work)?,
            parse(&mut { new }, most_work)?,
        ];
        Ok(self.programs.parsed.get_or_init(|| parsed).clone())
    }

    pub(super) fn shifts(&self, number: usize) -> Arc<[Shift]> {
        let nth = number.checked_sub(1);
        nth.map_or([].into(), |nth| {
            self.programs.handed_down.borrow()[nth].clone()
        })
    }

    pub(super) fn number_of(&self, shifts: Vec<Shift>) -> usize {
        let mut all = self.programs.handed_down.borrow_mut();
        if shifts.is_empty() {
            return 0;
        }
        1 + all.iter().position(|it| **it == shifts).unwrap_or_else(|| {
            all.push(shifts.into());
            all.len() - 1
        })
    }
}

pub(super) fn malformed(_: Option<usize>) -> ValueError {
    ValueError::damage("its outline in the save is malformed, or has over 65,536 lines")
}
