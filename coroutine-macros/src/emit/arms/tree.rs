//! The statements of one arm, as a tree that can be tidied before it is printed.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use syn::Lifetime;

use crate::ir::LocalId;
use crate::syntax::macros::Known;
use crate::syntax::tokens::is_punct;

pub enum Node {
    Text(Text),
    /// Follows a binding of the local, and stands for whatever other arms turn out to need of it.
    /// It has a reference to the local, if that stays in its slot and has no name.
    Bound(LocalId, Option<TokenStream>),
    /// Binds what a yield evaluates to, to the value.
    Reply(Ident, Ident),
    Break(Lifetime),
    /// Statements that leave the arm, or a [`Node::Release`] around them.
    Exit(TokenStream),
    Block(Block),
    /// The condition, and the two arms.
    If(Text, Vec<Node>, Vec<Node>),
    /// Where the scrutinee is written, that itself, and each pattern with its arm.
    Match(Span, Text, Vec<(Text, Vec<Node>)>),
    LetElse(Text, Vec<Node>),
    Loop(Lifetime, Vec<Node>),
    /// `let pattern = 'label: { body };`
    Release(TokenStream, Lifetime, Vec<Node>),
    Watch(Watch),
}

/// A statement and the rest of its block, in which rustc checks what that statement owns.
pub struct Watch {
    pub the_yield: TokenStream,
    pub owner: Vec<Node>,
    /// A `break` with this label leads to the check, by way of the `gate`.
    pub label: Lifetime,
    pub gate: TokenStream,
    pub rest: Vec<Node>,
    /// What leads round the check, if control can get to the end of the rest.
    pub past: Option<Lifetime>,
}

/// Tokens that the tree does not look into.
pub struct Text {
    pub tokens: TokenStream,
    pub declares: Declares,
    /// The labels outside it that it names.
    pub jumps: Vec<Lifetime>,
}

/// What a statement brings into scope.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Declares {
    Nothing,
    /// Which are seen from there on, and dropped at the end of the block.
    Locals,
    /// Which are seen in all of the block.
    Items,
}

#[derive(Default)]
pub struct Block {
    pub label: Option<Lifetime>,
    pub is_unsafe: bool,
    /// Whether only code that cannot be reached names the label, which rustc takes for a way out.
    pub is_sealed: bool,
    pub body: Vec<Node>,
}

impl Text {
    pub fn new(tokens: TokenStream, declares: Declares) -> Self {
        Self {
            tokens,
            declares,
            jumps: Vec::new(),
        }
    }
}

impl Node {
    /// Generated statements that name no label, and bind nothing.
    pub fn text(tokens: TokenStream) -> Self {
        Self::Text(Text::new(tokens, Declares::Nothing))
    }

    /// The same where they bind locals.
    pub fn binding(tokens: TokenStream) -> Self {
        Self::Text(Text::new(tokens, Declares::Locals))
    }

    pub fn block(label: Option<Lifetime>, body: Vec<Node>) -> Self {
        Self::Block(Block {
            label,
            body,
            ..Block::default()
        })
    }

    /// A statement of the source. A bare jump, or braces around whole statements, show as such.
    pub fn statement(mut text: Text) -> Self {
        let tokens: Vec<_> = text.tokens.clone().into_iter().collect();
        match &tokens[..] {
            [TokenTree::Ident(word), _, _, end]
                if word == "break" && is_punct(Some(end), ';') && text.jumps.len() == 1 =>
            {
                Self::Break(text.jumps.remove(0))
            }
            [TokenTree::Group(braces)] if braces.delimiter() == Delimiter::Brace => {
                let inside: Vec<_> = braces.stream().into_iter().collect();
                if !is_punct(inside.last(), ';') {
                    return Self::Text(text);
                }
                (text.tokens, text.declares) = (braces.stream(), declared_by(&inside));
                Self::block(None, vec![Self::Text(text)])
            }
            _ => {
                text.declares = text.declares.max(declared_by(&tokens));
                Self::Text(text)
            }
        }
    }

    pub fn declares(&self) -> Declares {
        match self {
            Self::Text(text) => text.declares,
            Self::Reply(..) | Self::LetElse(..) | Self::Release(..) => Declares::Locals,
            _ => Declares::Nothing,
        }
    }

    /// The lists of statements directly inside it.
    pub fn bodies(&mut self) -> Vec<&mut Vec<Node>> {
        match self {
            Self::If(_, then, otherwise) => vec![then, otherwise],
            Self::Watch(watch) => vec![&mut watch.owner, &mut watch.rest],
            Self::Match(.., arms) => arms.iter_mut().map(|(_, body)| body).collect(),
            Self::Block(block) => vec![&mut block.body],
            Self::LetElse(_, body) | Self::Loop(_, body) | Self::Release(.., body) => vec![body],
            _ => Vec::new(),
        }
    }

    /// Its own texts, without those of the statements inside it.
    pub fn texts(&mut self) -> Vec<&mut Text> {
        match self {
            Self::Text(head) | Self::If(head, ..) | Self::LetElse(head, _) => vec![head],
            Self::Match(_, head, arms) => {
                arms.iter_mut().map(|it| &mut it.0).chain([head]).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether it, or anything inside it, names `label`.
    pub fn names(&mut self, label: &Lifetime) -> bool {
        matches!(self, Self::Break(target) if target == label)
            || self.texts().iter().any(|text| text.jumps.contains(label))
            || (self.bodies().into_iter().flatten()).any(|inner| inner.names(label))
    }
}

/// Visits each node at any depth.
pub fn for_each(nodes: &mut [Node], visit: &mut dyn FnMut(&mut Node)) {
    for node in nodes {
        visit(node);
        (node.bodies().into_iter()).for_each(|body| for_each(body, visit));
    }
}

/// The most that statements with these tokens at their top level can declare.
fn declared_by(tokens: &[TokenTree]) -> Declares {
    const ITEMS: &str = "const enum extern fn impl mod static struct trait type union use";
    let each = tokens.iter().enumerate().map(|(index, token)| match token {
        TokenTree::Ident(word) if is_punct(tokens.get(index + 1), '!') => {
            match Known::named(word).is_some() || is_punct(tokens.get(index + 2), '=') {
                true => Declares::Nothing,
                false => Declares::Items,
            }
        }
        TokenTree::Ident(word) if word == "let" => Declares::Locals,
        TokenTree::Ident(word) if ITEMS.split(' ').any(|it| word == it) => Declares::Items,
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            declared_by(&group.stream().into_iter().collect::<Vec<_>>())
        }
        _ => Declares::Nothing,
    });
    each.max().unwrap_or(Declares::Nothing)
}
