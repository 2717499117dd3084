//! The local that each binding has become, at the point that lowering has reached.

use std::collections::BTreeMap;

use proc_macro2::Ident;

use crate::ir::StmtId;
use crate::ir::locals::{Local, LocalId, Locals, Origin};
use crate::resolve::{Binding, Sites};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Written(Binding),
    /// The compiler's own names are unique.
    Generated(String),
}

pub struct Scopes<'s> {
    pub locals: Locals,
    pub sites: &'s Sites,
    current: BTreeMap<Key, LocalId>,
    /// Innermost last.
    visible: Vec<(Key, LocalId)>,
    /// The same by their names as rustc will see them.
    namesakes: BTreeMap<String, Vec<LocalId>>,
}

impl<'s> Scopes<'s> {
    pub fn new(sites: &'s Sites) -> Self {
        Self {
            locals: Locals::default(),
            sites,
            current: BTreeMap::new(),
            visible: Vec::new(),
            namesakes: BTreeMap::new(),
        }
    }

    fn key(&self, ident: &Ident) -> Key {
        let binding = self.sites.binding(ident);
        binding.map_or_else(|| Key::Generated(ident.to_string()), Key::Written)
    }

    /// Declares a local that the statements from `first` on can see.
    pub fn declare(&mut self, ident: Ident, origin: Origin, first: StmtId) -> LocalId {
        let id = LocalId(self.locals.count());
        let mut local = Local::new(id, self.sites.name(&ident), origin, first);
        local.binding = self.sites.binding(&ident);
        let namesakes = self.namesakes.entry(name(&local)).or_default();
        if let Some(&hidden) = namesakes.last() {
            self.locals[hidden].shadowed_by.push(id);
        }
        namesakes.push(id);
        let key = self.key(&ident);
        self.current.insert(key.clone(), id);
        self.visible.push((key, id));
        self.locals.add(local)
    }

    /// Ends, before the statement `end`, the scope of the locals numbered from `first`.
    pub fn close(&mut self, first: usize, end: StmtId) {
        while let Some((key, id)) = self.visible.pop_if(|(_, id)| id.0 >= first) {
            self.locals[id].scope.end = end;
            self.current.remove(&key);
            let namesakes = self.namesakes.entry(name(&self.locals[id]));
            namesakes.or_default().pop();
        }
    }

    /// There is none for what is declared inside a statement without a yield.
    pub fn find(&self, ident: &Ident) -> Option<LocalId> {
        self.current.get(&self.key(ident)).copied()
    }
}

fn name(local: &Local) -> String {
    let is_macro = matches!(local.origin, Origin::Macro(..));
    crate::syntax::names::text(&local.ident) + if is_macro { "!" } else { "" }
}
