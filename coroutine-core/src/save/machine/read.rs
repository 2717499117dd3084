//! Reads one machine of a save.
//!
//! A nested machine is read from inside [`Reader::machine`], so the frames on that way are kept
//! small, and all that is done before and after it has a function of its own.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::any::TypeId;

use super::locals::{Names, SavedState, Source, advice};
use super::patch::{Case, Route, by_name};
use super::waits::{Contradiction, Shares, contradicted};
use super::{
    Compiled, FINISHED, Function, Kind, Reader, Resumed, Rules, Scope, bare_name, finished,
};
use crate::save::outline::{Cause, Weight, kind};
use crate::save::value::{Entries, Raw, Read, Refusal, ValueError, Want};

/// The names and numbers of what a state holds, with its wait first.
pub(crate) type Held = (&'static [&'static str], &'static [usize]);

/// Where the locals of a machine are put while it is read. Each has a number in its function.
pub(crate) trait Slots {
    /// `None` for the finished state.
    fn held(&self, index: usize) -> Option<Held>;

    fn fill(&mut self, number: usize, from: Reader<'_>) -> Read<()>;

    /// Gives a local the value that it has when a save lacks it, and says whether there is one.
    fn fill_in(&mut self, number: usize) -> bool;

    /// Stands for the types of all the locals.
    fn id(&self) -> TypeId;

    /// The line of a state in the source.
    fn line(&self, index: usize) -> u32;
}

pub(super) const RECENT: usize = 64;

/// Where a saved state has gone.
#[derive(Clone, Copy)]
pub(super) struct Found {
    /// Of the key, the state's name, the function and its constants. A binary save has each name in
    /// one place.
    addresses: [usize; 4],
    index: usize,
    /// That of the function's entry in the save.
    saved: Option<usize>,
    is_moved: bool,
    is_unchanged: bool,
}

/// A machine that has been found in its function, and is to be given its locals.
struct Arrival<'a> {
    /// At its locals.
    from: Reader<'a>,
    compiled: Compiled,
    /// Of the state, as it was saved.
    name: &'a str,
    found: Found,
    resumed: Option<Resumed<'a>>,
    is_nested: bool,
}

impl<'de> Reader<'de> {
    /// Fills `slots` from a saved machine, and gives the index of its state.
    pub(crate) fn machine(self, compiled: Compiled, slots: &mut dyn Slots) -> Read<usize> {
        let arrival = self.arrive(compiled, slots)?;
        match arrival.fill(slots) {
            Ok(()) => Ok(arrival.found.index),
            Err(error) => arrival.recover(error, slots),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn arrive(self, compiled: Compiled, slots: &mut dyn Slots) -> Read<Arrival<'de>> {
        let (load, function, is_nested) = (self.context.load, compiled.function, self.depth > 0);
        let (mut key, mut from) = (None, self);
        if let Some(explorer) = load.explorer.filter(|_| self.raw.is_hole()) {
            return Err(self.refuse(Want::Machine(explorer.meet(compiled, self, slots)), &""));
        }
        if is_nested || load.rules.has_outlines() {
            let (saved, Some(raw)) = self.variant(Want::Anything, &"a coroutine or a generator")?
            else {
                return Err(self.refuse(Want::Anything, &"a coroutine or a generator"));
            };
            (key, from) = (
                Some(saved),
                if is_nested { self.below()? } else { self }.at(raw),
            );
        }
        let (name, fields) = match load.explorer.filter(|_| from.raw.is_hole()) {
            Some(_) => (FINISHED, None),
            None => from.variant(Want::Anything, &"a state of a function")?,
        };
        let resumed = Resumed::find(self.context.resumed, self.raw);
        let addresses = compiled.addresses();
        let addresses = [
            key.map_or(0, |key| key.as_ptr().addr()),
            name.as_ptr().addr(),
            addresses[0],
            addresses[1],
        ];
        let mixed = ((addresses[0] << 12 ^ addresses[1]) as u32).wrapping_mul(0x9e37_79b9);
        let recent = &load.recent[(mixed >> (u32::BITS - RECENT.ilog2())) as usize];
        let known = recent.get().filter(|found| found.addresses == addresses);
        let mut arrival = Arrival {
            from: from.at(fields.unwrap_or(Raw::MISSING)),
            compiled,
            name,
            found: known.unwrap_or(Found {
                addresses,
                index: 0,
                saved: None,
                is_moved: false,
                is_unchanged: false,
            }),
            resumed,
            is_nested,
        };
        // A state that has been met before has passed this, unless it depends on what nests it.
        let is_open = !arrival.found.is_unchanged || key != Some(function.name);
        if let Some(key) =
            key.filter(|_| is_open && is_nested && self.context.named != self.raw.address())
        {
            self.check_function(key, compiled)?;
        }
        if known.is_none() && arrival.find(key).map_err(|error| arrival.locate(error))? {
            recent.set(Some(arrival.found));
        }
        if let Some((explorer, key)) = load.explorer.zip(key).filter(|_| from.raw.is_hole()) {
            explorer.compare(key, compiled, from, slots);
        }
        Ok(arrival)
    }

    /// Refuses a nested machine of another function.
    #[cold]
    fn check_function(&self, key: &str, compiled: Compiled) -> Read<()> {
        let (load, function) = (self.context.load, compiled.function);
        let refuse = |saved: &str, present: &str| {
            let cause = format_args!("the save holds `{saved}` where the code runs `{present}`");
            Err(ValueError::other_function(cause).advise(format_args!(
                "if that is the same function, write `#[save(was = \"{saved}\")]` under its attribute"
            )))
        };
        let is_former = |was: &str| was.rsplit("::").next() == Some(bare_name(key));
        if bare_name(key) != function.name {
            let is_renamed = load.rules != Rules::Alone && function.former_names(0).any(is_former);
            return if is_renamed {
                Ok(())
            } else {
                refuse(bare_name(key), function.name)
            };
        }
        let outer = self
            .context
            .state
            .and_then(|it| Some((it.saved?.described, it.function)));
        if let Some((saved, outer)) = load.function(key).map(|it| &load.functions[it]).zip(outer) {
            let patch = saved.patch(compiled, load.rules)?;
            if patch.is_namesake(saved.described, outer) {
                return refuse(&saved.described.path, patch.path());
            }
        }
        Ok(())
    }
}

impl<'a> Arrival<'a> {
    fn function(&self) -> &'static Function {
        self.compiled.function
    }

