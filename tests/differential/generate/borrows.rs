//! Borrows that a machine takes again after each resume.

use super::Writer;
use super::scope::{Access, Type};

/// What a borrow needs of its variable, what it leaves of it, and how it is written.
fn kind(mutable: bool) -> (Access, Access, &'static str) {
    match mutable {
        true => (Access::Write, Access::None, "&mut "),
        false => (Access::Read, Access::Read, "&"),
    }
}

impl Writer {
    /// `let r = &..;`, and statements during which it lasts.
    pub fn borrow(&mut self) -> Option<String> {
        if self.one_in(3) {
            return self.look_up();
        }
        let mutable = self.one_in(2);
        let (access, limit, sign) = kind(mutable);
        let (ty, root, place) = match self.random.u8(..6) {
            0 => (Type::LoudRef, None, format!("loud({})", self.int())),
            1 | 2 => {
                let (root, list) = self.list_place(access)?;
                let index = self.borrowing(root, Access::None, Self::int);
                match self.one_in(2) {
                    true => (Type::IntRef, Some(root), format!("{list}[at({index})]")),
                    false => (Type::Slice, Some(root), format!("{list}[at({index})..]")),
                }
            }
            _ => match self.field(access) {
                Some((root, place)) => (Type::IntRef, Some(root), place),
                None => {
                    let (root, place) = self.loud_place(access)?;
                    (Type::LoudRef, Some(root), place)
                }
            },
        };
        let name = self.unique_name("r");
        let index = self.declare(&name, ty, mutable);
        let statements = match root {
            Some(root) => self.lending(root, limit, Self::statements),
            None => self.statements(),
        };
        let last = self.allows(index, Access::Read);
        let last = last.then(|| format!("show(&&*{name});\n"));
        self.variables[index].has_value = false;
        let first = super::line(format!("let {name} = {sign}{place};"));
        Some(first + &statements + &last.unwrap_or_default())
    }

    /// `#[again] let r = ..;`, which finds the same element each time, and statements that may use it.
    fn look_up(&mut self) -> Option<String> {
        let mutable = self.one_in(2);
        let (access, limit, _) = kind(mutable);
        let (root, list) = self.list_place(access)?;
        let (name, sign) = (self.unique_name("r"), if mutable { "_mut" } else { "" });
        let otherwise = (!self.sealed).then(|| self.borrowing(root, Access::None, Self::diverging));
        let index = self.declare(&name, Type::IntRef, mutable);
        let moves = |this: &Self| {
            this.variables[..index]
                .iter()
                .map(|it| it.moves)
                .sum::<u32>()
        };
        let moves_before = moves(self);
        let statements = self.lending(root, limit, Self::statements);
        let last = self
            .allows(index, Access::Read)
            .then(|| format!("show(&&*{name});\n"));
        self.variables[index].has_value = false;
        // A look-up that can fail is refused above an inner `defer!`. And its `else` may run after any
        // yield, so nothing that is used from there on can have been moved.
        let may_fail = !statements.contains("defer!") && moves(self) == moves_before;
        // The lists have five elements.
        let first = match otherwise.filter(|_| may_fail) {
            None => format!("let {name} = {list}.last{sign}().unwrap();"),
            _ if self.one_in(3) => {
                format!("let ({name}, _) = {list}.split_first{sign}().unwrap();")
            }
            Some(otherwise) => {
                let at = self.pick(&[1, 2, 3, 99]);
                format!("let Some({name}) = {list}.get{sign}({at}) else {otherwise};")
            }
        };
        Some(super::line(format!("#[again] {first}")) + &statements + &last.unwrap_or_default())
    }

    /// A loop over a map that is made for it.
    fn map_loop(&mut self) -> String {
        let (map, name) = (self.unique_name("map"), self.unique_name("item"));
        let (items, pattern, ty, mutable) = self.pick(&[
            ("&_", "(_, x)", Type::IntRef, false),
            ("&mut _", "(_, x)", Type::IntRef, true),
            ("_.iter().rev()", "(x, _)", Type::IntRef, false),
            (
                "_.iter_mut().skip(1).enumerate()",
                "(_, (_, x))",
                Type::IntRef,
                true,
            ),
            (
                "_.keys().filter(|key| odd(say(**key)))",
                "x",
                Type::IntRef,
                false,
            ),
            ("_.values_mut().step_by(2)", "x", Type::IntRef, true),
            ("_.clone()", "(_, x)", Type::Int, false),
        ]);
        let repeat = self.for_body(&items.replacen('_', &map, 1), |this| {
            this.declare(&name, ty, mutable);
            pattern.replace('x', &name)
        });
        let made = "std::collections::BTreeMap::from([(3, 1), (1, 2), (2, 3_i64), (4_i64, 4)])";
        format!("{{\nlet mut {map} = {made};\n{repeat}\nshow(&{map});\n}}")
    }

