//! Offers a coroutine's state for mapping, in a game with an engine's plugin.

use proc_macro2::TokenStream;

use crate::emit::Machine;
use crate::front::Derive;

/// The recorded expansions are those without it, even where a plugin is built alongside.
const MAPS_OWNERS: bool = cfg!(all(feature = "map-owners", not(test)));

impl Machine<'_> {
    /// What is nested in it is reached through serde, so a generator needs nothing.
    fn is_searchable(&self) -> bool {
        let has = |derive| self.context.derives.has(derive);
        MAPS_OWNERS
            && self.context.args.is_coroutine()
            && has(Derive::Serialize)
            && has(Derive::Deserialize)
    }

    /// The statement that marks `body`.
    pub fn searchable_body(&self) -> Option<TokenStream> {
        (self.is_searchable()).then(|| code!(let body = __co::owners::Searchable(body);))
    }

    /// The same as a method, for a machine whose type has a name.
    pub fn owner_method(&self) -> Option<TokenStream> {
        let work = match self.is_searchable() {
            true => code!(map.value(self)),
            false => code!(map.refuse(__co::owners::UNSAVED)),
        };
        MAPS_OWNERS.then(
            || code!(fn map_owners(&mut self, map: &mut __co::owners::OwnerMap<'_>) { #work }),
        )
    }
}
