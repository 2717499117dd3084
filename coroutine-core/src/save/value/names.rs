//! Gathers what stands once in a binary save: names, and the shapes made of them.
//!
//! The fields of a struct lead down a tree, a name at a time, to its shape. Numbers are given in
//! order of first use, so they depend on the values alone.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use super::encoding::short;
use super::{ValueError, Writer};

/// A place in the tree, and so a list of names.
pub(super) type Path = u32;

/// The list with no names.
pub(super) const ROOT: Path = 0;

const SETS: usize = 128;

struct Step {
    from: Path,
    name: Cow<'static, str>,
    shape: Option<u32>,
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
        };
        Self {
            steps: vec![root],
            by_name: BTreeMap::new(),
            recent: Vec::new(),
            shapes: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn step(&mut self, from: Path, name: &'static str) -> Path {
        let mixed = (name.as_ptr().addr() as u32 ^ from << 20).wrapping_mul(0x9e37_79b9);
        let set = (mixed >> (u32::BITS - SETS.ilog2())) as usize;
        let is_it = |it: &&(Path, &str, Path)| it.0 == from && core::ptr::eq(it.1, name);
        match self.recent.get(set).and_then(|set| set.iter().find(is_it)) {
            Some(&(.., to)) => to,
            None => self.remember(set, from, name),
        }
    }

    #[cold]
    fn remember(&mut self, set: usize, from: Path, name: &'static str) -> Path {
        let to = self.find(from, name.into());
        self.recent.resize(SETS, [(Path::MAX, "", ROOT); 4]);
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

    /// The shape of these names, for a caller that keeps its number.
    pub(in crate::save) fn shape_of<'n>(
        &mut self,
        names: impl IntoIterator<Item = &'n str>,
    ) -> u32 {
        let names = names.into_iter().map(|name| Cow::Owned(name.into()));
        let path = names.fold(ROOT, |path, name| self.find(path, name));
        self.shape(path)
    }

    pub(in crate::save) fn longest(&self) -> usize {
        self.steps
            .iter()
            .map(|step| step.name.len())
            .max()
            .unwrap_or(0)
    }

    /// Writes what [`Shapes::read`](super::Shapes::read) reads.
    pub(in crate::save) fn write(&self, out: &mut Writer) -> Result<(), ValueError> {
        let (mut names, mut numbers) = (Vec::new(), BTreeMap::new());
        let mut shapes = Writer::default();
        shapes.number(self.shapes.len() as u64);
        for &last in &self.shapes {
            let (mut path, mut shape) = (last, Vec::new());
            while path != ROOT {
                shape.push(&*self.steps[path as usize].name);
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
