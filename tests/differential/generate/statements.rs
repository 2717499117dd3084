//! Statements, and runs of statements that belong together.

use super::control::Value;
use super::scope::{Access, Type};
use super::{MAKERS, Writer, line};
use crate::case::Flavor;

impl Writer {
    pub fn statement(&mut self) -> String {
        let compound = (!self.one_in(5)).then(|| self.grow(Self::compound_statement));
        compound.flatten().unwrap_or_else(|| {
            let flavor = self.flavor;
            let text = match flavor {
                _ if !self.wants_yield() => format!("say({});", self.int()),
                Flavor::Coroutine if self.one_in(4) => format!("say({});", self.polled_int()),
                Flavor::Coroutine => self.plain_wait(),
                Flavor::Generator => {
                    let operand = self.int();
                    self.suspension(&operand) + ";"
                }
            };
            line(text)
        })
    }

    fn compound_statement(&mut self) -> Option<String> {
        Some(match self.random.u8(..43) {
            0..8 => line(self.declaration()?),
            8..10 => {
                let guard = format!("guard({})", self.int());
                let holder =
                    self.pick(&["_", "_", "Box::new(_)", "Some(_)", "vec![_]", "(1i64, [_])"]);
                line(format!(
                    "let {} = {};",
                    self.unique_name("_g"),
                    holder.replace('_', &guard)
                ))
            }
            10..14 => line(self.assignment()?),
            14..20 => line(self.branching(Value::Unit)),
            20 | 21 => line(self.while_loop()),
            22..25 => line(self.for_loop()?),
            25 if !self.sealed => {
                let outer = self.variables.len();
                let head = self.refutable();
                let bound = self.variables.split_off(outer);
                let otherwise = self.diverging();
                self.variables.extend(bound);
                line(format!("let {head} else {otherwise};"))
            }
            26 | 27 if !self.sealed => self.defer(),
            28 => self.late_initialisation(),
            29 | 30 | 36 => self.borrow()?,
            37..40 => line(self.borrowing_loop()?),
            40 | 41 => line(self.own_macro()?),
            42 if !self.saved => self.coercion_after_a_loop(),
            31 => self.held_statements()?,
            32 => self.observe(),
            _ => line(self.effect()?),
        })
    }

    /// Shows some of the variables, which keeps them live up to here.
    pub fn observe(&mut self) -> String {
        let mut text = String::new();
        for index in 0..self.variables.len() {
            let is_shown =
                !matches!(self.variables[index].ty, Type::Closure | Type::Array) && self.one_in(2);
            if is_shown && self.allows(index, Access::Read) {
                text += &format!("show(&{});\n", self.variables[index].name);
            }
        }
        text
    }

    fn declaration(&mut self) -> Option<String> {
        let (value, ty, spelt) = match self.random.u8(..24) {
            0..3 => (self.int(), Type::Int, "i64"),
            3..6 => (self.loud(), Type::Loud, "Loud"),
            6 => (self.maybe(), Type::Maybe, "Option<Loud>"),
            7 | 8 => (self.list(), Type::List, "Vec<i64>"),
            9 => (self.louds(), Type::Louds, "Vec<Loud>"),
            10 | 11 => (self.record(), Type::Record, "Record"),
            12 => (
                format!("RefCell::new({})", self.int()),
                Type::Cell,
                "RefCell<i64>",
            ),
            13 if !self.saved => (self.moving_closure(), Type::Closure, "_"),
            14 => (
                format!("nest({})", self.int()),
                Type::Nest,
                "Vec<Option<Box<Loud>>>",
            ),
            15 | 16 => (format!("big({})", self.int()), Type::Big, "Big"),
            17 if !self.saved => (format!("[{}; 200]", self.int()), Type::Array, "[i64; 200]"),
            18 => (format!("text({})", self.int()), Type::Text, "String"),
            19..23 => self.made_by_a_method()?,
            _ => {
                let discards = self.one_in(3);
                let value = format!("({}, guard(2), {})", self.loud(), self.int());
                let (guard, number) = (self.unique_name("_g"), self.unique_name("v"));
                self.declare(&number, Type::Int, false);
                let first = if discards {
                    "_".into()
                } else {
                    self.binding(Type::Loud)
                };
                return Some(format!("let ({first}, {guard}, {number}) = {value};"));
            }
        };
        let annotation = if self.one_in(4) {
            format!(": {spelt}")
        } else {
            String::new()
        };
        Some(format!("let {}{annotation} = {value};", self.binding(ty)))
    }

    /// A value that could borrow from the receiver, as far as syntax shows.
    fn made_by_a_method(&mut self) -> Option<(String, Type, &'static str)> {
        let owner = self.receiver()?.1;
        let (maker, ty, spelt) = self.pick(&MAKERS);
        Some((format!("{owner}.made({maker})"), ty, spelt))
    }

    fn moving_closure(&mut self) -> String {
        let types: Vec<_> = self.variables.iter().map(|it| it.ty).collect();
        let sees = |index| {
            if types[index] == Type::Int {
                Access::Read
            } else {
                Access::None
            }
        };
        match self
            .variable(Type::Loud, Access::Move)
            .filter(|_| self.one_in(2))
        {
            Some(place) => format!("move |more: i64| {}.plus(more)", self.take(place)),
            None => format!("move {}", self.closure(sees)),
        }
    }

