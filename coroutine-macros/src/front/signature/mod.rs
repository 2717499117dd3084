//! The annotated function, with its parameters sorted into stored and lent ones.

mod parameters;
mod world;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{
    Attribute, Block, FnArg, Meta, Pat, Receiver, ReceiverKind, ReturnType, Token, Type, Visibility,
};

use crate::errors::Errors;
use crate::front::args::Args;
use crate::syntax::names::Names;
use crate::syntax::{build, types};

/// A free function, a method, or the declaration of one in a trait.
pub struct Function {
    pub attrs: Vec<Attribute>,
    pub vis: Visibility,
    pub sig: syn::Signature,
    /// Parsed apart, so that a syntax error in it still leaves a stand-in.
    pub body: Option<TokenStream>,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attrs, vis, sig) = (
            input.call(Attribute::parse_outer)?,
            input.parse()?,
            input.parse()?,
        );
        let body = match input.parse::<Option<Token![;]>>()? {
            Some(_) => None,
            None => Some(input.parse()?),
        };
        Ok(Self {
            attrs,
            vis,
            sig,
            body,
        })
    }
}

/// Parses `{ .. }`, moving its inner attributes to the function.
pub fn parse_body(input: ParseStream<'_>, attrs: &mut Vec<Attribute>) -> syn::Result<Block> {
    let content;
    let brace_token = syn::braced!(content in input);
    for mut attr in content.call(Attribute::parse_inner)? {
        attr.style = syn::AttrStyle::Outer;
        attrs.push(attr);
    }
    Ok(Block {
        brace_token,
        stmts: content.call(Block::parse_within)?,
    })
}

/// A parameter that is passed in the call.
pub struct Stored {
    /// As it stands in the signature that callers see.
    pub declaration: TokenStream,
    /// Its name there.
    pub argument: Ident,
    /// What the body binds it to.
    pub pat: Pat,
    pub ty: Type,
    pub has_attributes: bool,
}

/// `#[world]` or `#[cx]`.
pub struct Lent {
    pub name: Option<Ident>,
    pub mutable: bool,
    pub has_attributes: bool,
    pub pointee: Type,
    /// `#[world(lent)]`: it is a struct that borrows.
    pub borrows: bool,
}

pub struct Signature {
    /// The original, with the type parameter for the world added where one is needed.
    pub item: syn::Signature,
    pub stored: Vec<Stored>,
    pub world: Option<Lent>,
    pub cx: Option<Lent>,
    pub resume: Option<(Pat, Type)>,
    pub world_type: Type,
    /// Whether `world_type` is an added parameter, which comes last.
    pub any_world: bool,
    pub output: Type,
    /// The arguments that have drawn an error. The stand-in does not hold them, so they draw no more.
    pub refused: Vec<Ident>,
    /// What the body calls `self`, which a closure cannot bind.
    pub receiver: Option<Ident>,
    /// What a save calls it.
    pub receiver_field: Option<String>,
}

