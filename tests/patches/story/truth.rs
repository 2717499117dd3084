//! Judges what a player has seen across a patch, by the ids of the lines.

use std::collections::{BTreeMap, BTreeSet};

use super::edits::Edit;
use super::play::taken;
use super::{Form, Line, Patch, Placed, Story, Style, play};

/// How often each line has its effect in a game that is not stopped.
fn counts(story: &Story) -> BTreeMap<u32, usize> {
    let mut counts = BTreeMap::new();
    for (id, _) in play(story)
        .effects
        .iter()
        .filter(|(_, it)| !it.starts_with("unlock"))
    {
        *counts.entry(*id).or_default() += 1;
    }
    counts
}

fn effects(story: &Story) -> BTreeMap<u32, String> {
    (story
        .lines()
        .iter()
        .filter_map(|it| Some((it.line.id, it.line.effect()?))))
    .collect()
}

/// Has each `if` that is not among the `old` lines taken.
fn open_new_ifs(lines: &mut [Line], old: &[Placed<'_>]) {
    for line in lines {
        if line.form == Form::If && old.iter().all(|it| it.line.id != line.id) {
            line.words = 1;
        }
        line.ways
            .iter_mut()
            .for_each(|way| open_new_ifs(&mut way.lines, old));
    }
}

impl Patch {
    /// Why `seen`, the effects before a save and after its load, is not what a player should see.
    ///
    /// Lines that read the same count as one effect. An effect that both versions have must happen
    /// as often as in one of them, and for a line that is added or cut, either way is right.
    pub fn fault(&self, seen: &[String]) -> Option<String> {
        let (old, new) = (effects(&self.old), effects(&self.new));
        // Nothing tells a rewording from a cut and an addition once lines also come, go or move.
        let keeps_lines = [Edit::Retune, Edit::Reword, Edit::Name, Edit::Wrap];
        let mut former = BTreeMap::new();
        if self.edits.iter().all(|edit| keeps_lines.contains(edit)) {
            let is_fresh = |(_, is): &(_, &String)| !old.values().any(|was| was == *is);
            former.extend(
                new.iter()
                    .filter(is_fresh)
                    .filter_map(|(id, is)| Some((is, old.get(id)?))),
            );
        }
        let original = |effect: &String| (*former.get(effect).unwrap_or(&effect)).clone();
        let count = |effect: &str| seen.iter().filter(|it| original(it) == effect).count();
        if count("stuck") > 0 {
            return Some("it waits for ever".into());
        }
        if count("mixed up") > 0 {
            return Some("a local has the value of another".into());
        }
        let elsewhere = self.in_other_branches();
        if let Some(effect) = seen.iter().find(|it| elsewhere.get(*it) == Some(&true)) {
            return Some(format!(
                "`{effect}` happens, though no version takes its branch"
            ));
        }
        for lock in seen
            .iter()
            .filter_map(|it| it.trim_start_matches("un").strip_prefix("lock "))
        {
            if count(&format!("lock {lock}")) != count(&format!("unlock {lock}")) {
                return Some(format!(
                    "lock {lock} is not released as often as it is taken"
                ));
            }
        }
        let new: BTreeMap<_, _> = new
            .iter()
            .map(|(id, effect)| (*id, original(effect)))
            .collect();
        // A state may go on inside a new `if` whose test would have failed.
        let mut opened = self.new.clone();
        open_new_ifs(&mut opened.0, &self.old.lines());
        let versions = [
            (&old, counts(&self.old)),
            (&new, counts(&self.new)),
            (&new, counts(&opened)),
        ];
        for effect in old
            .values()
            .filter(|effect| new.values().any(|it| it == *effect))
        {
            let ids: BTreeSet<_> = old
                .iter()
                .chain(&new)
                .filter(|it| it.1 == effect)
                .map(|it| *it.0)
                .collect();
            let (mut least, mut most, mut known) = (0, 0, Vec::new());
            for id in &ids {
                let [was, is, opened] = versions.each_ref().map(|(effects, counts)| {
                    match effects.get(id) == Some(effect) {
                        true => counts.get(id).copied().unwrap_or(0),
                        false => 0,
                    }
                });
                (least, most) = (least + was.min(is), most + was.max(is).max(opened));
                known.extend([was, is, opened]);
            }
            // Some passes of a loop are played in each version.
            let may_be_between = ids.len() > 1 || ids.iter().all(|&id| self.keeps_a_loop(id));
            let count = count(effect);
            if !(least..=most).contains(&count) || !may_be_between && !known.contains(&count) {
                return Some(format!(
                    "`{effect}` happens {count} times, and not {least} or {most}"
                ));
            }
        }
        None
    }

    /// For each effect, whether all its lines are in ways that both versions pass over for others.
    fn in_other_branches(&self) -> BTreeMap<String, bool> {
        let versions = [self.old.lines(), self.new.lines()];
        let passed_over = versions.each_ref().map(|lines| {
            let choices = lines
                .iter()
                .map(|it| it.line)
                .filter(|it| it.ways.len() > 1);
            let ways =
                choices.flat_map(|it| it.ways.iter().filter(|way| way.id != it.ways[taken(it)].id));
            ways.map(|way| way.id).collect::<BTreeSet<_>>()
        });
        let mut effects = BTreeMap::new();
        for (placed, effect) in versions
            .iter()
            .flatten()
            .filter_map(|it| Some((it, it.line.effect()?)))
        {
            let mut ways = placed.around.iter().map(|(_, way)| way.id);
            *effects.entry(effect).or_insert(true) &=
                ways.any(|id| passed_over.iter().all(|it| it.contains(&id)));
        }
        effects
    }

    fn keeps_a_loop(&self, id: u32) -> bool {
        let [old, new] = [&self.old, &self.new].map(|story| {
            let around = story
                .lines()
                .into_iter()
                .filter(|it| it.line.id == id)
                .flat_map(|it| it.around);
            around
                .filter(|it| it.0.form == Form::Loop)
                .map(|it| it.0.id)
                .collect::<BTreeSet<_>>()
        });
        !old.is_disjoint(&new)
    }

    /// Whether the patch neither removes nor crosses the state at a line, nor changes its wait, its
    /// branch or its pending clean-up.
    pub fn spares(&self, id: u32) -> bool {
        let (old, new) = (self.old.lines(), self.new.lines());
        let position = |all: &[Placed<'_>], id| all.iter().position(|it| it.line.id == id);
        let (Some(from), Some(to)) = (position(&old, id), position(&new, id)) else {
            return false;
        };
        let (was, is) = (old[from].line, new[to].line);
        let options = |line: &Line| line.ways.iter().map(|way| way.id).collect::<Vec<_>>();
        let branches = |it: &Placed<'_>| {
            let kept = it
                .around
                .iter()
                .filter(|(line, _)| position(&old, line.id).is_some());
            let is_else = |line: &Line, way| line.form == Form::If && line.ways[0].id != way;
            kept.map(|(line, way)| (way.id, is_else(line, way.id)))
                .collect::<Vec<_>>()
        };
        let locks = |all: &[Placed<'_>], at: usize| {
            let is_open = |it: &&Placed<'_>| {
                it.around
                    .iter()
                    .all(|(_, way)| all[at].around.iter().any(|own| own.1.id == way.id))
            };
            let locks = all[..at]
                .iter()
                .filter(|it| it.line.form == Form::Lock)
                .filter(is_open);
            locks.map(|it| it.line.id).collect::<Vec<_>>()
        };
        // Its side, and the loops and branches of the state that it is in.
        let relation = |all: &[Placed<'_>], at: usize, other: usize| {
            let shared = all[other]
                .around
                .iter()
                .filter(|(line, _)| line.form != Form::Call && position(&old, line.id).is_some());
            let shared =
                shared.filter(|(line, _)| all[at].around.iter().any(|own| own.0.id == line.id));
            (
                other > at,
                shared.map(|(_, way)| way.id).collect::<Vec<_>>(),
            )
        };
        let is_crossed = old.iter().enumerate().any(|(before, other)| {
            let after = position(&new, other.line.id).filter(|_| other.line.form != Form::Pause);
            after.is_some_and(|after| relation(&old, from, before) != relation(&new, to, after))
        });
        let waits = |it: &Placed<'_>| {
            let lines = it.calls().into_iter().chain([it.line]);
            lines
                .map(|it| (it.id, it.style == Style::Timed, it.is_turned))
                .collect::<Vec<_>>()
        };
        !is_crossed
            && waits(&old[from]) == waits(&new[to])
            && branches(&old[from]) == branches(&new[to])
            && locks(&old, from) == locks(&new, to)
            && options(was) == options(is)
            && (was.form != Form::Signal || was.words == is.words)
    }
}
