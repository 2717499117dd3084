//! Reads an outline. `docs/saves-format.md` describes its text.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::kind;
use super::program::ANY;

/// The most lines of an outline, and levels of nesting, that are read.
const MAX_ITEMS: usize = 1 << 16;
const MAX_DEPTH: usize = 1 << 10;

/// How many ways there are to compare two items: exactly, numbers aside, literals aside, by what
/// they call, and by the kind of their wait.
pub(super) const LEVELS: usize = 5;

/// What a save, a record or the compiler says of a function.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Written<'a> {
    pub(crate) path: &'a str,
    pub(crate) outline: &'a str,
    /// Whether that is in the notation of format 2, which has no nesting.
    pub(crate) is_flat: bool,
    /// A letter for the [`kind`] of each state's wait.
    pub(crate) waits: &'a str,
    /// The digest of each constant, between spaces.
    pub(crate) constants: &'a str,
    /// `3=GiveGold` for each state that waits for an instruction, between spaces.
    pub(crate) instructions: &'a str,
    /// `scripts::say=1,3` for each function that some states wait for, between spaces.
    pub(crate) nests: &'a str,
    /// The source of each line of the outline, if that is known.
    pub(crate) texts: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Statement,
    /// A statement that does nothing itself.
    Inert,
    Defer,
    /// One branch of an `if`, a `match` or a `let else`.
    Way,
    Loop,
    Yield,
    Landing,
    /// What goes into some locals. It does nothing itself.
    Value,
}

pub(super) struct Item {
    pub(super) role: Role,
    pub(super) parent: Option<usize>,
    /// The first item after those inside it.
    pub(super) end: usize,
    /// For each level. Zero if it has no words.
    pub(super) keys: [u64; LEVELS],
    /// The head of a way's choice, or of a loop.
    pub(super) head: u64,
    /// The index and the name of its state, if it is a yield that can be reached.
    pub(super) state: Option<(usize, String)>,
    pub(super) kind: u8,
    pub(super) text: String,
    attributes: String,
}

pub(crate) struct Outline {
    pub(super) path: String,
    pub(super) items: Vec<Item>,
    pub(super) is_flat: bool,
    states: BTreeMap<String, usize>,
    constants: Vec<String>,
    instructions: BTreeMap<usize, String>,
    /// The paths of the functions that it nests, and the positions among those for each state.
    paths: Vec<String>,
    nests: BTreeMap<usize, Vec<usize>>,
}

pub(crate) fn is_unnamed(state: &str) -> bool {
    let rest = state.strip_prefix("Yield");
    rest.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
}

/// The notes that an outline begins with.
pub(crate) fn notes(outline: &str) -> impl Iterator<Item = &str> {
    (outline.split_whitespace()).map_while(|word| word.strip_prefix('!'))
}

/// The paths in [`Written::nests`].
pub(crate) fn nested_paths(nests: &str) -> impl Iterator<Item = &str> {
    (nests.split_whitespace()).map(|word| word.split_once('=').map_or(word, |it| it.0))
}

/// The index and the name of the state on a line of an outline, if it has one.
pub(crate) fn state_on(line: &str) -> Option<(usize, &str)> {
    let state = line
        .rsplit(' ')
        .find_map(|word| word.strip_prefix("state="))?;
    let (index, name) = state.split_once(':')?;
    Some((index.parse().ok()?, name))
}

/// FNV-1a, which goes on from `hash`.
pub(super) fn mix(hash: u64, bytes: &[u8]) -> u64 {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    bytes
        .iter()
        .chain(&[0xff])
        .fold(hash ^ 0xcbf2_9ce4_8422_2325, step)
}

/// A hash as it stands in a file of moves.
pub(super) fn short(hash: u64) -> String {
    format!("{:08x}", (hash ^ hash >> 32) as u32)
}

