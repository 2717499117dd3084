//! Whether a state still waits for the same thing.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::vec::Vec;

use super::causes::{Cause, Weight, id};
use super::classes::{Matcher, NEW, OLD};
use super::items::{Item, mix, short};
use super::kind;
use super::sources::Source;

impl Matcher {
    pub(super) fn wait_causes(&self, from: usize, to: usize) -> Vec<Cause> {
        let (old, new) = (&self.old.items[from], &self.new.items[to]);
        if !kind::goes_on(old.kind, new.kind) {
            let [was, is] = [old.kind, new.kind].map(kind::describe);
            let message = format!("it waited for {was}, and now waits for {is}");
            return alloc::vec![Cause::new(Weight::Fatal, "kind", message)];
        }
        let mut causes = Vec::new();
        if let (Some(was), Some(is)) = (self.old.instruction(from), self.new.instruction(to))
            && old.kind == new.kind
            && was != is
        {
            let message = format!("it waited for a `{was}`, and now waits for a `{is}`");
            causes.push(Cause::new(Weight::Place, id("type", [is]), message));
        }
        if let (Some(was), Some(is)) = (old.get("types"), new.get("types"))
            && was != is
            && causes.is_empty()
        {
            let message = format!("it now waits for other types, in `{}`", new.text);
            causes.push(Cause::new(Weight::Place, id("type", [is]), message));
        }
        if let Some(how) = changed_parts(old, new) {
            let message = format!("the parts that it waits for {how}");
            causes.push(Cause::new(
                Weight::Place,
                id("parts", new.get("parts")),
                message,
            ));
        }
        causes.extend(self.target_cause(from, to));
        if self.has_other_operand(from, to) {
            let Operand {
                words, constants, ..
            } = self.operand(NEW, to);
            let id = id("operand", constants.into_iter().chain([&*short(words)]));
            let message = match old.keys[0] == new.keys[0] {
                true => "its value is used, and a local or a constant in it has changed".into(),
                false => format!("its value is used, and it is now `{}`", new.text),
            };
            causes.push(Cause::new(Weight::Place, id, message));
        }
        causes
    }

    /// The ids of the constant signals that go into a yield, in the order that they are written.
    fn signals(&self, side: usize, at: usize) -> Vec<u64> {
        let own = self.side(side).source(at);
        let sources = self.with_results(side, own.trail()).into_iter();
        let sources = sources.filter(|it| it.may_give_a_signal()).chain([own]);
        sources.flat_map(Source::signals).collect()
    }

    fn operand(&self, side: usize, at: usize) -> Operand<'_> {
        let own = self.side(side).source(at);
        let mut operand = Operand {
            words: 0,
            constants: Vec::new(),
            walked: Vec::new(),
        };
        for line in self
            .with_results(side, own.own_trail())
            .into_iter()
            .chain([own])
        {
            let constants = line
                .constants()
                .filter(|it| !it.starts_with('s') && !it.starts_with("ls"));
            if line.is_item_around(own) {
                operand
                    .walked
                    .extend(constants.filter(|it| it.starts_with('l')));
                continue;
            }
            operand.constants.extend(constants);
            // Of another function, only the lists that it returns count.
            let words = match core::ptr::eq(line.outline, own.outline) {
                true => Some(line.words()),
                false => line.item().get("options").map(|it| mix(0, it.as_bytes())),
            };
            operand.words = words.map_or(operand.words, |it| mix(operand.words ^ it, &[]));
        }
        operand
    }

    /// Each signal that the state waited for, and the one that now stands in its place.
    pub(crate) fn replaced_signals(&self, from: usize, to: usize) -> Vec<(u64, u64)> {
        let (old, new) = (self.signals(OLD, from), self.signals(NEW, to));
        let pairs = old.iter().copied().zip(new.iter().copied());
        pairs
            .filter(|(was, is)| was != is && old.len() == new.len())
            .collect()
    }

    /// The signal of a yield that is just one constant signal.
    pub(crate) fn sole_signal(&self, to: usize) -> Option<u64> {
        let (item, signals) = (&self.new.items[to], self.signals(NEW, to));
        (item.kind == kind::SIGNAL && item.has("sole")).then(|| signals.first().copied())?
    }

    /// The scheduler goes on waiting for the signal or the handle that was saved.
    fn target_cause(&self, from: usize, to: usize) -> Option<Cause> {
        let (old, new) = (&self.old.items[from], &self.new.items[to]);
        let (was, is) = (self.signals(OLD, from), self.signals(NEW, to));
        let is_woken = matches!(new.kind, kind::SIGNAL | kind::HANDLE);
        let is_known = !was.is_empty() && old.has("sole") && new.has("sole");
        // A handle stands for the coroutine that was spawned, however the spawn is now written.
        let has_same_words =
            old.keys[0] == new.keys[0] && (self.old.is_flat || new.kind == kind::HANDLE);
        let operand = self.operand(NEW, to);
        let is_same =
            has_same_words || !self.old.is_flat && self.operand(OLD, from).is_kept_in(&operand);
        if is.starts_with(&was) && (is_known || !is_woken || is_same) {
            return None;
        }
        let hash = is
            .iter()
            .fold(operand.words, |hash, signal| mix(hash ^ signal, &[]));
        let what = if new.kind == kind::HANDLE {
            "handle"
        } else {
            "signal"
        };
        let message = format!("it now waits for another {what}, in `{}`", new.text);
        Some(Cause::new(
            Weight::Place,
            format_args!("{what}:{}", short(hash)),
            message,
        ))
    }

    /// Whether the new code would take the answer to the old question.
    fn has_other_operand(&self, from: usize, to: usize) -> bool {
        let (old, new) = (&self.old.items[from], &self.new.items[to]);
        if !new.has("used") || matches!(old.kind, kind::TIMER | kind::SIGNAL | kind::HANDLE) {
            return false;
        }
        if old.has("used") {
            return !self.operand(OLD, from).is_kept_in(&self.operand(NEW, to));
        }
        let strings = [old, new].map(|item| item.get("strings").unwrap_or(""));
        let has_same_words = match self.old.is_flat {
            true => old.keys[2] == new.keys[2] && strings[OLD] == strings[NEW],
            false => old.keys[1] == new.keys[1],
        };
        old.keys[0] != new.keys[0] && !(has_same_words && new.has("tuned"))
    }
}