impl Signature {
    pub fn parse(
        item: syn::Signature,
        args: &Args,
        names: &mut Names,
        errors: &mut Errors,
    ) -> Self {
        let output = match &item.output {
            ReturnType::Default => build::unit_type(),
            ReturnType::Type(_, ty) if matches!(types::bare(ty), Type::Never(_)) => {
                let private = &args.private;
                Type::Verbatim(quote!(#private::Infallible))
            }
            ReturnType::Type(_, ty) => (**ty).clone(),
        };
        let mut signature = Self {
            item,
            stored: Vec::new(),
            world: None,
            cx: None,
            resume: None,
            world_type: build::unit_type(),
            any_world: false,
            refused: Vec::new(),
            output,
            receiver: None,
            receiver_field: None,
        };
        signature.check_qualifiers(args, errors);
        for (position, input) in std::mem::take(&mut signature.item.inputs)
            .into_iter()
            .enumerate()
        {
            signature.add(position, input, args, names, errors);
        }
        if args.is_coroutine() {
            signature.find_world_type(args, errors);
        }
        if args.boxed {
            signature.outlive_the_box();
        }
        signature
    }

    /// What a save calls the local `name`.
    pub fn saved_name(&self, name: &Ident) -> String {
        let receiver = self
            .receiver_field
            .clone()
            .filter(|_| self.receiver.as_ref() == Some(name));
        receiver.unwrap_or_else(|| crate::syntax::names::text(name))
    }

    fn check_qualifiers(&mut self, args: &Args, errors: &mut Errors) {
        let word = args.flavor.word();
        if let Some(token) = self.item.asyncness.take() {
            errors.on(
                token,
                format!("a {word} is not `async`: it suspends at `yield_!`; remove `async`"),
            );
        }
        if let Some(token) = self.item.constness.take() {
            errors.on(token, format!("a {word} cannot be a `const fn`"));
        }
        if let Some(abi) = self.item.abi.take() {
            errors.on(abi, format!("a {word} cannot be an `extern` function"));
        }
        if let Some(variadic) = self.item.variadic.take() {
            errors.on(variadic, format!("a {word} cannot be variadic"));
        }
    }

    fn add(
        &mut self,
        position: usize,
        mut input: FnArg,
        args: &Args,
        names: &mut Names,
        errors: &mut Errors,
    ) {
        let (FnArg::Receiver(Receiver { attrs, .. }) | FnArg::Typed(syn::PatType { attrs, .. })) =
            &mut input;
        let is_role = |attr: &mut Attribute| {
            ["world", "cx", "resume"]
                .iter()
                .any(|role| attr.path().is_ident(role))
        };
        let roles: Vec<_> = attrs.extract_if(.., is_role).collect();
        let parameter = self.split(position, input, names);
        if let Some(second) = roles.get(1) {
            errors.on(second, "a parameter has one role; remove this one");
        }
        let Some(role) = roles.first() else {
            return self.stored.push(parameter);
        };
        let word = role.path().to_token_stream().to_string();
        let borrows = match &role.meta {
            Meta::Path(_) => false,
            Meta::List(list) if word == "world" && list.tokens.to_string() == "lent" => true,
            other => {
                let lent = if word == "world" {
                    ", but for `#[world(lent)]`"
                } else {
                    ""
                };
                errors.on(other, format!("`#[{word}]` takes no arguments{lent}"));
                false
            }
        };
        let repeated = match (word.as_str(), args.is_coroutine()) {
            ("world", true) => self
                .world
                .replace(Lent::new(parameter, &word, borrows, errors))
                .is_some(),
            ("cx", true) => self
                .cx
                .replace(Lent::new(parameter, &word, borrows, errors))
                .is_some(),
            ("resume", false) => self.resume.replace((parameter.pat, parameter.ty)).is_some(),
            (_, true) => return errors.on(
                role,
                "only a generator takes `#[resume]`; a coroutine is lent `#[world]` and `#[cx]`",
            ),
            (_, false) => {
                return errors.on(
                    role,
                    format!("only a coroutine is lent `#[{word}]`; use `#[co::coroutine]`"),
                );
            }
        };
        if repeated {
            errors.on(role, format!("only one parameter can be `#[{word}]`"));
        }
    }

    fn split(&mut self, position: usize, input: FnArg, names: &mut Names) -> Stored {
        match input {
            FnArg::Receiver(mut receiver) => {
                let span = receiver.self_token.span;
                let name = Ident::new(&names.fresh("this"), span);
                self.receiver_field = Some(names.fresh("self_"));
                self.receiver = Some(name.clone());
                let this = build::path_type(Ident::new("Self", span));
                let ty = match &receiver.kind {
                    ReceiverKind::Typed(_, ty) => (**ty).clone(),
                    ReceiverKind::Reference(and_token, lifetime, mutability) => {
                        Type::Reference(syn::TypeReference {
                            attrs: Vec::new(),
                            and_token: *and_token,
                            lifetime: lifetime.clone(),
                            mutability: *mutability,
                            elem: Box::new(this),
                        })
                    }
                    _ => this,
                };
                let pat = build::binding(name, receiver.mutability.take());
                Stored {
                    declaration: receiver.to_token_stream(),
                    argument: Ident::new("self", span),
                    pat,
                    ty,
                    has_attributes: true,
                }
            }
            FnArg::Typed(syn::PatType { attrs, pat, ty, .. }) => {
                let argument = match &*pat {
                    Pat::Ident(binding) if binding.subpat.is_none() && binding.by_ref.is_none() => {
                        binding.ident.clone()
                    }
                    _ => Ident::new(
                        &names.fresh(&format!("argument{}", position + 1)),
                        crate::syntax::generated_at(pat.span()),
                    ),
                };
                Stored {
                    declaration: quote!(#(#attrs)* #argument),
                    argument,
                    pat: *pat,
                    ty: *ty,
                    has_attributes: !attrs.is_empty(),
                }
            }
        }
    }
}

impl Lent {
    fn new(parameter: Stored, role: &str, borrows: bool, errors: &mut Errors) -> Self {
        let name = match &parameter.pat {
            Pat::Wild(_) => None,
            Pat::Ident(binding) if binding.subpat.is_none() && binding.by_ref.is_none() => {
                if let Some(mutability) = binding.mutability {
                    errors.on(mutability, format!("`#[{role}]` is lent afresh on every resume and cannot be reassigned; remove `mut`"));
                }
                Some(binding.ident.clone())
            }
            pattern => {
                errors.on(
                    pattern,
                    format!("`#[{role}]` needs a plain name or `_`; take it apart in the body"),
                );
                None
            }
        };
        let (mutable, pointee) = match types::bare(&parameter.ty) {
            Type::Reference(reference) => {
                if let Some(lifetime) = reference
                    .lifetime
                    .as_ref()
                    .filter(|lifetime| lifetime.ident != "_")
                {
                    errors.on(
                        lifetime,
                        format!("`#[{role}]` is lent for one resume only; remove the lifetime"),
                    );
                }
                (
                    reference.mutability.is_some(),
                    types::bare(&reference.elem).clone(),
                )
            }
            other => {
                let example = if role == "cx" {
                    "&mut Cx<Game>"
                } else {
                    "&mut Game"
                };
                errors.on(
                    other,
                    format!("`#[{role}]` is lent, so its type is a reference, as in `{example}`"),
                );
                (true, other.clone())
            }
        };
        Self {
            name,
            mutable,
            has_attributes: parameter.has_attributes,
            pointee,
            borrows,
        }
    }
}
