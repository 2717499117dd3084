//! A function body, and its two translations to source code.

use std::fmt::Write;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    Generator,
    /// It has a world, `w`.
    Coroutine,
}

/// A body whose parameters are `mut n: i64`, `_held: Loud` and `mut p: Loud`.
pub struct Case {
    pub name: String,
    pub flavor: Flavor,
    /// Whether the machine is cloned, saved and loaded before each resume.
    pub saved: bool,
    pub output: &'static str,
    /// What stands between `‹` and `›` is for the plain function alone.
    pub body: String,
}

const PARAMETERS: &str = "mut n: i64, _held: Loud, mut p: Loud";
const ARGUMENTS: &str = "n, guard(0), loud(1)";

impl Case {
    pub fn plain(&self) -> String {
        let (output, body) = (self.output, self.body.replace(['‹', '›'], ""));
        format!(
            "use support::plain::*;\n\
             fn body(w: &mut World, {PARAMETERS}) -> {output} {{\n{body}\n}}\n\
             pub fn run(w: &mut World, n: i64) -> Box<dyn std::fmt::Debug> {{\n\
             Box::new(body(w, {ARGUMENTS}))\n}}\n"
        )
    }

    pub fn machine(&self) -> String {
        let wrapper = match self.flavor {
            Flavor::Generator => "AsGenerator",
            Flavor::Coroutine => "AsCoroutine",
        };
        let between = if self.saved { "reload" } else { "keep" };
        format!(
            "{}use support::machine::*;\n\
             pub fn start(n: i64) -> Box<dyn drive::Machine> {{\n\
             Box::new(drive::{wrapper}(body({ARGUMENTS}), drive::{between}))\n}}\n",
            self.function()
        )
    }

    /// The function that the macro is given.
    pub fn function(&self) -> String {
        let (attribute, world) = match self.flavor {
            Flavor::Generator => ("generator(yields = i64, resume = i64)", ""),
            Flavor::Coroutine => ("coroutine", "#[world] w: &mut World, "),
        };
        let mut text = format!("#[co::{attribute}]\n");
        if self.saved {
            text += "#[derive(Clone, Serialize, Deserialize)]\n";
        }
        let body = without_marks(&self.body);
        let output = self.output;
        text + &indented(&format!(
            "fn body({world}{PARAMETERS}) -> {output} {{\n{body}\n}}"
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
