//! A body means what it means as a plain function.

#[macro_use]
mod oracle;

mod borrows;
mod control;
mod drops;
mod expressions;
mod generators;
mod machines;
mod names;
mod signatures;
