//! The static picture of a machine.

use alloc::collections::BTreeSet;
use core::fmt;

/// The states of a machine and the transitions between them. `Display` writes Mermaid text.
#[derive(Debug)]
pub struct Diagram {
    pub(crate) name: &'static str,
    pub(crate) file: &'static str,
    /// The start comes first and the end last, with the yields between them in source order.
    pub(crate) states: &'static [StateInfo],
    /// What can follow each place where paths meet, numbered on from the states. Without these a
    /// run of conditional yields would need a quadratic number of transitions in the expansion.
    junctions: &'static [&'static [u32]],
}

/// One state of a [`Diagram`].
#[derive(Debug)]
#[allow(missing_docs)]
pub struct StateInfo {
    pub name: &'static str,
    /// The yield as it was written.
    pub source: &'static str,
    pub line: u32,
    /// The indices of the states and junctions that can follow.
    pub next: &'static [u32],
}

impl Diagram {
    /// The name of the function that was compiled.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The states that can follow `state`, directly or through junctions.
    fn successors(&self, state: &StateInfo) -> impl Iterator<Item = usize> {
        let mut seen = BTreeSet::new();
        let mut open = state.next.to_vec();
        while let Some(index) = open.pop() {
            let junction = (index as usize).checked_sub(self.states.len());
            if let (true, Some(junction)) = (seen.insert(index as usize), junction) {
                open.extend(self.junctions[junction]);
            }
        }
        seen.into_iter().filter(|&index| index < self.states.len())
    }
}

/// Lets generated code build what users can only read.
pub const fn diagram(
    name: &'static str,
    file: &'static str,
    states: &'static [StateInfo],
    junctions: &'static [&'static [u32]],
) -> Diagram {
    Diagram {
        name,
        file,
        states,
        junctions,
    }
}

impl fmt::Display for Diagram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = self.states.len().saturating_sub(1);
        let node = |f: &mut fmt::Formatter<'_>, index: usize| match index {
            0 => f.write_str("[*]"),
            _ if index == end => f.write_str("[*]"),
            _ => write!(f, "s{index}"),
        };
        writeln!(f, "stateDiagram-v2")?;
        for (index, state) in self.states.iter().enumerate().take(end).skip(1) {
            let (name, source) = (state.name, Escaped(state.source));
            writeln!(f, "    state \"{name}: {source}\" as s{index}")?;
        }
        for (index, state) in self.states.iter().enumerate() {
            for next in self.successors(state) {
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
