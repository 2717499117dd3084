//! Finds the large arrays, and moves the chosen ones to their slots.

use syn::{Expr, Lit, Type};

use super::Lowerer;
use crate::ir::{Code, Kind};
use crate::locals::{LocalId, Origin, Shape};
use crate::syntax::place::bare;
use crate::syntax::types;

/// Up to this length, moving an array is about as cheap as finding its slot.
const SHORT: usize = 32;

/// The number of elements, if each length is written as a number.
fn elements(len: &Expr, inner: Option<usize>) -> Option<usize> {
    let Expr::Lit(syn::ExprLit {
        lit: Lit::Int(len), ..
    }) = len
    else {
        return None;
    };
    Some(len.base10_parse::<usize>().ok()?.saturating_mul(inner?))
}

fn elements_of_type(ty: &Type) -> Option<usize> {
    match types::bare(ty) {
        Type::Array(array) => elements(&array.len, elements_of_type(&array.elem)),
        _ => Some(1),
    }
}

fn elements_of_value(value: &Expr) -> Option<usize> {
    match bare(value) {
        Expr::Repeat(repeat) => elements(&repeat.len, elements_of_value(&repeat.expr)),
        _ => Some(1),
    }
}

pub fn is_large_type(ty: &Type) -> bool {
    types::is_plain_data(ty) && elements_of_type(ty).is_none_or(|count| count > SHORT)
}

impl Lowerer<'_> {
    pub(super) fn is_large_value(&self, value: &Expr) -> bool {
        let Expr::Repeat(repeat) = bare(value) else {
            return false;
        };
        // Only a constant can be repeated without being `Copy`.
        let is_computed =
            !self.is_constant(&repeat.expr) && !matches!(*repeat.expr, Expr::Macro(_));
        let is_copy = self.shape_of(value) == Shape::Scalar
            || (is_computed && elements(&repeat.len, Some(1)).is_some_and(|len| len > 1));
        is_copy && elements_of_value(value).is_none_or(|count| count > SHORT)
    }

    pub(super) fn next_array_is_resident(&self) -> bool {
        self.residents.contains(&self.large_arrays)
    }

    /// Numbers a large array that has just been bound, and moves it to its slot if it is chosen.
    pub(super) fn declare_large_array(&mut self, id: LocalId) {
        if self.next_array_is_resident() {
            let span = self.locals()[id].ident.span();
            let slot = self.fresh_name("slot", span);
            let local = &mut self.locals()[id];
            let name = &local.ident;
            let borrow = if local.mutable {
                code!(&mut #name)
            } else {
                code!(&#name)
            };
            let reborrow = (!local.mutable).then(|| code!(&*));
            let tokens =
                code!(let _ = #borrow; #[allow(unused)] let #name = #reborrow #slot.insert(#name););
            (local.origin, local.shape) = (Origin::Resident(slot), Shape::Scalar);
            if let Some(Kind::Code(
                Code {
                    tokens: statement, ..
                },
                _,
            )) = self.block.stmts.last_mut().map(|stmt| &mut stmt.kind)
            {
                statement.extend(tokens);
            }
        }
        self.locals()[id].large_array = Some(self.large_arrays);
        self.large_arrays += 1;
    }
}
