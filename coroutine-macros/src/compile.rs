//! The stages, in order.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Block;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;

use crate::analyse;
use crate::borrows::{self, lifetimes};
use crate::emit;
use crate::errors::Errors;
use crate::front::{
    Args, Context, Derives, Flavor, Function, Returns, Signature, levels, nesting, parse_body,
};
use crate::ir::PanicNeeds;
use crate::lower;
use crate::resolve;
use crate::save::fingerprint;
use crate::save::hints::Hints;
use crate::save::outline::Outline;
use crate::stand_in;
use crate::syntax::names::{Names, in_source};
use crate::syntax::normalise::{self, Normalise};
use crate::syntax::tokens::is_one_of;
use crate::syntax::{build, conditional, patterns, types};

pub fn expand(flavor: Flavor, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let mut args = Args::parse(flavor, arguments.clone(), &mut errors);
    let shallow = errors.check(nesting::check_tokens(item.clone())).is_some();
    let mut names = Names::beside(item.clone());
    if shallow
        && names.has("cfg")
        && let Some(copies) = conditional::split(&args.attribute(&arguments), &item)
    {
        return copies;
    }
    let mut function: Function = match syn::parse2(item.clone()) {
        Ok(function) => function,
        Err(error) => return not_a_function(flavor, &item, error),
    };
    let derives = Derives::extract(&mut function.attrs, &args, &mut errors);
    conditional::Strip.visit_signature_mut(&mut function.sig);
    let hints = Hints::extract(&mut function.attrs, &mut function.sig, &mut errors);
    let mut signature = Signature::parse(function.sig, &args, &mut names, &mut errors);
    if names.has("boxed") || names.has("boxed_clone") {
        signature.allow_boxing(function.body.clone().unwrap_or_default());
    }
    if derives.has_serde() && args.name.is_none() {
        signature.refuse_functions(&mut errors);
    }
    emit::check_name(&mut args, &signature, function.body.is_some(), &mut errors);

    let braces = (function.body.as_ref()).map_or(Span::call_site(), syn::spanned::Spanned::span);
    let written = function.body.clone().filter(|_| shallow);
    let prepare = |tokens| errors.check(prepare(tokens, &mut function.attrs, &signature, &names));
    let prepared = written.clone().and_then(prepare);
    if args.name.is_some() {
        // The body moves to an `impl`, so an `expect` could not be met in both places.
        for attr in &mut function.attrs {
            *attr = levels::as_allow(attr).unwrap_or_else(|| attr.clone());
        }
    }
    let (body, source) = (prepared.as_ref(), in_source(&signature.item.ident, item));
    let receiver = (signature.receiver.as_ref()).zip(signature.receiver_field.as_deref());
    let saved = body.filter(|_| derives.has_serde());
    let mut context = Context {
        returns: Returns::choose(body, &signature.output, args.yielded()),
        fingerprint: saved.map_or(String::new(), |it| fingerprint::of(it, receiver)),
        outline: Outline::default(),
        hints,
        attrs: function.attrs,
        vis: function.vis,
        args,
        derives,
        signature,
        braces,
        source,
        stand_in: None,
    };
    if function.body.is_none() {
        let declaration = emit::declaration(&context);
        return quote!(#errors #declaration);
    }
    let (is_rust, is_for_an_editor) = (prepared.is_some(), stand_in::is_for_an_editor());
    let machine = prepared.map(|body| compile(body, &mut context, &names, &mut errors));
    if let Some(machine) = machine.filter(|_| errors.is_empty() && !is_for_an_editor) {
        let listing = emit::listing::beside(&context);
        return quote!(#machine #listing);
    }
    let can_stand_in =
        |body: &_| is_for_an_editor || (is_rust && stand_in::draws_no_second_error(body));
    let error = errors.first().filter(|_| !is_for_an_editor);
    context.stand_in = (written.filter(can_stand_in)).map(|it| stand_in::of(it, &context, error));
    context.attrs.push(build::allow(code!(unused)));
    context.hints = Hints::default();
    // It fits any signature.
    let never = syn::Expr::Verbatim(code!(__co::only_for_types()));
    let empty = build::block_of(never, Span::call_site());
    let empty = compile(empty, &mut context, &names, &mut Errors::default());
    // An editor completes by comparing two expansions, of which one may have an error more.
    quote!(#empty #errors)
}

fn prepare(
    tokens: TokenStream,
    attrs: &mut Vec<syn::Attribute>,
    signature: &Signature,
    names: &Names,
) -> syn::Result<Block> {
    let mut body =
        (|input: ParseStream<'_>| parse_body(input, attrs)).parse2(normalise::open_lets(tokens))?;
    nesting::check_syntax(&body)?;
    if names.has("cfg") {
        conditional::Strip.visit_block_mut(&mut body);
    }
    let receiver = signature.receiver.as_ref();
    Normalise { receiver }.visit_block_mut(&mut body);
    if names.has("allow") || names.has("expect") {
        attrs.extend(levels::of_yielding_statements(&body));
    }
    Ok(body)
}

fn compile(
    mut body: Block,
    context: &mut Context,
    names: &Names,
    errors: &mut Errors,
) -> TokenStream {
    let mut names = names.clone();
    let parameters = parameter_names(&context.signature);
    let sites = resolve::resolve(&mut body, parameters.clone(), &mut names);
    context.hints.gather(&mut body, &parameters, &sites, errors);
    if context.derives.has_serde() {
        let gives_value = !types::is_unit(&context.signature.output);
        let stored = stored_names(&context.signature);
        context.outline = Outline::of(&body, &stored, gives_value, &sites);
    }
    let choices = lifetimes::Choices::of(&body, &sites);
    let lower = |body, needs, names: &mut _, errors: &mut _| {
        let (mut lowered, borrows) = lower::lower(body, context, &sites, needs, names, errors);
        borrows::apply(&mut lowered, borrows, context);
        lowered
    };
    let (none, mut ignored) = (PanicNeeds::default(), Errors::default());
    let trial =
        (names.has("defer")).then(|| lower(body.clone(), &none, &mut names.clone(), &mut ignored));
    let needs = trial.map(|it| analyse::plan(context, &it, &mut ignored).slots.panic_needs);
    let lowered = lower(body, needs.as_ref().unwrap_or(&none), &mut names, errors);
    let plan = analyse::plan(context, &lowered, errors);
    if !stand_in::is_for_an_editor() {
        let meeting = lifetimes::meeting(&choices, context, &plan);
        lifetimes::unify(meeting, context, &mut names);
    }
    let machine = emit::machine(context, &sites, &plan, errors);
    #[cfg(test)]
    assert!(sites.within(machine.clone()).is_empty(), "a tag is left");
    machine
}

fn parameter_names(signature: &Signature) -> Vec<syn::Ident> {
    let lent = [&signature.world, &signature.cx].into_iter().flatten();
    let lent = lent.filter_map(|lent| lent.name.clone());
    lent.chain(stored_names(signature)).collect()
}

/// Those of all parameters but the world and `cx`.
fn stored_names(signature: &Signature) -> Vec<syn::Ident> {
    let stored = signature.stored.iter().map(|stored| &stored.pat);
    let pats = stored.chain(signature.resume.iter().map(|(pat, _)| pat));
    let bound = pats.flat_map(patterns::let_bindings);
    bound.map(|binding| binding.ident).collect()
}

fn not_a_function(flavor: Flavor, item: &TokenStream, error: syn::Error) -> TokenStream {
    if item.clone().into_iter().any(|it| is_one_of(&it, &["fn"])) {
        return error.into_compile_error();
    }
    let message = format!(
        "`#[co::{}]` goes on a function; for an `impl` or a `mod` of them, write `#[coroutines]`",
        flavor.word()
    );
    let error = syn::Error::new(Span::call_site(), message).into_compile_error();
    quote!(#error #item)
}
