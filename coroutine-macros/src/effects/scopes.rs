//! The local that each binding has become, at the point that lowering has reached.

use std::collections::BTreeMap;

use proc_macro2::Ident;
use quote::ToTokens;
use syn::Expr;

use super::Env;
use crate::ir::{Local, LocalId, Origin, StmtId};
use crate::resolve::Binding;
use crate::syntax::place::{Place, single_name};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Written(Binding),
    /// The compiler's own names are unique.
    Generated(String),
}

#[derive(Default)]
pub struct Scopes {
    current: BTreeMap<Key, LocalId>,
    /// Innermost last.
    visible: Vec<(Key, LocalId)>,
    /// The same by their names as rustc will see them.
    namesakes: BTreeMap<String, Vec<LocalId>>,
}

impl Env<'_> {
    fn key(&self, ident: &Ident) -> Key {
        let binding = self.sites.binding(ident);
        binding.map_or_else(|| Key::Generated(ident.to_string()), Key::Written)
    }

    /// Declares a local that the statements from `first` on can see.
    pub fn declare(&mut self, ident: Ident, origin: Origin, first: StmtId) -> LocalId {
        let (id, key) = (self.locals.next_id(), self.key(&ident));
        let mut local = Local::new(id, self.sites.name(&ident), origin, first);
        local.binding = self.sites.binding(&ident);
        let namesakes = self.scopes.namesakes.entry(name(&local)).or_default();
        if let Some(&hidden) = namesakes.last() {
            self.locals[hidden].shadowed_by.push(id);
        }
        namesakes.push(id);
        self.scopes.current.insert(key.clone(), id);
        self.scopes.visible.push((key, id));
        self.locals.add(local)
    }

    /// Ends, before the statement `end`, the scope of the locals numbered from `first`.
    pub fn close(&mut self, first: usize, end: StmtId) {
        while let Some((key, id)) = self.scopes.visible.pop_if(|(_, id)| id.0 >= first) {
            self.locals[id].scope.end = end;
            self.scopes.current.remove(&key);
            let namesakes = self.scopes.namesakes.entry(name(&self.locals[id]));
            namesakes.or_default().pop();
        }
    }

    /// There is none for what is declared inside a statement without a yield.
    pub fn find(&self, ident: &Ident) -> Option<LocalId> {
        self.scopes.current.get(&self.key(ident)).copied()
    }

    pub fn local_of(&self, binding: Binding) -> Option<LocalId> {
        self.scopes.current.get(&Key::Written(binding)).copied()
    }

    /// The local that `expr` is the name of.
    pub fn local(&self, expr: &Expr) -> Option<&Local> {
        Some(&self.locals[self.find(single_name(expr)?)?])
    }

    /// The local that the place `expr` is a part of.
    pub fn root(&self, expr: &Expr) -> Option<LocalId> {
        self.find(Place::of(expr)?.root)
    }

    /// The locals outside `code` that it names.
    pub fn free_in(&self, code: impl ToTokens) -> Vec<LocalId> {
        let sites = self.sites.free_in(code);
        sites.iter().filter_map(|it| self.find(&it.tag)).collect()
    }

    pub fn is_cx(&self, id: LocalId) -> bool {
        let cx = self.context.signature.cx.iter().flat_map(|it| &it.name);
        self.locals[id].is_lent() && cx.eq([&self.locals[id].ident])
    }
}

fn name(local: &Local) -> String {
    let is_macro = matches!(local.origin, Origin::Macro(..));
    crate::syntax::names::text(&local.ident) + if is_macro { "!" } else { "" }
}
