//! The locals that statements with yields can see. Those inside other statements never matter.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut, Range};
use std::rc::Rc;

use proc_macro2::{Ident, TokenStream};
use syn::{Member, Type};

use crate::ir::{Code, Mention, StmtId, Usage};
use crate::resolve::Binding;
use crate::syntax::names::text;
use crate::syntax::place::{Projection, without_derefs};
use crate::syntax::types;

/// Locals are numbered in the order of their declarations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LocalId(pub usize);

pub struct Local {
    pub ident: Ident,
    /// What it is in the source, unless it is generated.
    pub binding: Option<Binding>,
    /// What a state calls it. Saves go by this name.
    pub field: String,
    pub origin: Origin,
    pub mutable: bool,
    /// Its type, if the source spells it.
    pub ty: Option<Type>,
    pub shape: Shape,
    /// Whether it is a range, or only a method's name such as `len` makes it a scalar. That decides what saves
    /// hold, but not what may be dropped or copied.
    pub is_guessed: bool,
    /// The statements that can see it.
    pub scope: Range<StmtId>,
    /// The locals that its value may borrow. Too many cost only tidiness; too few, a borrow error.
    pub borrows: BTreeSet<LocalId>,
    /// What to blame if a yield holds it.
    pub lender: Option<Lender>,
    pub first_value: FirstValue,
    /// Whether it is a borrow that may yet be taken again, and if so whether it is `&mut`.
    pub offered: Option<bool>,
    /// The first local of the pattern that binds it.
    pub declared_with: LocalId,
    /// Later locals of the same name that hide it.
    pub shadowed_by: Vec<LocalId>,
    /// Whether it is declared without a value.
    pub late_init: bool,
    /// Whether attributes may have set the level of the lints on it.
    pub has_attributes: bool,
    pub mentioned: bool,
    pub maybe_changed: bool,
}

pub enum Origin {
    /// A parameter or a binding of the user's.
    User,
    /// Part of an expression, or a loop's cursor.
    Temporary,
    /// The world or `cx`, bound by this statement on each resume.
    Lent(TokenStream),
    /// A borrow that is taken again on each resume.
    Borrow(Borrow),
    /// A name that `#[again]` binds on each resume.
    LookUp(Rc<LookUp>),
    /// A variable of a loop over a borrowed list.
    Item(Item),
    /// A `macro_rules!`, with the locals that it names.
    Macro(TokenStream, Vec<LocalId>),
}

#[derive(Clone)]
pub struct Borrow {
    pub statement: TokenStream,
    pub places: Vec<Borrowed>,
    /// The cursor, if this is a loop's borrow of its list.
    pub cursor: Option<LocalId>,
}

impl Borrow {
    /// A `let` of the user's.
    pub fn of(statement: TokenStream, place: Borrowed) -> Self {
        Self {
            statement,
            places: vec![place],
            cursor: None,
        }
    }
}

/// A local, and the way from it to what is borrowed.
#[derive(Clone)]
pub struct Borrowed {
    pub root: LocalId,
    pub steps: Vec<Projection>,
}

impl Borrowed {
    pub fn new(root: LocalId, steps: Vec<Projection>) -> Self {
        Self { root, steps }
    }

    /// Whether `mention` is of this place, or of one on the way to it. Dereferences may be left out in
    /// either, so they are not compared.
    pub fn leads_through(&self, mention: &Mention) -> bool {
        mention.local == self.root
            && without_derefs(&self.steps).starts_with(&without_derefs(&mention.steps))
    }
}

#[derive(Clone)]
pub struct Item {
    pub cursor: LocalId,
    pub source: LocalId,
    /// It matches an `Option` of the item, once that has been `through` these calls.
    pub pattern: TokenStream,
    pub through: TokenStream,
    pub mutable: bool,
    /// Whether it stands under a `&` in that pattern, and so is no reference into the list.
    pub is_copy: bool,
}

/// What a local borrows from.
#[derive(Clone)]
pub enum Lender {
    Surely(LocalId),
    /// It is a closure that names these, and borrows one of them if that is still in use.
    Captured(Vec<LocalId>),
    /// It comes from a method of this local, or of its field, and the flag says whether by one call alone.
    /// Only types can tell if that lends.
    Receiver(LocalId, Option<Member>, bool),
}

/// A `let` under `#[again]`.
pub struct LookUp {
    pub code: Code,
    /// The same for the `defer!` blocks of a cancelled machine, if it can fail and leave its block.
    pub on_cancel: Option<Code>,
    pub names: Vec<LocalId>,
    /// What its value names, outside any `else`.
    pub places: Vec<Borrowed>,
    pub value: LookUpValue,
}

/// What the value of a look-up is, behind any `&`.
#[derive(Clone, Copy)]
pub enum LookUpValue {
    /// A part of a local, whose type is that in every copy.
    Place,
    Closure {
        parameters: usize,
    },
    Other,
}

