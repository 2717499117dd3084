//! `#[coroutines]`: gives the attributes inside an item their path, their `save` and what they have to
//! know of their `impl`, before rustc sees them.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote;

use crate::errors::Errors;
use crate::front::Outer;
use crate::syntax::tokens::{contains_one_of, is_one_of, is_punct, refill, respan};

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
    let item = group.qualify(item, None);
    quote!(#errors #item)
}

struct Qualifier {
    runtime: TokenStream,
    /// The word that each function is to be given.
    save: Option<TokenStream>,
}

impl Qualifier {
    /// Works on tokens, so that a syntax error in one function leaves the others alone. They stand
    /// `within` that `impl` or trait, if any.
    fn qualify(&self, tokens: TokenStream, within: Option<&Outer>) -> TokenStream {
        let (mut output, mut item_start) = (Vec::new(), 0);
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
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
                    let outer = Outer::of(&output[item_start..], &group);
                    // Those of `impl<T> Grid<T, { 2 * N }>` do not end the item.
                    if !is_punct(tokens.peek(), '>') && !is_punct(tokens.peek(), ',') {
                        item_start = output.len() + 1;
                    }
                    self.qualify(group.stream(), outer.as_ref())
                }
                // A function that came in as a macro's `$item`.
                Delimiter::None if contains_one_of(&group, &["coroutine", "generator"]) => {
                    self.qualify(group.stream(), within)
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

    fn attribute(&self, inner: TokenStream, within: Option<&Outer>) -> TokenStream {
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
        let (save, within) = (self.save.iter().filter(|_| !has_save), within.iter());
        match quote!(#(#save,)* #(#within,)*) {
            added if added.is_empty() => quote!(#runtime #inner),
            added => quote!(#runtime #(#path)*(#added #written)),
        }
    }
}
