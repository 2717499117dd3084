//! Finds the saved value of a local by its name.
//!
//! The second `x` that a state holds is saved as `x_2`. An outline begins with a word `!x_2` for
//! each local whose own name looks like that, and with `!` if the function makes an `until!` or a
//! `tween!` anywhere but in a yield's operand, whose clones then need not equal the locals.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;

use serde::de::{DeserializeSeed, SeqAccess};

use super::patch::SavedFunction;
use super::{Function, Load, Reader, Rules, WAITING};
use crate::save::value::{ADD_A_HINT, Entries, Node, Raw, Read, Shapes, ValueError, Want, deeper};

/// The struct of the locals that an `until!` or a `tween!` has cloned.
pub(super) const CAPTURES: &str = "__Captured";

/// A saved state, on its way into a function.
#[derive(Clone, Copy)]
pub(super) struct SavedState<'a> {
    pub(super) fields: Entries<'a>,
    /// The one among the fields.
    pub(super) wait: Option<Raw<'a>>,
    /// As it was then, if the save tells.
    pub(super) saved: Option<&'a SavedFunction<'a>>,
    pub(super) function: &'static Function,
}

/// The fields of a state, grouped by the name that they have in the source.
pub(super) struct Names<'a>(BTreeMap<&'a str, Vec<(usize, &'a str)>>);

impl<'a> Names<'a> {
    pub(super) fn new(
        fields: impl Iterator<Item = &'a str>,
        is_own: impl Fn(&str) -> bool,
    ) -> Self {
        let mut fields: Vec<_> = fields.collect();
        fields.sort_unstable();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for &field in &fields {
            let repeat = split(field).filter(|(name, _)| fields.binary_search(name).is_ok());
            let (name, rank) = (repeat.filter(|_| !is_own(field))).unwrap_or((field, 1));
            groups.entry(name).or_default().push((rank, field));
        }
        groups.values_mut().for_each(|group| group.sort_unstable());
        Self(groups)
    }

    fn of(&self, name: &str) -> &[(usize, &'a str)] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// The name of a field in the source, and its position among those of that name.
    fn source_of<'f>(&self, field: &'f str) -> (&'f str, usize) {
        let among = |(name, _)| Some((name, self.of(name).iter().position(|it| it.1 == field)?));
        split(field).and_then(among).unwrap_or((field, 0))
    }
}

fn split(field: &str) -> Option<(&str, usize)> {
    let (name, number) = field.rsplit_once('_')?;
    let rank = number.parse().ok().filter(|_| !number.starts_with('0'))?;
    (rank >= 2).then_some((name, rank))
}

/// What would mend a local that a save lacks, or else has with a value that does not fit.
pub(super) fn advice(field: &str, is_saved: bool) -> &'static str {
    match split(field).map_or(field, |(name, _)| name) {
        name if name.ends_with("_loop") || name == "loop_" => {
            "that is the place of a `for`, which must be there already, with the same first \
             variable and the same kind of list or range"
        }
        "list" if is_saved => {
            "an array that is written in the head of a `for` is saved as `list`, and cannot change \
             its length as a `vec![..]` can; a local of a new type needs a new name"
        }
        "operand" | "reply" => {
            "that is a part of an unfinished expression, and can have `#[save(default)]` once it \
             is in a `let`"
        }
        _ if is_saved => {
            "a new field needs `#[serde(default)]`, and a local of a new type needs a new name and \
             `#[save(default)]`"
        }
        _ => ADD_A_HINT,
    }
}

/// The locals of a saved state.
pub(super) struct Source<'a> {
    values: BTreeMap<&'a str, Raw<'a>>,
    names: Names<'a>,
    /// Those that its wait has cloned.
    clones: BTreeMap<&'a str, Raw<'a>>,
}

impl<'a> Source<'a> {
    /// Also finds the state's wait, if it should have one.
    pub(super) fn new(
        state: &mut SavedState<'a>,
        has_wait: bool,
        shapes: &'a Shapes<'a>,
    ) -> Read<Self> {
        let values = by_name(state.fields, shapes)?;
        let mut names = Names::new(values.keys().copied(), |field| state.had_note(field));
        let wait = names.0.get_mut(WAITING).filter(|_| has_wait);
        state.wait = wait.and_then(Vec::pop).map(|(_, field)| values[field]);
        let mut clones = BTreeMap::new();
        if let Some(wait) = state.wait.filter(|_| state.has_fresh_clones()) {
            for inner in inside(wait, shapes, 0)? {
                if let Inner::Clones(entries) = inner {
                    clones.append(&mut by_name(entries, shapes)?);
                }
            }
        }
        Ok(Self {
            values,
            names,
            clones,
        })
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &'a str> {
        self.values.keys().copied()
    }

