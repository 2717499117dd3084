//! Which variables there are, and what the borrow checker would allow of each.

use super::Writer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Int,
    /// A reference to an `i64`, which is unique if the variable counts as mutable.
    IntRef,
    Loud,
    LoudRef,
    Maybe,
    List,
    Louds,
    /// A `Loud` inside several containers.
    Nest,
    Record,
    World,
    Cell,
    Closure,
    /// Large enough for a machine to use it in place.
    Big,
    Array,
    Text,
    /// A reference to some `i64`s, at least one.
    Slice,
    Letter,
    Word,
}

/// Each allows those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    None,
    Read,
    Write,
    Move,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub mutable: bool,
    /// The most that the borrows of it leave.
    pub limit: Access,
    pub has_value: bool,
    /// Whether it is not `Copy`, and a pending `defer!` may name it.
    pub is_deferred: bool,
    pub moves: u32,
    pub repeats: usize,
}

/// The index of a variable, and an expression for a part of it.
pub type Place = (usize, String);

impl Writer {
    pub fn declare(&mut self, name: &str, ty: Type, mutable: bool) -> usize {
        self.variables.push(Variable {
            name: name.into(),
            ty,
            mutable,
            limit: Access::Move,
            has_value: true,
            is_deferred: false,
            moves: 0,
            repeats: self.repeats,
        });
        self.variables.len() - 1
    }

    /// Declares a variable under one of a few names, so that it often hides another.
    pub fn binding(&mut self, ty: Type) -> String {
        let (name, mutable) = (self.pick(&["a", "b", "c", "d", "n", "p"]), !self.one_in(3));
        self.declare(name, ty, mutable);
        format!("{}{name}", if mutable { "mut " } else { "" })
    }

    pub fn unique_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn is_visible(&self, index: usize) -> bool {
        let name = &self.variables[index].name;
        self.variables[index + 1..]
            .iter()
            .all(|later| later.name != *name)
    }

    pub fn allows(&self, index: usize, access: Access) -> bool {
        let variable = &self.variables[index];
        let possible = match access {
            Access::Write => variable.mutable,
            Access::Move => variable.repeats == self.repeats,
            Access::None | Access::Read => true,
        };
        possible && variable.has_value && access <= variable.limit && self.is_visible(index)
    }

    pub fn variable(&mut self, ty: Type, access: Access) -> Option<Place> {
        self.find(&[(ty, "_")], access)
    }

    /// A variable of one of these types, in place of the `_` of the form that goes with it.
    fn find(&mut self, forms: &[(Type, &str)], access: Access) -> Option<Place> {
        let mut places = Vec::new();
        for (index, variable) in self.variables.iter().enumerate() {
            let fits = |(ty, _): &&(Type, &str)| *ty == variable.ty && self.allows(index, access);
            let forms = forms.iter().filter(fits);
            places.extend(forms.map(|(_, form)| (index, form.replace('_', &variable.name))));
        }
        self.random.choice(places)
    }

    pub fn int_place(&mut self, access: Access) -> Option<Place> {
        let forms = [
            (Type::Int, "_"),
            (Type::IntRef, "*_"),
            (Type::Record, "_.n"),
            (Type::Record, "_.inner.n"),
            (Type::World, "_.n"),
            (Type::Big, "_.cells[7][31]"),
            (Type::Array, "_[199]"),
            (Type::Slice, "_[0]"),
            (Type::Letter, "(_ as i64)"),
            (Type::Word, "(_.len() as i64)"),
        ];
        self.find(&forms, access)
    }

    pub fn field(&mut self, access: Access) -> Option<Place> {
        let forms = [
            (Type::Record, "_.n"),
            (Type::Record, "_.inner.n"),
            (Type::World, "_.inner.n"),
            (Type::Big, "_.n"),
        ];
        self.find(&forms, access)
    }

    pub fn receiver(&mut self) -> Option<Place> {
        let forms = [
            (Type::World, "_"),
            (Type::World, "_.inner"),
            (Type::Record, "_.inner"),
        ];
        self.find(&forms, Access::Read)
    }

    pub fn loud_place(&mut self, access: Access) -> Option<Place> {
        let forms = [
            (Type::Loud, "_"),
            (Type::Record, "_.loud"),
            (Type::Big, "_.loud"),
        ];
        self.find(&forms, access)
    }

    pub fn list_place(&mut self, access: Access) -> Option<Place> {
        let forms = [(Type::List, "_"), (Type::Record, "_.inner.list")];
        self.find(&forms, access)
    }

    /// Moves out of the variable, or out of a part of it.
    pub fn take(&mut self, (index, text): Place) -> String {
        self.variables[index].has_value = false;
        self.variables[index].moves += 1;
        text
    }

    /// Writes code during which the variable is borrowed, and so allows no more than `limit`.
    pub fn borrowing<T>(
        &mut self,
        index: usize,
        limit: Access,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let before = self.variables[index].limit;
        self.variables[index].limit = before.min(limit);
        let text = write(self);
        self.variables[index].limit = before;
        text
    }

    /// Writes code that may be skipped or left half way, and whose variables end with it.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.variables.clone();
        let text = write(self);
        self.variables.truncate(before.len());
        for (now, before) in self.variables.iter_mut().zip(before) {
            now.has_value = before.has_value && now.moves == before.moves;
            (now.limit, now.is_deferred) = (before.limit, before.is_deferred);
        }
        text
    }

    pub fn repeated<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.repeats += 1;
        let text = self.scoped(write);
        self.repeats -= 1;
        text
    }

    /// Writes two pieces of which only one runs, so that both may move the same variable.
    pub fn either(
        &mut self,
        first: impl FnOnce(&mut Self) -> String,
        second: impl FnOnce(&mut Self) -> String,
    ) -> (String, String) {
        let before = self.variables.clone();
        let first = self.scoped(first);
        let after_first = std::mem::replace(&mut self.variables, before);
        let second = self.scoped(second);
        for (now, other) in self.variables.iter_mut().zip(after_first) {
            now.has_value &= other.has_value;
            now.moves = now.moves.max(other.moves);
        }
        (first, second)
    }

    /// Writes the inside of a closure or a `defer!`, which sees only the variables that `sees`.
    pub fn sealed(
        &mut self,
        sees: impl Fn(usize) -> Access,
        write: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let targets = std::mem::take(&mut self.targets);
        let was_sealed = std::mem::replace(&mut self.sealed, true);
        let text = self.repeated(|this| {
            for (index, variable) in this.variables.iter_mut().enumerate() {
                // Even to assign to a variable, a closure has to borrow it.
                let most = if variable.has_value {
                    sees(index)
                } else {
                    Access::None
                };
                variable.limit = variable.limit.min(most);
            }
            write(this)
        });
        (self.targets, self.sealed) = (targets, was_sealed);
        text
    }
}
