//! The macros whose meaning is known.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Lifetime, Macro, Pat, Token};

use super::tokens::is_punct;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Known {
    Yield,
    YieldFrom,
    WaitUntil,
    WaitWhile,
    Landing,
    Defer,
    Until,
    Tween,
    /// A format string and its arguments.
    Format,
    /// The same, and it never returns.
    Panic,
    /// A destination, then a format string.
    Write,
    /// A condition, then a message that is evaluated only on failure.
    Assert,
    /// Two borrowed operands, then such a message.
    AssertCompare,
    /// Operands taken by value, as in `vec!`.
    Values,
    Matches,
    /// Its tokens are never evaluated.
    Inert,
}

impl Known {
    pub fn of(mac: &Macro) -> Option<Self> {
        let segments = &mac.path.segments;
        let (first, last) = (&segments.first()?.ident, &segments.last()?.ident);
        // A program may have a `landing!` of its own, which takes no label.
        if last == "landing" && !is_punct(mac.tokens.clone().into_iter().next().as_ref(), '\'') {
            return None;
        }
        if segments.len() == 1 || first == "std" || first == "core" || first == "alloc" {
            return Self::named(last).filter(|known| *known != Self::Inert || fits_inert(mac));
        }
        // Other crates have a `defer!` too.
        let is_ours = first.to_string().starts_with("coroutine");
        Self::own(last).filter(|known| is_ours || known.suspends())
    }

    pub fn named(name: &Ident) -> Option<Self> {
        Some(match name.to_string().as_str() {
            "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" => Self::Format,
            "panic" | "unreachable" | "todo" | "unimplemented" => Self::Panic,
            "write" | "writeln" => Self::Write,
            "assert" | "debug_assert" => Self::Assert,
            "assert_eq" | "assert_ne" => Self::AssertCompare,
            "debug_assert_eq" | "debug_assert_ne" => Self::AssertCompare,
            "vec" | "dbg" => Self::Values,
            "matches" => Self::Matches,
            "stringify" | "concat" | "cfg" | "line" | "column" | "file" | "module_path" | "env"
            | "option_env" | "include_str" | "include_bytes" | "compile_error" => Self::Inert,
            _ => return Self::own(name),
        })
    }

    /// One of this library's.
    pub fn own(name: &Ident) -> Option<Self> {
        Some(match name.to_string().as_str() {
            "yield_" => Self::Yield,
            "yield_from" => Self::YieldFrom,
            "wait_until" => Self::WaitUntil,
            "wait_while" => Self::WaitWhile,
            "landing" => Self::Landing,
            "defer" => Self::Defer,
            "until" => Self::Until,
            "tween" => Self::Tween,
            _ => return None,
        })
    }

    pub fn suspends(self) -> bool {
        use Known::{Landing, WaitUntil, WaitWhile, Yield, YieldFrom};
        matches!(self, Yield | YieldFrom | WaitUntil | WaitWhile | Landing)
    }

    /// Whether it is a standard macro whose arguments are expressions of the body.
    pub fn is_standard(self) -> bool {
        !self.suspends() && !matches!(self, Self::Defer | Self::Until | Self::Tween | Self::Inert)
    }
}

/// Whether the standard macro of this name could take these arguments. If not, it is the user's.
fn fits_inert(mac: &Macro) -> bool {
    let is_text = |argument: &Expr| match argument {
        Expr::Unary(negative) => matches!(*negative.expr, Expr::Lit(_)),
        other => matches!(other, Expr::Lit(_) | Expr::Macro(_)),
    };
    match name(mac).as_str() {
        "stringify" => true,
        "cfg" => mac.tokens.clone().into_iter().all(|token| {
            !matches!(token, TokenTree::Punct(punct) if !matches!(punct.as_char(), '=' | ','))
        }),
        "line" | "column" | "file" | "module_path" => mac.tokens.is_empty(),
        _ => Arguments::parse(mac.tokens.clone()).is_ok_and(|it| it.list.iter().all(is_text)),
    }
}

pub fn name(mac: &Macro) -> String {
    let last = mac.path.segments.last();
    last.map(|it| it.ident.to_string()).unwrap_or_default()
}

/// Whether it is a `yield_!`, or another call that suspends.
pub fn is_a_yield(expr: &Expr) -> bool {
    matches!(expr, Expr::Macro(call) if Known::of(&call.mac).is_some_and(Known::suspends))
}

/// Whether it is `#[again]`.
pub fn look_up_mark(attribute: &syn::Attribute) -> bool {
    matches!(&attribute.meta, syn::Meta::Path(path) if path.is_ident("again"))
}

pub fn is_look_up(local: &syn::Local) -> bool {
    local.attrs.iter().any(look_up_mark)
}

/// Expressions between commas, or the `value; count` of `vec!`.
#[derive(Default)]
pub struct Arguments {
    pub list: Vec<Expr>,
    repeat: bool,
}