/// What syntax tells of a local's type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A number or the like: it borrows nothing, and dropping it does nothing.
    Scalar,
    SharedRef,
    UniqueRef,
    /// Not a reference.
    Owned,
    Unknown,
}

impl Shape {
    pub fn of_type(ty: &Type) -> Self {
        match types::bare(ty) {
            Type::Reference(it) => Self::reference(it.mutability.is_some()),
            Type::FnPtr(_) | Type::Ptr(_) => Self::Scalar,
            Type::Infer(_) | Type::Macro(_) | Type::Verbatim(_) => Self::Unknown,
            other if types::is_plain_data(other) => Self::Scalar,
            _ => Self::Owned,
        }
    }

    pub fn reference(mutable: bool) -> Self {
        match mutable {
            true => Self::UniqueRef,
            false => Self::SharedRef,
        }
    }
}

/// What its `let` shows a local to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FirstValue {
    /// A `Vec`, a `VecDeque` or a `String`.
    List,
    /// A standard map or set.
    Map,
    Array,
    /// A string literal, which a borrowed string could replace.
    Text,
    Other,
}

impl FirstValue {
    /// What a value of the type `name` is.
    pub fn of_type(name: &str) -> Self {
        match name {
            "String" | "Vec" | "VecDeque" => Self::List,
            "HashMap" | "HashSet" | "BTreeMap" | "BTreeSet" => Self::Map,
            _ => Self::Other,
        }
    }
}

impl Local {
    /// One of which nothing is known yet, and which the statements from `first` on can see.
    pub fn new(id: LocalId, ident: Ident, origin: Origin, first: StmtId) -> Self {
        Self {
            field: text(&ident),
            ident,
            binding: None,
            origin,
            mutable: false,
            ty: None,
            shape: Shape::Unknown,
            is_guessed: false,
            scope: first..first,
            borrows: BTreeSet::new(),
            declared_with: id,
            lender: None,
            offered: None,
            first_value: FirstValue::Other,
            shadowed_by: Vec::new(),
            late_init: false,
            has_attributes: false,
            mentioned: false,
            maybe_changed: false,
        }
    }

    pub fn set_type(&mut self, ty: Option<Type>) {
        self.shape = ty.as_ref().map_or(Shape::Unknown, Shape::of_type);
        self.ty = ty;
    }

    pub fn in_scope_at(&self, stmt: StmtId) -> bool {
        self.scope.contains(&stmt)
    }

    /// Whether it has a value of its own, which a state would have to hold.
    pub fn is_stored(&self) -> bool {
        self.is_plain() || self.item().is_some()
    }

    pub fn is_users(&self) -> bool {
        matches!(self.origin, Origin::User)
    }

    pub fn item(&self) -> Option<&Item> {
        match &self.origin {
            Origin::Item(item) => Some(item),
            _ => None,
        }
    }

    /// Whether the source spells all of its type.
    pub fn is_typed(&self) -> bool {
        self.ty.as_ref().is_some_and(types::is_complete)
    }

    pub fn is_cursor(&self) -> bool {
        self.is_generated() && self.field.contains("loop")
    }

    pub fn is_generated(&self) -> bool {
        match &self.origin {
            Origin::Borrow(borrow) => borrow.cursor.is_some(),
            origin => matches!(origin, Origin::Temporary),
        }
    }

    /// Whether the moment at which it is dropped could be noticed.
    pub fn drop_matters(&self) -> bool {
        self.is_stored() && matches!(self.shape, Shape::Owned | Shape::Unknown)
    }

    /// The statement that binds it again after a resume, in place of holding it.
    pub fn rebind(&self) -> Option<&TokenStream> {
        match &self.origin {
            Origin::Lent(statement) | Origin::Borrow(Borrow { statement, .. }) => Some(statement),
            _ => None,
        }
    }

    /// Whether it is the world or `cx` itself.
    pub fn is_lent(&self) -> bool {
        matches!(self.origin, Origin::Lent(_))
    }

    /// Whether it is a borrow that ends at each yield, and is taken again after it.
    pub fn is_rebuilt_borrow(&self) -> bool {
        matches!(self.origin, Origin::Borrow(_) | Origin::LookUp(_))
    }

    /// The same, or whether it will be if something needs it after a yield.
    pub fn may_be_rebuilt(&self) -> bool {
        self.offered.is_some() || self.is_rebuilt_borrow() || self.item().is_some()
    }

    /// Whether it is a reference into `root` that is taken again on each resume.
    pub fn is_a_borrow_of(&self, root: LocalId) -> bool {
        matches!(&self.origin, Origin::Borrow(it) if it.places.iter().any(|it| it.root == root))
    }

    /// Its look-up, if it is the first name of that and so stands for all. It has the number `id`.
    pub fn look_up(&self, id: LocalId) -> Option<&LookUp> {
        match &self.origin {
            Origin::LookUp(look_up) if look_up.names[0] == id => Some(look_up),
            _ => None,
        }
    }

