//! Gives a machine whose state has been found its wait and its locals.

use alloc::format;
use alloc::vec::Vec;

use super::locals::{Names, SavedState, Source, advice};
use super::plans::Plan;
use super::read::{Arrival, Held, Slots};
use super::waits::{Contradiction, Shares, contradicted};
use super::{Kind, Reader, Resumed, Rules, Scope, finished};
use crate::save::outline::kind;
use crate::save::value::{Entries, Form, Raw, Read, ValueError, Want};

impl Arrival<'_> {
    pub(super) fn fill(&self, slots: &mut dyn Slots) -> Read<()> {
        let Some(held) = slots.held(self.found.index) else {
            return self.check_finished();
        };
        if self.from.raw.is_missing() {
            return Err(ValueError::new("the save lacks the locals of its state"));
        }
        let (load, function) = (self.from.context.load, self.function());
        let kind = self
            .found
            .index
            .checked_sub(1)
            .map(|nth| function.waits[nth]);
        let fields = self
            .from
            .entries(Want::ANYTHING, &"the locals of a state")?;
        if !fields.has_keys(held.0, load.shapes)? {
            return self.fill_by_name(held, kind, fields, slots);
        }
        if let Some(tags) = self.tags {
            let (addresses, found) = (self.compiled.addresses(), self.found);
            load.plans.add(Plan {
                tags,
                addresses,
                found,
                held,
                kind,
            });
        }
        self.fill_in_order(held, kind, fields, slots)
    }

    /// For `fields` that are just the present locals.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn fill_in_order<'s>(
        &'s self,
        held: Held,
        kind: Option<Kind>,
        fields: Entries<'s>,
        slots: &mut dyn Slots,
    ) -> Read<()> {
        let mut rest = fields;
        self.fill_each(
            held,
            kind,
            fields,
            |_| Ok(rest.next()?.map(|(_, raw)| raw)),
            slots,
        )
    }

    #[cold]
    #[inline(never)]
    fn fill_by_name<'s>(
        &'s self,
        held: Held,
        kind: Option<Kind>,
        fields: Entries<'s>,
        slots: &mut dyn Slots,
    ) -> Read<()> {
        let has_wait = kind.is_some_and(|kind| kind.letter != kind::VALUE);
        let values = self.resolve(self.saved_state(fields, None), has_wait, held)?;
        self.fill_each(held, kind, fields, |nth| Ok(values[nth]), slots)
    }

    /// `value` gives the saved value of each local in turn.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fill_each<'s>(
        &'s self,
        (names, numbers): Held,
        kind: Option<Kind>,
        fields: Entries<'s>,
        mut value: impl FnMut(usize) -> Read<Option<Raw<'s>>>,
        slots: &mut dyn Slots,
    ) -> Read<()> {
        let outside = Scope::of(self.from.context.load);
        let from = Reader {
            context: &outside,
            ..self.from.below()?
        };
        if let (None, Some(resumed)) = (kind, self.resumed)
            && let Some(how) = resumed.check(None)
        {
            return Err(contradicted(how, true));
        }
        let kind = kind.filter(|kind| kind.letter != kind::VALUE);
        for (nth, &number) in numbers.iter().enumerate() {
            let read = match (value(nth)?, kind) {
                (raw, Some(kind)) if nth == 0 => self.wait(kind, number, raw, fields, slots),
                (Some(raw), _) => slots.fill(number, from.at(raw)),
                (None, _) if slots.fill_in(number) => Ok(()),
                (None, _) => Err(self.lacks(names[nth])),
            };
            if let Err(error) = read {
                return Err(self.in_local(error, names[nth], nth == 0 && kind.is_some()));
            }
        }
        Ok(())
    }

    #[inline]
    fn saved_state<'s>(&'s self, fields: Entries<'s>, wait: Option<Raw<'s>>) -> SavedState<'s> {
        let saved = self
            .found
            .saved
            .map(|it| &self.from.context.load.functions[it]);
        SavedState {
            fields,
            wait,
            saved,
            function: self.function(),
        }
    }

    #[cold]
    fn check_finished(&self) -> Read<()> {
        match (self.resumed, self.from.raw.is_missing()) {
            (None, true) => Ok(()),
            (Some(_), _) => Err(finished()),
            _ => Err(self
                .from
                .refuse(Want::Leaf(Form::Nothing), &"a finished state")),
        }
    }

    /// The saved value for each local, where they are not just those that were saved.
    fn resolve<'s>(
        &'s self,
        mut state: SavedState<'s>,
        has_wait: bool,
        (names, numbers): Held,
    ) -> Read<Vec<Option<Raw<'s>>>> {
        let (load, function, waits) = (
            self.from.context.load,
            self.function(),
            usize::from(has_wait),
        );
        let source = Source::new(&mut state, has_wait, load.shapes)?;
        if let Some(unknown) = source
            .fields()
            .find(|it| load.rules == Rules::Arguments && !names.contains(it))
        {
            let known: Vec<_> = names.iter().rev().map(|name| format!("`{name}`")).collect();
            let known = if known.is_empty() {
                "none".into()
            } else {
                known.join(", ")
            };
            return Err(ValueError::new(format_args!(
                "it has no parameter `{unknown}`; it has {known}"
            )));
        }
        let present = Names::new(names[waits..].iter().copied(), |field| {
            function.has_note(field)
        });
        let value = |(nth, (&name, &number)): (usize, (&&'static str, &usize))| match load.rules {
            _ if nth < waits => Ok(state.wait),
            Rules::Alone | Rules::Arguments => Ok(source.exactly(name)),
            _ => (source.value(name, &present, function.former_names(number)))
                .map_err(|error| error.in_local(name)),
        };
        names.iter().zip(numbers).enumerate().map(value).collect()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn wait<'s>(
        &'s self,
        kind: Kind,
        number: usize,
        raw: Option<Raw<'s>>,
        fields: Entries<'s>,
        slots: &mut dyn Slots,
    ) -> Read<()> {
        if kind.letter == kind::LANDING {
            return self.land();
        }
        let (raw, is_compared) = (
            raw.ok_or_else(ValueError::missing)?,
            self.found.saved.is_some(),
        );
        let contradiction = match number {
            // Nothing is stored of a timer, and the outlines have shown that it was one.
            0 if is_compared => self.resumed.and_then(|it| it.check(Some(kind))),
            _ => self.stored_wait(kind, number, raw, fields, slots)?,
        };
        match contradiction {
            None => Ok(()),
            Some(how) => Err(contradicted(
                how,
                self.found.is_unchanged || kind::has_parts(kind.letter),
            )),
        }
    }

    fn stored_wait<'s>(
        &'s self,
        kind: Kind,
        number: usize,
        raw: Raw<'s>,
        fields: Entries<'s>,
        slots: &mut dyn Slots,
    ) -> Read<Contradiction> {
        let (load, mut shares) = (self.from.context.load, Shares::new());
        let contradiction = match (self.resumed, kind.letter) {
            (None, _) => None,
            (Some(resumed), kind::NESTED) => {
                shares.push(Resumed {
                    address: raw.address(),
                    ..resumed
                });
                None
            }
            (Some(resumed), letter) if kind::has_parts(letter) || letter == kind::STORED => {
                resumed.share(raw, load.shapes, 0, &mut shares)?
            }
            (Some(resumed), _) => resumed.check(Some(kind)),
        };
        // A `wait_until!` stores nothing, as a timer does, and an `until!` stores its clones.
        let was_plain =
            kind.letter == kind::CONDITION && self.found.saved.is_some() && raw.is_null();
        let raw = if was_plain { Raw::CONDITION } else { raw };
        let state = self.saved_state(fields, Some(raw));
        let context = &Scope {
            load,
            state: Some(&state),
            resumed: &shares,
            named: 0,
            handed_down: self.found.hands_down,
        };
        slots.fill(
            number,
            Reader {
                raw,
                context,
                depth: self.from.depth + 1,
            },
        )?;
        Ok(contradiction)
    }

    #[cold]
    fn land(&self) -> Read<()> {
        let load = self.from.context.load;
        match self.resumed {
            Some(resumed) => {
                resumed.land();
                load.has_landed.set(!resumed.is_part);
                Ok(())
            }
            None if load.explorer.is_some()
                || load.rules == Rules::Alone
                || self.found.is_unchanged =>
            {
                Ok(())
            }
            None => Err(ValueError::new(
                "it cannot drop its wait at a landing, since code that is written by hand resumes it",
            )),
        }
    }

    #[cold]
    fn lacks(&self, local: &str) -> ValueError {
        match self.from.context.load.rules {
            Rules::Arguments => ValueError::new("this argument is missing"),
            _ => ValueError::new(format_args!("it now holds `{local}`, which the save lacks"))
                .advise(advice(local, false)),
        }
    }

    #[cold]
    fn in_local(&self, error: ValueError, name: &str, is_wait: bool) -> ValueError {
        match is_wait || self.from.context.load.rules == Rules::Arguments {
            true => error.in_local(name),
            false => error.advise(advice(name, true)).in_local(name),
        }
    }
}
