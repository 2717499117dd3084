//! The types of a `for` loop's cursor and items, which a machine with a name has to spell.
//!
//! They are read off the source. A wrong reading is a type error at the loop.

use proc_macro2::Span;
use syn::{Expr, Lit, Pat, RangeLimits, Type};

use super::Lowerer;
use crate::syntax::place::{Operator, bare, single_name};
use crate::syntax::{build, types};

impl Lowerer<'_> {
    /// The types of the cursor and of its items.
    pub(super) fn spelt_cursor(&self, items: &Expr, pat: &Pat) -> Option<(Type, Type)> {
        let args = &self.env.context.args;
        let private = args.name.as_ref().map(|_| &args.private)?;
        let (cursor, item) = match bare(items) {
            Expr::Range(range) => {
                let bounds = [range.start.as_deref()?, range.end.as_deref()?];
                // Nothing else can decide the type of literals whose items are ignored.
                let is_count = matches!(pat, Pat::Wild(_)) && bounds.into_iter().all(is_integer);
                let item = bounds.into_iter().find_map(|it| self.spelt_number(it));
                let item = item.or_else(|| is_count.then(|| primitive("i32")))?;
                match range.limits {
                    RangeLimits::Closed(_) => (code!(Inclusive<#item>), item),
                    RangeLimits::HalfOpen(_) => (code!(Range<#item>), item),
                }
            }
            Expr::Array(array) => {
                let item = array.elems.iter().find_map(|item| self.spelt_type(item))?;
                let length = array.elems.len();
                (code!(ArrayItems<#item, #length>), item)
            }
            Expr::MethodCall(call) => {
                let (inner, item) = self.spelt_cursor(&call.receiver, pat)?;
                match call.method.to_string().as_str() {
                    // The runtime's adapters do not replace those that follow `iter()`.
                    _ if matches!(bare(&call.receiver), Expr::MethodCall(first) if first.method == "iter") =>
                    {
                        return None;
                    }
                    "rev" => (code!(Rev<#inner>), item),
                    "step_by" => (code!(StepBy<#inner>), item),
                    "enumerate" => (code!(Enumerate<#inner>), syn::parse_quote!((usize, #item))),
                    "into_iter" | "iter" => return Some((inner, item)),
                    _ => return None,
                }
            }
            other => match types::bare(&self.spelt_type(other)?) {
                list @ Type::Reference(_) => {
                    let part =
                        |name| Type::Verbatim(code!(<#list as #private::IntoIterator>::#name));
                    return Some((part(code!(IntoIter)), part(code!(Item))));
                }
                Type::Array(syn::TypeArray { elem, len, .. }) => {
                    (code!(ArrayItems<#elem, { #len }>), (**elem).clone())
                }
                list => {
                    let item = types::first_argument(list)?.clone();
                    match types::last_name(list)?.as_str() {
                        "Vec" | "VecDeque" => (code!(VecItems<#item>), item),
                        "Range" => (code!(Range<#item>), item),
                        "RangeInclusive" => (code!(Inclusive<#item>), item),
                        _ => return None,
                    }
                }
            },
        };
        Some((Type::Verbatim(code!(#private::cursor::#cursor)), item))
    }

    fn spelt_number(&self, bound: &Expr) -> Option<Type> {
        match bare(bound) {
            Expr::MethodCall(call) if call.method == "len" => Some(primitive("usize")),
            Expr::Binary(sum) if Operator::of(&sum.op) == Operator::Arithmetic => self
                .spelt_number(&sum.left)
                .or(self.spelt_number(&sum.right)),
            _ => self.spelt_type(bound).or_else(|| {
                let (name, signature) = (single_name(bound)?, &self.env.context.signature);
                let mut constants = signature.item.generics.const_params();
                Some(constants.find(|it| it.ident == *name)?.ty.clone())
            }),
        }
    }
}

fn is_integer(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Lit(literal) if matches!(literal.lit, Lit::Int(_)))
}

fn primitive(name: &str) -> Type {
    build::named_type(name, Span::call_site())
}
