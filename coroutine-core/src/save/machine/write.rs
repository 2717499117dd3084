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

const RECENT: usize = 128;

/// The functions of the machines that have been written.
pub struct Gathered {
    /// `None` outside a save, where the outermost machine has no wrapper.
    pub(super) scripts: Option<Arc<Scripts>>,
    /// Each with its key.
    described: Vec<(String, Arc<Entry>)>,
    /// The positions among those of the functions of each name.
    namesakes: BTreeMap<&'static str, Vec<usize>>,
    instances: Vec<Instance>,
    /// By the addresses of their functions.
    by_address: BTreeMap<[usize; 2], usize>,
    /// Finds most instances at once.
    recent: [usize; RECENT],
}

/// One instance of a function. Those that are alike share their description.
struct Instance {
    addresses: [usize; 2],
    described: usize,
    /// For each state, by index.
    plans: Vec<Plan>,
}

/// What is the same for every machine in one state.
#[derive(Clone, Copy, Default)]
struct Plan {
    is_met: bool,
    /// Those of its wrapper, its variant and its locals, unless names have been spelt out so far.
    shapes: Option<[u32; 3]>,
}

impl Gathered {
    pub(in crate::save) fn new(scripts: Option<Arc<Scripts>>) -> Self {
        Self {
            scripts,
            described: Vec::new(),
            namesakes: BTreeMap::new(),
            instances: Vec::new(),
            by_address: BTreeMap::new(),
            recent: [0; RECENT],
        }
    }

    #[inline]
    fn instance(&mut self, compiled: Compiled) -> usize {
        let addresses = compiled.addresses();
        let slot = ((addresses[0] as u32).wrapping_mul(0x9e37_79b9) >> (u32::BITS - RECENT.ilog2()))
            as usize;
        if self
            .instances
            .get(self.recent[slot])
            .is_none_or(|it| it.addresses != addresses)
        {
            self.recent[slot] = self.find_or_add(compiled);
        }
        self.recent[slot]
    }

    #[cold]
    fn find_or_add(&mut self, compiled: Compiled) -> usize {
        let addresses = compiled.addresses();
        let nth = *self
            .by_address
            .entry(addresses)
            .or_insert(self.instances.len());
        if nth == self.instances.len() {
            let scripts = self.scripts.as_deref().unwrap_or(Scripts::NONE);
            let described = self.describe(scripts.catalogue.entry(compiled));
            let plans = alloc::vec![Plan::default(); compiled.function.end() + 1];
            self.instances.push(Instance {
                addresses,
                described,
                plans,
            });
        }
        nth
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
                own.filter(|it| plans[it.0].is_met)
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
    /// That of the locals. It fills a word, since a copy that reads a word just after a narrower write stalls.
    depth: usize,
    /// The names of the locals that are still to come, if they are spelt out.
    names: &'static [&'static str],
    opened: Opened,
    outcome: Read<()>,
}

/// What a machine has still to close.
enum Opened {
    /// Its wrapper, its variant and its locals have these shapes, and the locals start here.
    Shaped([u32; 3], usize),
    /// Where each of those maps starts. Zero for one that it does not have.
    Spelt([usize; 3]),
}

impl<'a> Saver<'a> {
    /// Begins a machine in the state at `index`. It has the locals `names`, unless it has finished.
    #[inline]
    pub(crate) fn machine(
        mut self,
        compiled: Compiled,
        index: usize,
        names: Option<&'static [&'static str]>,
    ) -> Read<StateWriter<'a>> {
        let is_nested = self.depth > 0;
        if is_nested {
            self.depth = self.below()?;
        }
        let (depth, out) = (if names.is_some() { self.below()? } else { 0 }, self.out);
        let instance = out.gathered.instance(compiled);
        let (opened, names) = match out.gathered.instances[instance].plans[index].shapes {
            Some(shapes) if !out.spells_names => {
                (Opened::Shaped(shapes, out.bytes.open_three()), &[][..])
            }
            _ => open(out, instance, index, names, is_nested)?,
        };
        Ok(StateWriter {
            out,
            depth: depth.into(),
            names,
            opened,
            outcome: Ok(()),
        })
    }
}

/// Begins a machine whose shapes are not known, and gives the names that are yet to be spelt out.
#[cold]
fn open(
    out: &mut Output<Gathered>,
    instance: usize,
    index: usize,
    locals: Option<&'static [&'static str]>,
    is_nested: bool,
) -> Read<(Opened, &'static [&'static str])> {
    let is_save = out.gathered.scripts.is_some();
    if is_save && !is_nested && locals.is_none() {
        return Err(finished());
    }
    let Instance {
        described, plans, ..
    } = &mut out.gathered.instances[instance];
    let (key, entry) = &out.gathered.described[*described];
    let (key, state) = (&**key, entry.compiled.function.states[index]);
    plans[index].is_met = true;
    if let Some(locals) = locals.filter(|_| !out.spells_names) {
        let shapes =
            [&[key], &[state], locals].map(|names| out.names.shape_of(names.iter().copied()));
        plans[index].shapes = Some(shapes);
        return Ok((Opened::Shaped(shapes, out.bytes.open_three()), &[]));
    }
    let mut starts = [0; 3];
    if is_nested || is_save {
        starts[0] = out.bytes.open();
        out.bytes.push(Node::String(key));
    }
    if locals.is_some() {
        starts[1] = out.bytes.open();
    }
    out.bytes.push(Node::String(state));
    if locals.is_some() {
        starts[2] = out.bytes.open();
    }
    Ok((Opened::Spelt(starts), locals.unwrap_or(&[])))
}

impl StateWriter<'_> {
    /// Writes the next local, unless one has failed.
    #[inline]
    pub(crate) fn local<T: Serialize>(&mut self, value: &T) {
        if self.outcome.is_ok() {
            if !self.names.is_empty() {
                self.spell_name();
            }
            let (out, depth) = (&mut *self.out, self.depth as u16);
            if let Err(error) = value.serialize(Saver { out, depth }) {
                self.outcome = Err(error);
            }
        }
    }

    #[cold]
    fn spell_name(&mut self) {
        self.out.bytes.push(Node::String(self.names[0]));
        self.names = &self.names[1..];
    }

    pub(crate) fn end(self) -> Read<()> {
        self.outcome?;
        match self.opened {
            Opened::Shaped(shapes, start) => self.out.bytes.close_three(shapes, start),
            Opened::Spelt(starts) => {
                let opened = starts.into_iter().rev().filter(|&start| start > 0);
                opened.for_each(|start| self.out.bytes.close(MAP, start));
            }
        }
        Ok(())
    }
}
