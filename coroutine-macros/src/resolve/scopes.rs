//! Which local a name stands for.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::Ident;

use crate::ir::StmtId;
use crate::locals::{Local, LocalId, Locals, Origin, Shape};
use crate::syntax::names::{context, text};

#[derive(Default)]
pub struct Scopes {
    pub locals: Locals,
    /// The visible locals of each name, innermost last. A macro's name ends in `!`.
    by_name: BTreeMap<String, Vec<LocalId>>,
    visible: Vec<(String, LocalId)>,
}

impl Scopes {
    /// Declares a local that the statements from `first` on can see.
    pub fn declare(&mut self, ident: Ident, origin: Origin, first: StmtId) -> LocalId {
        let field = text(&ident);
        let name = if matches!(origin, Origin::Macro(..)) {
            format!("{field}!")
        } else {
            field.clone()
        };
        let id = self.locals.add(Local {
            ident,
            field,
            origin,
            mutable: false,
            ty: None,
            shape: Shape::Unknown,
            scope: first..first,
            borrows: BTreeSet::new(),
            declared_with: LocalId(self.locals.count()),
            large_array: None,
            named_indirectly: false,
            lender: None,
            is_collection: false,
            shadowed_by: Vec::new(),
            deferred: false,
            has_attributes: false,
            mentioned: false,
            maybe_changed: false,
        });
        let namesakes = self.by_name.entry(name.clone()).or_default();
        if let Some(&hidden) = namesakes.last() {
            self.locals[hidden].shadowed_by.push(id);
        }
        namesakes.push(id);
        self.visible.push((name, id));
        id
    }

    /// Ends, before the statement `end`, the scope of the locals numbered from `first`.
    pub fn close(&mut self, first: usize, end: StmtId) {
        while let Some((name, id)) = self.visible.pop_if(|(_, id)| id.0 >= first) {
            self.locals[id].scope.end = end;
            self.by_name.entry(name).or_default().pop();
        }
    }

    pub fn find(&self, ident: &Ident) -> Option<LocalId> {
        match self.by_name.get(&text(ident))?.as_slice() {
            [] => None,
            [only] => Some(*only),
            namesakes @ [.., innermost] => {
                let wanted = context(ident);
                let same_context = namesakes
                    .iter()
                    .rfind(|&&id| context(&self.locals[id].ident) == wanted);
                Some(*same_context.unwrap_or(innermost))
            }
        }
    }

    pub fn find_macro(&self, name: &Ident) -> Option<LocalId> {
        self.by_name
            .get(&format!("{}!", text(name)))?
            .last()
            .copied()
    }
}
