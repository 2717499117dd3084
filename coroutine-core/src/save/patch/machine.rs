//! Reads one machine of a save.

use alloc::vec::Vec;

use super::locals::{Names, Source, advice};
use super::{
    FINISHED, Function, Load, OVER, Rules, SavedFunction, SavedState, Scope, finished, kind, states,
};
use crate::save::value::{Node, Raw, Read, Shapes, ValueDeserializer, ValueError, deeper};

/// Where the locals of a machine are put while it is read. Each has a number in its function.
pub(crate) trait Slots {
    /// The names and numbers of what the state at `index` holds, with its wait first.
    fn held(&self, index: usize) -> Option<(&'static [&'static str], &'static [usize])>;

    fn fill(&mut self, number: usize, from: ValueDeserializer<'_>) -> Read<()>;

    /// Gives a local the value that it has when a save lacks it, and says whether there is one.
    fn fill_in(&mut self, number: usize) -> bool;
}

impl<'de> ValueDeserializer<'de> {
    /// Fills `slots` from a saved machine of `function`, and gives the index of its state.
    pub(crate) fn machine(self, function: &'static Function, slots: &mut dyn Slots) -> Read<usize> {
        let is_nested = self.depth > 0;
        let (key, state) = self.unwrap(function)?;
        (state.state(key, function, slots))
            .map_err(|error| error.in_function(function.name, is_nested))
    }

    /// The key of the saved function, and the state inside.
    fn unwrap(self, function: &'static Function) -> Read<(Option<&'de str>, Self)> {
        let load = self.scope.load;
        if self.depth == 0 {
            load.root.set(Some(function));
            if load.rules != Rules::Format2 {
                return Ok((None, self));
            }
        }
        let (key, Some(raw)) = self.variant(&"a coroutine or a generator")? else {
            return Err(self.mismatch(&"a coroutine or a generator"));
        };
        // It is the registry that names the outermost.
        if self.depth == 0 {
            return Ok((Some(key), self.at(raw)));
        }
        if key != function.name {
            check_former_name(key, function, load.rules)?;
        }
        let mut state = self.below()?.at(raw);
        state.resumed = self.resumed;
        Ok((Some(key), state))
    }

    fn state(
        self,
        key: Option<&str>,
        function: &'static Function,
        slots: &mut dyn Slots,
    ) -> Read<usize> {
        let load = self.scope.load;
        let (name, fields) = self.variant(&"a state of a function")?;
        if self.resumed && name == FINISHED {
            return Err(finished());
        }
        let Found { index, saved, .. } = find(key, name, function, load)?;
        match (slots.held(index), fields) {
            (None, None) => {}
            (Some(held), Some(fields)) => {
                let kind = index.checked_sub(1).map(|nth| function.waits[nth]);
                let state = Fitting {
                    name,
                    function,
                    kind: kind.filter(|&kind| kind != kind::VALUE),
                    saved: saved.map(|saved| &load.functions[saved]),
                };
                state.fill(self.at(fields), held, slots)?;
            }
            _ => return Err(self.mismatch(&"a state with its locals")),
        }
        Ok(index)
    }
}

pub(super) const RECENT: usize = 64;

/// Where a saved state has gone.
#[derive(Clone, Copy)]
pub(super) struct Found {
    /// Of the key, the state's name and the function. A binary save has each name in one place.
    addresses: [usize; 3],
    index: usize,
    /// That of the function's entry in the save.
    saved: Option<usize>,
}

#[inline]
fn find(
    key: Option<&str>,
    state: &str,
    function: &'static Function,
    load: &Load<'_>,
) -> Read<Found> {
    let addresses = [
        key.map_or(0, |key| key.as_ptr().addr()),
        state.as_ptr().addr(),
        core::ptr::from_ref(function).addr(),
    ];
    let mixed = ((addresses[0] << 12 ^ addresses[1]) as u32).wrapping_mul(0x9e37_79b9);
    let recent = &load.recent[(mixed >> (u32::BITS - RECENT.ilog2())) as usize];
    if let Some(found) = recent.get().filter(|found| found.addresses == addresses) {
        return Ok(found);
    }
    let saved = key.and_then(|key| load.function(key));
    let index = match (state, saved) {
        (FINISHED | "Start", _) | (_, None) => states::by_name(state, function)?,
        (_, Some(saved)) => load.functions[saved].find(state, function)?,
    };
    let found = Found {
        addresses,
        index,
        saved,
    };
    recent.set(Some(found));
    Ok(found)
}

#[cold]
fn check_former_name(key: &str, function: &Function, rules: Rules) -> Read<()> {
    let (saved, name) = (key.split('#').next().unwrap_or(key), function.name);
    let is_former = rules != Rules::Alone && function.former_names(0).any(|was| was == saved);
    if saved == name || is_former {
        return Ok(());
    }
    Err(ValueError::new(format_args!(
        "the save holds `{saved}` where the code runs `{name}`"
    ))
    .advise(format_args!(
        "if that has been renamed, write `#[save(was = \"{saved}\")]` under its attribute"
    )))
}

/// A state that has been found, and is to be given its locals.
struct Fitting<'a> {
    /// As it was saved.
    name: &'a str,
    function: &'static Function,
    /// That of its wait, if it has one.
    kind: Option<u8>,
    /// With it, the kind of the wait has been checked.
    saved: Option<&'a SavedFunction<'a>>,
}

