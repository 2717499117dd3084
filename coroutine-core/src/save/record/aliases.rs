//! Tells the alias of a variant from its name.
//!
//! `Deserialize` lists both alike, but no save has an alias, so a later release may drop it. Each
//! variant is therefore read and written again, to see which names come back.

use alloc::collections::BTreeSet;
use alloc::string::String;

use super::shape::{Form, Shape};
use crate::save::machine::{Gathered, Load, Reader, Rules, Saver, Scope, Script};
use crate::save::value::samples::{Sample, fields};
use crate::save::value::{Output, Raw, Shapes, find_text};

fn add_texts(value: &[u8], texts: &mut BTreeSet<String>) {
    let add = |text: &str| (texts.insert(text.into()), false).1;
    _ = Raw::whole(value).and_then(|raw| find_text(raw, Shapes::NONE, add));
}

/// Takes the aliases out of the shape of the local at `nth`, in a `state` of a registered function.
/// Says whether that state could be made from samples.
pub(super) fn remove(
    script: &Script,
    state: &str,
    locals: &mut [(&str, Shape)],
    nth: usize,
) -> bool {
    let mut values: alloc::vec::Vec<Sample> =
        locals.iter().map(|it| it.1.plain_or_hole()).collect();
    let (load, mut read, mut written) =
        (Load::bare(Rules::Format1), BTreeSet::new(), BTreeSet::new());
    for sample in locals[nth].1.samples(None, None) {
        values[nth] = sample;
        let named = fields(
            locals
                .iter()
                .zip(&values)
                .map(|(local, value)| (local.0, &**value)),
        );
        let (machine, mut out) = (
            fields([(state, &*named)]),
            Output::spelt(Gathered::new(None)),
        );
        let echo = |raw| (script.echo)(Reader::root(raw, &Scope::of(&load)), Saver::root(&mut out));
        if Raw::whole(&machine).and_then(echo).is_ok() {
            add_texts(&values[nth], &mut read);
            add_texts(&out.bytes.0, &mut written);
        }
    }
    prune(&mut locals[nth].1, &|name| {
        read.contains(name) && !written.contains(name)
    });
    !written.is_empty()
}

fn prune(shape: &mut Shape, is_alias: &dyn Fn(&str) -> bool) {
    let is_enum = shape.form == Form::Enum;
    shape.parts.retain(|(name, _)| !(is_enum && is_alias(name)));
    shape
        .parts
        .iter_mut()
        .for_each(|(_, part)| prune(part, is_alias));
}
