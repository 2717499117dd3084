//! The error for a nested call that leads back to this function, and so would contain it.
//!
//! The macro sees one function, so each puts marks on the type that it returns, and a caller asks for
//! those. Without them rustc would only say that a type cannot be resolved. `lower::lenders` asks for a mark too.

use proc_macro2::{Literal, Span, TokenStream};
use quote::ToTokens;
use syn::{Expr, Type};

use crate::emit::Machine;
use crate::ir::{Kind, Local, Stmt, YieldId};
use crate::syntax::macros::Suspension;
use crate::syntax::names::{number, parameter_number, text};
use crate::syntax::place::bare;
use crate::syntax::types;

/// The first yield of a function that could lead back to this one, with its name and its number.
pub type Nested = (YieldId, String, Literal);

/// The call that a yield waits for.
struct Call {
    name: String,
    /// Whether the name has no path and no receiver.
    is_bare: bool,
    arguments: usize,
}

impl Call {
    fn of(operand: &Expr) -> Option<Self> {
        let (name, is_bare, arguments) = match bare(operand) {
            Expr::MethodCall(call) => (&call.method, false, &call.args),
            Expr::Call(call) => {
                let Expr::Path(callee) = &*call.func else {
                    return None;
                };
                let path = &callee.path.segments;
                if path.first()?.ident == "Box" {
                    return Self::of(call.args.first()?);
                }
                (&path.last()?.ident, path.len() == 1, &call.args)
            }
            _ => return None,
        };
        Some(Self {
            name: text(name),
            is_bare,
            arguments: arguments.len(),
        })
    }
}

impl Machine<'_> {
    fn call(&self, id: YieldId) -> Option<Call> {
        let this = Some(&self.body.yields[id.0]).filter(|it| it.stores_operand())?;
        Call::of(Suspension::parse(&this.call).ok()?.operands.first()?)
    }

    /// The number of the function that `call` names, if that could lead back to this one.
    fn nests(&self, id: YieldId, call: &Call) -> Option<Literal> {
        let (args, signature) = (&self.context.args, &self.context.signature);
        if args.boxed || args.name.is_some() {
            return None;
        }
        if call.name == text(&signature.item.ident) {
            // What it takes and yields tells this function from a namesake.
            let types = signature.stored.iter().map(|it| it.ty.to_token_stream());
            let yields = self.body.yields.iter().map(|it| it.source.clone());
            return Some(number(types.map(|it| it.to_string()).chain(yields)));
        }
        // Another function can nest this one only by its name, so not if it is a method.
        let is_function = call.is_bare && !call.name.starts_with(char::is_uppercase);
        (is_function && signature.receiver.is_none() && self.may_hand_over(id))
            .then(|| in_this_file(&call.name, call.arguments))
    }

    /// Scenes that lead to each other do so on a condition, or at their end. The other calls of a long
    /// script are not worth a mark.
    fn may_hand_over(&self, id: YieldId) -> bool {
        let at = self.plan.yields[&id].at;
        let chooses = |stmt: &Stmt| {
            matches!(stmt.kind, Kind::Branch(_) | Kind::Loop(_)) && stmt.any(&|it| it.id == at)
        };
        let is_later = |(_, it): (_, &Local)| !it.is_generated() && it.scope.start > at;
        (id.0 + 1 == self.body.yields.len() && !self.body.locals.iter().any(is_later))
            || self.body.block.stmts.iter().any(|stmt| stmt.any(&chooses))
    }

    pub fn nested(&self) -> Vec<Nested> {
        let mut found = Vec::<(_, String, _)>::new();
        for &id in self.plan.yields.keys() {
            if let Some(call) = self.call(id)
                && found.iter().all(|it| it.1 != call.name)
            {
                found.extend(self.nests(id, &call).map(|number| (id, call.name, number)));
            }
        }
        found
    }

    /// The bounds for the returned type.
    pub fn own_mark(&self) -> TokenStream {
        let (signature, private) = (&self.context.signature, &self.context.args.private);
        let nested = self.nested().into_iter().map(|(.., number)| number);
        let is_plain = signature.receiver.is_none() && !self.context.args.boxed;
        let kept = signature.stored.iter().enumerate();
        let kept =
            kept.filter(|it| is_plain && matches!(types::bare(&it.1.ty), Type::Reference(_)));
        let kept = kept.map(|(position, _)| parameter_number(&signature.item.ident, position));
        code!(#(+ #private::Nests<#nested>)* #(+ #private::advice::Keeps<#kept>)*)
    }

    /// `operand`, refused if it has a mark that rules it out.
    pub fn refuse_nesting(
        &self,
        id: YieldId,
        nested: &[Nested],
        operand: &TokenStream,
        span: Span,
    ) -> TokenStream {
        let signature = &self.context.signature;
        let own = text(&signature.item.ident);
        let mut checked = operand.clone();
        for (_, name, number) in nested.iter().filter(|it| it.0 == id) {
            let number = match *name == own {
                true => number.clone(),
                false => in_this_file(&own, signature.stored.len()),
            };
            checked = code_at!(span=> __co::nested::<#number, _>(&#operand).finite(#checked));
        }
        checked
    }
}

/// The number of a function of the file that is being compiled. It does not depend on where that is built.
fn in_this_file(name: &str, parameters: usize) -> Literal {
    let file = proc_macro::is_available().then(|| proc_macro::Span::call_site().file());
    let file = file.iter().flat_map(|it| it.rsplit(['/', '\\']).take(2));
    let words = file.chain([name]).map(String::from);
    number(words.chain([parameters.to_string()]))
}