    fn assignment(&mut self) -> Option<String> {
        let operator = self.pick(&["=", "+=", "^="]);
        Some(match self.random.u8(..6) {
            0 => {
                let (index, name) = self.variable(Type::Int, Access::Write)?;
                let value = self.borrowing(index, Access::Write, Self::int);
                format!("{name} = {name} ^ ({value});")
            }
            1 | 2 => {
                let (index, place) = self.int_place(Access::Write)?;
                let value = self.borrowing(index, Access::Write, Self::int);
                format!("{place} {operator} {value};")
            }
            3 => {
                let (index, list) = self.list_place(Access::Write)?;
                let value = self.borrowing(index, Access::Write, Self::int);
                let position = self.borrowing(index, Access::None, Self::int);
                format!("{list}[at({position})] {operator} {value};")
            }
            _ => {
                // It need not have a value: this may be what gives it one again.
                let fits = |&index: &usize| {
                    let it = &self.variables[index];
                    let is_free = it.mutable && it.limit >= Access::Write;
                    it.ty == Type::Loud && is_free && self.is_visible(index)
                };
                let candidates: Vec<_> = (0..self.variables.len()).filter(fits).collect();
                let index = self.random.choice(candidates)?;
                let value = self.loud();
                self.variables[index].has_value = true;
                format!("{} = {value};", self.variables[index].name)
            }
        })
    }

    fn effect(&mut self) -> Option<String> {
        Some(match self.random.u8(..8) {
            0 => format!("drop({});", self.loud()),
            1 => format!("({});", self.loud()),
            2 => format!("let _ = loud({});", self.int()),
            3 => {
                let (index, list) = self.list_place(Access::Write)?;
                format!(
                    "{list}.push({});",
                    self.borrowing(index, Access::Read, Self::int)
                )
            }
            4 => {
                let name = self.pick(&["assert", "debug_assert"]);
                let (holds, message) = (self.scoped(Self::condition), self.scoped(Self::int));
                format!("{name}!({holds} || true, \"{{}}\", say({message}));")
            }
            5 => format!(
                "assert_ne!(small({}), 4 + small({}));",
                self.int(),
                self.int()
            ),
            6 => {
                let place = self.loud_place(Access::Move)?;
                let condition = self.borrowing(place.0, Access::Read, Self::condition);
                format!("if {condition} {{\n{}.finish(0);\n}}", self.take(place))
            }
            _ => format!("{};", self.operand()),
        })
    }

    pub fn defer(&mut self) -> String {
        let visible = |ty| {
            let fits =
                |&index: &usize| self.variables[index].ty == ty && self.allows(index, Access::Read);
            (0..self.variables.len()).filter(fits).collect::<Vec<_>>()
        };
        let numbers = visible(Type::Int);
        let others = [Type::Loud, Type::Big, Type::Text].map(visible).concat();
        let (changing, fixed): (Vec<_>, Vec<_>) = numbers
            .into_iter()
            .partition(|&index| self.variables[index].mutable);
        let changing: Vec<_> = changing
            .into_iter()
            .filter(|&index| self.allows(index, Access::Write))
            .collect();
        let borrowed = self.random.choice(others).filter(|_| self.one_in(2));
        let sees = |index| match index {
            _ if changing.contains(&index) => Access::Write,
            _ if fixed.contains(&index) || borrowed == Some(index) => Access::Read,
            _ => Access::None,
        };
        let statements = self.sealed(sees, |this| this.statement() + &this.observe());
        if let Some(index) = borrowed {
            self.variables[index].limit = Access::Read;
            self.variables[index].is_deferred = true;
        }
        let names: Vec<_> = changing
            .iter()
            .map(|&index| &*self.variables[index].name)
            .collect();
        format!("defer! {{\n‹[{}]›{statements}}}\n", names.join(" "))
    }

    fn late_initialisation(&mut self) -> String {
        let (name, ty) = (self.unique_name("v"), self.pick(&[Type::Int, Type::Loud]));
        let index = self.declare(&name, ty, false);
        self.variables[index].has_value = false;
        let before = self.statement();
        let assign = |this: &mut Self| {
            let value = if ty == Type::Int {
                this.int()
            } else {
                this.loud()
            };
            this.variables[index].has_value = true;
            let assignment = line(format!("{name} = {value};"));
            let after = this.borrowing(index, Access::Read, Self::statement);
            if after.contains("defer!") {
                // The block may name it, and so borrows it from here on.
                this.variables[index].limit = Access::Read;
            }
            assignment + &after
        };
        let assignment = if self.one_in(2) {
            assign(self)
        } else {
            let condition = self.condition();
            let (then, otherwise) = self.either(assign, |this| this.statement() + &assign(this));
            self.variables[index].has_value = true;
            line(format!(
                "if {condition} {{\n{then}}} else {{\n{otherwise}}}"
            ))
        };
        format!("let {name};\n{before}{assignment}")
    }

    /// Statements with something set up before them that is ended after them.
    fn held_statements(&mut self) -> Option<String> {
        let name = self.unique_name("g");
        Some(match self.random.u8(..3) {
            0 => format!(
                "let {name} = guard(3);\n{}drop({name});\n",
                self.statements()
            ),
            1 if !self.sealed => {
                let (index, place) = self.variable(Type::Loud, Access::Write)?;
                self.variables[index].moves += 1;
                let pause = line(self.suspension("1i64") + ";");
                format!("drop({place});\n{pause}{place} = loud(4);\n")
            }
            _ => {
                // The guard is last used before any yield, and its cell is held over them.
                let cell = self.unique_name("cell");
                format!(
                    "let {cell} = RefCell::new(1i64);\n\
                     let mut {name} = {cell}.borrow_mut();\n*{name} += 1;\ndrop({name});\n\
                     {}show(&{cell}.as_ptr().is_null());\n",
                    self.statement()
                )
            }
        })
    }
}
