//! Reads one machine of a save: finds its state in the present function, and has it [filled](super::fill).
//!
//! A nested machine is read from inside [`Reader::machine`], so the frames on that way are kept small.
//! All that is done before and after it has a function of its own, and a large result is matched by
//! reference, since an unoptimised `?` copies it three times.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use super::patch::{Case, Route, by_name};
use super::plans::Plan;
use super::{Compiled, FINISHED, Function, Reader, Resumed, Rules, bare_name};
use crate::save::outline::{Cause, Weight};
use crate::save::value::{Entries, Items, Raw, Read, Refusal, ValueError, Want};

/// The names and numbers of what a state holds, with its wait first.
pub(crate) type Held = (&'static [&'static str], &'static [usize]);

/// Where the locals of a machine are put while it is read. Each has a number in its function.
pub(crate) trait Slots {
    /// `None` for the finished state.
    fn held(&self, index: usize) -> Option<Held>;

    fn fill(&mut self, number: usize, from: Reader<'_>) -> Read<()>;

    /// Gives a local the value that it has when a save lacks it, and says whether there is one.
    fn fill_in(&mut self, number: usize) -> bool;

    /// The line of a state in the source.
    fn line(&self, index: usize) -> u32;
}

/// Where a saved state has gone.
#[derive(Clone, Copy, Default)]
pub(super) struct Found {
    pub(super) index: usize,
    /// That of the function's entry in the save.
    pub(super) saved: Option<usize>,
    is_moved: bool,
    /// The number of what it hands down to its wait.
    pub(super) hands_down: usize,
    pub(super) is_unchanged: bool,
}

/// A machine that has been found in its function, and is to be given its locals.
pub(super) struct Arrival<'a> {
    /// At its locals.
    pub(super) from: Reader<'a>,
    pub(super) compiled: Compiled,
    /// Of the state, as it was saved.
    pub(super) name: &'a str,
    pub(super) found: Found,
    pub(super) resumed: Option<Resumed<'a>>,
    is_nested: bool,
    /// The tags of its records, if every machine that has them goes the same way.
    pub(super) tags: Option<[u8; 3]>,
}

impl<'de> Reader<'de> {
    /// Fills `slots` from a saved machine, and gives the index of its state.
    pub(crate) fn machine(self, compiled: Compiled, slots: &mut dyn Slots) -> Read<usize> {
        let planned = self
            .raw
            .three_records()
            .filter(|_| self.context.handed_down == 0);
        match planned
            .and_then(|(tags, values)| Some((self.context.load.plans.get(tags, compiled)?, values)))
        {
            Some((plan, values)) => self.follow(plan, values, compiled, slots),
            None => self.fit(compiled, slots),
        }
    }

    #[inline]
    fn follow(
        self,
        plan: Plan,
        values: Items<'de>,
        compiled: Compiled,
        slots: &mut dyn Slots,
    ) -> Read<usize> {
        let is_nested = self.depth > 0;
        let mut arrival = Arrival {
            from: if is_nested { self.below()? } else { self },
            compiled,
            name: compiled.function.states[plan.found.index],
            found: plan.found,
            resumed: Resumed::find(self.context.resumed, self.raw),
            is_nested,
            tags: None,
        };
        match arrival.fill_in_order(
            plan.held,
            plan.kind,
            Entries::new(plan.held.0, values),
            slots,
        ) {
            Ok(()) => Ok(plan.found.index),
            Err(error) => {
                arrival.from.raw = self.raw.innermost_of_three();
                arrival.recover(error, slots)
            }
        }
    }

    #[inline(never)]
    fn fit(self, compiled: Compiled, slots: &mut dyn Slots) -> Read<usize> {
        match self.arrive(compiled, slots) {
            Ok(ref mut arrival) => match arrival.fill(slots) {
                Ok(()) => Ok(arrival.found.index),
                Err(error) => arrival.recover(error, slots),
            },
            Err(error) => Err(error),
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
            let (saved, Some(raw)) = self.variant(Want::ANYTHING, &"a coroutine or a generator")?
            else {
                return Err(self.refuse(Want::ANYTHING, &"a coroutine or a generator"));
            };
            (key, from) = (
                Some(saved),
                if is_nested { self.below()? } else { self }.at(raw),
            );
        }
        let (name, fields) = match load.explorer.filter(|_| from.raw.is_hole()) {
            Some(_) => (FINISHED, None),
            None => from.variant(Want::ANYTHING, &"a state of a function")?,
        };
        if let Some(key) = key.filter(|_| is_nested && self.context.named != self.raw.address()) {
            self.check_function(key, compiled)?;
        }
        let mut arrival = Arrival {
            from: from.at(fields.unwrap_or(Raw::MISSING)),
            compiled,
            name,
            found: Found::default(),
            resumed: Resumed::find(self.context.resumed, self.raw),
            is_nested,
            tags: None,
        };
        let is_uniform = arrival.find(key).map_err(|error| arrival.locate(error))?;
        // Whether a function that has changed is the right one depends on what nests it.
        let is_own = arrival.found.is_unchanged && key.map(bare_name) == Some(function.name);
        if is_uniform && is_own && !arrival.found.is_moved && self.context.handed_down == 0 {
            arrival.tags = self.raw.three_records().map(|(tags, _)| tags);
        }
        if let Some((explorer, key)) = load.explorer.zip(key).filter(|_| from.raw.is_hole()) {
            explorer.compare(key, compiled, from, slots);
        }
        Ok(arrival)
    }

    /// Refuses a nested machine of another function.
    fn check_function(&self, key: &str, compiled: Compiled) -> Read<()> {
        let (load, function) = (self.context.load, compiled.function);
        let refuse = |saved: &str, present: &str| {
            let cause = format!("the save holds `{saved}` where the code runs `{present}`");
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
            let patch = saved.patch(compiled, load)?;
            if patch.is_namesake(saved.described, outer) {
                return refuse(&saved.described.path, patch.path());
            }
        }
        Ok(())
    }
}

impl<'a> Arrival<'a> {
    pub(super) fn function(&self) -> &'static Function {
        self.compiled.function
    }

    /// Says whether every machine in the same state goes the same way.
    fn find(&mut self, key: Option<&str>) -> Read<bool> {
        let load = self.from.context.load;
        self.found.saved = key.and_then(|key| load.function(key));
        let Some(saved) = self.found.saved.filter(|_| self.name != FINISHED) else {
            self.found.index = by_name(self.name, self.function())?;
            return Ok(load.explorer.is_none());
        };
        let saved = &load.functions[saved];
        let patch = saved.patch(self.compiled, load)?;
        let case = Case {
            patch: &patch,
            saved: saved.described,
            state: self.name,
            load,
            handed_down: self.from.context.handed_down,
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
        Ok(route.signals.is_empty() && expected.is_none() && load.explorer.is_none())
    }

    fn take(&mut self, route: &Route) {
        (self.found.index, self.found.is_moved) = (route.index, route.is_moved);
        self.found.hands_down = route.hands_down;
        self.resumed
            .inspect(|it| it.replace_signals(&route.signals));
    }

    /// A state whose own values do not fit may have a move.
    #[cold]
    fn recover(&mut self, error: ValueError, slots: &mut dyn Slots) -> Read<usize> {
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
        let patch = saved.patch(self.compiled, load)?;
        let case = Case {
            patch: &patch,
            saved: saved.described,
            state: self.name,
            load,
            handed_down: self.from.context.handed_down,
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
}
