//! Finds each yield of an old version of a function in a new one, from their outlines alone.
//!
//! It imports nothing of this crate, since the compiler's tests try it on edits of known truth.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec;
use alloc::vec::Vec;

/// A function's yields, statements and block heads, in source order. Hashes are only compared.
pub(crate) struct Outline<'a> {
    /// Of the number, nesting and operands of its yields.
    fingerprint: &'a str,
    items: Vec<Item<'a>>,
    pub(crate) yields: Vec<Yield<'a>>,
}

struct Item<'a> {
    /// What makes it a landmark, if no other has the same. It may be empty, and then does not.
    mark: &'a str,
    exact: &'a str,
    /// Its position among the yields, if it is one.
    position: Option<usize>,
}

pub(crate) struct Yield<'a> {
    /// Its index among the states. Zero if it cannot be reached, and so has none.
    pub(crate) state: usize,
    /// That of its state in a save.
    pub(crate) name: &'a str,
    /// Literals aside.
    text: &'a str,
    /// Those of a combinator that is written in it: `path=kind=text=exact`, between commas.
    parts: &'a str,
}

pub(crate) fn is_unnamed(state: &str) -> bool {
    let rest = state.strip_prefix("Yield");
    rest.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
}

/// The notes that an outline begins with.
pub(crate) fn notes(outline: &str) -> impl Iterator<Item = &str> {
    (outline.split_whitespace()).map_while(|word| word.strip_prefix('!'))
}

impl<'a> Outline<'a> {
    /// `None` if it is malformed.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let mut words = text.split_whitespace().filter(|it| !it.starts_with('!'));
        let fingerprint = words.next()?;
        let (mut items, mut yields) = (Vec::new(), Vec::new());
        for word in words {
            let Some(fields) = word.strip_prefix('@') else {
                let (mark, exact) = word.split_once('/').unwrap_or((word, word));
                let position = None;
                items.push(Item {
                    mark,
                    exact,
                    position,
                });
                continue;
            };
            let mut fields = fields.split('/');
            let (state, name) = (fields.next()?.parse().ok()?, fields.next()?);
            let (exact, text) = (fields.next()?, fields.next()?);
            let [mark, parts] = [(); 2].map(|()| fields.next().unwrap_or(""));
            let position = Some(yields.len());
            items.push(Item {
                mark,
                exact,
                position,
            });
            yields.push(Yield {
                state,
                name,
                text,
                parts,
            });
        }
        Some(Self {
            fingerprint,
            items,
            yields,
        })
    }

    /// Where each mark stands, if it does so once.
    fn marks(&self) -> BTreeMap<(bool, &'a str), Option<usize>> {
        let mut marks = BTreeMap::new();
        for (index, item) in self.items.iter().enumerate() {
            if !item.mark.is_empty() {
                let entry = marks.entry((item.position.is_some(), item.mark));
                entry.and_modify(|once| *once = None).or_insert(Some(index));
            }
        }
        marks
    }

    /// The positions of the yields in a stretch of items, by their text.
    fn by_text(&self, items: &[Item<'_>], taken: &[bool]) -> BTreeMap<&'a str, Vec<usize>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for position in items.iter().filter_map(|item| item.position) {
            if !taken[position] {
                let text = self.yields[position].text;
                groups.entry(text).or_default().push(position);
            }
        }
        groups
    }
}

