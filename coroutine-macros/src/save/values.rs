//! The lines of an outline that say what goes into each local. The runtime follows them from a yield
//! or a held local back to the menus and constants behind it.

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Pat};

use super::constants::Found;
use super::cutter::Cutter;
use super::hints::is_literal;
use super::outline::Line;
use super::waits::{self, is_constant};
use crate::resolve::Position;
use crate::syntax::names::text;
use crate::syntax::patterns;
use crate::syntax::place::bare;

/// Stands for the function's result, as if that were a local.
pub(super) const RESULT: &str = "return";

/// A pattern, and the value that it takes apart.
pub(super) struct Declaration {
    /// The local at each place in the pattern, or `_`.
    pub names: Vec<String>,
    /// Hashes of the two without those names: exactly, and literals aside unless it is only a literal.
    origin: String,
}

/// Takes the names out of a pattern.
struct Anonymiser<'c, 's>(&'c mut Cutter<'s>, Vec<String>);

impl VisitMut for Anonymiser<'_, '_> {
    fn visit_pat_ident_mut(&mut self, pat: &mut syn::PatIdent) {
        if let Some(name) = self.0.add_local(&pat.ident) {
            self.1.push(name);
            (pat.ident, pat.mutability) = (Ident::new("_", Span::call_site()), None);
        }
        visit_mut::visit_pat_ident_mut(self, pat);
    }

    fn visit_pat_wild_mut(&mut self, _: &mut syn::PatWild) {
        self.1.push("_".into());
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token.get_or_insert_default();
        self.visit_pat_mut(&mut field.pat);
    }

    fn visit_expr_mut(&mut self, _: &mut Expr) {}
}

