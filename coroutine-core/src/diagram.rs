//! The static picture of a machine.

use core::fmt;

/// The states of a machine and the transitions between them. `Display` writes Mermaid text.
#[derive(Debug)]
pub struct Diagram {
    pub(crate) name: &'static str,
    pub(crate) file: &'static str,
    /// The start comes first and the end last, with the yields between them in source order.
    pub(crate) states: &'static [StateInfo],
}

/// One state of a [`Diagram`].
#[derive(Debug)]
pub struct StateInfo {
    pub name: &'static str,
    /// The yield as it was written.
    pub source: &'static str,
    pub line: u32,
    /// The indices of the states that can follow.
    pub next: &'static [u32],
}

impl Diagram {
    /// The name of the function that was compiled.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

/// Lets generated code build what users can only read.
pub const fn diagram(
    name: &'static str,
    file: &'static str,
    states: &'static [StateInfo],
) -> Diagram {
    Diagram { name, file, states }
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
            for &next in state.next {
                f.write_str("    ")?;
                node(f, index)?;
                f.write_str(" --> ")?;
                node(f, next as usize)?;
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
