//! Writes one machine to a save, and gathers the functions that the save has to describe.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::Serialize;

use super::{Compiled, Description, Scripts, finished};
use crate::save::value::{MAP, Node, Output, Read, ValueSerializer};

/// The serializer of a save.
pub type Saver<'a> = ValueSerializer<'a, Gathered>;

const RECENT: usize = 64;

/// The functions of the machines that have been written.
pub struct Gathered {
    /// `None` outside a save, where the outermost machine has no wrapper.
    pub(super) scripts: Option<Arc<Scripts>>,
    described: Vec<Description<'static>>,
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
        let (mut new, name) = (compiled.describe(), compiled.function.name);
        let namesakes = || {
            (self.described.iter().enumerate()).filter(|(_, it)| super::bare_name(&it.key) == name)
        };
        let is_same = |it: &Description<'_>| {
            it.is_like(&new) && (self.scripts.is_none() || it.path == new.path)
        };
        let (known, count) = (
            namesakes().find(|(_, it)| is_same(it)).map(|(nth, _)| nth),
            namesakes().count(),
        );
        let described = known.unwrap_or_else(|| {
            if count > 0 {
                new.key = format!("{name}#{}", count + 1).into();
            }
            self.described.push(new);
            self.described.len() - 1
        });
        self.instances.push(Instance {
            compiled,
            described,
            plans: alloc::vec![None; compiled.function.end() + 1],
        });
        self.instances.len() - 1
    }

    /// By key, each with the source of the states that are in use.
    pub(in crate::save) fn descriptions(&self) -> Vec<Description<'static>> {
        let mut all = self.described.clone();
        for instance in &self.instances {
            let sources = &mut all[instance.described].sources;
            sources.extend(
                instance
                    .compiled
                    .function
                    .sources(|index| instance.plans[index].is_some()),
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
                    .push(Node::String(&out.gathered.described[described].key));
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
        &out.gathered.described[instance.described].key,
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