impl Cutter<'_> {
    /// The second local that is called `x` is `x'2` in an outline.
    fn add_local(&mut self, ident: &Ident) -> Option<String> {
        let (binding, name) = (self.sites.binding(ident)?, text(&self.sites.name(ident)));
        let unique = self.locals.entry(binding).or_insert_with(|| {
            let rank = self.namesakes.entry(name.clone()).or_default();
            *rank += 1;
            if *rank == 1 {
                name
            } else {
                format!("{name}'{rank}")
            }
        });
        Some(unique.clone())
    }

    /// The locals that `tokens` use. The world and `cx` are none.
    pub(super) fn locals_in(&self, tokens: impl ToTokens) -> Vec<String> {
        let mut names = Vec::new();
        for site in self.sites.within(tokens) {
            let name = self.locals.get(&site.binding);
            let is_use = site.position != Position::Declaration;
            names.extend(name.filter(|it| is_use && !names.contains(*it)).cloned());
        }
        names
    }

    pub(super) fn parameter(&mut self, name: &Ident) {
        let names = Vec::from_iter(self.add_local(name));
        let origin = self.words(name).exact();
        self.declare(Declaration { names, origin }, Line::default());
    }

    /// `value` must still have its blocks and yields.
    pub(super) fn declaration(&mut self, pat: &Pat, value: Option<&Expr>) -> Declaration {
        let mut pat = patterns::untyped(pat).clone();
        let pat = patterns::split_guard(&mut pat).0;
        let mut anonymiser = Anonymiser(self, Vec::new());
        anonymiser.visit_pat_mut(pat);
        let (names, words) = (anonymiser.1, self.words(code!(#pat = #value)));
        let maker = value.and_then(|value| self.maker(value));
        (self.makers).extend(names.iter().map(|name| (name.clone(), maker.clone())));
        if let ([name], Some(call)) = (&names[..], value.filter(|it| waits::callee(it).is_some())) {
            self.calls.insert(name.clone(), call.clone());
        }
        let origin = match value.is_none_or(is_literal) {
            true => words.exact(),
            false => format!("{}/{}", words.exact(), words.literals_aside()),
        };
        Declaration { names, origin }
    }

    /// `value` is the line for what goes into its locals.
    pub(super) fn declare(&mut self, Declaration { names, origin }: Declaration, mut value: Line) {
        value.set("origin", origin);
        self.assign(names, value);
    }

    pub(super) fn assign(&mut self, into: Vec<String>, mut value: Line) {
        if into.iter().any(|name| name != "_") {
            value.into = into;
            self.add("value", value);
        }
    }

    /// A line with the words of `expr`, and all that goes into it.
    pub(super) fn value(&self, expr: &Expr) -> Line {
        let mut line = Line::default();
        line.set("words", self.words(expr).floats_aside());
        self.add_sources(expr, &mut line);
        self.add_options(expr, &mut line);
        line
    }

    pub(super) fn add_sources(&self, expr: &Expr, line: &mut Line) {
        line.from.extend(self.locals_in(expr));
        line.set("boxes", Found::of(expr).boxed.join(","));
        line.probes.extend(self.probes.of(expr, code!(value)));
    }

    /// What an answer may be a position among, if `expr` goes into a menu.
    pub(super) fn add_options(&self, expr: &Expr, line: &mut Line) {
        let mut found = Found::of(expr);
        found.items.extend(is_addition(expr).then(|| expr.clone()));
        let (name, options) = match found.items.is_empty() {
            true => ("texts", found.strings),
            false => ("options", found.items),
        };
        let hashes = options.iter().map(|it| self.words(it).floats_aside());
        line.set(name, Vec::from_iter(hashes).join("."));
    }

    /// The calls that a wait may run by way of a wrapper, a box or one local, as it runs the `pay(5)` of
    /// `framed(pay(5))`.
    pub(super) fn wrapped<'e>(&'e self, wait: &'e Expr, is_written: bool) -> Vec<&'e Expr> {
        let (inside, is_written) = match bare(wait) {
            Expr::Path(it) if is_written => {
                let call = self.locals_in(it).pop().and_then(|it| self.calls.get(&it));
                (Vec::from_iter(call), false)
            }
            Expr::Call(call) if waits::parts(wait).is_empty() => {
                (call.args.iter().collect(), is_written)
            }
            Expr::MethodCall(call) => (vec![&*call.receiver], is_written),
            _ => return Vec::new(),
        };
        let with_own = |it: &'e Expr| {
            let own = Some(it).filter(|it| waits::may_be_a_script(it));
            own.into_iter().chain(self.wrapped(it, is_written))
        };
        inside.into_iter().flat_map(with_own).collect()
    }

    /// Tells the function, type, field or local that a wait comes from. `None` for a constant, which
    /// is known by its value, and for what can only be a number.
    pub(super) fn maker(&self, wait: &Expr) -> Option<String> {
        let hash = |tokens: TokenStream| Some(self.words(tokens).exact());
        match bare(waits::without_point(wait)) {
            Expr::Path(it) if is_constant(&it.path) => None,
            Expr::Path(it) => match (self.locals_in(it).first()).and_then(|it| self.makers.get(it))
            {
                Some(maker) => maker.clone(),
                None => hash(it.to_token_stream()),
            },
            Expr::Call(call) if waits::is_constant_signal(call) => None,
            Expr::Call(call) => hash(without_modules(&call.func)),
            Expr::MethodCall(call) => {
                let (receiver, method) = (self.maker(&call.receiver)?, &call.method);
                hash(code!(#receiver #method))
            }
            Expr::Field(field) => hash(field.to_token_stream()),
            Expr::Struct(value) => hash(value.path.segments.last().to_token_stream()),
            _ => None,
        }
    }
}

/// Whether it adds to the list that it is called on.
pub(super) fn is_addition(expr: &Expr) -> bool {
    const ADDING: [&str; 3] = ["push", "insert", "extend"];
    matches!(expr, Expr::MethodCall(call) if ADDING.iter().any(|it| call.method == it))
}

/// A function may move to another module.
fn without_modules(callee: &Expr) -> TokenStream {
    let Expr::Path(callee) = callee else {
        return callee.to_token_stream();
    };
    let mut segments = callee.path.segments.iter();
    let last = segments.next_back();
    let types = segments.filter(|it| text(&it.ident).starts_with(char::is_uppercase));
    code!(#(#types)* #last)
}