impl Arguments {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let parser = |input: ParseStream<'_>| {
            let mut arguments = Self::default();
            while !input.is_empty() {
                arguments.list.push(input.parse()?);
                if arguments.list.len() == 1 && input.parse::<Option<Token![;]>>()?.is_some() {
                    arguments.repeat = true;
                    arguments.list.push(input.parse()?);
                    break;
                } else if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok(arguments)
        };
        let mut arguments = parser.parse2(tokens.clone())?;
        let list = &mut arguments.list;
        fragment(&tokens, |pass| {
            list.iter_mut().for_each(|it| pass.visit_expr_mut(it))
        });
        Ok(arguments)
    }

    /// Those before the format string of a `known` macro, and the rest.
    pub fn split(&mut self, known: Known) -> (&mut [Expr], &mut [Expr]) {
        let leading = match known {
            Known::Write | Known::Assert => 1,
            Known::AssertCompare => 2,
            Known::Values => usize::MAX,
            _ => 0,
        };
        let leading = leading.min(self.list.len());
        self.list.split_at_mut(leading)
    }

    pub fn tokens(&self) -> TokenStream {
        let list = &self.list;
        match self.repeat {
            true => code!(#(#list);*),
            false => code!(#(#list),*),
        }
    }
}

/// The value of a format argument, which may be written `name = value`.
pub fn format_value(argument: &mut Expr) -> &mut Expr {
    match argument {
        Expr::Assign(named) => &mut named.right,
        positional => positional,
    }
}

/// `matches!(value, pattern if guard)` as the `match` that it stands for.
pub fn parse_matches(tokens: TokenStream) -> syn::Result<(Expr, Pat)> {
    let parser = |input: ParseStream<'_>| {
        let value = input.parse()?;
        input.parse::<Token![,]>()?;
        let mut pat = Pat::parse_multi_with_leading_vert(input)?;
        if let Some(if_token) = input.parse()? {
            pat = super::build::guarded(pat, if_token, input.parse()?);
        }
        input.parse::<Option<Token![,]>>()?;
        Ok((value, pat))
    };
    let (mut value, mut pat) = parser.parse2(tokens.clone())?;
    fragment(&tokens, |visitor| {
        visitor.visit_expr_mut(&mut value);
        visitor.visit_pat_mut(&mut pat);
    });
    Ok((value, pat))
}

/// The statements inside a `defer!`.
pub fn parse_statements(mac: &Macro) -> syn::Result<syn::Block> {
    let stmts = mac.parse_body_with(syn::Block::parse_within)?;
    let mut block = super::build::block(stmts, mac.delimiter.span().join());
    fragment(&mac.tokens, |visitor| visitor.visit_block_mut(&mut block));
    Ok(block)
}

/// The inside of `yield_!('name: operand)`, `wait_until!(test => value)` and their kin.
#[derive(Default)]
pub struct Suspension {
    pub name: Option<Lifetime>,
    pub operands: Vec<Expr>,
    pub value: Option<Expr>,
}

impl Suspension {
    pub fn parse(mac: &Macro) -> syn::Result<Self> {
        let (mut this, is_landing) = (Self::default(), Known::of(mac) == Some(Known::Landing));
        let parser = |input: ParseStream<'_>| {
            let name: Option<Lifetime> = input.parse()?;
            if let (Some(name), false) = (&name, input.peek(Token![:]) || is_landing) {
                let message = format!("the name of a state ends in a colon: `{name}:`");
                return Err(syn::Error::new_spanned(name, message));
            }
            input.parse::<Option<Token![:]>>()?;
            this.name = name;
            while !input.is_empty() && this.value.is_none() {
                this.operands.push(input.parse()?);
                if input.parse::<Option<Token![=>]>>()?.is_some() {
                    this.value = Some(input.parse()?);
                }
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok(())
        };
        mac.parse_body_with(parser)?;
        fragment(&mac.tokens, |pass| {
            this.exprs().for_each(|it| pass.visit_expr_mut(it))
        });
        Ok(this)
    }

    /// In the order of evaluation.
    pub fn exprs(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.operands.iter_mut().chain(&mut self.value)
    }

    pub fn tokens(&self) -> TokenStream {
        let (name, operands, value) = (self.name.iter(), &self.operands, self.value.iter());
        code!(#(#name:)* #(#operands),* #(=> #value)*)
    }
}

/// Prepares syntax that was parsed from `tokens`, the arguments of a macro, by passing `visit`
/// each pass that it needs. `self` has been renamed there already.
fn fragment(tokens: &TokenStream, mut visit: impl FnMut(&mut dyn syn::visit_mut::VisitMut)) {
    if super::tokens::contains_word(tokens.clone(), "cfg") {
        visit(&mut super::conditional::Strip);
    }
    visit(&mut super::normalise::Normalise { receiver: None });
}