impl Item {
    /// An empty key is the same as the one before it.
    fn new<'k>(role: Role, written: impl IntoIterator<Item = &'k str>, attributes: String) -> Self {
        let (mut keys, mut written, mut last) = ([0; LEVELS], written.into_iter(), 0);
        for key in &mut keys {
            let text = written.next().filter(|text| !text.is_empty());
            last = text.map_or(last, |text| mix(0, text.as_bytes()));
            *key = last;
        }
        let mut item = Self {
            role,
            parent: None,
            end: 0,
            keys,
            head: 0,
            state: None,
            kind: 0,
            text: String::new(),
            attributes,
        };
        item.head = mix(role as u64, item.get("of").unwrap_or("").as_bytes());
        item
    }

    /// The value of an attribute. One that stands alone has an empty value.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.attributes.split(' ').find_map(|word| {
            let rest = word.strip_prefix(name)?;
            rest.strip_prefix('=').or(rest.is_empty().then_some(""))
        })
    }

    /// The items of an attribute that has commas between them.
    pub(super) fn list(&self, name: &str) -> core::str::SplitTerminator<'_, char> {
        self.get(name).unwrap_or("").split_terminator(',')
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// What tells a way from the others of its choice.
    pub(super) fn arm(&self) -> u64 {
        (self.get("arm")).map_or(self.keys[0], |arm| mix(0, arm.as_bytes()))
    }

    /// The name that its author has given it.
    pub(super) fn label(&self) -> Option<&str> {
        let (_, name) = self.state.as_ref()?;
        (!is_unnamed(name)).then_some(name)
    }

    pub(super) fn is_pause(&self) -> bool {
        self.kind == kind::TIMER
    }

    /// Whether it matters how often it happens.
    pub(super) fn has_effect(&self) -> bool {
        match self.role {
            Role::Statement | Role::Defer => true,
            Role::Yield => self.state.is_some() && (!self.is_pause() || self.has("acts")),
            _ => false,
        }
    }
}

/// A line of format 3, and its depth.
fn nested_item(line: &str) -> Option<(usize, Item)> {
    let words = line.trim_start_matches(' ');
    let depth = line.len() - words.len();
    let (role, rest) = words.split_once(' ').unwrap_or((words, ""));
    let role = match role {
        "do" => Role::Statement,
        "inert" => Role::Inert,
        "defer" => Role::Defer,
        "way" => Role::Way,
        "loop" => Role::Loop,
        "yield" => Role::Yield,
        "landing" => Role::Landing,
        "value" => Role::Value,
        _ => return None,
    };
    let (keys, attributes) = match rest.split_once(' ').unwrap_or((rest, "")) {
        (first, _) if first.contains('=') => ("", rest),
        both => both,
    };
    Some((depth, Item::new(role, keys.split('/'), attributes.into())))
}

/// A word of format 2.
fn flat_item(word: &str) -> Option<(usize, Item)> {
    let Some(fields) = word.strip_prefix('@') else {
        let (mark, exact) = word.split_once('/').unwrap_or((word, word));
        return Some((0, Item::new(Role::Statement, [exact, mark], String::new())));
    };
    let mut fields = fields.split('/');
    let (index, name, exact, text) = (
        fields.next()?,
        fields.next()?,
        fields.next()?,
        fields.next()?,
    );
    let [strings, parts] = [(); 2].map(|()| fields.next().unwrap_or(""));
    let mut attributes = format!("strings={strings} parts={parts}");
    if index != "0" {
        attributes += &format!(" state={index}:{name}");
    }
    // One that is listed apart from its yield has its name in place of each hash.
    if name == exact {
        attributes += " stray";
    }
    Some((0, Item::new(Role::Yield, [exact, "", text], attributes)))
}

