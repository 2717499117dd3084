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
use crate::syntax::{build, generated_at, patterns, types};

const ROLES: [&str; 3] = ["world", "cx", "resume"];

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
        Ok(Self {
            attrs: input.call(Attribute::parse_outer)?,
            vis: input.parse()?,
            sig: input.parse()?,
            body: match input.parse::<Option<Token![;]>>()? {
                Some(_) => None,
                None => Some(input.parse()?),
            },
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
    let stmts = content.call(Block::parse_within)?;
    Ok(Block { brace_token, stmts })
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
        let inputs = std::mem::take(&mut signature.item.inputs);
        for (position, mut input) in inputs.into_iter().enumerate() {
            let roles = take_roles(&mut input);
            let parameter = signature.split(position, input, names);
            if let Some(second) = roles.get(1) {
                errors.on(second, "a parameter has one role; remove this one");
            }
            match roles.first() {
                Some(role) => signature.add_lent(parameter, role, args, errors),
                None => signature.stored.push(parameter),
            }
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
        match &self.receiver_field {
            Some(field) if self.receiver.as_ref() == Some(name) => field.clone(),
            _ => crate::syntax::names::text(name),
        }
    }

    fn check_qualifiers(&mut self, args: &Args, errors: &mut Errors) {
        let word = args.flavor.word();
        if let Some(token) = self.item.asyncness.take() {
            let cause = "it suspends at `yield_!`; remove `async`";
            errors.on(token, format!("a {word} is not `async`: {cause}"));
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

    /// Adds a parameter that is not passed in the call.
    fn add_lent(&mut self, parameter: Stored, role: &Attribute, args: &Args, errors: &mut Errors) {
        let word = role.path().to_token_stream().to_string();
        let is_world = word == "world";
        let borrows =
            is_world && matches!(&role.meta, Meta::List(it) if it.tokens.to_string() == "lent");
        if !borrows && !matches!(role.meta, Meta::Path(_)) {
            let lent = is_world.then_some(", but for `#[world(lent)]`");
            let message = format!("`#[{word}]` takes no arguments{}", lent.unwrap_or(""));
            errors.on(&role.meta, message);
        }
        let is_repeated = match (word == "resume", args.is_coroutine()) {
            (true, false) => self.resume.replace((parameter.pat, parameter.ty)).is_some(),
            (false, true) => {
                let lent = Lent::new(parameter, &word, borrows, errors);
                match is_world {
                    true => self.world.replace(lent).is_some(),
                    false => self.cx.replace(lent).is_some(),
                }
            }
            (true, true) => {
                let message = "only a generator takes `#[resume]`; a coroutine is lent `#[world]` and `#[cx]`";
                return errors.on(role, message);
            }
            (false, false) => {
                let message =
                    format!("only a coroutine is lent `#[{word}]`; use `#[co::coroutine]`");
                return errors.on(role, message);
            }
        };
        if is_repeated {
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
                let this = build::named_type("Self", span);
                let ty = match &receiver.kind {
                    ReceiverKind::Typed(_, ty) => (**ty).clone(),
                    ReceiverKind::Reference(and_token, lifetime, mutability) => {
                        syn::parse_quote!(#and_token #lifetime #mutability #this)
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
                let plain = patterns::single_name(&pat).map(|it| it.ident.clone());
                let argument = plain.unwrap_or_else(|| {
                    let name = names.fresh(&format!("argument{}", position + 1));
                    Ident::new(&name, generated_at(pat.span()))
                });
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

fn take_roles(input: &mut FnArg) -> Vec<Attribute> {
    let (FnArg::Receiver(Receiver { attrs, .. }) | FnArg::Typed(syn::PatType { attrs, .. })) =
        input;
    let is_role = |it: &mut Attribute| ROLES.iter().any(|role| it.path().is_ident(role));
    attrs.extract_if(.., is_role).collect()
}

impl Lent {
    fn new(parameter: Stored, role: &str, borrows: bool, errors: &mut Errors) -> Self {
        let mut refuse = |at: &dyn ToTokens, why: &str| errors.on(at, format!("`#[{role}]` {why}"));
        let binding = patterns::single_name(&parameter.pat);
        if let Some(token) = binding.and_then(|it| it.mutability) {
            let why = "is lent afresh on every resume and cannot be reassigned; remove `mut`";
            refuse(&token, why);
        } else if binding.is_none() && !matches!(parameter.pat, Pat::Wild(_)) {
            let why = "needs a plain name or `_`; take it apart in the body";
            refuse(&parameter.pat, why);
        }
        let (mutable, pointee) = match types::bare(&parameter.ty) {
            Type::Reference(reference) => {
                if let Some(lifetime) = reference.lifetime.as_ref().filter(|it| it.ident != "_") {
                    refuse(lifetime, "is lent for one resume only; remove the lifetime");
                }
                (reference.mutability.is_some(), types::bare(&reference.elem))
            }
            other => {
                let example = if role == "cx" { "Cx<Game>" } else { "Game" };
                let why = format!("is lent, so its type is a reference, as in `&mut {example}`");
                refuse(other, &why);
                (true, other)
            }
        };
        Self {
            name: binding.map(|it| it.ident.clone()),
            mutable,
            has_attributes: parameter.has_attributes,
            pointee: pointee.clone(),
            borrows,
        }
    }
}
