//! The arguments of the attribute.

use proc_macro2::{Group, Ident, Span, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{LitStr, Path, Token, Type};

use crate::errors::Errors;
use crate::syntax::build;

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
    /// The type whose `impl` it is in, as `#[coroutines]` tells. It is `_` where that has no name.
    pub within: Option<TokenStream>,
}

impl Args {
    pub fn parse(flavor: Flavor, tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut given = Given::default();
        let outcome = (|input: ParseStream<'_>| given.parse(flavor, input, errors)).parse2(tokens);
        if let Err(error) = outcome {
            errors.push(error);
        }
        if flavor == Flavor::Generator && given.yields.is_none() && errors.is_empty() {
            errors.at(
                Span::call_site(),
                "a generator must say what it yields, as in `#[co::generator(yields = u32)]`",
            );
        }
        if let (Flavor::Generator, Some(local), None) = (flavor, &given.local, &given.boxed) {
            errors.on(
                local,
                "only a `boxed` generator is required to be `Send`; remove `local`",
            );
        }
        if let Some(boxed) = given.boxed.take_if(|_| given.name.is_some()) {
            errors.on(
                boxed,
                "a `boxed` function has a type that cannot be named; remove `boxed` or `name =`",
            );
        }
        let runtime = given
            .runtime
            .map_or_else(crate::runtime::default_path, Path::into_token_stream);
        Self {
            flavor,
            name: given.name,
            local: given.local.is_some(),
            boxed: given.boxed.is_some(),
            listing: given.save.map(|(key, name)| Listing {
                key,
                name,
                within: given.within,
            }),
            yields: given.yields.unwrap_or_else(build::unit_type),
            resume: given.resume.unwrap_or_else(build::unit_type),
            private: quote::quote!(#runtime::__private),
            runtime,
        }
    }

    /// The attribute again, with `arguments`.
    pub fn attribute(&self, arguments: &TokenStream) -> TokenStream {
        let (runtime, name) = (
            &self.runtime,
            Ident::new(self.flavor.word(), Span::call_site()),
        );
        quote::quote!(#[#runtime::#name(#arguments)])
    }

    /// The type that a resume yields.
    pub fn yielded(&self) -> TokenStream {
        match self.flavor {
            Flavor::Coroutine => code!(__co::Wait),
            Flavor::Generator => {
                crate::syntax::types::with_impl_inferred(&self.yields).into_token_stream()
            }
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

#[derive(Default)]
struct Given {
    name: Option<Ident>,
    local: Option<Ident>,
    boxed: Option<Ident>,
    save: Option<(Ident, Option<LitStr>)>,
    within: Option<TokenStream>,
    yields: Option<Type>,
    resume: Option<Type>,
    runtime: Option<Path>,
}

impl Given {
    fn parse(
        &mut self,
        flavor: Flavor,
        input: ParseStream<'_>,
        errors: &mut Errors,
    ) -> syn::Result<()> {
        while !input.is_empty() {
            let key = Ident::parse_any(input)?;
            let repeated = match (key.to_string().as_str(), flavor) {
                ("name", _) => self.name.replace(value(input)?).is_some(),
                ("crate", _) => self.runtime.replace(value(input)?).is_some(),
                ("local", _) => self.local.replace(key.clone()).is_some(),
                ("boxed", _) => self.boxed.replace(key.clone()).is_some(),
                ("save", _) => {
                    let name = input.peek(Token![=]).then(|| value(input)).transpose()?;
                    self.save.replace((key.clone(), name)).is_some()
                }
                ("__within", _) => self
                    .within
                    .replace(input.parse::<Group>()?.stream())
                    .is_some(),
                ("yields", Flavor::Generator) => self.yields.replace(value(input)?).is_some(),
                ("resume", Flavor::Generator) => self.resume.replace(value(input)?).is_some(),
                (unknown, _) => {
                    errors.on(&key, unknown_argument(unknown, flavor));
                    // Guessing what was meant keeps the callers of the stand-in free of errors.
                    let skipped = input
                        .peek(Token![=])
                        .then(|| value::<Type>(input))
                        .transpose()?;
                    match unknown.chars().next() {
                        Some('y') if self.yields.is_none() => self.yields = skipped,
                        Some('r') if self.resume.is_none() => self.resume = skipped,
                        _ => {}
                    }
                    false
                }
            };
            if repeated {
                errors.on(&key, format!("`{key}` is given twice"));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(())
    }
}

fn value<T: syn::parse::Parse>(input: ParseStream<'_>) -> syn::Result<T> {
    input.parse::<Token![=]>()?;
    input.parse()
}

fn unknown_argument(key: &str, flavor: Flavor) -> String {
    match (key, flavor) {
        ("yields" | "resume", Flavor::Coroutine) => {
            format!(
                "a coroutine yields waits, so it has no `{key}`; for values, use `#[co::generator]`"
            )
        }
        (_, Flavor::Coroutine) => {
            format!(
                "unknown argument `{key}`; a coroutine takes `save`, `name = Type`, `boxed`, `local` and `crate = path`"
            )
        }
        (_, Flavor::Generator) => format!(
            "unknown argument `{key}`; a generator takes `yields = Type`, `resume = Type`, `save`, `name = Type`, `boxed` and `crate = path`"
        ),
    }
}
