//! Code that a compiler which reads only syntax is likely to get wrong, and the kinds of wait.

use super::control::Value;
use super::scope::{Access, Type, Variable};
use super::{FALLIBLE, Writer, line};
use crate::case::Flavor;

impl Writer {
    /// A call of one of the macros in `case::MACROS`, which have the names of standard ones.
    pub fn own_macro(&mut self) -> Option<String> {
        let ty = self.pick(&[Type::Int, Type::Loud, Type::List]);
        let (_, name) = self.variable(ty, Access::Read)?;
        Some(match self.random.u8(..4) {
            0 => format!("line!({name});"),
            1 => format!("env!({name});"),
            2 => format!("println!(0, \"{{{name}:?}}\");"),
            _ => format!("todo!({name});\nsay(0);"),
        })
    }

    /// A `?` in the arguments of a macro, which may or may not put it in a closure.
    pub fn question_in_a_macro(&mut self) -> String {
        let leaves = self.output == FALLIBLE && !self.sealed && self.one_in(2);
        let name = if leaves { "same" } else { "attempt" };
        // A macro counts as moving a local, so a panic in this statement would skip its `defer!`.
        let is_away = |it: &Variable| it.is_deferred && self.flavor == Flavor::Coroutine;
        let away = Vec::from_iter(
            self.variables
                .iter()
                .filter(|it| is_away(it))
                .map(|it| it.name.clone()),
        );
        let mut argument = self.calm_int();
        let mut words = argument.split(|it: char| !it.is_alphanumeric() && it != '_');
        // In a macro's own closure, a `?` beside a temporary or another macro is refused.
        if words.any(|word| away.iter().any(|it| it == word))
            || (!leaves && self.output == FALLIBLE && argument.contains(['.', '&', '[', '*', '!']))
        {
            argument = "4i64".into();
        }
        format!("{name}!(check({argument})?)")
    }

    /// A loop settles a local's type, which a coercion after it would settle otherwise.
    pub fn coercion_after_a_loop(&mut self) -> String {
        let last = self.unique_name("last");
        let repeat = self.target(true, Value::Unit, |this| {
            this.repeated(|this| {
                let (before, after) = (this.block(Value::Unit), this.block(Value::Unit));
                let (before, after) = (line(before), line(after));
                let body = format!("{{\n{before}{last} = Some(boss());\n{after}}}");
                format!("{} {body}", this.pick(&["while fuel()", "for _ in 0..2"]))
            })
        });
        format!(
            "let mut {last} = None;\n{}\
             if let Some(boss) = {last} {{\nannounce(boss);\nboss.reward();\n}}\n",
            line(repeat)
        )
    }

    /// A statement that waits, with nothing for the machine to store.
    pub fn plain_wait(&mut self) -> String {
        match self.random.u8(..8) {
            0 | 1 => {
                let condition = self.sealed(|_| Access::Write, Self::condition);
                format!("wait_until!({condition} || !fuel());")
            }
            2 => format!("yield_!(ticks(2 + at({}) as u32));", self.calm_int()),
            3 => format!("yield_!({});", self.pick(&["0.5", "0.25", "seconds(0.5)"])),
            _ => "yield_!();".into(),
        }
    }

    /// A wait that evaluates to a number.
    pub fn polled_int(&mut self) -> String {
        let types: Vec<_> = self.variables.iter().map(|it| it.ty).collect();
        // They hold clones, and only that of a number cannot be told from the original.
        let sees = |index: usize| match types[index] {
            Type::Int => Access::Read,
            Type::World => Access::Write,
            _ => Access::None,
        };
        let test = self.sealed(sees, Self::condition);
        let value = self.sealed(sees, Self::int);
        match self.random.u8(..4) {
            0 => format!(
                "wait_until!(let Some(found) = ({test} || !fuel()).then_some(2) => found + say({value}))"
            ),
            1 => format!("yield_!(until!({test} || !fuel() => say({value})))"),
            2 => format!("(yield_!(until!({test} || !fuel())), 1i64).1"),
            _ => format!("(yield_!(tween!(0.5, |t| mix(t as i64, {value}, 0))), 2i64).1"),
        }
    }
}
