//! Turns the tree into tokens.

use proc_macro2::TokenStream;
use quote::ToTokens;

use super::tree::{Block, Node, Text, Watch};

pub fn print(nodes: &[Node]) -> TokenStream {
    code!(#(#nodes)*)
}

impl ToTokens for Text {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.tokens.to_tokens(tokens);
    }
}

impl ToTokens for Node {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Text(Text { tokens, .. }) | Self::Exit(tokens) => tokens.clone(),
            Self::Bound(..) => TokenStream::new(),
            Self::Reply(name, value) => code!(let mut #name = #value;),
            Self::Break(label) => code!(break #label;),
            Self::Watch(watch) => self::watch(watch),
            Self::Block(block) => self::block(block),
            Self::If(head, then, other) if other.is_empty() => code!(if #head { #(#then)* }),
            Self::If(head, then, other) => code!(if #head { #(#then)* } else { #(#other)* }),
            Self::Match(span, head, arms) => {
                if let [(item, then), (end, nothing)] = &arms[..]
                    && nothing.is_empty()
                    && end.tokens.to_string() == code!(__co::None).to_string()
                {
                    return tokens.extend(code_at!(*span=> if let #item = #head { #(#then)* }));
                }
                let patterns = arms.iter().map(|(pattern, _)| pattern);
                let bodies = arms.iter().map(|(_, body)| print(body));
                code_at!(*span=> match #head { #(#patterns => { #bodies })* })
            }
            Self::LetElse(head, otherwise) => code!(#head else { #(#otherwise)* };),
            // Inside a labelled block, a `break` that a macro hides is an error.
            Self::Loop(label, body) => code!(loop { #label: { #(#body)* } }),
            Self::Release(pattern, label, body) => code!(let #pattern = #label: { #(#body)* };),
        });
    }
}

fn block(block: &Block) -> TokenStream {
    let mut body = print(&block.body);
    if block.is_unsafe {
        body = code!(#[allow(unused_unsafe)] unsafe { #body };);
    }
    match &block.label {
        Some(label) if block.is_sealed => code!(#label: { #body } __co::bug();),
        Some(label) => code!(#label: { #body }),
        None if block.is_unsafe => body,
        None => code!({ #body }),
    }
}

fn watch(watch: &Watch) -> TokenStream {
    let (owner, rest) = (print(&watch.owner), print(&watch.rest));
    let (the_yield, label, gate) = (&watch.the_yield, &watch.label, &watch.gate);
    let leave = match (&watch.past, watch.rest.last()) {
        (Some(past), _) => code!(break #past;),
        (None, Some(Node::Exit(_) | Node::Watch(_))) => code!(),
        (None, _) => code!(__co::bug();),
    };
    let checked = code!(__co::ends::watch!(#the_yield; #owner #label: { #rest #leave } #gate););
    (watch.past.as_ref()).map_or(checked.clone(), |past| code!(#past: { #checked }))
}
