//! Gives a machine whose state has been found its wait and its locals.

use alloc::format;
use alloc::vec::Vec;

use super::locals::{Names, SavedState, Source, advice};
use super::read::{Arrival, Held, Slots};
use super::waits::{Contradiction, Shares, contradicted};
use super::{Kind, Reader, Resumed, Rules, Scope, bare_name, finished};
use crate::save::outline::{has_defer, kind};
use crate::save::value::{Entries, Raw, Read, ValueError, Want, find_text};

impl Arrival<'_> {
    pub(super) fn fill(&self, slots: &mut dyn Slots) -> Read<()> {
        let Some(held) = slots.held(self.found.index) else {
            return self.check_finished();
        };
        let outside = Scope::of(self.from.context.load);
        match self.locals(held, &outside) {
            Ok(ref mut locals) => self.fill_each(held, locals, slots),
            Err(error) => Err(error),
        }
    }

    #[inline]
    fn fill_each<'s>(
        &'s self,
        held: Held,
        locals: &mut Locals<'s>,
        slots: &mut dyn Slots,
    ) -> Read<()> {
        for nth in 0..held.0.len() {
            let (name, number) = (held.0[nth], held.1[nth]);
            let read = match (locals.next(nth)?, locals.kind) {
                (raw, Some(kind)) if nth == 0 => self.wait(kind, number, raw, locals, slots),
                (Some(raw), _) => slots.fill(number, locals.from.at(raw)),
                (None, _) if slots.fill_in(number) => Ok(()),
                (None, _) => Err(self.lacks(name)),
            };
            if let Err(error) = read {
                return Err(self.in_local(error, name, nth == 0 && locals.kind.is_some()));
            }
        }
        Ok(())
    }

    #[cold]
    fn check_finished(&self) -> Read<()> {
        match (self.resumed, self.from.raw.is_missing()) {
            (None, true) => Ok(()),
            (Some(_), _) => Err(finished()),
            _ => Err(self.from.refuse(Want::Nothing, &"a finished state")),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn locals<'s>(&'s self, held: Held, outside: &'s Scope<'s>) -> Read<Locals<'s>> {
        let load = outside.load;
        if self.from.raw.is_missing() {
            return Err(ValueError::new("the save lacks the locals of its state"));
        }
        let kind = self
            .found
            .index
            .checked_sub(1)
            .map(|nth| self.function().waits[nth]);
        let fields = self
            .from
            .entries(Want::Anything, &"the locals of a state")?;
        let mut locals = Locals {
            state: SavedState {
                fields,
                wait: None,
                saved: self.found.saved.map(|it| &load.functions[it]),
                function: self.function(),
            },
            kind: kind.filter(|kind| kind.letter != kind::VALUE),
            in_order: fields,
            changed: None,
            from: Reader {
                context: outside,
                ..self.from.below()?
            },
        };
        if let Some(how) = self
            .resumed
            .filter(|_| kind.is_none())
            .and_then(|it| it.check(None))
        {
            return Err(contradicted(how, true));
        }
        if !fields.has_keys(held.0, load.shapes)? {
            locals.changed = Some(self.resolve(&mut locals, held)?);
        }
        Ok(locals)
    }

    /// The saved value for each local, where they are not just those that were saved.
    #[cold]
    #[inline(never)]
    fn resolve<'s>(
        &self,
        locals: &mut Locals<'s>,
        (names, numbers): Held,
    ) -> Read<Vec<Option<Raw<'s>>>> {
        let (load, function) = (locals.from.context.load, self.function());
        let waits = usize::from(locals.kind.is_some());
        let source = Source::new(&mut locals.state, waits == 1, load.shapes)?;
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
            _ if nth < waits => Ok(locals.state.wait),
            Rules::Alone | Rules::Arguments => Ok(source.exactly(name)),
            _ => (source.value(name, &present, function.former_names(number)))
                .map_err(|error| error.in_local(name)),
        };
        names.iter().zip(numbers).enumerate().map(value).collect()
    }

    fn wait<'s>(
        &'s self,
        kind: Kind,
        number: usize,
        raw: Option<Raw<'s>>,
        locals: &mut Locals<'s>,
        slots: &mut dyn Slots,
    ) -> Read<()> {
        let mut shares = Shares::new();
        let (raw, contradiction) = self.begin_wait(kind, number, raw, &mut shares)?;
        locals.state.wait = raw;
        if let Some(raw) = raw {
            let context = &Scope {
                load: self.from.context.load,
                state: Some(&locals.state),
                resumed: &shares,
                named: 0,
                handed_down: self.found.hands_down,
            };
            slots.fill(
                number,
                Reader {
                    raw,
                    context,
                    depth: locals.from.depth,
                },
            )?;
        }
        match contradiction {
            None => Ok(()),
            Some(how) => Err(contradicted(
                how,
                self.found.is_unchanged || kind::has_parts(kind.letter),
            )),
        }
    }

    /// Gives the value to read the wait from, if it needs one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin_wait<'s>(
        &'s self,
        kind: Kind,
        number: usize,
        raw: Option<Raw<'s>>,
        shares: &mut Shares<'s>,
    ) -> Read<(Option<Raw<'s>>, Contradiction)> {
        let (load, is_compared) = (self.from.context.load, self.found.saved.is_some());
        if kind.letter == kind::LANDING {
            return self.land(raw).map(|()| (None, None));
        }
        let raw = raw.ok_or_else(ValueError::missing)?;
        let contradiction = match (self.resumed, kind.letter) {
            (None, _) => None,
            (Some(resumed), kind::NESTED) => {
                let address = raw.address();
                shares.push(Resumed { address, ..resumed });
                None
            }
            (Some(resumed), letter) if kind::has_parts(letter) || letter == kind::STORED => {
                resumed.share(raw, load.shapes, 0, shares)?
            }
            (Some(resumed), _) => resumed.check(Some(kind)),
        };
        // A `wait_until!` stores nothing, as a timer does, and an `until!` stores its clones.
        let raw = match (is_compared, kind.letter, number) {
            (true, _, 0) => None,
            (true, kind::CONDITION, _) if raw.is_null() => Some(Raw::CONDITION),
            _ => Some(raw),
        };
        Ok((raw, contradiction))
    }

    #[cold]
    fn land(&self, wait: Option<Raw<'_>>) -> Read<()> {
        let load = self.from.context.load;
        let outline = |nth: usize| load.functions[nth].described.outline;
        let defers = |key: &str| load.function(key).map(outline).is_some_and(has_defer);
        let deferring = match (load.explorer.zip(self.found.saved), wait) {
            (Some((explorer, saved)), _) => {
                explorer.deferring(&load.functions[saved].described.key, self.name)
            }
            (None, Some(wait)) => find_text(wait, load.shapes, defers)?,
            (None, None) => None,
        };
        if let Some(name) = deferring.map(bare_name) {
            return Err(ValueError::new(format_args!(
                "it cannot drop its wait at a landing, since the `defer!` of `{name}` would not run"
            )));
        }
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

/// The saved values of a state, in the order of the present one.
struct Locals<'a> {
    state: SavedState<'a>,
    /// That of its wait, if it has one.
    kind: Option<Kind>,
    in_order: Entries<'a>,
    /// Takes the place of those if the locals are not just the same.
    changed: Option<Vec<Option<Raw<'a>>>>,
    /// At their depth.
    from: Reader<'a>,
}

impl<'a> Locals<'a> {
    #[inline]
    fn next(&mut self, nth: usize) -> Read<Option<Raw<'a>>> {
        match &self.changed {
            Some(sources) => Ok(sources[nth]),
            None => Ok(self.in_order.next()?.map(|(_, raw)| raw)),
        }
    }
}
