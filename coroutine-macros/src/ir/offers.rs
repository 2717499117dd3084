//! The borrows that could be taken again after each resume.
//!
//! Lowering leaves each as the user wrote it, since it cannot know yet what is in use over a yield.

use proc_macro2::{Span, TokenStream};
use syn::{Expr, Type};

use super::{Borrow, Item, LocalId, StmtId};
use crate::syntax::recipe::{Access, Recipe};

#[derive(Default)]
pub struct Offers {
    pub borrows: Vec<(StmtId, Offer)>,
    pub macro_calls: Vec<MacroCall>,
}

pub enum Offer {
    Temporary(Box<Temporary>),
    Walk(Box<Walk>),
}

/// `let name = &value();`
pub struct Temporary {
    pub name: LocalId,
    /// The local that would hold the value.
    pub owner: LocalId,
    pub value: TokenStream,
    /// Whether it is made of constants, so that rustc may give it a place of its own for ever.
    pub may_be_static: bool,
    /// The same `let` with `owner` for the value.
    pub borrow: Borrow,
}

/// The head of a `for`, or `let name = &list[index];`, which is a loop over one item.
pub struct Walk {
    pub cursor: LocalId,
    /// The data that the cursor is a place in.
    pub source: LocalId,
    /// It is a [`Recipe`].
    pub head: Expr,
    pub style: Style,
    /// The local that each of the recipe's sources is in, unless that is a constant.
    pub roots: Vec<Option<LocalId>>,
    /// The iterator as the user wrote it.
    pub written: TokenStream,
}

pub enum Style {
    /// A loop over a whole list.
    Counted,
    /// `for pattern in CONSTANT`, with the loop's variables and what would bind them again.
    Constant(Vec<(LocalId, Item)>),
    Walked,
    /// A `let`, with its annotation and its tokens up to the `=`.
    Element(LocalId, Option<Box<Type>>, TokenStream),
}

/// A statement that calls an unknown macro.
pub struct MacroCall {
    pub stmt: StmtId,
    /// The locals of outer blocks that it is given.
    pub named: std::collections::BTreeSet<LocalId>,
    pub span: Span,
}

impl Offer {
    /// The local whose use over a yield calls for taking the borrow again.
    pub fn user(&self) -> LocalId {
        match self {
            Self::Temporary(temporary) => temporary.name,
            Self::Walk(walk) => match walk.style {
                Style::Element(name, ..) => name,
                _ => walk.cursor,
            },
        }
    }
}

impl Walk {
    pub fn is_counted(&self) -> bool {
        matches!(self.style, Style::Counted)
    }

    pub fn recipe(&self) -> Option<Recipe<'_>> {
        let mut recipe = Recipe::of(&self.head)?;
        if let (Recipe::Source(source), Style::Element(_, ty, _)) = (&mut recipe, &self.style) {
            let (mutable, ty) = (source.is_mutable(), ty.as_deref());
            source.access = Access::Once { mutable, ty };
        }
        Some(recipe)
    }
}
