//! Names inside the arguments of macros.
//!
//! Arguments that parse as expressions follow Rust's rules. Among other tokens, every word that could
//! be a local is taken for one.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::visit_mut::VisitMut;
use syn::{Expr, Lit, LitStr, Macro};

use super::Position;
use super::walk::Resolver;
use crate::syntax::format;
use crate::syntax::macros::{self, Arguments, Known, Suspension};
use crate::syntax::place::{single_name, string};
use crate::syntax::search::Search;
use crate::syntax::tokens::{edited, for_each, is_punct};

impl Resolver {
    pub fn call(&mut self, mac: &mut Macro) {
        if mac.path.get_ident().is_some() {
            self.tag(&mut mac.path.segments[0].ident, Position::Call);
        }
        let (known, tokens) = (Known::of(mac), mac.tokens.clone());
        let outer = self.in_unknown_macro;
        self.in_unknown_macro |= known.is_none();
        let mut parsed = None;
        self.scoped(|resolver| parsed = resolver.arguments(mac, known).ok());
        self.in_unknown_macro = outer;
        mac.tokens = match parsed {
            Some(parsed) => with_words_of(tokens, parsed),
            None => self.tokens(tokens, known == Some(Known::Inert)),
        };
    }

    /// A `panic!("..")` or `todo!("..")` that has code after it may be a game's own macro of that name.
    /// A tag keeps later stages from taking it for the standard one, which never returns.
    pub fn expect_return(&mut self, mac: &mut Macro) {
        if Known::of(mac) == Some(Known::Panic)
            && mac.path.get_ident().is_some()
            && !mac.tokens.is_empty()
            && !mac.needs_lowering()
        {
            let binding = self.new_binding();
            self.tag_as(&mut mac.path.segments[0].ident, binding, Position::Call);
        }
    }

    fn arguments(&mut self, mac: &Macro, known: Option<Known>) -> syn::Result<TokenStream> {
        match known {
            Some(Known::Inert) => Err(syn::Error::new_spanned(mac, "not expressions")),
            Some(Known::Defer) => {
                let stmts = &mut macros::parse_statements(mac)?.stmts;
                self.statements(stmts, false);
                Ok(code!(#(#stmts)*))
            }
            Some(Known::Matches) => {
                let (mut value, mut pat) = macros::parse_matches(mac.tokens.clone())?;
                self.visit_expr_mut(&mut value);
                self.visit_pat_mut(&mut pat);
                Ok(code!(#value, #pat))
            }
            Some(known) if known.suspends() || known == Known::Until => {
                let mut inside = Suspension::parse(mac)?;
                inside.exprs().for_each(|it| self.visit_expr_mut(it));
                Ok(inside.tokens())
            }
            _ => {
                let mut arguments = Arguments::parse(mac.tokens.clone())?;
                self.list(&mut arguments, known);
                Ok(arguments.tokens())
            }
        }
    }

    fn list(&mut self, arguments: &mut Arguments, known: Option<Known>) {
        let (operands, message) = arguments.split(known.unwrap_or(Known::Format));
        operands.iter_mut().for_each(|it| self.visit_expr_mut(it));
        if let (Some(_), [first, values @ ..]) = (known, &mut *message)
            && let Some(template) = string(first)
        {
            let mut named = Vec::new();
            for value in values {
                if let Expr::Assign(argument) = value {
                    named.extend(single_name(&argument.left).cloned());
                }
                self.visit_expr_mut(macros::format_value(value));
            }
            return self.template(template, &|_, name| !named.contains(name));
        }
        for argument in message {
            match string(argument) {
                Some(template) => self.template(template, &|_, _| true),
                None => self.scoped(|resolver| resolver.visit_expr_mut(argument)),
            }
        }
    }

    pub fn template(&mut self, template: &mut LitStr, counts: &dyn Fn(&Self, &Ident) -> bool) {
        let (text, mut captures) = (template.value(), Vec::new());
        for range in format::captures(&text) {
            if let Ok(mut name) = syn::parse_str::<Ident>(&text[range]) {
                name.set_span(template.span());
                if let Some(binding) = self.find(&name, "").filter(|_| counts(self, &name)) {
                    let site =
                        (self.sites).add(&name, binding, Position::Expression, &mut self.names);
                    captures.push(site.id);
                }
            }
        }
        if !captures.is_empty() {
            *template = self.sites.add_template(template, captures);
        }
    }

    /// Tags the words that could be locals.
    ///
    /// Where they are `doubtful`, as in `stringify!`, a word counts only if its local hides another.
    /// Otherwise a wrong guess leaves rustc with an unknown name, but there it would find the outer local.
    pub fn tokens(&mut self, tokens: TokenStream, doubtful: bool) -> TokenStream {
        edited(tokens, &mut |done, after| match done.split_last_mut() {
            Some((TokenTree::Ident(word), before)) if !doubtful || self.is_ambiguous(word) => {
                (position(before, after).into_iter()).for_each(|it| self.tag(word, it));
            }
            Some((TokenTree::Literal(literal), _)) => {
                if let Lit::Str(mut text) = Lit::new(literal.clone()) {
                    self.template(&mut text, &|it, name| !doubtful || it.is_ambiguous(name));
                    *literal = text.token();
                }
            }
            _ => {}
        })
    }
}

/// What a word between these tokens could be. A member, or a part of a path, is nothing of the body's.
fn position(before: &[TokenTree], after: &[TokenTree]) -> Option<Position> {
    let behind = |distance, symbol| is_punct(before.iter().rev().nth(distance), symbol);
    let ahead = |distance, symbol| is_punct(after.get(distance), symbol);
    let is_member = behind(0, '.') && !behind(1, '.');
    let in_path =
        (behind(0, ':') && behind(1, ':')) || (ahead(0, ':') && ahead(1, ':') && !behind(0, '#'));
    if is_member || in_path || behind(0, '$') || behind(0, '\'') {
        None
    } else if ahead(0, '!') && matches!(after.get(1), Some(TokenTree::Group(_))) {
        Some(Position::Call)
    } else {
        Some(Position::Token)
    }
}

/// `written` with the identifiers and strings of `printed`, which is the same after parsing. A macro
/// can tell the two apart, by their spacing, commas and invisible groups.
fn with_words_of(written: TokenStream, printed: TokenStream) -> TokenStream {
    let is_word = |token: &TokenTree| match token {
        TokenTree::Literal(literal) => matches!(Lit::new(literal.clone()), Lit::Str(_)),
        other => matches!(other, TokenTree::Ident(_)),
    };
    let (mut words, mut are_all_there) = (Vec::new(), true);
    for_each(printed.clone(), &mut |token, _| {
        words.extend(is_word(token).then(|| token.clone()));
    });
    let mut words = words.into_iter();
    let tagged = edited(written, &mut |done, _| {
        if done.pop_if(|it| is_word(it)).is_some() {
            are_all_there &= words.len() > 0;
            done.extend(words.next());
        }
    });
    // Parsing removes what is configured out.
    if are_all_there && words.len() == 0 {
        tagged
    } else {
        printed
    }
}
