//! The places where a body names a local, and the way back from their tags to the names.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Lit, LitStr};

use crate::syntax::names::{Names, is_same, text};
use crate::syntax::tokens::{as_written, edited, for_each, is_punct};

/// A variable or a `macro_rules!` of the source. A `defer!` block is copied, so one of its bindings
/// may become several locals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Binding(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SiteId(usize);

/// One occurrence of a name.
pub struct Site {
    pub id: SiteId,
    /// As it is written.
    pub name: Ident,
    pub tag: Ident,
    pub binding: Binding,
    pub position: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// In a pattern, or after `macro_rules!`.
    Declaration,
    /// Also in a format string, whose text stays as it is.
    Expression,
    /// The `x` of `Point { x }`.
    Shorthand,
    /// Among tokens that are not expressions.
    Token,
    /// The name of a macro that is called.
    Call,
}

/// What to write for a tag.
pub enum Spelling {
    Tag,
    Name,
    /// This, if an expression can stand there, and else the name.
    Expression(TokenStream),
}

#[derive(Default)]
pub struct Sites {
    sites: Vec<Site>,
    by_tag: BTreeMap<String, SiteId>,
    /// The format strings that name locals, by the strings that stand for them.
    templates: BTreeMap<String, (Literal, Vec<SiteId>)>,
    pub(super) parameters: Vec<(Ident, Binding)>,
}

impl Sites {
    pub(super) fn add(
        &mut self,
        name: &Ident,
        binding: Binding,
        position: Position,
        names: &mut Names,
    ) -> &Site {
        let id = SiteId(self.sites.len());
        let tag = names.fresh(&format!("site{}_{}", id.0, text(name)));
        self.sites.push(Site {
            id,
            name: name.clone(),
            tag: Ident::new(&tag, name.span()),
            binding,
            position,
        });
        self.by_tag.insert(tag, id);
        &self.sites[id.0]
    }

    /// Returns the string that stands for `template`.
    pub(super) fn add_template(&mut self, template: &LitStr, captures: Vec<SiteId>) -> LitStr {
        let tag = format!("\0template {}", self.templates.len());
        let stand_in = LitStr::new(&tag, template.span());
        self.templates.insert(tag, (template.token(), captures));
        stand_in
    }

    pub fn get(&self, tag: &Ident) -> Option<&Site> {
        Some(&self.sites[self.by_tag.get(&tag.to_string())?.0])
    }

    /// What a tag, or the name of a parameter, stands for.
    pub fn binding(&self, ident: &Ident) -> Option<Binding> {
        let parameter = || Some(self.parameters.iter().find(|it| is_same(&it.0, ident))?.1);
        self.get(ident).map(|site| site.binding).or_else(parameter)
    }

    /// The name behind a tag. Any other identifier is its own name.
    pub fn name(&self, ident: &Ident) -> Ident {
        self.get(ident).map_or(ident, |site| &site.name).clone()
    }

    /// The locals that a format string names.
    pub fn captures(&self, template: &LitStr) -> impl Iterator<Item = &Site> {
        let known = self.templates.get(&template.value()).into_iter();
        known.flat_map(|(_, ids)| ids).map(|id| &self.sites[id.0])
    }

    /// The sites among `tokens`, in order.
    pub fn within(&self, tokens: impl ToTokens) -> Vec<&Site> {
        let mut found = Vec::new();
        for_each(tokens.into_token_stream(), &mut |token, _| match token {
            TokenTree::Ident(tag) => found.extend(self.get(tag)),
            TokenTree::Literal(literal) => {
                if let Lit::Str(template) = Lit::new(literal.clone()) {
                    found.extend(self.captures(&template));
                }
            }
            _ => {}
        });
        found
    }

    /// The uses, among `tokens`, of variables that are declared outside them.
    pub fn free_in(&self, tokens: impl ToTokens) -> Vec<&Site> {
        let mut sites = self.within(tokens);
        let declared: BTreeSet<_> = sites
            .extract_if(.., |site| site.position == Position::Declaration)
            .map(|site| site.binding)
            .collect();
        sites.retain(|site| site.position != Position::Call && !declared.contains(&site.binding));
        sites
    }

    /// `tokens` as the user wrote them.
    pub fn restore(&self, tokens: TokenStream) -> TokenStream {
        self.spell(tokens, &|_| Spelling::Name)
    }

    /// The message of an `assert!` of `condition`, whose brackets are at `brackets`.
    pub fn failed_assertion(&self, brackets: Span, condition: TokenStream) -> String {
        let text = as_written(brackets, || self.restore(condition));
        let inside = text[1..text.len() - 1].trim().trim_end_matches(',');
        format!("assertion failed: {inside}")
    }

    /// Replaces each tag as `choose` says.
    pub fn spell(&self, tokens: TokenStream, choose: &dyn Fn(&Site) -> Spelling) -> TokenStream {
        edited(tokens, &mut |done, after| match done.last_mut() {
            Some(TokenTree::Literal(literal)) => self.restore_template(literal, choose),
            Some(TokenTree::Ident(tag)) => match self.get(tag).map(|site| (site, choose(site))) {
                None | Some((_, Spelling::Tag)) => {}
                Some((site, Spelling::Name)) => *tag = site.name.clone(),
                Some((site, Spelling::Expression(value))) => {
                    done.pop();
                    done.extend(replaced(site, value, done.last(), after));
                }
            },
            _ => {}
        })
    }

    fn restore_template(&self, literal: &mut Literal, choose: &dyn Fn(&Site) -> Spelling) {
        let stays = |id: &SiteId| matches!(choose(&self.sites[id.0]), Spelling::Tag);
        if !self.templates.is_empty()
            && let Lit::Str(tag) = Lit::new(literal.clone())
            && let Some((original, captures)) = self.templates.get(&tag.value())
            && !captures.iter().any(stays)
        {
            literal.clone_from(original);
        }
    }
}

/// What stands for `site` between these tokens, if its local is to be reached as `value`.
fn replaced(
    site: &Site,
    value: TokenStream,
    before: Option<&TokenTree>,
    after: &[TokenTree],
) -> TokenStream {
    let starts_a_field =
        is_punct(before, ',') || matches!(before, None | Some(TokenTree::Group(_)));
    match (site.position, &site.name) {
        // Lowering may have written the field out, or moved its value away.
        (Position::Shorthand, name) if is_punct(after.first(), ':') => code!(#name),
        (Position::Shorthand, name) if starts_a_field => code!(#name: #value),
        (Position::Shorthand | Position::Expression, _) => value,
        (Position::Declaration | Position::Token | Position::Call, name) => code!(#name),
    }
}
