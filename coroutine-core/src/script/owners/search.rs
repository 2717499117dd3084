//! Finding the ids in one value, and replacing them.

use alloc::vec::Vec;
use core::any::{TypeId, type_name};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::boxes::Boxes;
use super::nested::{read_value, write_value};
use super::tape::{Number, Reader, Tape, TapeError, Token};
use super::{HeldAs, IdForm, OwnerMap, SkippedFields};
use crate::base::id::Owner;
use crate::base::probe;
use crate::base::sync::Lock;

/// What a search keeps from one value to the next.
#[derive(Default)]
pub(super) struct Memory {
    tape: Tape,
    /// For each type that writes itself as one `u64`, the kind of id that it is, if any.
    meanings: Vec<(TypeId, Option<HeldAs>)>,
    /// Whether the type that is being probed has panicked.
    has_panicked: bool,
}

/// The name of the engine's id, and a type that may be one.
type Probed = (&'static str, TypeId);

/// The meanings of the types that panic in a probe. Each panic prints its message, so such a type is
/// probed only once in a process.
static PANICKING: Lock<Vec<(Probed, Option<HeldAs>)>> = Lock::new(Vec::new());

type Write<'a, T> = &'a dyn Fn(&T, &mut Tape) -> Result<(), TapeError>;
type Read<'a, T> = &'a dyn Fn(&mut Reader<'_>) -> Result<T, TapeError>;

/// Reads a value from the one tape, and writes it to the other.
type Echo<'a> = &'a dyn Fn(&mut Reader<'_>, &mut Tape) -> Result<(), TapeError>;

/// What came of reading a value with another number in one place.
struct Trial {
    seen: probe::Seen,
    /// Whether the value that was read holds that number.
    is_kept: bool,
}

/// What a type's `u64` is, if its name tells.
fn by_name(name: &str, form: &IdForm) -> Option<Option<HeldAs>> {
    match name.trim_start_matches('&') {
        "u64" | "usize" => Some(None),
        name if name == form.type_name => Some(Some(HeldAs::Entity)),
        name if name == type_name::<Owner>() => Some(Some(HeldAs::Owner)),
        _ => None,
    }
}

/// Whether a type writes values of other types, as serde's buffer or a trait object does. Each of its
/// numbers must be probed by itself.
fn is_stand_in(name: &str) -> bool {
    let name = name.trim_start_matches('&');
    name.contains("dyn ")
        || name.starts_with("coroutine_core::save::")
        || name.starts_with("serde") && name.contains("private")
}

impl OwnerMap<'_> {
    /// Renames each id in `value`, whatever types lie around it.
    ///
    /// `value` may be written and read again, as a save would do it. A field that serde skips then
    /// gets its default.
    pub fn value<T: Serialize + DeserializeOwned>(&mut self, value: &mut T) {
        self.search(value, &|value, tape| tape.part(value), &|from| {
            T::deserialize(from)
        });
    }

    /// The same for a value that has no serde traits of its own.
    pub(crate) fn search<T>(&mut self, value: &mut T, write: Write<'_, T>, read: Read<'_, T>) {
        if self.skipped.is_none() {
            return;
        }
        let mut boxes = Boxes::default();
        let echo: Echo<'_> = &|from, to| {
            let copy = read(from)?;
            write_value(to, false, &|to| write(&copy, to))
        };
        let new = match self.renamed(&mut boxes, &|tape| write(value, tape), echo) {
            Ok(false) => return,
            Ok(true) => boxes.lend(|| read_value(&mut self.search.tape, read)),
            Err(error) => Err(error),
        };
        match new {
            Ok(new) => *value = new,
            Err(error) => self.refuse(error),
        }
    }

    /// Leaves the value on the tape with its new ids, and says whether it must be read back.
    fn renamed(
        &mut self,
        boxes: &mut Boxes,
        write: &dyn Fn(&mut Tape) -> Result<(), TapeError>,
        echo: Echo<'_>,
    ) -> Result<bool, TapeError> {
        let resets = self.skipped == Some(SkippedFields::Reset);
        boxes.lend(|| write_value(&mut self.search.tape, false, write))?;
        self.numbers += self.search.tape.numbers.len();
        let (stays_the_same, before) = (!resets && self.stays_the_same(), self.changes);
        boxes.copies.iter_mut().for_each(|copy| copy.map(self));
        if stays_the_same && self.changes == before {
            return Ok(false);
        }
        boxes.lend(|| {
            write_value(&mut self.search.tape, true, write)?;
            self.rename_on_tape(echo)
        })?;
        Ok(resets || self.changes != before)
    }

    /// Replaces the ids on the tape. A probe needs the tape as it was written, so all probes come first.
    fn rename_on_tape(&mut self, echo: Echo<'_>) -> Result<(), TapeError> {
        let mut changes = Vec::new();
        for nth in 0..self.search.tape.numbers.len() {
            let number = self.search.tape.numbers[nth];
            if (self.form.could_be_id)(number.value)
                && let Some(held_as) = self.meaning(number, echo)?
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
        let Memory { tape, meanings, .. } = &mut self.search;
        let could_be_id = |number: &&Number| (self.form.could_be_id)(number.value);
        tape.numbers.iter().filter(could_be_id).all(|number| {
            let (writer, name) = (number.writer)();
            if meanings.iter().all(|&(known, _)| known != writer) {
                meanings.extend(by_name(name, &self.form).map(|meaning| (writer, meaning)));
            }
            match meanings.iter().find(|&&(known, _)| known == writer) {
                Some(&(_, Some(held_as))) => (self.rename)(number.value, held_as) == number.value,
                known => known.is_some(),
            }
        })
    }

    /// What kind of id a number on the tape is, if it is one.
    fn meaning(&mut self, number: Number, echo: Echo<'_>) -> Result<Option<HeldAs>, TapeError> {
        let (writer, name) = (number.writer)();
        if let Some(&(_, known)) = self.search.meanings.iter().find(|it| it.0 == writer) {
            return Ok(known);
        }
        if let Some(meaning) = by_name(name, &self.form) {
            return Ok(meaning);
        }
        let key = (self.form.type_name, writer);
        if let Some(&(_, known)) = PANICKING.lock().iter().find(|it| it.0 == key) {
            return Ok(known);
        }
        let usual = self.try_number(number, number.value, echo)?;
        self.search.has_panicked = false;
        let verdict = self.probe(number, usual, echo);
        if let Some(meaning) = verdict.filter(|_| !is_stand_in(name)) {
            self.search.meanings.push((writer, meaning));
            if self.search.has_panicked {
                PANICKING.lock().push((key, meaning));
                std::eprintln!(
                    "note: that panic has been caught. To find entities, `{name}` was deserialised \
                     from a number that is no entity's. Have it return an error instead, as with \
                     `Entity::try_from_bits`: on wasm32 or under `panic = \"abort\"`, the panic \
                     would end the game."
                );
            }
        }
        Ok(verdict.flatten())
    }

    /// Reads the value with other numbers in this one's place. An id accepts valid ids and refuses an
    /// invalid one.
    ///
    /// A field that is not read back says nothing of its type, and gives no verdict.
    fn probe(&mut self, number: Number, usual: Trial, echo: Echo<'_>) -> Option<Option<HeldAs>> {
        let IdForm {
            never_an_id,
            samples,
            ..
        } = self.form;
        let mut taken = |other| {
            let trial = self.try_number(number, other, echo).ok();
            trial.filter(|trial| trial.is_kept && trial.seen.errors == usual.seen.errors)
        };
        match taken(never_an_id) {
            Some(trial) => {
                Some((trial.seen.is_owner && !usual.seen.is_owner).then_some(HeldAs::Owner))
            }
            None => match samples.map(|id| taken(id).is_some()) {
                [true, true] => Some(Some(HeldAs::Entity)),
                [false, false] if !usual.is_kept => None,
                _ => Some(None),
            },
        }
    }

    fn try_number(
        &mut self,
        number: Number,
        other: u64,
        echo: Echo<'_>,
    ) -> Result<Trial, TapeError> {
        let (tape, mut echoed, mut outcome) = (&mut self.search.tape, Tape::default(), None);
        tape.tokens[number.place] = Token::U64(other);
        let bait = self.form.never_an_id;
        let seen = read_value(tape, |from| {
            probe::watch(bait, || outcome = Some(echo(from, &mut echoed)))
        });
        tape.tokens[number.place] = Token::U64(number.value);
        self.search.has_panicked |= outcome.is_none();
        outcome.unwrap_or_else(|| Err(serde::de::Error::custom("it panics when it is read")))?;
        // The same number may stand in other places too.
        let count = |tape: &Tape| tape.numbers.iter().filter(|it| it.value == other).count();
        let is_kept = count(&echoed) >= count(tape) + usize::from(other != number.value);
        Ok(Trial { seen, is_kept })
    }
}