    /// Says whether every machine in the same state goes the same way.
    #[cold]
    fn find(&mut self, key: Option<&str>) -> Read<bool> {
        let load = self.from.context.load;
        self.found.saved = key.and_then(|key| load.function(key));
        let Some(saved) = self.found.saved.filter(|_| self.name != FINISHED) else {
            self.found.index = by_name(self.name, self.function())?;
            return Ok(load.explorer.is_none());
        };
        let saved = &load.functions[saved];
        let patch = saved.patch(self.compiled, load.rules)?;
        let case = Case {
            patch: &patch,
            saved: saved.described,
            state: self.name,
            load,
        };
        self.found.is_unchanged = patch.is_unchanged;
        let mut route = case.route(None)?;
        let expected = case.expected_signal(route.index);
        let waited = self.resumed.and_then(|it| it.signals().next());
        if let Some((was, is)) = waited.zip(expected).filter(|(was, is)| was != is) {
            let cause = Cause::new(Weight::Place, "signal", "it now waits for another signal");
            route = case.route(Some(cause))?;
            route.signals.push((was, is));
        }
        self.take(&route);
        // A check reads from memory that it uses again.
        Ok(route.signals.is_empty() && expected.is_none() && load.explorer.is_none())
    }

    fn take(&mut self, route: &Route) {
        (self.found.index, self.found.is_moved) = (route.index, route.is_moved);
        self.resumed
            .inspect(|it| it.replace_signals(&route.signals));
    }

    /// A state whose own values do not fit may have a move.
    #[cold]
    fn recover(mut self, error: ValueError, slots: &mut dyn Slots) -> Read<usize> {
        let load = self.from.context.load;
        let is_own = !error.is_damage() && !error.has_function() && !self.found.is_moved;
        let Some(saved) = self
            .found
            .saved
            .filter(|_| is_own)
            .map(|it| &load.functions[it])
        else {
            return Err(self.locate(error));
        };
        let patch = saved.patch(self.compiled, load.rules)?;
        let case = Case {
            patch: &patch,
            saved: saved.described,
            state: self.name,
            load,
        };
        let id = format!("local:{}", error.local().unwrap_or("all"));
        let route = case.route(Some(Cause::new(Weight::Fatal, id, error)));
        let filled = route.and_then(|route| {
            self.take(&route);
            self.fill(slots)
        });
        filled
            .map(|()| self.found.index)
            .map_err(|error| self.locate(error))
    }

    #[cold]
    fn locate(&self, mut error: ValueError) -> ValueError {
        let load = self.from.context.load;
        if error.has_function() || load.rules == Rules::Arguments {
            return error;
        }
        if error.refusal().is_none() {
            let saved = self
                .found
                .saved
                .and_then(|it| load.functions[it].described.source(self.name));
            if self.found.is_moved {
                error = error.within(format_args!(
                    "after its move to `{}`",
                    self.function().states[self.found.index]
                ));
            }
            error = error.refusing(Refusal {
                state: saved.unwrap_or(self.name).into(),
                causes: Vec::new(),
                is_decided: false,
            });
        }
        let state = error
            .refusal()
            .map(|it| it.state.to_string())
            .unwrap_or_default();
        error.in_function(self.function().name, self.is_nested, &state)
    }

    fn fill(&self, slots: &mut dyn Slots) -> Read<()> {
        let Some(held) = slots.held(self.found.index) else {
            return self.check_finished();
        };
        let outside = Scope::of(self.from.context.load);
        let mut locals = self.locals(held, &outside)?;
        for nth in 0..held.0.len() {
            let (name, number) = (held.0[nth], held.1[nth]);
            let read = match (locals.next(nth)?, locals.kind) {
                (raw, Some(kind)) if nth == 0 => self.wait(kind, number, raw, &mut locals, slots),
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
            return self.land().map(|()| (None, None));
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
