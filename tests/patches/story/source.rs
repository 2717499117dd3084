//! A story as Rust.

use super::{Form, Line, Story, Style};

/// One coroutine of a story.
pub struct Function<'s> {
    pub name: String,
    pub gives_answer: bool,
    pub body: String,
    /// The line of each of its yields, and whether that is the pause at which the line holds a value.
    pub yields: Vec<(&'s Line, bool)>,
}

impl Line {
    /// The function that its first yield waits for.
    pub fn callee(&self) -> Option<String> {
        Some(match (self.form, self.style) {
            (Form::Say, _) => "say".into(),
            (Form::Call, _) => format!("part{}", self.id),
            (Form::Signal, Style::Indirect) => "wait_for".into(),
            (Form::Menu, Style::Indirect) => format!("ask{}", self.id),
            (Form::Menu, _) => "choose".into(),
            _ => return None,
        })
    }

    fn options(&self) -> String {
        let options: Vec<_> = self
            .ways
            .iter()
            .map(|way| format!("\"{}\"", way.id))
            .collect();
        format!("vec![{}]", options.join(", "))
    }

    fn source(&self) -> String {
        let Self {
            id, words, number, ..
        } = self;
        let name = if self.is_named {
            format!("'at{id}: ")
        } else {
            String::new()
        };
        let wait = |operand: String| match self.style {
            Style::Timed => format!("yield_!({name}timeout(9999.0, {operand}))"),
            _ => format!("yield_!({name}{operand})"),
        };
        let ways: Vec<_> = self.ways.iter().map(|way| block(&way.lines)).collect();
        let hold = format!("yield_!('held{id}: 0.5);");
        match (self.form, self.style) {
            (Form::Say, _) => wait(format!("say(\"line {words}\")")) + ";",
            (Form::Call, _) => wait(format!("part{id}()")) + ";",
            (Form::Pause, _) => wait(format!("0.{number}")) + ";",
            (Form::Signal, Style::Indirect) => wait(format!("wait_for(Doors::D{id})")) + ";",
            (Form::Signal, _) => wait(format!("Signal::new({words})")) + ";",
            (Form::Sound, _) => format!("game.play(\"sound {words}\");"),
            (Form::Reward, _) => format!("game.give(\"item {words}\", {number});"),
            (Form::Lock, _) => format!("game.lock({words}); defer! {{ game.unlock({words}); }}"),
            (Form::Landing, _) => format!("landing!('at{id});"),
            (Form::Locals, Style::Plain) => {
                let [low, high] = if self.is_turned {
                    ["b", "a"]
                } else {
                    ["a", "b"]
                };
                format!(
                    "let ({low}{id}, {high}{id}) = game.pair(); {hold} game.expect({high}{id} - {low}{id}, 1);"
                )
            }
            (Form::Locals, _) => {
                let inner = if self.is_turned {
                    format!("let who{id} = game.npc(1);")
                } else {
                    String::new()
                };
                let expected = u8::from(self.is_turned);
                format!(
                    "let who{id} = game.npc(0); {inner} {hold} game.expect(who{id}, {expected});"
                )
            }
            (Form::If, Style::Plain) => format!("if game.flag({words}) {}", ways.join(" else ")),
            (Form::If, _) => {
                let not = if self.is_turned { "!" } else { "" };
                format!(
                    "match game.flag({words}) {{\nit if {not}it => {}\n_ => {}\n}}",
                    ways[0], ways[1]
                )
            }
            (Form::Loop, _) => format!("for _ in 0..{number} {}", ways[0]),
            (Form::Menu, style) => {
                let (last, others) = ways.split_last().expect("a menu has options");
                let arms = others
                    .iter()
                    .enumerate()
                    .map(|(nth, way)| format!("{nth} => {way}\n"));
                let arms = format!("{{\n{}_ => {last}\n}}", arms.collect::<String>());
                let menu = wait(match style {
                    Style::Indirect => format!("ask{id}()"),
                    Style::Computed => format!("choose(options{id}())"),
                    _ => format!("choose({})", self.options()),
                });
                match self.holds_a_value() {
                    true => format!("let pick{id} = {menu}; {hold} match pick{id} {arms}"),
                    false => format!("match {menu} {arms}"),
                }
            }
        }
    }
}

fn block(lines: &[Line]) -> String {
    let lines: Vec<_> = lines.iter().map(Line::source).collect();
    format!("{{\n{}\n}}", lines.join("\n"))
}

impl Story {
    /// The first is `scene`, which nests the others.
    pub fn functions(&self) -> Vec<Function<'_>> {
        let lines = self.lines();
        let function = |name, id, body| {
            let own = lines
                .iter()
                .filter(|it| it.function() == id)
                .map(|it| it.line);
            let yields = own.flat_map(|it| [(it, false), (it, true)]);
            let yields = yields.filter(|&(it, is_held)| {
                if is_held {
                    it.holds_a_value()
                } else {
                    it.yields()
                }
            });
            Function {
                name,
                gives_answer: false,
                body: block(body),
                yields: yields.collect(),
            }
        };
        let nested = lines
            .iter()
            .filter_map(|it| match (it.line.form, it.line.style) {
                (Form::Call, _) => Some(function(
                    it.line.callee()?,
                    it.line.id,
                    &it.line.ways[0].lines,
                )),
                (Form::Menu, Style::Indirect) => Some(Function {
                    name: it.line.callee()?,
                    gives_answer: true,
                    body: format!("{{ yield_!(choose({})) }}", it.line.options()),
                    yields: vec![(it.line, false)],
                }),
                _ => None,
            });
        [function("scene".into(), 0, &self.0)]
            .into_iter()
            .chain(nested)
            .collect()
    }

    /// All its items.
    pub fn source(&self) -> String {
        let functions = self.functions().into_iter().map(|Function { name, gives_answer, body, .. }| {
            let output = if gives_answer { "-> usize" } else { "" };
            format!("#[co::coroutine] #[derive(Serialize, Deserialize)]\npub fn {name}(#[world] game: &mut Game) {output} {body}\n")
        });
        let helpers =
            self.lines()
                .into_iter()
                .map(|it| match (it.line.form, it.line.style, it.line.id) {
                    (Form::Signal, Style::Indirect, id) => {
                        format!(
                            "impl Doors {{ const D{id}: Signal = Signal::new({}); }}\n",
                            it.line.words
                        )
                    }
                    (Form::Menu, Style::Computed, id) => {
                        format!(
                            "fn options{id}() -> Vec<&'static str> {{ {} }}\n",
                            it.line.options()
                        )
                    }
                    _ => String::new(),
                });
        functions
            .chain(["struct Doors;\n".into()])
            .chain(helpers)
            .collect()
    }
}
