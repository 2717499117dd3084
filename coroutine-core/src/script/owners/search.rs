//! Finding the ids in one value, and replacing them.

use alloc::vec::Vec;
use core::any::TypeId;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::boxes::Boxes;
use super::tape::{Number, Reader, Tape, TapeError, Token};
use super::{HeldAs, OwnerMap};
use crate::base::probe;

/// What lasts from one value to the next.
#[derive(Default)]
pub(super) struct Memory {
    tape: Tape,
    /// What each type has turned out to be, of those that write themselves as one `u64`.
    meanings: Vec<(TypeId, Option<HeldAs>)>,
}

type Write<'a, T> = &'a dyn Fn(&T, &mut Tape) -> Result<(), TapeError>;
type Read<'a, T> = &'a dyn Fn(&mut Reader<'_>) -> Result<T, TapeError>;

/// Whether a type's `u64` is a number and nothing else.
fn is_plain(name: &str) -> bool {
    matches!(name.trim_start_matches('&'), "u64" | "usize")
}

/// Whether a type writes values of other types, as serde's buffer or a trait object does. What one of
/// its numbers is says nothing of the next.
fn is_stand_in(name: &str) -> bool {
    let name = name.trim_start_matches('&');
    name.contains("dyn ")
        || name.starts_with("coroutine_core::save::")
        || name.starts_with("serde") && name.contains("private")
}

impl OwnerMap<'_> {
    /// Renames each id in `value`, whatever types lie around it.
    ///
    /// If one changes, `value` is written and read again as a save would do it. So a field that serde
    /// skips is not searched, and gets its default.
    pub fn value<T: Serialize + DeserializeOwned>(&mut self, value: &mut T) {
        self.search(value, &|value, tape| tape.part(value), &|from| {
            T::deserialize(from)
        });
    }

    /// The same for a value that has no serde traits of its own.
    pub(crate) fn search<T>(&mut self, value: &mut T, write: Write<'_, T>, read: Read<'_, T>) {
        if !self.searches {
            return;
        }
        let mut boxes = Boxes::default();
        let new = match self.renamed(&mut boxes, &|tape| write(value, tape), &|from| {
            read(from).map(drop)
        }) {
            Ok(false) => return,
            Ok(true) => boxes.lend(|| read(&mut Reader::new(&self.search.tape.tokens))),
            Err(error) => Err(error),
        };
        match new {
            Ok(new) => *value = new,
            Err(error) => self.refuse(error),
        }
    }

    /// Leaves the value on the tape with its new ids and says so, unless none has changed.
    fn renamed(
        &mut self,
        boxes: &mut Boxes,
        write: &dyn Fn(&mut Tape) -> Result<(), TapeError>,
        read: Read<'_, ()>,
    ) -> Result<bool, TapeError> {
        self.search.tape.begin(false);
        boxes.lend(|| write(&mut self.search.tape))?;
        let (stays_the_same, before) = (self.stays_the_same(), self.changes);
        boxes.copies.iter_mut().for_each(|copy| copy.map(self));
        if stays_the_same && self.changes == before {
            return Ok(false);
        }
        self.search.tape.begin(true);
        boxes.lend(|| write(&mut self.search.tape).and_then(|()| self.rename_on_tape(read)))?;
        Ok(self.changes != before)
    }

    /// A probe must find the value as it was written, so nothing changes before all are done.
    fn rename_on_tape(&mut self, read: Read<'_, ()>) -> Result<(), TapeError> {
        let mut changes = Vec::new();
        for nth in 0..self.search.tape.numbers.len() {
            let number = self.search.tape.numbers[nth];
            if (self.form.could_be_id)(number.value)
                && let Some(held_as) = self.meaning(number, read)?
            {
                changes.push((number.place, self.new_id(number.value, held_as)));
            }
        }
        for &(place, new) in &changes {
            self.search.tape.tokens[place] = Token::U64(new);
        }
        Ok(())
    }

    /// Whether each number that has been written is known to keep its value.
    fn stays_the_same(&mut self) -> bool {
        let Memory { tape, meanings } = &self.search;
        let could_be_id = |number: &&Number| (self.form.could_be_id)(number.value);
        tape.numbers.iter().filter(could_be_id).all(|number| {
            let (writer, _) = (number.writer)();
            match meanings.iter().find(|&&(known, _)| known == writer) {
                Some(&(_, Some(held_as))) => (self.rename)(number.value, held_as) == number.value,
                known => known.is_some(),
            }
        })
    }

    /// What kind of id a number on the tape is, if it is one.
    fn meaning(&mut self, number: Number, read: Read<'_, ()>) -> Result<Option<HeldAs>, TapeError> {
        let (writer, name) = (number.writer)();
        if let Some(&(_, known)) = self.search.meanings.iter().find(|it| it.0 == writer) {
            return Ok(known);
        }
        let meaning = match is_plain(name) {
            true => None,
            false => self.probe(number, read)?,
        };
        if !is_stand_in(name) {
            self.search.meanings.push((writer, meaning));
        }
        Ok(meaning)
    }

    /// Reads the value as it is, and again with a number that is no id in the place of this one.
    fn probe(&mut self, number: Number, read: Read<'_, ()>) -> Result<Option<HeldAs>, TapeError> {
        let (tokens, bait) = (&mut self.search.tape.tokens, self.form.never_an_id);
        let mut outcome = None;
        let usual = probe::watch(bait, || outcome = Some(read(&mut Reader::new(tokens))));
        outcome.unwrap_or_else(|| Err(serde::de::Error::custom("it panics when it is read")))?;
        tokens[number.place] = Token::U64(bait);
        let baited = probe::watch(bait, || _ = read(&mut Reader::new(tokens)));
        tokens[number.place] = Token::U64(number.value);
        Ok(if baited.is_owner && !usual.is_owner {
            Some(HeldAs::Owner)
        } else {
            (baited.errors != usual.errors).then_some(HeldAs::Entity)
        })
    }
}
