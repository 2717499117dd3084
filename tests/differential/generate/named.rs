//! Bodies for `name =`, in which the type of all that is held is spelt out.

use super::scope::{Access, Type};
use super::{MAKERS, Writer, line};
use crate::case::Flavor;

impl Writer {
    pub fn spelt_statement(&mut self) -> String {
        let flavor = self.flavor;
        let compound = (!self.one_in(4)).then(|| self.grow(Self::spelt_compound));
        line(compound.flatten().unwrap_or_else(|| match flavor {
            _ if self.one_in(3) => format!("say({});", self.calm_int()),
            Flavor::Generator => {
                let operand = self.calm_int();
                format!(
                    "let {}: i64 = yield_!(({operand}));",
                    self.binding(Type::Int)
                )
            }
            Flavor::Coroutine => self.plain_wait(),
        }))
    }

    /// An expression with no yield, and so with nothing to hold.
    pub fn calm_int(&mut self) -> String {
        self.sealed(|_| Access::Write, Self::int)
    }

    fn spelt_compound(&mut self) -> Option<String> {
        Some(match self.random.u8(..8) {
            0..3 => {
                let (make, ty, spelt) = self.pick(&MAKERS);
                let value = self.calm_int();
                format!("let {}: {spelt} = {make}({value});", self.binding(ty))
            }
            3 => {
                let condition = self.calm_int();
                let (then, otherwise) = (self.spelt_block(), self.spelt_block());
                format!("if odd({condition}) {then} else {otherwise}")
            }
            4 => format!("while fuel() {}", self.repeated(Self::spelt_block)),
            5 => format!("let {}: Loud = guard(1);", self.unique_name("_g")),
            _ => {
                let (source, items, ty) = self.pick(&[
                    (Type::List, "&_", Type::IntRef),
                    (Type::List, "_.chunks(2).rev()", Type::Slice),
                    (Type::Text, "_.lines().skip(1)", Type::Word),
                ]);
                let (index, source) = self.variable(source, Access::Read)?;
                let name = self.unique_name("item");
                let body = self.borrowing(index, Access::Read, |this| {
                    this.repeated(|this| {
                        this.declare(&name, ty, false);
                        this.spelt_block()
                    })
                });
                format!("for {name} in {} {body}", items.replace('_', &source))
            }
        })
    }

    fn spelt_block(&mut self) -> String {
        self.scoped(|this| {
            let statements: String = (0..this.random.u8(1..4))
                .map(|_| this.spelt_statement())
                .collect();
            format!("{{\n{statements}{}}}", this.observe())
        })
    }
}