/// For each yield of `old`, its position among those of `new`, or `None` where that would be a guess.
pub(crate) fn places(old: &Outline<'_>, new: &Outline<'_>) -> Vec<Option<usize>> {
    // A name that both versions have settles its yield, and leaves neither end to any other.
    let labels = new.yields.iter().zip(0..).map(|(it, at)| (it.name, at));
    let labels: BTreeMap<_, usize> = labels.filter(|(name, _)| is_label(name)).collect();
    let by_name = old.yields.iter().map(|it| labels.get(it.name).copied());
    let mut found: Vec<_> = by_name.collect();
    let settled: Vec<_> = found.iter().map(Option::is_some).collect();
    let mut taken = vec![false; new.yields.len()];
    found.iter().flatten().for_each(|&at| taken[at] = true);
    let mut place = |from: Option<usize>, to: Option<usize>| {
        if let (Some(from), Some(to)) = (from, to)
            && !taken[to]
        {
            found[from].get_or_insert(to);
        }
    };

    let new_marks = new.marks();
    let in_both = |(mark, at): (_, Option<usize>)| Some((at?, (*new_marks.get(&mark)?)?));
    let landmarks: BTreeMap<_, _> = old.marks().into_iter().filter_map(in_both).collect();
    let mut new_landmarks: BTreeSet<_> = landmarks.values().copied().collect();
    new_landmarks.insert(new.items.len());

    // Each stretch runs from just after one landmark to the next, in either version.
    let (mut old_start, mut new_start) = (0, 0);
    let end = (old.items.len(), new.items.len());
    for (old_end, new_end) in landmarks.into_iter().chain([end]) {
        let stretch = &old.items[old_start..old_end];
        let pairs = stretch.iter().zip(&new.items[new_start..]);
        for (from, to) in pairs.take_while(|(from, to)| from.exact == to.exact) {
            place(from.position, to.position);
        }
        if new_landmarks.range(new_start..).next() == Some(&new_end) {
            let counterparts = new.by_text(&new.items[new_start..new_end], &taken);
            for (text, from) in old.by_text(stretch, &settled) {
                let to = counterparts.get(text).filter(|to| to.len() == from.len());
                for (from, &to) in from.into_iter().zip(to.into_iter().flatten()) {
                    place(Some(from), Some(to));
                }
            }
        }
        if (old_end, new_end) != end {
            place(old.items[old_end].position, new.items[new_end].position);
        }
        (old_start, new_start) = (old_end + 1, new_end + 1);
    }

    let stays = |(to, from): (&Option<usize>, usize)| to.is_none_or(|to| to == from);
    let is_alike = old.fingerprint == new.fingerprint && old.yields.len() == new.yields.len();
    if is_alike && found.iter().zip(0..).all(stays) {
        found = (0..found.len()).map(Some).collect();
    }
    for (to, from) in found.iter_mut().zip(&old.yields) {
        // A name that is gone says that its state is.
        let is_lost = |to: &usize| is_label(from.name) && new.yields[*to].name != from.name;
        *to = to.filter(|to| !is_lost(to) && new.yields[*to].state != 0);
    }
    found
}

fn is_label(name: &str) -> bool {
    !name.is_empty() && !is_unnamed(name)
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
}

impl<'a> Yield<'a> {
    fn parts(&self) -> Vec<Part<'a>> {
        let part = |written: &'a str| {
            let mut fields = written.split('=');
            let [path, kind, text, exact] = [(); 4].map(|()| fields.next().unwrap_or(""));
            Part {
                path,
                kind,
                text,
                exact,
            }
        };
        self.parts.split_terminator(',').map(part).collect()
    }
}

/// How the parts of a combinator have changed, if a saved one could be taken for another.
pub(crate) fn changed_parts(old: &Yield<'_>, new: &Yield<'_>) -> Option<&'static str> {
    let (old, new) = (old.parts(), new.parts());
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
    old.iter().zip(&new).find_map(|(old, new)| {
        let has_moved = old.text != new.text && texts.contains(new.text);
        // One number that takes another's value has been retuned. Two that trade values have not.
        let has_traded =
            old.exact != new.exact && before.contains(new.exact) && after.contains(old.exact);
        if has_moved || has_traded {
            Some("have changed places")
        } else if old.kind != new.kind && !old.kind.is_empty() && !new.kind.is_empty() {
            Some("are of other kinds")
        } else {
            None
        }
    })
}