impl Fitting<'_> {
    fn fill(
        &self,
        from: ValueDeserializer<'_>,
        (names, numbers): (&'static [&'static str], &'static [usize]),
        slots: &mut dyn Slots,
    ) -> Read<()> {
        let load = from.scope.load;
        let mut state = SavedState {
            fields: from.entries(&"the locals of a state")?,
            wait: None,
            saved: self.saved,
            function: self.function,
        };
        let outside = Scope::of(load);
        let mut from = from.below()?;
        from.scope = &outside;

        let changed = match state.fields.has_keys(names, &load.shapes)? {
            true => None,
            false => Some(self.resolve(&mut state, names, numbers, from)?),
        };
        let mut in_order = state.fields;
        for (nth, (name, &number)) in names.iter().zip(numbers).enumerate() {
            let source = match &changed {
                Some(sources) => sources[nth],
                None => in_order.next()?.map(|(_, raw)| raw),
            };
            let read = match (source, self.kind) {
                (Some(raw), Some(kind)) if nth == 0 => {
                    state.wait = Some(raw);
                    self.wait(kind, number, from.at(raw), state, slots)
                }
                (Some(raw), _) => (slots.fill(number, from.at(raw)))
                    .map_err(|error| error.advise(advice(name, true))),
                (None, _) if slots.fill_in(number) => Ok(()),
                (None, _) => return Err(self.lacks(name)),
            };
            read.map_err(|error| error.in_local(self.name, name))?;
        }
        Ok(())
    }

    /// The saved value for each of `names`, where they are not just those that were saved.
    #[cold]
    #[inline(never)]
    fn resolve<'a>(
        &self,
        state: &mut SavedState<'a>,
        names: &[&'static str],
        numbers: &[usize],
        from: ValueDeserializer<'a>,
    ) -> Read<Vec<Option<Raw<'a>>>> {
        let load = from.scope.load;
        let source = Source::new(state, self.kind.is_some(), &load.shapes)?;
        let waits = usize::from(self.kind.is_some());
        let is_own = |field: &str| self.function.has_note(field);
        let present = Names::new(names[waits..].iter().copied(), is_own);
        let value = |(nth, (&name, &number)): (usize, (&&'static str, &usize))| match nth < waits {
            true => Ok(state.wait),
            false if load.rules == Rules::Alone => Ok(source.exactly(name)),
            false => (source.value(name, &present, self.function.former_names(number)))
                .map_err(|error| error.in_local(self.name, name)),
        };
        names.iter().zip(numbers).enumerate().map(value).collect()
    }

    fn wait(
        &self,
        kind: u8,
        number: usize,
        mut from: ValueDeserializer<'_>,
        state: SavedState<'_>,
        slots: &mut dyn Slots,
    ) -> Read<()> {
        let load = from.scope.load;
        // A `wait_until!` stores nothing, as a timer does, and an `until!` stores its clones.
        match (self.saved, kind, number) {
            (Some(_), _, 0) => return Ok(()),
            (Some(_), kind::CONDITION, _) if from.raw.bytes() == Raw::NULL.bytes() => {
                from.raw = Raw::CONDITION;
            }
            _ => {}
        }
        let state = Some(state);
        let scope = Scope { load, state };
        let mut from: ValueDeserializer<'_> = from;
        (from.scope, from.resumed) = (&scope, true);
        slots.fill(number, from)?;
        match kind::has_parts(kind) && has_ended(from.raw, &load.shapes, 0)? {
            true => Err(ValueError::damage(
                "a combinator that has ended cannot be resumed",
            )),
            false => Ok(()),
        }
    }

    #[cold]
    fn lacks(&self, local: &str) -> ValueError {
        ValueError::new(format_args!(
            "state `{}` now holds `{local}`, which the save lacks",
            self.name
        ))
        .advise(advice(local, false))
    }
}

/// Whether a combinator that has been read, or one that is going to run inside it, is over.
fn has_ended<'a>(combinator: Raw<'a>, shapes: &'a Shapes<'a>, depth: u16) -> Read<bool> {
    let parts = combinator.field("parts", shapes)?;
    let Some(Node::List(mut parts)) = parts.map(|it| it.node(shapes)).transpose()? else {
        return Ok(false);
    };
    while let Some(part) = parts.next()? {
        let [Some(stage), Some(work)] = [part.field("stage", shapes)?, part.field("work", shapes)?]
        else {
            return Ok(false);
        };
        match (stage.variant(shapes)?, work.variant(shapes)?) {
            (Some((OVER, _)), _) => return Ok(true),
            (Some(("Done", _)), _) => {}
            (_, Some((_, Some(held)))) if has_ended(held, shapes, deeper(depth)?)? => {
                return Ok(true);
            }
            _ => {}
        }
    }
    Ok(false)
}
