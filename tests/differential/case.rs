//! A function body, and its two translations to source code.

use std::fmt::Write;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    Generator,
    /// It has a world, `w`.
    Coroutine,
}

/// The kind of type that the function returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Opaque,
    Named,
    Boxed,
}

/// A parameter that the body never uses, and its argument.
pub type Unused = (&'static str, &'static str);

pub const UNUSED: [Unused; 4] = [
    ("_held: Loud", "guard(0)"),
    ("_: Loud", "guard(0)"),
    ("(_, _held): (Loud, Loud)", "(guard(0), guard(1))"),
    (
        "Record { n: _n, .. }: Record",
        "Record { n: 0, loud: guard(0), inner: inner(0) }",
    ),
];

/// Macros of the user's. Most have the names of standard ones.
const MACROS: &str = "
    macro_rules! line { ($value:expr) => { show(&$value) } }
    macro_rules! env { ($value:expr) => { show(&$value) } }
    macro_rules! todo { ($value:expr) => { show(&$value) } }
    macro_rules! println { ($_:expr, $text:literal) => { show(&format!($text)) } }
    macro_rules! same { ($value:expr) => { $value } }
    macro_rules! attempt { ($value:expr) => { (|| Ok::<_, i64>($value))().unwrap_or(-1) } }
";

/// A body whose parameters are `mut n: i64`, `_first: Loud`, an unused one and `mut p: Loud`.
pub struct Case {
    pub name: String,
    pub flavor: Flavor,
    pub form: Form,
    pub unused: Unused,
    /// Whether the machine is cloned, saved and loaded before each resume.
    pub saved: bool,
    pub output: &'static str,
    /// What stands between `‹` and `›` is for the plain function alone.
    pub body: String,
}

impl Case {
    fn parameters(&self) -> String {
        format!("mut n: i64, _first: Loud, {}, mut p: Loud", self.unused.0)
    }

    fn arguments(&self) -> String {
        format!("n, guard(0), {}, loud(1)", self.unused.1)
    }

    pub fn plain(&self) -> String {
        let (parameters, arguments) = (self.parameters(), self.arguments());
        let (output, body) = (self.output, self.body.replace(['‹', '›'], ""));
        let body = body.replace("#[again] ", "");
        format!(
            "use support::plain::*;{MACROS}\
             fn body(w: &mut World, {parameters}) -> {output} {{\n{body}\n}}\n\
             pub fn run(w: &mut World, n: i64) -> Box<dyn std::fmt::Debug> {{\n\
             Box::new(body(w, {arguments}))\n}}\n"
        )
    }

    pub fn machine(&self) -> String {
        let wrapper = match self.flavor {
            Flavor::Generator => "AsGenerator",
            Flavor::Coroutine => "AsCoroutine",
        };
        let arguments = self.arguments();
        let between = if self.saved { "reload" } else { "keep" };
        format!(
            "{MACROS}{}use support::machine::*;\n\
             pub fn start(n: i64) -> Box<dyn drive::Machine> {{\n\
             Box::new(drive::{wrapper}(body({arguments}), drive::{between}))\n}}\n",
            self.function()
        )
    }

    /// The function that the macro is given.
    pub fn function(&self) -> String {
        let (attribute, world) = match self.flavor {
            Flavor::Generator => ("generator(yields = i64, resume = i64, ", ""),
            Flavor::Coroutine => ("coroutine(", "#[world] w: &mut World, "),
        };
        let form = match self.form {
            Form::Opaque => "",
            Form::Named => "name = Named",
            Form::Boxed => "boxed",
        };
        let mut text = format!("#[co::{attribute}{form})]\n");
        if self.saved {
            text += "#[derive(Clone, Serialize, Deserialize)]\n";
        }
        let body = without_marks(&self.body);
        let (output, parameters) = (self.output, self.parameters());
        text + &indented(&format!(
            "fn body({world}{parameters}) -> {output} {{\n{body}\n}}"
        ))
    }
}

/// The text as the macro sees it.
pub fn without_marks(text: &str) -> String {
    text.split(['‹', '›']).step_by(2).collect()
}

fn indented(source: &str) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for line in source.lines().map(str::trim).filter(|it| !it.is_empty()) {
        depth -= usize::from(line.starts_with('}'));
        writeln!(text, "{}{line}", "    ".repeat(depth)).unwrap();
        depth += usize::from(line.ends_with('{'));
    }
    text
}
