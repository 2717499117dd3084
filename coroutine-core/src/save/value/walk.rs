//! Visits every part of a value. It does not recurse, so depth costs no stack.

use alloc::vec::Vec;

use super::encoding::{Entries, Items, LIST, MAP, Node, Raw, SOME, Shapes};
use super::{Read, deeper};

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
    let mut open = Vec::new();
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
                open.push(rest);
                visit(Event::Open);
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