/// All that has gone into the operand of a yield, signals aside.
struct Operand<'a> {
    /// A hash of its words and of those of its locals, floats aside.
    words: u64,
    constants: Vec<&'a str>,
    /// The constant lists that it has an item of, from a loop around it. They may grow.
    walked: Vec<&'a str>,
}

impl Operand<'_> {
    fn is_kept_in(&self, new: &Self) -> bool {
        (self.words, &self.constants) == (new.words, &new.constants)
            && (self.walked.iter().zip(&new.walked)).all(|(was, is)| is.starts_with(was))
    }
}

/// A part of a combinator that is written in a yield.
struct Part<'a> {
    path: &'a str,
    /// Empty if its text does not show it.
    kind: &'a str,
    /// Numbers aside.
    text: &'a str,
    /// Empty unless it has numbers that tell which it is, as in `button(1)`.
    exact: &'a str,
    /// Empty unless it is made by the name of a type.
    made_by: &'a str,
    /// The function, field or type that it comes from, unless its text shows its kind.
    maker: &'a str,
}

fn parts(item: &Item) -> Vec<Part<'_>> {
    let written = item.get("parts").unwrap_or("").split_terminator(',');
    let parts = written.map(|written| {
        let mut fields = written.split('=');
        let [path, kind, text, exact, made_by, maker] =
            [(); 6].map(|()| fields.next().unwrap_or(""));
        Part {
            path,
            kind,
            text,
            exact,
            made_by,
            maker,
        }
    });
    parts.collect()
}

/// How the parts of a combinator have changed, if a saved one could be taken for another.
fn changed_parts(old: &Item, new: &Item) -> Option<&'static str> {
    let (old, new) = (parts(old), parts(new));
    if old.is_empty() || new.is_empty() {
        return None;
    }
    if !old
        .iter()
        .map(|it| it.path)
        .eq(new.iter().map(|it| it.path))
    {
        return Some("have changed in number");
    }
    let texts: BTreeSet<_> = old.iter().map(|it| it.text).collect();
    let [before, after] = [&old, &new].map(|parts| {
        let numbered = parts.iter().map(|it| it.exact).filter(|it| !it.is_empty());
        numbered.collect::<BTreeSet<_>>()
    });
    let differ = |old: &str, new: &str| old != new && !old.is_empty() && !new.is_empty();
    old.iter().zip(&new).find_map(|(old, new)| {
        let has_moved = old.text != new.text && texts.contains(new.text);
        // One number that takes another's value has been retuned. Two that trade values have not.
        let has_traded =
            old.exact != new.exact && before.contains(new.exact) && after.contains(old.exact);
        if has_moved || has_traded {
            Some("have changed places")
        } else if differ(old.kind, new.kind) || differ(old.made_by, new.made_by) {
            Some("are of other kinds")
        } else if differ(old.maker, new.maker) {
            Some("come from elsewhere")
        } else {
            None
        }
    })
}
