//! The static picture of a machine.

use alloc::collections::BTreeSet;
use core::fmt;

use super::inspector::Inspector;

/// The states of a machine and the transitions between them. `Display` writes Mermaid text.
#[derive(Debug)]
pub struct Diagram {
    pub(crate) name: &'static str,
    file: &'static str,
    line: u32,
    /// What can follow the start, which is state 0.
    first: &'static [u32],
    /// The states from 1 on, in source order. The one after them is the end.
    yields: &'static [At],
    /// What can follow each place where paths meet, numbered on from the states. Without these a
    /// run of conditional yields would need a quadratic number of transitions in the expansion.
    junctions: &'static [&'static [u32]],
}

/// A state's name, its yield as written, its line, and the states and junctions that can follow.
#[derive(Debug)]
pub struct At(
    pub &'static str,
    pub &'static str,
    pub u32,
    pub &'static [u32],
);

impl Diagram {
    /// The name of the function that was compiled.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The index of the finished state.
    #[inline]
    pub(crate) const fn end(&self) -> usize {
        self.yields.len() + 1
    }

    fn at(&self, index: usize) -> Option<&'static At> {
        self.yields.get(index.checked_sub(1)?)
    }

    pub(crate) fn state_name(&self, index: usize) -> &'static str {
        match self.at(index) {
            Some(&At(name, ..)) => name,
            None if index == 0 => "Start",
            None => "Done",
        }
    }

    /// The source line of the state `index`, or that of the function if the state is no yield.
    pub(crate) fn line(&self, index: usize) -> u32 {
        self.at(index).map_or(self.line, |&At(_, _, line, _)| line)
    }

    /// Starts the inspector's frame for a machine in the state `index`.
    pub(crate) fn describe(&self, index: usize, inspector: &mut Inspector) {
        inspector.frame(self.name);
        inspector.state(self.state_name(index), self.file, self.line(index));
        if let Some(&At(_, source, ..)) = self.at(index) {
            inspector.source(source);
        }
    }

    /// The states that can follow the state `index`, directly or through junctions.
    fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let mut seen = BTreeSet::new();
        let mut open = self
            .at(index)
            .map_or(self.first, |&At(.., next)| next)
            .to_vec();
        while let Some(index) = open.pop() {
            let junction = (index as usize).checked_sub(self.end() + 1);
            if let (true, Some(junction)) = (seen.insert(index as usize), junction) {
                open.extend(self.junctions[junction]);
            }
        }
        seen.into_iter().filter(|&index| index <= self.end())
    }
}

/// Lets generated code build what users can only read. The start goes by the function's name, and
/// has its file in place of a yield.
pub const fn diagram(
    At(name, file, line, first): At,
    yields: &'static [At],
    junctions: &'static [&'static [u32]],
) -> Diagram {
    Diagram {
        name,
        file,
        line,
        first,
        yields,
        junctions,
    }
}

impl fmt::Display for Diagram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = self.end();
        let node = |f: &mut fmt::Formatter<'_>, index: usize| match index {
            0 => f.write_str("[*]"),
            _ if index == end => f.write_str("[*]"),
            _ => write!(f, "s{index}"),
        };
        writeln!(f, "stateDiagram-v2")?;
        for (index, &At(name, source, ..)) in (1..).zip(self.yields) {
            let source = Escaped(source);
            writeln!(f, "    state \"{name}: {source}\" as s{index}")?;
        }
        for index in 0..end {
            for next in self.successors(index) {
                f.write_str("    ")?;
                node(f, index)?;
                f.write_str(" --> ")?;
                node(f, next)?;
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

/// Source text with the characters that Mermaid would read as markup written as entities.
struct Escaped(&'static str);

impl fmt::Display for Escaped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '"' | '#' | '<' | '>' | '&' | ';' | '{' | '}' | '%' | '`' | '*' => {
                write!(f, "#{};", u32::from(c))
            }
            '\n' => f.write_str(" "),
            _ => write!(f, "{c}"),
        })
    }
}
