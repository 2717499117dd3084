//! Expressions of each type.

use super::control::Value;
use super::scope::{Access, Type};
use super::{FALLIBLE, Writer, line};
use crate::case::{Flavor, without_marks};

impl Writer {
    pub fn int(&mut self) -> String {
        let compound = self.one_in(3).then(|| self.grow(Self::compound_int));
        compound
            .flatten()
            .unwrap_or_else(|| match self.random.u8(..8) {
                0..3 if self.wants_yield() => {
                    let operand = self.atom();
                    self.suspension(&operand)
                }
                3 => format!("say({})", self.atom()),
                _ => self.atom(),
            })
    }

    fn atom(&mut self) -> String {
        let read = match self.random.u8(..8) {
            0..4 => self.int_place(Access::Read).map(|(_, place)| place),
            4 | 5 => self.loud_place(Access::Read).map(|(_, it)| it + ".get()"),
            6 if self.one_in(3) => Some(format!("loud({}).get()", self.random.u8(..9))),
            _ => None,
        };
        read.unwrap_or_else(|| format!("{}i64", self.random.u8(..9)))
    }

    pub fn suspension(&mut self, operand: &str) -> String {
        match (self.flavor, self.one_in(8)) {
            // A label at the start would be the name of the state.
            (Flavor::Generator, false) if without_marks(operand).starts_with('\'') => {
                format!("yield_!(({operand}))")
            }
            (Flavor::Generator, false) => format!("yield_!({operand})"),
            (Flavor::Generator, true) => format!("yield_from!(delegate({operand}), 0)"),
            (Flavor::Coroutine, nests) if nests || self.one_in(4) => {
                format!("yield_!(child({operand}))")
            }
            (Flavor::Coroutine, _) => format!("yield_!(ask({operand}))"),
        }
    }

    /// An `i64` that can stand beside an operator.
    pub fn operand(&mut self) -> String {
        let text = self.int();
        if text.contains('{') || text.starts_with('*') {
            format!("({text})")
        } else {
            text
        }
    }

    fn compound_int(&mut self) -> Option<String> {
        Some(match self.random.u8(..29) {
            0..3 => {
                let operator = self.pick(&["+", "-", "*", "^"]);
                format!("({} {operator} {})", self.operand(), self.operand())
            }
            3 => format!("mix({}, {}, {})", self.int(), self.int(), self.int()),
            4 | 5 if !self.sealed => {
                let operand = self.int();
                self.suspension(&operand)
            }
            6..10 => self.branching(Value::Int),
            10 => format!("consume({}, {})", self.loud(), self.int()),
            11 => {
                let method = self.pick(&["finish", "plus"]);
                format!("temporary({}).{method}({})", self.int(), self.int())
            }
            12..16 => self.method_call()?,
            16 => {
                let (index, list) = self.list_place(Access::Read)?;
                let position = self.borrowing(index, Access::Read, Self::int);
                format!("{list}[at({position})]")
            }
            17 if self.output == FALLIBLE && !self.sealed => format!("check({})?", self.int()),
            18 => format!("(({}) as i64)", self.condition()),
            19 => match self.random.u8(..4) {
                0 => format!("[{}, {}][at({})]", self.int(), self.int(), self.int()),
                1 => format!("({}, {}, {}).1", self.loud(), self.int(), self.int()),
                2 => format!("inspect(&temporary({}), {})", self.int(), self.int()),
                _ => match (self.operand(), self.int()) {
                    // A receiver in the world is refused if an argument yields, and a borrow may be of that.
                    (left, right) if left.contains("w.") || left.contains("*r") => {
                        format!("say({left}).wrapping_sub({right})")
                    }
                    (left, right) => format!("{left}.wrapping_sub({right})"),
                },
            },
            20 => self.formatting()?,
            21 | 22 => self.closure_call()?,
            23 => {
                let (index, place) = self.int_place(Access::Write)?;
                let value = self.borrowing(index, Access::Write, Self::int);
                format!("{{ {place} += {value}; {place} }}")
            }
            26 => self.question_in_a_macro(),
            27 if self.flavor == Flavor::Coroutine && !self.sealed => self.polled_int(),
            28 => {
                let big = self.variable(Type::Big, Access::Move)?;
                format!("{}.total()", self.take(big))
            }
            24 => {
                let (_, cell) = self.variable(Type::Cell, Access::Read)?;
                format!("{{ say(*{cell}.borrow()) }}")
            }
            _ => format!("{}.get()", self.variable(Type::LoudRef, Access::Read)?.1),
        })
    }

    fn method_call(&mut self) -> Option<String> {
        Some(match self.random.u8(..5) {
            0 => self.by_value("finish"),
            1 => {
                let (index, receiver) = self.loud_place(Access::Write)?;
                let argument = self.borrowing(index, Access::Read, Self::int);
                format!("{receiver}.bump({argument})")
            }
            2 => {
                let (index, place) = self.loud_place(Access::Read)?;
                let argument = self.borrowing(index, Access::Read, Self::int);
                format!("inspect(&{place}, {argument})")
            }
            _ => {
                let (index, receiver) = self.loud_place(Access::Read)?;
                let argument = self.borrowing(index, Access::Read, Self::int);
                format!("{receiver}.plus({argument})")
            }
        })
    }

