//! Blocks, branches, loops and jumps.

use super::scope::{Access, Type};
use super::{Writer, line};

/// What a block evaluates to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Unit,
    Int,
    Loud,
}

#[derive(Clone)]
pub struct Target {
    label: Option<String>,
    /// A jump without a label can neither reach nor cross what is not a loop.
    is_loop: bool,
    value: Value,
}

impl Writer {
    fn value(&mut self, value: Value) -> String {
        match value {
            Value::Unit => String::new(),
            Value::Int => self.int(),
            Value::Loud => self.loud(),
        }
    }

    pub fn statements(&mut self) -> String {
        let count = self.random.u8(1..=if self.budget > 0 { 3 } else { 1 });
        (0..count).map(|_| self.statement()).collect()
    }

    pub fn block(&mut self, value: Value) -> String {
        self.scoped(|this| {
            let (first, skips) = (this.variables.len(), value != Value::Unit && this.one_in(2));
            let statements = if skips {
                String::new()
            } else {
                this.statements()
            };
            format!(
                "{{\n{statements}{}}}",
                this.ending(first, |this| this.value(value))
            )
        })
    }

    /// A block that may end in a jump instead of a value.
    fn arm(&mut self, value: Value) -> String {
        if self.sealed || !self.one_in(4) {
            return self.block(value);
        }
        self.diverging()
    }

    pub fn diverging(&mut self) -> String {
        self.scoped(|this| {
            let skips = this.one_in(2);
            let statements = if skips {
                String::new()
            } else {
                this.statements()
            };
            format!("{{\n{statements}{}}}", line(this.jump() + ";"))
        })
    }

    fn jump(&mut self) -> String {
        let count = self.targets.len();
        let chosen = (count > 0 && !self.one_in(6)).then(|| self.random.usize(..count));
        if let Some(index) = chosen {
            let target = self.targets[index].clone();
            let is_innermost = index + 1 == count && target.is_loop;
            let label = match target.label {
                Some(label) if !is_innermost || self.one_in(2) => Some(label),
                _ => is_innermost.then(String::new),
            };
            match label {
                Some(label) if target.is_loop && self.one_in(2) => {
                    return format!("continue {label}");
                }
                Some(label) if target.value == Value::Unit => return format!("break {label}"),
                Some(label) => return format!("break {label} ({})", self.value(target.value)),
                None => {}
            }
        }
        format!("return {}", self.result())
    }

    pub fn branching(&mut self, value: Value) -> String {
        match self.random.u8(..12) {
            0..4 => self.if_else(value),
            4..7 => self.matching(value),
            7 => self.block(value),
            8 | 9 => self.target(false, value, |this| this.with_exit(value)),
            _ => self.target(true, value, |this| {
                this.repeated(|this| {
                    let label = this.targets.last().and_then(|it| it.label.clone());
                    let (label, result) = (
                        label.unwrap_or_default(),
                        this.scoped(|this| this.value(value)),
                    );
                    let result = match value {
                        Value::Unit => result,
                        // The way out of a loop that has run out of fuel must not lead back in.
                        Value::Int if result.contains("continue") => "0i64".into(),
                        Value::Loud if result.contains("continue") => "loud(0)".into(),
                        _ => format!("({result})"),
                    };
                    let exit = line(format!("if !fuel() {{\nbreak {label} {result};\n}}"));
                    let first = this.variables.len();
                    let statements = this.statements() + &this.ending(first, |_| String::new());
                    format!("loop {{\n{exit}{statements}}}")
                })
            }),
        }
    }

    /// A block that is likely to jump.
    fn with_exit(&mut self, value: Value) -> String {
        self.scoped(|this| {
            let first = this.variables.len();
            let mut text = this.statement();
            if !this.sealed {
                text += &line(format!("if {} {}", this.condition(), this.diverging()));
            }
            text += &this.statement();
            format!(
                "{{\n{text}{}}}",
                this.ending(first, |this| this.value(value))
            )
        })
    }

    pub fn target(
        &mut self,
        is_loop: bool,
        value: Value,
        write: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let label = (!is_loop || self.one_in(2)).then(|| self.unique_name("'l"));
        let prefix = label.as_ref().map_or(String::new(), |it| format!("{it}: "));
        self.targets.push(Target {
            label,
            is_loop,
            value,
        });
        let text = self.scoped(write);
        self.targets.pop();
        prefix + &text
    }

    fn if_else(&mut self, value: Value) -> String {
        // What the condition moves is gone in both branches; what it binds is seen only in the first.
        let outer = self.variables.len();
        let head = self.chain();
        let bound = self.variables.split_off(outer);
        let has_else = value != Value::Unit || self.one_in(2);
        let (then, otherwise) = self.either(
            |this| {
                this.variables.extend(bound);
                this.arm(value)
            },
            |this| match has_else {
                true if this.budget > 0 && this.one_in(4) => {
                    format!(" else {}", this.if_else(value))
                }
                true => format!(" else {}", this.block(value)),
                false => String::new(),
            },
        );
        format!("if {head} {then}{otherwise}")
    }

