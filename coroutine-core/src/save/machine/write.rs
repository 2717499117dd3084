//! Writes one machine to a save, and gathers the functions that the save has to describe.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::Serialize;

use super::{Compiled, Description, Entry, Scripts, finished};
use crate::save::outline::nested_paths;
use crate::save::value::{MAP, Node, Output, Read, ValueSerializer};

/// The serializer of a save.
pub type Saver<'a> = ValueSerializer<'a, Gathered>;

const RECENT: usize = 64;

/// The functions of the machines that have been written.
pub struct Gathered {
    /// `None` outside a save, where the outermost machine has no wrapper.
    pub(super) scripts: Option<Arc<Scripts>>,
    /// Each with its key.
    described: Vec<(String, Arc<Entry>)>,
    /// The positions among those of the functions of each name.
    namesakes: BTreeMap<&'static str, Vec<usize>>,
    instances: Vec<Instance>,
    /// Finds most instances by the address of their function.
    recent: [usize; RECENT],
}

/// One instance of a function. Those that are alike share their description.
struct Instance {
    compiled: Compiled,
    described: usize,
    /// For each state that has been met, by index.
    plans: Vec<Option<Plan>>,
}

/// What is the same for every machine in one state.
#[derive(Clone, Copy)]
struct Plan {
    /// The shapes of its wrapper, its variant and its locals, unless names are spelt out so far.
    shapes: Option<[u32; 3]>,
}

impl Gathered {
    pub(in crate::save) fn new(scripts: Option<Arc<Scripts>>) -> Self {
        Self {
            scripts,
            described: Vec::new(),
            namesakes: BTreeMap::new(),
            instances: Vec::new(),
            recent: [0; RECENT],
        }
    }

    #[inline]
    fn instance(&mut self, compiled: Compiled) -> usize {
        let addresses = compiled.addresses();
        let slot = ((addresses[0] as u32).wrapping_mul(0x9e37_79b9) >> (u32::BITS - RECENT.ilog2()))
            as usize;
        let is_it = |instance: &Instance| instance.compiled.addresses() == addresses;
        if !self.instances.get(self.recent[slot]).is_some_and(is_it) {
            self.recent[slot] =
                (self.instances.iter().position(is_it)).unwrap_or_else(|| self.add(compiled));
        }
        self.recent[slot]
    }

    #[cold]
    fn add(&mut self, compiled: Compiled) -> usize {
        let scripts = self.scripts.as_deref().unwrap_or(Scripts::NONE);
        let described = self.describe(scripts.catalogue.entry(compiled));
        self.instances.push(Instance {
            compiled,
            described,
            plans: alloc::vec![None; compiled.function.end() + 1],
        });
        self.instances.len() - 1
    }

    /// Gives the position of its description, which it may share.
    fn describe(&mut self, entry: Arc<Entry>) -> usize {
        let (name, new) = (entry.compiled.function.name, &entry.described);
        let namesakes = self.namesakes.entry(name).or_default();
        let is_same = |&nth: &usize| match (&self.described[nth].1.described, &self.scripts) {
            (known, Some(_)) => known.is_same(new),
            (known, None) => known.is_like(new),
        };
        namesakes.iter().copied().find(is_same).unwrap_or_else(|| {
            namesakes.push(self.described.len());
            let key = match namesakes.len() {
                1 => name.into(),
                count => format!("{name}#{count}"),
            };
            self.described.push((key, entry));
            self.described.len() - 1
        })
    }

    /// Adds all that the functions so far can nest, since a line may move into or out of any of that.
    pub(in crate::save) fn add_nested(&mut self) {
        let scripts = self.scripts.clone().unwrap_or_default();
        let (mut next, mut met) = (0, BTreeSet::new());
        while let Some(entry) = self.described.get(next).map(|it| it.1.clone()) {
            for path in nested_paths(&entry.described.nests)
                .filter(|&it| !met.contains(it) && met.insert(String::from(it)))
            {
                scripts
                    .catalogue
                    .at(path)
                    .for_each(|it| _ = self.describe(it.clone()));
            }
            next += 1;
        }
    }