    /// The macro cannot see that a method takes `self`, so over a yield the receiver is still dropped
    /// as a local. That makes no difference if it is the innermost one.
    fn by_value(&mut self, method: &str) -> String {
        let receiver = self.loud();
        if self.one_in(2) {
            let argument = self.sealed(|_| Access::Write, Self::int);
            return format!("({receiver}).{method}({argument})");
        }
        let (name, operand) = (self.unique_name("v"), self.atom());
        let argument = if self.sealed {
            operand
        } else {
            self.suspension(&operand)
        };
        let (first, last) = (
            line(format!("let {name} = {receiver};")),
            line(format!("{name}.{method}({argument})")),
        );
        format!("{{\n{first}{last}}}")
    }

    fn formatting(&mut self) -> Option<String> {
        let ty = self.pick(&[Type::Int, Type::Int, Type::Loud, Type::List]);
        let (index, name) = self.variable(ty, Access::Read)?;
        // Formatting borrows its arguments, so that none may change what another names.
        let [first, second] = self.borrowing(index, Access::Read, |this| {
            [(); 2].map(|()| format!("say({})", this.int()))
        });
        let arguments = match self.random.u8(..3) {
            0 => format!("\"{{{name}:?}} {{}} {{}}\", {first}, {second}"),
            1 => format!("\"{{:?}} {{}} {{last}}\", {name}, {first}, last = {second}"),
            _ => format!("\"{{1}} {{0}} {{{name}:?}}\", {first}, {second}"),
        };
        Some(format!("show(&format!({arguments}))"))
    }

    fn closure_call(&mut self) -> Option<String> {
        if let Some((index, name)) = self.variable(Type::Closure, Access::Read) {
            let argument = self.borrowing(index, Access::Read, Self::int);
            return Some(format!("{name}({argument})"));
        }
        let receiver = self.int();
        let closure = self.closure(|_| Access::Write);
        Some(format!("some({receiver}).map_or(0, {closure})"))
    }

    pub fn closure(&mut self, sees: impl Fn(usize) -> Access) -> String {
        self.sealed(sees, |this| {
            format!("|{}: i64| {}", this.binding(Type::Int), this.int())
        })
    }

    pub fn condition(&mut self) -> String {
        let compound = self.one_in(2).then(|| self.grow(Self::compound_condition));
        (compound.flatten()).unwrap_or_else(|| format!("odd({})", self.int()))
    }

    fn compound_condition(&mut self) -> Option<String> {
        Some(match self.random.u8(..8) {
            0..3 => {
                let (left, operator) = (self.condition(), self.pick(&["&&", "||"]));
                format!("({left} {operator} {})", self.scoped(Self::condition))
            }
            3 | 4 => {
                let operator = self.pick(&["<", "!=", ">="]);
                format!("{} {operator} {}", self.operand(), self.operand())
            }
            5 => format!("!({})", self.condition()),
            6 => {
                let (index, left) = self.loud_place(Access::Read)?;
                let right = self.borrowing(index, Access::Read, Self::int);
                // A field of what may be a borrow is moved out before a yield, so that is refused.
                match left.contains('.') && super::yields(&right) {
                    true => format!("{left}.eq(&loud({right}))"),
                    false => format!("{left} == loud({right})"),
                }
            }
            _ => {
                let (value, guard) = (self.int(), self.repeated(Self::condition));
                format!("matches!(small({value}), 1..=3 if {guard})")
            }
        })
    }

    pub fn loud(&mut self) -> String {
        let compound = self.one_in(4).then(|| {
            self.grow(|this| {
                Some(match this.random.u8(..3) {
                    0 => this.by_value("with"),
                    _ => this.branching(Value::Loud),
                })
            })
        });
        compound.flatten().unwrap_or_else(|| {
            match self.loud_place(Access::Move).filter(|_| self.one_in(2)) {
                Some(place) => self.take(place),
                None => format!("{}({})", self.pick(&["loud", "Loud::new"]), self.int()),
            }
        })
    }

    pub fn maybe(&mut self) -> String {
        match (
            self.variable(Type::Maybe, Access::Move),
            self.random.u8(..4),
        ) {
            (Some(place), 0 | 1) => self.take(place),
            (_, 2) => format!("Some({})", self.loud()),
            _ => format!("maybe({})", self.int()),
        }
    }

    pub fn list(&mut self) -> String {
        format!("vec![{}, {}, 5i64]", self.int(), self.int())
    }

    pub fn louds(&mut self) -> String {
        format!("vec![{}, {}]", self.loud(), self.loud())
    }

    pub fn record(&mut self) -> String {
        let mut order = [0, 1, 2];
        self.random.shuffle(&mut order);
        let fields = order.map(|field| match field {
            0 => format!("n: {}", self.int()),
            1 => format!("loud: {}", self.loud()),
            _ => format!("inner: inner({})", self.int()),
        });
        format!("Record {{ {} }}", fields.join(", "))
    }
}
