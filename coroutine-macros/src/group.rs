//! `#[coroutines]`: gives the attributes inside an item their path and their `save`, before rustc
//! sees them.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use crate::errors::Errors;
use crate::syntax::tokens::{is_punct, refill, respan};

pub fn expand(args: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let saves = args.to_string() == "save";
    if !args.is_empty() && !saves {
        errors.on(
            &args,
            "`#[coroutines]` takes only `save`; give any other argument to each `#[coroutine]`",
        );
    }
    let is_container = item.clone().into_iter().any(
        |token| matches!(token, TokenTree::Ident(word) if word == "impl" || word == "mod" || word == "trait"),
    );
    let is_function = item
        .clone()
        .into_iter()
        .any(|token| matches!(token, TokenTree::Ident(word) if word == "fn"));
    if is_function || !is_container {
        errors.at(
            proc_macro2::Span::call_site(),
            "`#[coroutines]` goes on an `impl`, a `trait` or an inline `mod`; on a function, write `#[co::coroutine]`",
        );
    }
    let group = Qualifier {
        runtime: crate::runtime::default_path(),
        save: Some(args).filter(|_| saves),
    };
    let item = crate::front::outer::Outer::tell(group.qualify(item, None));
    quote!(#errors #item)
}

struct Qualifier {
    runtime: TokenStream,
    /// The word that each function is to be given.
    save: Option<TokenStream>,
}

impl Qualifier {
    /// Works on tokens, so that a syntax error in one function leaves the others alone. They stand
    /// `within` the `impl` or the trait of that type, if any.
    fn qualify(&self, tokens: TokenStream, within: Option<&TokenStream>) -> TokenStream {
        let (mut output, mut item_start) = (Vec::new(), 0);
        for token in tokens {
            let TokenTree::Group(group) = token else {
                output.push(token);
                item_start = if is_punct(output.last(), ';') {
                    output.len()
                } else {
                    item_start
                };
                continue;
            };
            let inner = match group.delimiter() {
                Delimiter::Bracket if is_punct(output.last(), '#') => {
                    self.attribute(group.stream(), within)
                }
                Delimiter::Brace => {
                    let head = &output[std::mem::replace(&mut item_start, output.len() + 1)..];
                    self.qualify(group.stream(), owner(head).as_ref())
                }
                _ => {
                    output.push(group.into());
                    continue;
                }
            };
            output.push(refill(&group, inner));
        }
        output.into_iter().collect()
    }

    fn attribute(&self, inner: TokenStream, within: Option<&TokenStream>) -> TokenStream {
        let mut path: Vec<_> = inner.clone().into_iter().collect();
        let written = match path.pop_if(|last| matches!(last, TokenTree::Group(_))) {
            Some(TokenTree::Group(arguments)) => arguments.stream(),
            _ => TokenStream::new(),
        };
        let Some(TokenTree::Ident(name)) = path.last() else {
            return inner;
        };
        if name != "coroutine" && name != "generator" {
            return inner;
        }
        let runtime = &self.runtime;
        let runtime = (path.len() == 1).then(|| respan(quote!(#runtime::), name.span()));
        let has_save = (written.clone().into_iter())
            .any(|it| matches!(it, TokenTree::Ident(word) if word == "save"));
        if !has_save && self.save.is_none() {
            return quote!(#runtime #inner);
        }
        let (save, within) = (self.save.iter().filter(|_| !has_save), within.iter());
        quote!(#runtime #(#path)*(#(#save,)* #(__within(#within),)* #written))
    }
}

/// What stands for `Self` in the items after `head`, if they are associated ones. It is `_` in a trait
/// and in a generic `impl`.
fn owner(head: &[TokenTree]) -> Option<TokenStream> {
    let keyword = head.iter().find_map(|token| match token {
        TokenTree::Ident(word) => ["fn", "mod", "impl", "trait"]
            .into_iter()
            .find(|it| word == it),
        _ => None,
    })?;
    let parsed =
        (keyword == "impl").then(|| syn::parse2::<syn::ItemImpl>(quote!(#(#head)* {})).ok());
    match parsed.flatten().filter(|it| it.generics.params.is_empty()) {
        Some(syn::ItemImpl {
            self_ty,
            trait_: Some((path, _)),
            ..
        }) => Some(quote!(#self_ty as #path)),
        Some(inherent) => Some(inherent.self_ty.into_token_stream()),
        None => ["impl", "trait"].contains(&keyword).then(|| quote!(_)),
    }
}
