//! Writes random bodies that are valid Rust and hold no borrow that a machine cannot rebuild.
//!
//! Text is made in the order in which it runs, so that moves can be tracked on the way.

mod borrows;
mod control;
mod expressions;
mod named;
mod scope;
mod statements;
mod traps;

use self::control::Target;
use self::scope::{Access, Type, Variable};
use crate::case::{Case, Flavor, Form, UNUSED};

const FALLIBLE: &str = "Result<Loud, i64>";

/// Functions of one number, each with the type that it makes and how that is spelt.
const MAKERS: [(&str, Type, &str); 5] = [
    ("say", Type::Int, "i64"),
    ("loud", Type::Loud, "Loud"),
    ("list", Type::List, "Vec<i64>"),
    ("text", Type::Text, "String"),
    ("big", Type::Big, "Big"),
];

struct Writer {
    random: fastrand::Rng,
    flavor: Flavor,
    saved: bool,
    output: &'static str,
    variables: Vec<Variable>,
    targets: Vec<Target>,
    /// How many constructs that may run more than once are open. Nothing moves into one.
    repeats: usize,
    /// Inside a closure or a `defer!`, which can neither yield nor be jumped out of.
    sealed: bool,
    /// How many more nodes may have parts. It bounds the size of the body.
    budget: u32,
    /// One in this many chances to yield is taken.
    calm: u32,
    depth: u32,
    names: u32,
}

pub fn case(seed: u64) -> Case {
    let mut random = fastrand::Rng::with_seed(seed);
    let flavor = [Flavor::Generator, Flavor::Generator, Flavor::Coroutine][random.usize(..3)];
    let (saved, output) = (random.u8(..5) == 0, ["i64", FALLIBLE][random.usize(..2)]);
    // Most are small: they compile quickly, and are easy to read when they fail.
    let size = if random.u8(..10) == 0 { 24 } else { 9 };
    let form = [Form::Named, Form::Boxed].get(random.usize(..10));
    let form = form.copied().unwrap_or(Form::Opaque);
    // Only the parts of a tuple have types that the source spells, or are saved if they are ignored.
    let kinds = if saved || form == Form::Named {
        3
    } else {
        UNUSED.len()
    };
    let unused = UNUSED[random.usize(..kinds)];
    loop {
        let mut writer = Writer {
            budget: random.u32(2..=size),
            calm: random.u32(1..4),
            random: random.fork(),
            flavor,
            saved,
            output,
            variables: Vec::new(),
            targets: Vec::new(),
            repeats: 0,
            sealed: false,
            depth: 0,
            names: 0,
        };
        let body = writer.body(form);
        if yields(&body) {
            return Case {
                name: format!("seed {seed}"),
                flavor,
                form,
                unused,
                saved,
                output,
                body,
            };
        }
    }
}

fn yields(text: &str) -> bool {
    text.contains("yield_") || text.contains("wait_until")
}

fn line(text: String) -> String {
    text + "\n"
}

impl Writer {
    fn body(&mut self, form: Form) -> String {
        if self.flavor == Flavor::Coroutine {
            self.declare("w", Type::World, true);
        }
        self.declare("n", Type::Int, true);
        self.declare("p", Type::Loud, true);
        let mut text = String::new();
        if form == Form::Named {
            while self.budget > 0 {
                text += &self.spelt_statement();
            }
            self.sealed = true;
        } else if self.one_in(3) {
            // Otherwise few bodies would have anything to loop over.
            text += "let mut list0 = list(n);\nlet text0 = text(n);\n";
            self.declare("list0", Type::List, true);
            self.declare("text0", Type::Text, false);
        } else if self.one_in(3) {
            // And few would panic under a `defer!`.
            text += &self.defer();
        }
        while self.budget > 0 {
            text += &self.statement();
        }
        self.budget = self.random.u32(..2);
        let observed = self.observe();
        let last = self.ending(0, |this| this.result());
        text + &observed + &last
    }

    /// The last expression of a block, whose variables start at `first`. Mostly a use of each that has a
    /// destructor follows it, without which a yield in the block would be refused.
    fn ending(&mut self, first: usize, value: impl FnOnce(&mut Self) -> String) -> String {
        let value = value(self);
        let has_destructor = |&index: &usize| {
            use Type::{Big, Closure, Loud, Louds, Maybe, Nest, Record};
            let it = &self.variables[index];
            matches!(it.ty, Big | Closure | Loud | Louds | Maybe | Nest | Record)
                && self.allows(index, Access::Read)
        };
        let uses: Vec<_> = (first..self.variables.len())
            .filter(has_destructor)
            .collect();
        let uses: String = uses
            .iter()
            .map(|&it| format!("keep(&{});\n", self.variables[it].name))
            .collect();
        match (uses.is_empty() || self.one_in(8), value.is_empty()) {
            (true, _) => line(value),
            (false, true) => uses,
            (false, false) => format!("let last = {value};\n{uses}last\n"),
        }
    }

    fn result(&mut self) -> String {
        if self.output == FALLIBLE {
            format!("Ok({})", self.loud())
        } else {
            self.int()
        }
    }

    fn wants_yield(&mut self) -> bool {
        !self.sealed && self.one_in(self.calm)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())]
    }

    /// Tries `compound` until it gives something, or gives nothing once the body is large enough.
    fn grow(&mut self, compound: fn(&mut Self) -> Option<String>) -> Option<String> {
        if self.budget == 0 || self.depth > 6 {
            return None;
        }
        self.budget -= 1;
        self.depth += 1;
        let text = (0..8).find_map(|_| compound(self));
        self.depth -= 1;
        text
    }
}