    pub(super) fn exactly(&self, field: &str) -> Option<Raw<'a>> {
        self.values.get(field).copied()
    }

    /// The value for `field` of a state that now has the `present` fields.
    pub(super) fn value(
        &self,
        field: &str,
        present: &Names<'_>,
        mut former: impl Iterator<Item = &'static str>,
    ) -> Read<Option<Raw<'a>>> {
        let (name, position) = present.source_of(field);
        match (self.names.of(name), present.of(name).len()) {
            (saved, count) if saved.len() == count => Ok(self.exactly(saved[position].1)),
            ([], count) => match self.clones.get(name).filter(|_| count == 1) {
                Some(&clone) => Ok(Some(clone)),
                None => former
                    .find_map(|was| self.only(was).transpose())
                    .transpose(),
            },
            (saved, count) => Err(ValueError::new(format_args!(
                "the save has {} of the name `{name}`, and the state now holds {count}",
                saved.len()
            ))
            .advise("give a new local another name, and `#[save(default)]`")),
        }
    }

    /// The one local of this name.
    fn only(&self, name: &str) -> Read<Option<Raw<'a>>> {
        match self.names.of(name) {
            [] => Ok(self.clones.get(name).copied()),
            [(_, field)] => Ok(self.exactly(field)),
            saved => Err(ValueError::new(format_args!(
                "the save has {} of the name `{name}`, and any could be meant",
                saved.len()
            ))
            .advise("write `#[save(default)]` in place of `was`")),
        }
    }
}

impl SavedState<'_> {
    /// A save without outlines borrows the present one.
    fn had_note(&self, note: &str) -> bool {
        (self.saved).map_or_else(
            || self.function.has_note(note),
            |it| it.notes.contains(note),
        )
    }

    /// Whether a clone in its wait is the same as the local would have been.
    fn has_fresh_clones(&self) -> bool {
        !self.had_note("") && !self.function.has_note("")
    }
}

fn by_name<'a>(
    mut entries: Entries<'a>,
    shapes: &'a Shapes<'a>,
) -> Read<BTreeMap<&'a str, Raw<'a>>> {
    let mut values = BTreeMap::new();
    while let Some((key, value)) = entries.next()? {
        let name = key.name(shapes)?;
        let name = name.ok_or_else(|| ValueError::damage("a local has no name"))?;
        if values.insert(name, value).is_some() {
            return Err(ValueError::damage(format_args!("`{name}` is repeated")));
        }
    }
    Ok(values)
}

/// Something with locals, inside a wait.
enum Inner<'a> {
    Clones(Entries<'a>),
    State(Entries<'a>),
}

/// What a wait holds, itself or in the parts of its combinators, going by its shape.
fn inside<'a>(wait: Raw<'a>, shapes: &'a Shapes<'a>, depth: u16) -> Read<Vec<Inner<'a>>> {
    let mut found = Vec::new();
    let parts = wait.field("parts", shapes)?.map(|it| it.node(shapes));
    if let Some(Node::List(mut parts)) = parts.transpose()? {
        while let Some(part) = parts.next()? {
            if let Some(work) = part.field("work", shapes)?
                && let Some(held) = work.field("Held", shapes)?
            {
                found.append(&mut inside(held, shapes, deeper(depth)?)?);
            }
        }
    } else if let Some(clones) = wait.field("captures", shapes)? {
        found.extend(clones.entries(shapes)?.map(Inner::Clones));
    } else if let Some((_, Some(state))) = wait.variant(shapes)? {
        found.extend(locals_of(state, shapes)?.map(Inner::State));
    }
    Ok(found)
}

fn locals_of<'a>(state: Raw<'a>, shapes: &'a Shapes<'a>) -> Read<Option<Entries<'a>>> {
    match state.variant(shapes)? {
        Some((_, Some(fields))) => fields.entries(shapes),
        _ => Ok(None),
    }
}

