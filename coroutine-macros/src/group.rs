//! `#[coroutines]`: gives the attributes inside an item their path and their `save`, before rustc
//! sees them.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote;

use crate::errors::Errors;
use crate::syntax::tokens::{is_one_of, is_punct, refill, respan};

pub fn expand(args: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let saves = args.to_string() == "save";
    if !args.is_empty() && !saves {
        let message =
            "`#[coroutines]` takes only `save`; give any other argument to each `#[coroutine]`";
        errors.on(&args, message);
    }
    let has = |words| item.clone().into_iter().any(|it| is_one_of(&it, words));
    if has(&["fn"]) || !has(&["impl", "mod", "trait"]) {
        let message = "`#[coroutines]` goes on an `impl`, a `trait` or an inline `mod`; on a function, write `#[co::coroutine]`";
        errors.at(proc_macro2::Span::call_site(), message);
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
                if is_punct(output.last(), ';') {
                    item_start = output.len();
                }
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
        let has_save = (written.clone().into_iter()).any(|it| is_one_of(&it, &["save"]));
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
    let keywords = ["fn", "mod", "impl", "trait"];
    let keyword = head.iter().find(|it| is_one_of(it, &keywords))?;
    let parsed = syn::parse2::<syn::ItemImpl>(quote!(#(#head)* {})).ok();
    let Some(item) = parsed.filter(|it| it.generics.params.is_empty()) else {
        return is_one_of(keyword, &["impl", "trait"]).then(|| quote!(_));
    };
    let (ty, path) = (item.self_ty, item.trait_.iter().map(|(path, _)| path));
    Some(quote!(#ty #(as #path)*))
}
