//! `#[save(..)]`, which says what a load does about a name that a save lacks.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, FnArg, Item, Lit, LitStr, Token, UnOp};

use crate::errors::Errors;
use crate::resolve::{Binding, Position, Site, Sites, resolve};
use crate::syntax::names::{Names, text};
use crate::syntax::place::bare;
use crate::syntax::tokens::contains_word;
use crate::syntax::{build, patterns};

const USAGE: &str = "`#[save]` takes `was = \"old_name\"`, `default` or `default = value`";

#[derive(Clone, Default)]
pub struct Hint {
    /// Former names, in the order that they are tried.
    pub was: Vec<String>,
    pub default: Option<TokenStream>,
}

#[derive(Default)]
pub struct Hints {
    pub function: Hint,
    /// By name.
    pub parameters: BTreeMap<String, Hint>,
    pub locals: BTreeMap<Binding, Hint>,
}

impl Hints {
    /// Takes those of the function and its parameters out of its head.
    pub fn extract(
        attrs: &mut Vec<Attribute>,
        sig: &mut syn::Signature,
        errors: &mut Errors,
    ) -> Self {
        let mut parameters = BTreeMap::new();
        let function = Hint::take(attrs, errors).unwrap_or_default();
        if let Some(default) = &function.default {
            let message =
                "a function has no default; its `#[save]` takes only `was = \"old_name\"`";
            errors.on(default, message);
        }
        for input in &mut sig.inputs {
            let (attrs, name) = match input {
                FnArg::Receiver(receiver) => (&mut receiver.attrs, Some("self_".into())),
                FnArg::Typed(typed) => {
                    let name = patterns::single_name(&typed.pat).map(|it| text(&it.ident));
                    (&mut typed.attrs, name)
                }
            };
            let Some(hint) = Hint::take(attrs, errors) else {
                continue;
            };
            let is_lent = |it: &Attribute| it.path().is_ident("world") || it.path().is_ident("cx");
            match (attrs.iter().any(is_lent), name) {
                (true, _) => errors.on(input, "the world and `cx` are not saved; remove `#[save]`"),
                (_, None) => errors.on(input, "`#[save]` goes on a parameter that is one name"),
                (_, Some(name)) => _ = parameters.insert(name, hint),
            }
        }
        Self {
            function,
            parameters,
            locals: BTreeMap::new(),
        }
    }

    /// Takes those of the `let`s out of a resolved body.
    pub fn gather(
        &mut self,
        body: &mut Block,
        parameters: &[Ident],
        sites: &Sites,
        errors: &mut Errors,
    ) {
        let hinted = |it| Some((sites.binding(it)?, self.parameters.get(&text(it))?.clone()));
        let mut gatherer = Gatherer {
            locals: parameters.iter().filter_map(hinted).collect(),
            names: [parameters, &[Ident::new("self", Span::call_site())]].concat(),
            sites,
            errors,
        };
        gatherer.visit_block_mut(body);
        let names = gatherer.names;
        self.locals = gatherer.locals;
        let defaults = self.locals.values().filter_map(|it| it.default.clone());
        let defaults = defaults.filter_map(|tokens| syn::parse2(tokens).ok());
        for value in defaults.filter(|it| !is_literal(it)) {
            let mut value = build::block_of(value, Span::call_site());
            let sites = resolve(&mut value, names.clone(), &mut Names::default());
            // Among tokens that are not expressions, a word may as well be a key.
            let is_a_use = |it: &&Site| {
                it.position != Position::Token || !contains_word(&value, &it.tag.to_string())
            };
            if let Some(Site { name, .. }) = sites.free_in(&value).into_iter().find(is_a_use) {
                errors.on(name, format!("a default is worked out during a load, where there is no `{name}`; it can name no local, nor the world or `cx`"));
            }
        }
    }
}

impl Hint {
    /// The `clone` of its local in an `until!` or a `tween!`, in a tuple struct that knows of it.
    pub fn around(&self, clone: &TokenStream) -> TokenStream {
        let was = &self.was;
        let default = (self.default.as_ref()).map_or(code!(None), |it| code!(Some(#it)));
        code!(__co::saved::hinted(#clone, || (&[#(#was),*], __co::#default)))
    }

    fn take(attrs: &mut Vec<Attribute>, errors: &mut Errors) -> Option<Self> {
        let mut found = None;
        for attr in attrs.extract_if(.., |attr| attr.path().is_ident("save")) {
            let hint: &mut Self = found.get_or_insert_default();
            if !matches!(&attr.meta, syn::Meta::List(list) if !list.tokens.is_empty()) {
                errors.on(&attr, USAGE);
            } else if let Err(error) = attr.parse_nested_meta(|meta| hint.add(&meta)) {
                errors.push(error);
            }
        }
        found
    }

    fn add(&mut self, meta: &syn::meta::ParseNestedMeta<'_>) -> syn::Result<()> {
        if meta.path.is_ident("was") {
            let name: LitStr = meta.value()?.parse()?;
            self.was.push(name.value().trim_start_matches("r#").into());
        } else if !meta.path.is_ident("default") {
            return Err(meta.error(USAGE));
        } else if self.default.is_some() {
            return Err(meta.error("there is a `default` already"));
        } else if meta.input.peek(Token![=]) {
            self.default = Some(meta.value()?.parse::<Expr>()?.into_token_stream());
        } else {
            self.default = Some(code_at!(meta.path.span()=> __co::Default::default()));
        }
        Ok(())
    }
}

struct Gatherer<'g> {
    locals: BTreeMap<Binding, Hint>,
    /// Of all the function's variables.
    names: Vec<Ident>,
    sites: &'g Sites,
    errors: &'g mut Errors,
}

impl VisitMut for Gatherer<'_> {
    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let written = Hint::take(&mut local.attrs, self.errors);
        let name = patterns::single_name(&local.pat);
        let is_constant = name.is_some_and(|name| name.mutability.is_none());
        let value = local.init.as_ref().map(|init| &*init.expr);
        let literal = value.filter(|value| is_constant && is_literal(value));
        match name.and_then(|name| self.sites.binding(&name.ident)) {
            Some(binding) if written.is_some() || literal.is_some() => {
                let mut hint = written.unwrap_or_default();
                hint.default = hint.default.or(literal.map(ToTokens::to_token_stream));
                self.locals.insert(binding, hint);
            }
            None if written.is_some() => {
                let pat = self.sites.restore(local.pat.to_token_stream());
                self.errors.on(pat, "`#[save]` goes on a `let` of one name");
            }
            _ => {}
        }
        visit_mut::visit_local_mut(self, local);
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        (self.names).extend(self.sites.get(&binding.ident).map(|it| it.name.clone()));
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    /// A `let` has taken its own before.
    fn visit_attributes_mut(&mut self, attrs: &mut Vec<Attribute>) {
        for attr in attrs.extract_if(.., |attr| attr.path().is_ident("save")) {
            let message = "`#[save]` goes on a `let`, a parameter or the function";
            self.errors.on(attr, message);
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

pub(super) fn is_literal(value: &Expr) -> bool {
    match bare(value) {
        Expr::Lit(it) => !matches!(it.lit, Lit::ByteStr(_) | Lit::CStr(_)),
        Expr::Unary(it) => matches!((it.op, bare(&it.expr)), (UnOp::Neg(_), Expr::Lit(_))),
        _ => false,
    }
}