    /// By key, each with the source of the states that are in use.
    pub(in crate::save) fn descriptions(&self) -> Vec<Description<'_>> {
        let all = self
            .described
            .iter()
            .map(|(key, it)| it.described.borrowed(key));
        let mut all: Vec<_> = all.collect();
        for Instance {
            described, plans, ..
        } in &self.instances
        {
            let (own, sources) = (
                self.described[*described].1.sources.iter(),
                &mut all[*described].sources,
            );
            sources.extend(
                own.filter(|it| plans[it.0].is_some())
                    .map(|&(_, name, text)| (name, text)),
            );
            sources.sort_unstable();
            sources.dedup_by_key(|&mut (name, _)| name);
        }
        all.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        all
    }
}

/// A machine whose locals are being written.
pub struct StateWriter<'a> {
    out: &'a mut Output<Gathered>,
    /// That of the locals.
    depth: u16,
    /// Those of the locals that are still to come.
    names: &'static [&'static str],
    /// Where the wrapper, the variant and the locals start. Zero for one that it does not have.
    starts: [usize; 3],
    shapes: Option<[u32; 3]>,
    outcome: Read<()>,
}

impl<'a> Saver<'a> {
    /// Begins a machine in the state at `index`. It has the locals `names`, unless it has finished.
    pub(crate) fn machine(
        mut self,
        compiled: Compiled,
        index: usize,
        names: Option<&'static [&'static str]>,
    ) -> Read<StateWriter<'a>> {
        let (is_nested, is_save) = (self.depth > 0, self.out.gathered.scripts.is_some());
        if is_nested {
            self.depth = self.below()?;
        } else if is_save && names.is_none() {
            return Err(finished());
        }
        let depth = if names.is_some() { self.below()? } else { 0 };
        let out = self.out;
        let instance = out.gathered.instance(compiled);
        let locals = names.unwrap_or(&[]);
        let shapes = match out.gathered.instances[instance].plans[index] {
            Some(plan) if plan.shapes.is_some() && !out.spells_names => plan.shapes,
            _ => plan(out, instance, index, locals),
        };

        let (mut starts, state) = ([0; 3], compiled.function.states[index]);
        if is_nested || is_save {
            starts[0] = out.bytes.open();
            if shapes.is_none() {
                let described = out.gathered.instances[instance].described;
                out.bytes
                    .push(Node::String(&out.gathered.described[described].0));
            }
        }
        if names.is_some() {
            starts[1] = out.bytes.open();
        }
        match (shapes, names) {
            (None, _) => out.bytes.push(Node::String(state)),
            (Some([_, variant, _]), None) => out.bytes.name(variant),
            (Some(_), Some(_)) => {}
        }
        if names.is_some() {
            starts[2] = out.bytes.open();
        }
        Ok(StateWriter {
            out,
            depth,
            names: locals,
            starts,
            shapes,
            outcome: Ok(()),
        })
    }
}

#[cold]
fn plan(
    out: &mut Output<Gathered>,
    instance: usize,
    index: usize,
    locals: &[&str],
) -> Option<[u32; 3]> {
    let instance = &mut out.gathered.instances[instance];
    let (key, state) = (
        &out.gathered.described[instance.described].0,
        instance.compiled.function.states[index],
    );
    let shapes = [&[&**key], &[state], locals]
        .map(|names| (!out.spells_names).then(|| out.names.shape_of(names.iter().copied())));
    let shapes = match shapes {
        [Some(wrapper), Some(variant), Some(locals)] => Some([wrapper, variant, locals]),
        _ => None,
    };
    instance.plans[index] = Some(Plan { shapes });
    shapes
}

impl StateWriter<'_> {
    /// Writes the next local, unless one has failed.
    #[inline]
    pub(crate) fn local<T: Serialize>(&mut self, value: &T) {
        let (Ok(()), [name, rest @ ..]) = (&self.outcome, self.names) else {
            return;
        };
        self.names = rest;
        if self.shapes.is_none() {
            self.out.bytes.push(Node::String(name));
        }
        let (out, depth) = (&mut *self.out, self.depth);
        self.outcome = value.serialize(Saver { out, depth });
    }

    pub(crate) fn end(self) -> Read<()> {
        self.outcome?;
        for (nth, start) in self.starts.into_iter().enumerate().rev() {
            match self.shapes {
                _ if start == 0 => {}
                Some(shapes) => self.out.bytes.close_record(shapes[nth], start),
                None => self.out.bytes.close(MAP, start),
            }
        }
        Ok(())
    }
}