/// The state of a saved coroutine, unless it is written by hand, and its function if the save has that.
fn unwrapped<'a>(root: Raw<'a>, load: &'a Load<'a>) -> Read<(Option<Raw<'a>>, Option<usize>)> {
    Ok(match root.variant(load.shapes)? {
        _ if !load.rules.has_outlines() => (Some(root), None),
        Some((key, state)) => (
            state.filter(|_| load.function(key).is_some()),
            load.function(key),
        ),
        None => (None, None),
    })
}

/// The source text of the state of a saved coroutine, or else its name.
pub(in crate::save) fn outermost_state<'a>(root: Raw<'a>, load: &'a Load<'a>) -> Option<&'a str> {
    let (state, function) = unwrapped(root, load).ok()?;
    let (name, _) = state?.variant(load.shapes).ok()??;
    Some((function.and_then(|it| load.functions[it].described.source(name))).unwrap_or(name))
}

/// The outermost local of this name in a saved coroutine, or a field of one written by hand.
pub(in crate::save) fn outermost_local<'a>(
    root: Raw<'a>,
    name: &str,
    load: &'a Load<'a>,
) -> Read<Option<Raw<'a>>> {
    let (shapes, (state, _)) = (load.shapes, unwrapped(root, load)?);
    let Some(fields) = state.map(|it| locals_of(it, shapes)).transpose()?.flatten() else {
        return root.field(name, shapes);
    };
    let mut open = VecDeque::from([Inner::State(fields)]);
    while let Some(inner) = open.pop_front() {
        let (Inner::State(fields) | Inner::Clones(fields)) = inner;
        let values = by_name(fields, shapes)?;
        let mut names = Names::new(values.keys().copied(), |_| false);
        let wait = names.0.get_mut(WAITING).and_then(Vec::pop);
        if let Some(&value) = values
            .get(name)
            .filter(|_| wait.is_none_or(|it| it.1 != name))
        {
            return Ok(Some(value));
        }
        if let Some((_, wait)) = wait {
            open.extend(inside(values[wait], shapes, 0)?);
        }
    }
    Ok(None)
}

impl<'de> Reader<'de> {
    /// The values for the clones that an `until!` or a `tween!` now holds.
    pub(super) fn clones(self, names: &'static [&'static str], want: Want) -> Read<Clones<'de>> {
        let saved = self.entries(want, &"the locals of an `until!` or `tween!`")?;
        Ok(Clones {
            names,
            saved,
            in_order: saved.has_keys(names, self.shapes())?,
            from: self.below()?,
        })
    }

    /// The value of a clone that the save lacks, if it has the local `name`.
    #[cold]
    fn of_state(self, name: &str) -> Read<Option<Raw<'de>>> {
        match self
            .context
            .state
            .copied()
            .filter(SavedState::has_fresh_clones)
        {
            Some(mut state) if self.context.load.rules != Rules::Alone => {
                Source::new(&mut state, true, self.shapes())?.only(name)
            }
            _ => Ok(None),
        }
    }

    /// Whether this is a clone that the save lacks.
    pub(crate) fn is_missing(&self) -> bool {
        self.raw.is_missing()
    }

    /// The value for such a clone, under the first of its former `names` that the save has.
    pub(crate) fn former(self, names: &[&str]) -> Read<Option<Self>> {
        let found = names.iter().find_map(|was| self.of_state(was).transpose());
        Ok(found.transpose()?.map(|raw| self.at(raw)))
    }
}

pub(super) struct Clones<'de> {
    /// Those that are yet to be read.
    names: &'static [&'static str],
    saved: Entries<'de>,
    in_order: bool,
    from: Reader<'de>,
}

impl<'de> Clones<'de> {
    fn value(&mut self, name: &str) -> Read<Raw<'de>> {
        let own = match self.in_order {
            true => self.saved.next()?.map(|(_, raw)| raw),
            false => self.saved.find(name, self.from.shapes())?,
        };
        match own {
            Some(raw) => Ok(raw),
            None => Ok(self.from.of_state(name)?.unwrap_or(Raw::MISSING)),
        }
    }
}

impl<'de> SeqAccess<'de> for Clones<'de> {
    type Error = ValueError;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<Option<T::Value>> {
        let Some((name, rest)) = self.names.split_first() else {
            return Ok(None);
        };
        self.names = rest;
        match self
            .value(name)
            .and_then(|raw| seed.deserialize(self.from.at(raw)))
        {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(error.advise(advice(name, true)).in_clone(name)),
        }
    }
}
