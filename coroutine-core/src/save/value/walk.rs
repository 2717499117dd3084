//! Visits every part of a value. It does not recurse, so depth costs no stack.

use alloc::vec::Vec;

use super::{Entries, Items, LIST, MAP, Node, Raw, Read, SOME, Shapes, deeper};

pub(super) enum Event<'a> {
    Leaf(Node<'a>),
    /// A value with parts begins. Those of a map are its keys and values in turn.
    Open,
    /// It ends, and has this tag.
    Close(u8),
}

/// What is left of a value that has been opened.
enum Rest<'a> {
    Some(Option<Raw<'a>>),
    List(Items<'a>),
    /// With the value of the last key, if that is still to come.
    Map(Entries<'a>, Option<Raw<'a>>),
}

impl<'a> Rest<'a> {
    #[inline]
    fn next(&mut self, shapes: &'a Shapes<'a>) -> Read<Option<Node<'a>>> {
        let raw = match self {
            Self::Some(held) => held.take(),
            Self::List(items) => items.next()?,
            Self::Map(_, value @ Some(_)) => value.take(),
            Self::Map(entries, later) => match entries.next()? {
                Some((key, value)) => {
                    *later = Some(value);
                    return key.node(shapes).map(Some);
                }
                None => None,
            },
        };
        raw.map(|raw| raw.node(shapes)).transpose()
    }

    fn tag(&self) -> u8 {
        match self {
            Self::Some(_) => SOME,
            Self::List(_) => LIST,
            Self::Map(..) => MAP,
        }
    }
}

pub(super) fn walk<'a>(
    mut node: Node<'a>,
    shapes: &'a Shapes<'a>,
    mut visit: impl FnMut(Event<'a>),
) -> Read<()> {
    let mut open: Vec<Rest<'a>> = Vec::new();
    loop {
        let rest = match node {
            Node::Some(held) => Some(Rest::Some(Some(held))),
            Node::List(items) => Some(Rest::List(items)),
            Node::Map(entries) => Some(Rest::Map(entries, None)),
            _ => None,
        };
        match rest {
            Some(rest) => {
                deeper(open.len() as u16)?;
                visit(Event::Open);
                open.push(rest);
            }
            None => visit(Event::Leaf(node)),
        }
        node = loop {
            let Some(rest) = open.last_mut() else {
                return Ok(());
            };
            if let Some(next) = rest.next(shapes)? {
                break next;
            }
            visit(Event::Close(rest.tag()));
            open.pop();
        };
    }
}

/// How many bytes of text a value has once its names are spelt out. It checks all of the encoding.
pub(in crate::save) fn spelt_length<'a>(raw: Raw<'a>, shapes: &'a Shapes<'a>) -> Read<u64> {
    let mut length = 0;
    walk(raw.node(shapes)?, shapes, |event| {
        if let Event::Leaf(Node::String(text)) = event {
            length += text.len() as u64;
        }
    })?;
    Ok(length)
}

/// The first string or name in a value that passes `test`.
pub(in crate::save) fn find_text<'a>(
    raw: Raw<'a>,
    shapes: &'a Shapes<'a>,
    mut test: impl FnMut(&str) -> bool,
) -> Read<Option<&'a str>> {
    let mut found = None;
    walk(raw.node(shapes)?, shapes, |event| match event {
        Event::Leaf(Node::String(text)) if found.is_none() && test(text) => found = Some(text),
        _ => {}
    })?;
    Ok(found)
}
