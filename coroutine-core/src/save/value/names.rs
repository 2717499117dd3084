//! Gathers what stands once in a binary save: names, the shapes made of them, and functions.
//!
//! The fields of a struct lead down a tree, a name at a time, to its shape. Numbers are given in
//! order of first use, so they depend on the values alone.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use alloc::{format, vec};

use super::encoding::short;
use super::{ValueError, Writer};
use crate::save::patch::Function;

/// A place in the tree, and so a list of names.
pub(super) type Path = u32;

/// The list with no names.
pub(super) const ROOT: Path = 0;

const SETS: usize = 128;

struct Step {
    from: Path,
    name: Cow<'static, str>,
    shape: Option<u32>,
    /// The one whose key in the save is this name.
    function: Option<&'static Function>,
}

pub(in crate::save) struct Names {
    steps: Vec<Step>,
    by_name: BTreeMap<(Path, Cow<'static, str>), Path>,
    /// Finds most steps by the address of their name, among the latest few that hash alike.
    /// Without it a save takes twice as long.
    recent: Vec<[(Path, &'static str, Path); 4]>,
    shapes: Vec<Path>,
}

impl Names {
    pub(in crate::save) fn new() -> Self {
        let root = Step {
            from: ROOT,
            name: "".into(),
            shape: None,
            function: None,
        };
        Self {
            steps: vec![root],
            by_name: BTreeMap::new(),
            recent: vec![[(Path::MAX, "", ROOT); 4]; SETS],
            shapes: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn step(&mut self, from: Path, name: &'static str) -> Path {
        let mixed = (name.as_ptr().addr() as u32 ^ from << 20).wrapping_mul(0x9e37_79b9);
        let set = (mixed >> (u32::BITS - SETS.ilog2())) as usize;
        let is_it = |it: &&(Path, &str, Path)| it.0 == from && core::ptr::eq(it.1, name);
        match self.recent[set].iter().find(is_it) {
            Some(&(.., to)) => to,
            None => self.remember(set, from, name),
        }
    }

    #[cold]
    fn remember(&mut self, set: usize, from: Path, name: &'static str) -> Path {
        let to = self.find(from, name.into());
        self.recent[set].rotate_right(1);
        self.recent[set][0] = (from, name, to);
        to
    }

    #[cold]
    fn find(&mut self, from: Path, name: Cow<'static, str>) -> Path {
        *self.by_name.entry((from, name.clone())).or_insert_with(|| {
            self.steps.push(Step {
                from,
                name,
                shape: None,
                function: None,
            });
            self.steps.len() as Path - 1
        })
    }

    #[inline]
    pub(super) fn shape(&mut self, path: Path) -> u32 {
        *self.steps[path as usize].shape.get_or_insert_with(|| {
            self.shapes.push(path);
            self.shapes.len() as u32 - 1
        })
    }

    pub(super) fn last_name(&self, path: Path) -> &str {
        &self.steps[path as usize].name
    }

    /// The key of `function`: its name, with `#2` and so on if another function has taken that.
    #[inline]
    pub(super) fn function(&mut self, function: &'static Function) -> Path {
        let (mut key, mut number) = (self.step(ROOT, function.name), 1);
        loop {
            let holder = self.steps[key as usize].function.get_or_insert(function);
            if holder.is_like(function) {
                return key;
            }
            number += 1;
            key = self.find(ROOT, format!("{}#{number}", function.name).into());
        }
    }

    /// Each function's key, outline and waits, by key.
    pub(in crate::save) fn functions(&self) -> Vec<[&str; 3]> {
        let functions = self.steps.iter().filter_map(|step| {
            let function = step.function?;
            let waits = str::from_utf8(function.waits).unwrap_or_default();
            Some([&step.name, function.outline, waits])
        });
        let mut functions: Vec<_> = functions.collect();
        functions.sort_unstable();
        functions
    }

    /// Writes what [`Shapes::read`](super::Shapes::read) reads.
    pub(in crate::save) fn write(&self, out: &mut Writer) -> Result<(), ValueError> {
        let (mut names, mut numbers) = (Vec::new(), BTreeMap::new());
        let mut shapes = Writer::default();
        shapes.number(self.shapes.len() as u64);
        for &last in &self.shapes {
            let (mut path, mut shape) = (last, Vec::new());
            while path != ROOT {
                shape.push(self.last_name(path));
                path = self.steps[path as usize].from;
            }
            shapes.number(shape.len() as u64);
            for name in shape.into_iter().rev() {
                shapes.number(*numbers.entry(name).or_insert_with(|| {
                    names.push(name);
                    names.len() as u64 - 1
                }));
            }
        }
        out.number(names.len() as u64);
        for name in names {
            out.text(short(name)?);
        }
        out.0.append(&mut shapes.0);
        Ok(())
    }
}