    /// Whether it is a `&mut`, if it is known to be a reference.
    pub fn reference(&self) -> Option<bool> {
        match (&self.origin, self.shape) {
            (Origin::Item(item), _) => (!item.is_copy).then_some(item.mutable),
            (_, Shape::SharedRef) => Some(false),
            (_, Shape::UniqueRef) => Some(true),
            _ => self.offered,
        }
    }

    /// What its type or else its first value shows it to be.
    fn kind(&self) -> FirstValue {
        match self.ty.as_ref().map(types::bare) {
            Some(Type::Array(_)) => FirstValue::Array,
            Some(ty) => FirstValue::of_type(&types::last_name(ty).unwrap_or_default()),
            None => self.first_value,
        }
    }

    /// Whether it is surely a string or a standard collection.
    pub fn is_collection(&self) -> bool {
        matches!(self.kind(), FirstValue::List | FirstValue::Map)
    }

    /// Unlike a string literal, which a borrowed string could replace.
    pub fn is_a_number(&self) -> bool {
        self.shape == Shape::Scalar && self.first_value != FirstValue::Text
    }

    pub fn is_copy(&self) -> bool {
        self.shape == Shape::Scalar && !self.is_guessed
    }

    pub fn is_array(&self) -> bool {
        self.kind() == FirstValue::Array
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind(), FirstValue::List | FirstValue::Array)
    }

    /// Whether a state holds it as it is.
    pub fn is_plain(&self) -> bool {
        matches!(self.origin, Origin::User | Origin::Temporary)
    }

    /// The locals that it takes to bind this one again.
    pub fn needs(&self) -> Vec<LocalId> {
        match &self.origin {
            Origin::Borrow(borrow) => {
                let roots = borrow.places.iter().map(|place| place.root);
                borrow.cursor.into_iter().chain(roots).collect()
            }
            Origin::LookUp(look_up) => {
                let read = (look_up.code.mentions()).filter(|it| it.usage != Usage::Assign);
                read.map(|it| it.local).chain([look_up.names[0]]).collect()
            }
            Origin::Item(item) => vec![item.cursor, item.source],
            Origin::Macro(_, named) => named.clone(),
            Origin::User | Origin::Temporary | Origin::Lent(_) => Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct Locals(Vec<Local>);

impl Locals {
    pub fn add(&mut self, local: Local) -> LocalId {
        self.0.push(local);
        LocalId(self.0.len() - 1)
    }

    /// The number that the next local will get.
    pub fn next_id(&self) -> LocalId {
        LocalId(self.0.len())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (LocalId, &Local)> {
        (0..).map(LocalId).zip(&self.0)
    }

    /// Adds `local` to `set`, with all that it takes to bind it again.
    pub fn add_with_needs(&self, set: &mut BTreeSet<LocalId>, local: LocalId) {
        if set.insert(local) {
            for need in self[local].needs() {
                self.add_with_needs(set, need);
            }
        }
    }

    /// `locals`, with all that it takes to bind them again.
    pub fn with_needs(&self, locals: impl IntoIterator<Item = LocalId>) -> BTreeSet<LocalId> {
        let mut all = BTreeSet::new();
        (locals.into_iter()).for_each(|id| self.add_with_needs(&mut all, id));
        all
    }

    /// What a value that `code` makes may borrow.
    pub fn borrowed_by(&self, code: &Code) -> BTreeSet<LocalId> {
        let mut borrowed = BTreeSet::new();
        for mention in code.mentions() {
            let local = &self[mention.local];
            let borrows = match mention.usage {
                Usage::Assign | Usage::Read | Usage::Change => continue,
                Usage::Borrow | Usage::BorrowMut => true,
                Usage::Unknown => {
                    !matches!(local.shape, Shape::Scalar | Shape::SharedRef) || !local.is_stored()
                }
                Usage::Move => local.shape == Shape::UniqueRef || !local.is_stored(),
                Usage::Take => false,
            };
            if borrows {
                self.add_with_needs(&mut borrowed, mention.local);
            }
            borrowed.extend(&local.borrows);
        }
        borrowed
    }

    /// Whether it stands for a look-up that can fail, and so leave its block.
    pub fn may_fail(&self, id: LocalId) -> bool {
        let look_up = self[id].look_up(id);
        look_up.is_some_and(|it| it.on_cancel.is_some())
    }

    /// Whether it is the world or `cx`, or a borrow that is rebuilt from one of them.
    pub fn is_lent(&self, local: LocalId) -> bool {
        let places = match &self[local].origin {
            Origin::Borrow(borrow) => &borrow.places,
            Origin::LookUp(look_up) => &look_up.places,
            _ => return self[local].is_lent(),
        };
        places.iter().any(|place| self.is_lent(place.root))
    }
}

impl Index<LocalId> for Locals {
    type Output = Local;

    fn index(&self, id: LocalId) -> &Local {
        &self.0[id.0]
    }
}

impl IndexMut<LocalId> for Locals {
    fn index_mut(&mut self, id: LocalId) -> &mut Local {
        &mut self.0[id.0]
    }
}