impl Outline {
    /// The error is the item that is malformed or past the limits, if it is one.
    pub(crate) fn parse(written: Written<'_>) -> Result<Self, Option<usize>> {
        let instruction = |word: &str| {
            let (index, name) = word.split_once('=')?;
            Some((index.parse().ok()?, name.into()))
        };
        let instructions = written.instructions.split_whitespace().map(instruction);
        let constants = written.constants.split_whitespace().take(MAX_ITEMS);
        let mut nests = BTreeMap::<_, Vec<_>>::new();
        for (nth, word) in written.nests.split_whitespace().enumerate() {
            for index in word.split_once('=').ok_or(None)?.1.split(',') {
                nests
                    .entry(index.parse().map_err(|_| None)?)
                    .or_default()
                    .push(nth);
            }
        }
        let mut outline = Self {
            path: written.path.into(),
            paths: nested_paths(written.nests).map(String::from).collect(),
            nests,
            items: Vec::new(),
            is_flat: written.is_flat,
            states: BTreeMap::new(),
            constants: constants.map(String::from).collect(),
            instructions: instructions.collect::<Option<_>>().ok_or(None)?,
        };
        let is_item = |text: &&str| !text.starts_with('!');
        let (mut open, mut texts) = (Vec::new(), written.texts.lines());
        let mut add = |item| outline.add(item?, &mut open, written.waits, texts.next());
        let added = match written.is_flat {
            // The first word is the fingerprint.
            true => (written.outline.split_whitespace().filter(is_item).skip(1))
                .try_for_each(|word| add(flat_item(word))),
            false => (written.outline.lines().filter(is_item))
                .try_for_each(|line| add(nested_item(line))),
        };
        let count = outline.items.len();
        added.ok_or(Some(count))?;
        open.into_iter()
            .for_each(|at| outline.items[at].end = count);
        outline.name_boxes();
        Ok(outline)
    }

    /// A boxed wait may be any function, unless the source shows which ones go into the box.
    fn name_boxes(&mut self) {
        for at in 0..self.items.len() {
            if self.nested(at).all(|it| it != ANY) {
                continue;
            }
            let lines = self.source(at).trail().into_iter().chain([self.source(at)]);
            let names = lines.flat_map(|it| it.item().list("boxes"));
            let mut named: Vec<_> = names.map(|name| format!("{ANY}{name}")).collect();
            if let Some(positions) = self
                .nests
                .get_mut(&self.index(at))
                .filter(|_| !named.is_empty())
            {
                positions.retain(|&nth| self.paths[nth] != ANY);
                positions.extend(self.paths.len()..self.paths.len() + named.len());
                self.paths.append(&mut named);
            }
        }
    }

    fn add(
        &mut self,
        (depth, mut item): (usize, Item),
        open: &mut Vec<usize>,
        waits: &str,
        text: Option<&str>,
    ) -> Option<()> {
        let at = self.items.len();
        if at == MAX_ITEMS || depth > open.len().min(MAX_DEPTH) {
            return None;
        }
        open.drain(depth..)
            .for_each(|over| self.items[over].end = at);
        (item.parent, item.text) = (open.last().copied(), text.unwrap_or("").into());
        if let Some(state) = item.get("state") {
            let (index, name) = state.split_once(':')?;
            let (index, name): (usize, String) = (index.parse().ok()?, name.into());
            item.kind = *waits.as_bytes().get(index.checked_sub(1)?)?;
            item.keys[LEVELS - 1] = item.kind.into();
            self.states.insert(name.clone(), at);
            item.state = Some((index, name));
        }
        open.push(at);
        self.items.push(item);
        Some(())
    }

    /// Format 2 has the state of a yield such as `a.plus(yield_!(ask(a.get())))` at its end, and may
    /// then have others on the wrong yields. If `new` has the same yields, it shows where each belongs.
    pub(crate) fn place_strays(&mut self, new: &Self) {
        let Some(count) = self.items.iter().position(|it| it.has("stray")) else {
            return;
        };
        let is_yield = |item: &&Item| item.role == Role::Yield;
        let own = self.items[..count].iter().filter(is_yield);
        let theirs = new.items.iter().filter(is_yield);
        let own_state = |item: &Item| match &item.state {
            Some((_, name)) => {
                let own = &self.items[self.find(name)?];
                Some((own.state.clone(), own.kind))
            }
            None => Some((None, 0)),
        };
        let states: Option<Vec<_>> = theirs.clone().map(own_state).collect();
        let are_same = own.map(|it| it.keys[0]).eq(theirs.map(|it| it.keys[0]));
        let Some(states) = states.filter(|_| are_same) else {
            return self.doubt_twins_of_strays();
        };
        self.items.truncate(count);
        self.states.clear();
        let own = (self.items.iter_mut().zip(0..)).filter(|(item, _)| item.role == Role::Yield);
        for ((item, at), (state, kind)) in own.zip(states) {
            (self.states).extend(state.as_ref().map(|(_, name)| (name.clone(), at)));
            (item.state, item.kind, item.keys[LEVELS - 1]) = (state, kind, kind.into());
        }
    }

