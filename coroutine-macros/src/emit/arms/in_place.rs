//! Spells a statement so that it uses residents through their references.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

use crate::emit::Machine;
use crate::ir::{LocalId, StmtId};
use crate::resolve::{Site, Spelling};
use crate::syntax::generated_at;
use crate::syntax::macros::{Arguments, Known};
use crate::syntax::tokens::{edited, is_punct, refill, start_of_path};

/// The expression for a use of a resident, if the site is one.
type InSlot<'p> = &'p dyn Fn(&Site) -> Option<TokenStream>;

impl Machine<'_> {
    /// `tokens`, which stand at `stmt`, with each resident but those `by_name` reached in its slot.
    pub(super) fn in_place(
        &self,
        tokens: TokenStream,
        stmt: StmtId,
        by_name: &[LocalId],
    ) -> TokenStream {
        let (locals, residents) = (&self.body.locals, &self.plan.slots.residents);
        if residents.is_empty() && self.context.signature.receiver.is_none() {
            return tokens;
        }
        let place = |site: &Site| {
            let is_meant = |id: &&LocalId| {
                locals[**id].binding == Some(site.binding) && locals[**id].in_scope_at(stmt)
            };
            let id = (residents.iter().find(is_meant)).filter(|id| !by_name.contains(id))?;
            let (mut reference, span) = (self.reference(*id), site.name.span());
            reference.set_span(generated_at(span));
            let is_read_only = self.plan.read_only.contains(&site.id);
            let shared = is_read_only.then(|| code_at!(span=> &*));
            Some(code_at!(span=> (* #shared #reference)))
        };
        // The compiler's own names are unique. It only calls the methods of a cursor.
        let own = residents.iter().map(|&id| &locals[id]);
        let own = own.filter(|it| it.is_generated() && !it.is_cursor() && it.in_scope_at(stmt));
        let own: Vec<_> = own.map(|it| &it.ident).collect();
        let tokens = edited(tokens, &mut |done, _| {
            let word = done.pop_if(|it| matches!(it, TokenTree::Ident(it) if own.contains(&&*it)));
            done.extend(word.into_iter().flat_map(|word| code!((*#word))));
            self.mend_call(done, &place);
        });
        (self.sites).spell(tokens, &|site| {
            place(site).map_or(Spelling::Tag, Spelling::Expression)
        })
    }

    /// Mends the two ways in which a macro goes by the names of locals: `"{name}"`, and the message of
    /// `assert!(name.is_empty())`. Its call is the end of `done`, if there is one.
    fn mend_call(&self, done: &mut Vec<TokenTree>, place: InSlot<'_>) -> Option<()> {
        let [.., word, bang, TokenTree::Group(group)] = &done[..] else {
            return None;
        };
        // In `if !(a)`, the word before the `!` is no macro's.
        let name: Ident = is_punct(Some(bang), '!').then(|| syn::parse2(code!(#word)).ok())??;
        let (known, (names, places)) = (Known::named(&name), self.captured(group, place));
        let (group, inside) = (group.clone(), group.stream());
        let comma = (!is_punct(inside.clone().into_iter().last().as_ref(), ',')).then(|| code!(,));
        if known == Some(Known::Assert)
            && let Some(message) = self.message(&group, place)
        {
            *done.last_mut()? = refill(&group, code!(#inside #comma "{}", #message));
        } else if names.is_empty() {
            return None;
        // In a block of its own, these would end a borrow or a temporary too soon.
        } else if name == "format_args"
            || matches!(
                known,
                Some(Known::Assert | Known::AssertCompare | Known::Write)
            )
        {
            *done.last_mut()? = refill(&group, code!(#inside #comma #(#names = #places),*));
        // Another macro may take no more arguments. A reference is formatted as the value is.
        } else {
            let call = done.split_off(start_of_path(&done[..done.len() - 2]));
            let block = code!({ #(let #names = &#places;)* #(#call)* });
            let is_statement = group.delimiter() == Delimiter::Brace;
            done.extend(if is_statement { block } else { code!((#block)) });
        }
        Some(())
    }

    /// The residents that a format string among these `arguments` names, and their places.
    fn captured(&self, arguments: &Group, place: InSlot<'_>) -> (Vec<Ident>, Vec<TokenStream>) {
        let (mut names, mut places) = (Vec::new(), Vec::new());
        let strings = arguments.stream().into_iter();
        let strings = strings.filter(|it| matches!(it, TokenTree::Literal(_)));
        for site in self.sites.within(TokenStream::from_iter(strings)) {
            if let Some(place) = place(site).filter(|_| !names.contains(&site.name)) {
                names.push(site.name.clone());
                places.push(place);
            }
        }
        (names, places)
    }

    /// What an `assert!` would say in a plain function, if it would otherwise quote a name of ours.
    fn message(&self, arguments: &Group, place: InSlot<'_>) -> Option<String> {
        let receiver = self.context.signature.receiver.as_ref();
        let is_renamed = |site: &&Site| place(site).is_some() || receiver == Some(&site.name);
        let (brackets, tokens) = (arguments.span(), arguments.stream());
        self.sites.within(&tokens).into_iter().find(is_renamed)?;
        let has_no_message = Arguments::parse(tokens.clone()).ok()?.list.len() == 1;
        has_no_message.then(|| self.sites.failed_assertion(brackets, tokens))
    }
}
