//! Puts measured rows into the tables of `docs/performance.md`, and leaves the rest of it alone.

use std::{fs, io};

use crate::table::cells;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/performance.md");
pub const CHART: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../docs/images/performance.svg"
);

pub struct Page(Vec<String>);

impl Page {
    pub fn read() -> io::Result<Self> {
        Ok(Self(
            fs::read_to_string(PAGE)?.lines().map(Into::into).collect(),
        ))
    }

    /// Replaces the row that has the same name.
    pub fn replace(&mut self, row: &str) -> io::Result<()> {
        let Some(old) = self.0.iter_mut().find(|old| name(old) == name(row)) else {
            let advice = "docs/performance.md lacks this row; add it to one of the tables";
            return Err(io::Error::other(format!("{advice}:\n{row}")));
        };
        *old = row.into();
        Ok(())
    }

    pub fn write(&self) -> io::Result<()> {
        fs::write(PAGE, self.0.join("\n") + "\n")
    }
}

/// The first cell of a row, up to any colon.
fn name(row: &str) -> Option<&str> {
    cells(row).next()?.split(':').next()
}
