//! What the back end decides: the type of a machine, where its locals are, and how it is written.

mod boxed;
mod in_place;
mod lent;
mod long;
mod loop_saves;
mod namesakes;
mod order;
mod own_iterators;
mod panics;
mod parameters;
mod references;
mod support;
mod twins;
mod written;