    /// Adds closures to `items`, which are references to numbers, and adapters after those.
    fn sift(
        &mut self,
        items: &mut String,
        pattern: &mut String,
        ty: &mut Type,
        mutable: &mut bool,
    ) {
        if !self.one_in(3) {
            *items += ".filter(|it| say(**it) != 2)";
        }
        if self.one_in(2) {
            *items += self.pick(&[
                ".map(|it| say(*it) / 2)",
                ".filter_map(|it| some(say(*it)))",
            ]);
            (*ty, *mutable) = (Type::Int, false);
        }
        for _ in 0..self.random.u8(..3) {
            *items += &match self.random.u8(..3) {
                0 => format!(".skip({})", self.count()),
                1 => format!(".take(1 + {})", self.count()),
                _ => {
                    *pattern = format!("(_, {pattern})");
                    ".enumerate()".into()
                }
            };
        }
    }

    /// As `borrowing`, for statements of the open block: a `defer!` among them keeps its borrow.
    fn lending(&mut self, index: usize, limit: Access, write: fn(&mut Self) -> String) -> String {
        let text = self.borrowing(index, limit, write);
        if text.contains("defer!") {
            self.variables[index].limit = self.variables[index].limit.min(Access::Read);
        }
        text
    }

    pub fn borrowing_loop(&mut self) -> Option<String> {
        if self.one_in(6) {
            return Some(self.map_loop());
        }
        let mutable = self.one_in(2);
        let (access, limit, _) = kind(mutable);
        let (index, (mut items, mut ty, is_counted)) = match self.random.u8(..4) {
            0 => {
                let (index, text) = self.variable(Type::Text, Access::Read)?;
                (index, self.pieces(&text))
            }
            1 => {
                let (index, list) = self.variable(Type::Louds, access)?;
                (index, (self.elements(&list, mutable), Type::LoudRef, true))
            }
            _ => {
                let (index, list) = self.list_place(access)?;
                (
                    index,
                    self.borrowing(index, limit, |it| it.numbers(list, mutable)),
                )
            }
        };
        let mut mutable = mutable && matches!(ty, Type::IntRef | Type::LoudRef | Type::Slice);
        let name = self.unique_name("item");
        let mut pattern = name.clone();
        Some(self.borrowing(index, limit, |this| {
            if ty == Type::IntRef && !mutable && !items.starts_with('&') && this.one_in(3) {
                (items, ty) = (items + this.pick(&[".copied()", ".cloned()"]), Type::Int);
            }
            let sifts = ty == Type::IntRef && !items.starts_with('&') && this.one_in(2);
            if sifts {
                this.sift(&mut items, &mut pattern, &mut ty, &mut mutable);
            }
            for _ in 0..this.pick(&[0, 0, 1, 1, 2, 3]) * u8::from(!sifts) {
                if !items.starts_with('&') {
                    this.adapt(&mut items, &mut pattern, is_counted);
                }
            }
            this.for_body(&items, |this| {
                this.declare(&name, ty, mutable);
                pattern
            })
        }))
    }

    /// An index, in code that neither yields nor moves.
    fn count(&mut self) -> String {
        format!("at({})", self.sealed(|_| Access::Read, Self::int))
    }

    fn elements(&mut self, list: &str, mutable: bool) -> String {
        match (self.one_in(4), mutable) {
            (true, _) => format!("{}{list}", kind(mutable).2),
            (false, true) => format!("{list}.iter_mut()"),
            (false, false) => format!("{list}.iter()"),
        }
    }

    /// The iterator, the type of its items, and whether it knows its length.
    fn numbers(&mut self, mut list: String, mutable: bool) -> (String, Type, bool) {
        if self.one_in(4) {
            list += &format!("[{}..]", self.count());
        }
        if !self.one_in(3) {
            return (self.elements(&list, mutable), Type::IntRef, true);
        }
        let method = match mutable {
            true => "chunks_mut",
            false => self.pick(&["chunks", "chunks_exact", "windows"]),
        };
        let items = format!("{list}.{method}(1 + {})", self.count());
        (items, Type::Slice, true)
    }

    fn pieces(&mut self, text: &str) -> (String, Type, bool) {
        let (method, ty) = self.pick(&[
            ("chars()", Type::Letter),
            ("chars().rev()", Type::Letter),
            ("chars().chain('x'..='y')", Type::Letter),
            ("bytes()", Type::Letter),
            ("lines()", Type::Word),
            ("trim().split_whitespace()", Type::Word),
        ]);
        (format!("{text}.{method}"), ty, method == "bytes()")
    }

    fn adapt(&mut self, items: &mut String, pattern: &mut String, is_counted: bool) {
        *items += &match self.random.u8(..6) {
            0 if is_counted => ".rev()".into(),
            0 | 1 => format!(".skip({})", self.count()),
            2 => format!(".take(1 + {})", self.count()),
            3 => format!(".step_by(1 + {})", self.count()),
            4 => {
                *pattern = format!("({pattern}, _)");
                format!(".zip({}..3)", self.count())
            }
            _ => {
                *pattern = format!("(_, {pattern})");
                ".enumerate()".into()
            }
        };
    }
}
