//! The arguments of the attribute.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{LitStr, Path, Token, Type};

use super::outer::Outer;
use crate::errors::Errors;
use crate::syntax::{build, types};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    Coroutine,
    Generator,
}

impl Flavor {
    pub fn word(self) -> &'static str {
        match self {
            Self::Coroutine => "coroutine",
            Self::Generator => "generator",
        }
    }
}

pub struct Args {
    pub flavor: Flavor,
    /// The concrete type to define, in place of an `impl Trait`.
    pub name: Option<Ident>,
    pub local: bool,
    /// Whether the machine goes on the heap, under a type that does not contain its state.
    pub boxed: bool,
    /// Set by `save`.
    pub listing: Option<Listing>,
    pub outer: Outer,
    pub yields: Type,
    pub resume: Type,
    /// The hidden module of the runtime crate.
    pub private: TokenStream,
    runtime: TokenStream,
}

/// How a function with `save` is listed for `Registry::all`.
pub struct Listing {
    pub key: Ident,
    /// In place of its own.
    pub name: Option<LitStr>,
}

impl Args {
    pub fn parse(flavor: Flavor, tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut args = Self {
            flavor,
            name: None,
            local: false,
            boxed: false,
            listing: None,
            outer: Outer::default(),
            yields: build::unit_type(),
            resume: build::unit_type(),
            private: TokenStream::new(),
            runtime: crate::runtime::default_path(),
        };
        let keys = (|input: ParseStream<'_>| args.read(input, errors)).parse2(tokens);
        let keys = errors.check(keys).unwrap_or_default();
        let (given, runtime) = (|word| keys.iter().find(|key| *key == word), &args.runtime);
        args.private = quote!(#runtime::__private);
        if !args.is_coroutine() && given("yields").is_none() && errors.is_empty() {
            let message =
                "a generator must say what it yields, as in `#[co::generator(yields = u32)]`";
            errors.at(Span::call_site(), message);
        }
        if let (Some(local), false) = (given("local"), args.is_coroutine() || args.boxed) {
            let message = "only a `boxed` generator is required to be `Send`; remove `local`";
            errors.on(local, message);
        }
        if let (Some(boxed), Some(_)) = (given("boxed"), &args.name) {
            let message =
                "a `boxed` function has a type that cannot be named; remove `boxed` or `name =`";
            errors.on(boxed, message);
            args.boxed = false;
        }
        args
    }

    /// Returns the keys that are given.
    fn read(&mut self, input: ParseStream<'_>, errors: &mut Errors) -> syn::Result<Vec<Ident>> {
        let mut keys = Vec::new();
        while !input.is_empty() {
            let key = Ident::parse_any(input)?;
            match (key.to_string().as_str(), self.flavor) {
                ("name", _) => self.name = Some(value(input)?),
                ("crate", _) => self.runtime = value::<Path>(input)?.into_token_stream(),
                ("local", _) => self.local = true,
                ("boxed", _) => self.boxed = true,
                ("save", _) => {
                    let (key, name) = (key.clone(), any_value(input)?);
                    self.listing = Some(Listing { key, name });
                }
                ("__within", _) => self.outer = input.parse()?,
                ("yields", Flavor::Generator) => self.yields = value(input)?,
                ("resume", Flavor::Generator) => self.resume = value(input)?,
                (unknown, _) => {
                    errors.on(&key, unknown_argument(unknown, self.flavor));
                    // Guessing what was meant keeps the callers of the stand-in free of errors.
                    match (unknown.chars().next(), any_value(input)?) {
                        (Some('y'), Some(ty)) => self.yields = ty,
                        (Some('r'), Some(ty)) => self.resume = ty,
                        _ => {}
                    }
                }
            }
            if keys.contains(&key) && key != "__within" {
                errors.on(&key, format!("`{key}` is given twice"));
            }
            keys.push(key);
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(keys)
    }

    /// The attribute again, with `arguments`.
    pub fn attribute(&self, arguments: &TokenStream) -> TokenStream {
        let (runtime, name) = (&self.runtime, format_ident!("{}", self.flavor.word()));
        quote!(#[#runtime::#name(#arguments)])
    }

    /// The type that a resume yields.
    pub fn yielded(&self) -> TokenStream {
        match self.flavor {
            Flavor::Coroutine => code!(__co::Wait),
            Flavor::Generator => types::with_impl_inferred(&self.yields).into_token_stream(),
        }
    }

    pub fn is_coroutine(&self) -> bool {
        self.flavor == Flavor::Coroutine
    }

    /// Whether the machine is promised to be `Send`.
    pub fn is_send(&self) -> bool {
        (self.is_coroutine() || self.boxed) && !self.local
    }
}

fn value<T: syn::parse::Parse>(input: ParseStream<'_>) -> syn::Result<T> {
    input.parse::<Token![=]>()?;
    input.parse()
}

fn any_value<T: syn::parse::Parse>(input: ParseStream<'_>) -> syn::Result<Option<T>> {
    input.peek(Token![=]).then(|| value(input)).transpose()
}

fn unknown_argument(key: &str, flavor: Flavor) -> String {
    let known = match flavor {
        Flavor::Coroutine if key == "yields" || key == "resume" => {
            return format!(
                "a coroutine yields waits, so it has no `{key}`; for values, use `#[co::generator]`"
            );
        }
        Flavor::Coroutine => "`save`, `name = Type`, `boxed`, `local`",
        Flavor::Generator => "`yields = Type`, `resume = Type`, `save`, `name = Type`, `boxed`",
    };
    let word = flavor.word();
    format!("unknown argument `{key}`; a {word} takes {known} and `crate = path`")
}