    /// A condition, which may be a chain with `let`s.
    fn chain(&mut self) -> String {
        let links = (0..self.pick(&[1, 1, 1, 2, 3])).map(|_| match self.random.u8(..8) {
            0..3 => format!("let {}", self.refutable()),
            _ => self.condition(),
        });
        links.collect::<Vec<_>>().join(" && ")
    }

    /// `pattern = value`
    pub fn refutable(&mut self) -> String {
        let (value, binding) = match self.random.u8(..5) {
            0 => (
                format!("maybe_guard({})", self.int()),
                self.unique_name("_g"),
            ),
            1 | 2 => (self.maybe(), self.binding(Type::Loud)),
            _ => (format!("some({})", self.int()), self.binding(Type::Int)),
        };
        format!("Some({binding}) = {value}")
    }

    fn matching(&mut self, value: Value) -> String {
        let (scrutinee, ty) = match self.random.u8(..4) {
            0 => (self.maybe(), Some(Type::Loud)),
            1 => (format!("some({})", self.int()), Some(Type::Int)),
            _ => (format!("small({})", self.int()), None),
        };
        let count = self.random.u8(1..4);
        let arms = self.arms(count, ty, value);
        format!("match {scrutinee} {{\n{arms}}}")
    }

    /// Arms for an `Option` of `ty`, or for a number.
    fn arms(&mut self, count: u8, ty: Option<Type>, value: Value) -> String {
        if count == 0 {
            return format!("_ => {}\n", self.block(value));
        }
        let first = |this: &mut Self| {
            let pattern = match ty {
                Some(ty) if !this.one_in(4) => format!("Some({})", this.binding(ty)),
                Some(_) => this.pick(&["None", "Some(_)"]).into(),
                None => this.pick(&["0", "1 | 2", "2..", "3"]).into(),
            };
            let mut guard = String::new();
            if this.one_in(2) {
                let bound = this.variables.len() - 1;
                let condition = this.borrowing(bound, Access::Read, |this| {
                    // The macro refuses a guard that yields after a pattern that moves.
                    if ty == Some(Type::Loud) && pattern != "None" && pattern != "Some(_)" {
                        this.sealed(|_| Access::Write, Self::condition)
                    } else {
                        this.repeated(Self::condition)
                    }
                });
                guard = format!(" if {condition}");
            }
            let body = match value {
                Value::Int | Value::Loud if this.one_in(2) => this.value(value) + ",",
                _ => this.arm(value),
            };
            format!("{pattern}{guard} => {body}\n")
        };
        let (first, rest) = self.either(first, |this| this.arms(count - 1, ty, value));
        first + &rest
    }

    pub fn while_loop(&mut self) -> String {
        self.target(true, Value::Unit, |this| {
            this.repeated(|this| {
                // No jump without a label may stand in the condition.
                this.targets.push(Target {
                    label: None,
                    is_loop: false,
                    value: Value::Unit,
                });
                let own = this.targets.remove(this.targets.len() - 2);
                let head = match this.random.u8(..3) {
                    0 => "fuel()".into(),
                    1 => format!("fuel() && {}", this.chain()),
                    _ => {
                        let value = format!("fuel().then_some({})", this.int());
                        format!("let Some({}) = {value}", this.binding(Type::Int))
                    }
                };
                this.targets.pop();
                this.targets.push(own);
                format!("while {head} {}", this.block(Value::Unit))
            })
        })
    }

    pub fn for_loop(&mut self) -> Option<String> {
        if self.one_in(2) {
            return self.borrowing_loop();
        }
        let (items, ty) = match self.random.u8(..8) {
            0 => (format!("0..small({})", self.int()), Type::Int),
            1 => (
                format!("small({})..=small({})", self.int(), self.int()),
                Type::Int,
            ),
            2 => {
                let adapter = self.pick(&["rev()", "step_by(2)"]);
                (format!("(small({})..4).{adapter}", self.int()), Type::Int)
            }
            3 => (self.list(), Type::Int),
            4 => (format!("[{}, {}]", self.loud(), self.loud()), Type::Loud),
            5 => {
                let list = self.variable(Type::Louds, Access::Move)?;
                (self.take(list), Type::Loud)
            }
            6 => {
                let items = format!("{}.into_iter().enumerate()", self.louds());
                return Some(
                    self.for_body(&items, |this| format!("(_, {})", this.binding(Type::Loud))),
                );
            }
            _ => return Some(self.for_body("[guard(0), loud(1)]", |this| this.unique_name("_g"))),
        };
        Some(self.for_body(&items, |this| this.binding(ty)))
    }

    pub fn for_body(&mut self, items: &str, pattern: impl FnOnce(&mut Self) -> String) -> String {
        self.target(true, Value::Unit, |this| {
            this.repeated(|this| {
                let pattern = pattern(this);
                format!("for {pattern} in {items} {}", this.block(Value::Unit))
            })
        })
    }
}