    /// A yield without a state may be a stray's, and then those that are written alike may have changed places.
    fn doubt_twins_of_strays(&mut self) {
        let is_vacant = |item: &&Item| item.role == Role::Yield && item.state.is_none();
        let vacant = BTreeSet::from_iter(self.items.iter().filter(is_vacant).map(|it| it.keys[0]));
        let twins = (self.items.iter_mut()).filter(|it| vacant.contains(&it.keys[0]));
        twins.for_each(|it| it.attributes += " stray");
    }

    /// Forgets what format 2 does not know, so that the two can be compared.
    pub(super) fn flatten_keys(&mut self) {
        for item in &mut self.items {
            let [exact, numbers, literals, _, kind] = item.keys;
            item.keys = match item.role {
                Role::Yield | Role::Landing => [exact, exact, literals, literals, kind],
                _ => [exact, numbers, numbers, numbers, numbers],
            };
        }
    }

    /// Tells this version of the function from others. It is the same in formats 2 and 3.
    pub(crate) fn version(&self) -> String {
        let worded = self.items.iter().filter(|item| item.keys[0] != 0);
        short(worded.fold(0, |hash, item| {
            let name = item.state.as_ref().map_or("", |(_, name)| name);
            mix(hash ^ item.keys[0], name.as_bytes())
        }))
    }

    /// The item of the state that has this name.
    pub(crate) fn find(&self, state: &str) -> Option<usize> {
        self.states.get(state).copied()
    }

    /// The index of the state at an item.
    pub(crate) fn index(&self, at: usize) -> usize {
        self.items[at].state.as_ref().map_or(0, |(index, _)| *index)
    }

    pub(crate) fn is_landing(&self, at: usize) -> bool {
        self.items[at].role == Role::Landing
    }

    /// The named yields and the landings.
    pub(crate) fn labels(&self) -> impl Iterator<Item = (&str, usize)> {
        (self.items.iter().zip(0..)).filter_map(|(item, at)| Some((item.label()?, at)))
    }

    /// The digests of the constants that an item names.
    pub(super) fn constants(&self, at: usize) -> impl Iterator<Item = &str> {
        let numbers = self.items[at].list("constants");
        numbers.filter_map(|number| Some(&**self.constants.get(number.parse::<usize>().ok()?)?))
    }

    pub(super) fn instruction(&self, at: usize) -> Option<&str> {
        self.instructions.get(&self.index(at)).map(String::as_str)
    }

    /// The paths of the functions that an item waits for.
    pub(super) fn nested(&self, at: usize) -> impl Iterator<Item = &str> {
        let state = self.items[at].state.as_ref();
        let positions = state.and_then(|(index, _)| self.nests.get(index));
        positions
            .into_iter()
            .flatten()
            .map(|&nth| &*self.paths[nth])
    }

    pub(super) fn all_nested(&self) -> impl Iterator<Item = &str> {
        self.nests.values().flatten().map(|&nth| &*self.paths[nth])
    }

    /// The items that one is inside, innermost first.
    pub(super) fn around(&self, at: usize) -> impl Iterator<Item = usize> {
        core::iter::successors(self.items[at].parent, |&at| self.items[at].parent)
    }

    pub(super) fn is_inside(&self, at: usize, outer: usize) -> bool {
        (outer..self.items[outer].end).contains(&at)
    }

    /// The ways of a choice, from this one on.
    pub(super) fn ways_from(&self, way: usize) -> impl Iterator<Item = usize> {
        let first = &self.items[way];
        let is_sibling = move |at: &usize| {
            (self.items.get(*at))
                .is_some_and(|it| (it.parent, it.head) == (first.parent, first.head))
        };
        core::iter::successors(Some(way), move |&at| {
            Some(self.items[at].end).filter(is_sibling)
        })
    }
}
