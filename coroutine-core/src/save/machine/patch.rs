//! Decides where a saved state goes: by the two outlines, and then by the author's moves.
//!
//! A load and a check both come through here, which is why they agree.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::{OnceCell, RefCell};

use super::programs::malformed;
use super::{
    Compiled, Decision, Description, Entry, Function, Load, Move, Rules, START, bare_name,
};
use crate::save::outline::{self, Cause, Matcher, Outline, Shift, Weight};
use crate::save::value::{Read, Refusal, ValueError};

/// A function of a save, during a load.
pub(in crate::save) struct SavedFunction<'a> {
    pub(in crate::save) described: &'a Description<'a>,
    pub(super) notes: BTreeSet<&'a str>,
    /// One for each function that it has been loaded into.
    patches: RefCell<Vec<Rc<Patch>>>,
}

/// What has happened to a function since it was saved.
pub(in crate::save) struct Patch {
    compiled: Compiled,
    present: Arc<Entry>,
    pub(super) is_unchanged: bool,
    /// Whether all that it nests is unchanged too.
    is_settled: bool,
    /// Left unmade while no state needs it.
    comparison: OnceCell<Comparison>,
    /// By the state, and the number of what was handed down to it.
    findings: RefCell<BTreeMap<(String, usize), Arc<Finding>>>,
}

struct Comparison {
    matcher: Arc<Matcher>,
    /// That of the old function.
    version: String,
}

/// What the outlines say of one state.
struct Finding {
    /// Its item in the old outline. The start has none.
    from: Option<usize>,
    to: Option<usize>,
    causes: Vec<Cause>,
    handed_down: Arc<[Shift]>,
    /// The number of what it hands down at `to`.
    hands_down: usize,
}

/// Where a state goes on.
pub(super) struct Route {
    pub(super) index: usize,
    /// Whether a move has taken it to a place of the author's choice.
    pub(super) is_moved: bool,
    /// Each signal that it is no longer to wait for, and the one in its place.
    pub(super) signals: Vec<(u64, u64)>,
    pub(super) hands_down: usize,
}

impl Route {
    pub(super) fn to(index: usize) -> Self {
        Self {
            index,
            is_moved: false,
            signals: Vec::new(),
            hands_down: 0,
        }
    }
}

impl<'a> SavedFunction<'a> {
    pub(super) fn new(described: &'a Description<'a>) -> Self {
        Self {
            described,
            notes: outline::notes(described.outline).collect(),
            patches: RefCell::default(),
        }
    }

    pub(in crate::save) fn patch(&self, compiled: Compiled, load: &Load<'_>) -> Read<Rc<Patch>> {
        let is_it = |patch: &&Rc<Patch>| patch.compiled.addresses() == compiled.addresses();
        if let Some(known) = self.patches.borrow().iter().find(is_it) {
            return Ok(known.clone());
        }
        let present = load.scripts.catalogue.entry(compiled);
        let (is_unchanged, nests) = (
            self.described.is_like(&present.described),
            &present.described.nests,
        );
        let mut patch = Patch {
            compiled,
            is_unchanged,
            is_settled: is_unchanged
                && self.described.nests == *nests
                && (nests.is_empty() || load.has_same_code()),
            present,
            comparison: OnceCell::new(),
            findings: RefCell::default(),
        };
        if load.rules == Rules::Format2 {
            let Comparison { matcher, version } = patch.comparison(self.described, load)?;
            patch.is_unchanged = *version == matcher.new.version()
                && self.described.waits == patch.present.described.waits;
            patch.is_settled = patch.is_unchanged;
        }
        let patch = Rc::new(patch);
        self.patches.borrow_mut().push(patch.clone());
        Ok(patch)
    }
}

impl Patch {
    fn comparison(&self, saved: &Description<'_>, load: &Load<'_>) -> Read<&Comparison> {
        if let Some(known) = self.comparison.get() {
            return Ok(known);
        }
        let mut old =
            Outline::parse(saved.written(load.rules == Rules::Format2, "")).map_err(malformed)?;
        let new = self
            .present
            .described
            .written(false, self.compiled.function.texts);
        let new = Outline::parse(new).map_err(malformed)?;
        old.place_strays(&new);
        let programs = load.programs()?;
        Ok(self.comparison.get_or_init(|| Comparison {
            version: old.version(),
            matcher: Arc::new(Matcher::new(old, new, programs)),
        }))
    }

    /// Whether it is another function of the same name: it differs, and it has moved away from
    /// where it was, both in the crate and as seen from the function that nests it.
    pub(super) fn is_namesake(
        &self,
        saved: &Description<'_>,
        outer: (&Description<'_>, &Function),
    ) -> bool {
        fn from<'p>(path: &'p str, outer: &str) -> Vec<&'p str> {
            let shared = path
                .split("::")
                .zip(outer.split("::"))
                .take_while(|(a, b)| a == b)
                .count();
            let mut rest: Vec<_> = path.split("::").skip(shared).collect();
            rest.pop();
            rest
        }

        let (was, is) = (&*saved.path, &*self.present.described.path);
        let is_claimed = |former: &str| former.contains("::") && was.ends_with(former);
        !self.is_unchanged
            && !was.is_empty()
            && from(was, "") != from(is, "")
            && from(was, &outer.0.path) != from(is, &outer.1.path())
            && !self.compiled.function.former_names(0).any(is_claimed)
    }

    pub(super) fn path(&self) -> &str {
        &self.present.described.path
    }
}

/// One state of a saved function.
pub(in crate::save) struct Case<'a> {
    pub(in crate::save) patch: &'a Patch,
    pub(in crate::save) saved: &'a Description<'a>,
    pub(in crate::save) state: &'a str,
    pub(in crate::save) load: &'a Load<'a>,
    /// The number of what the state that nests it has handed down.
    pub(in crate::save) handed_down: usize,
}

impl Case<'_> {
    fn matcher(&self) -> Read<&Arc<Matcher>> {
        Ok(&self.patch.comparison(self.saved, self.load)?.matcher)
    }

    fn finding(&self, matcher: &Matcher) -> Read<Arc<Finding>> {
        let (state, key) = (self.state, (self.state.into(), self.handed_down));
        if let Some(known) = self.patch.findings.borrow().get(&key) {
            return Ok(known.clone());
        }
        let (from, handed_down) = (matcher.old.find(state), self.load.shifts(self.handed_down));
        let mut finding = Finding {
            from,
            to: None,
            causes: Vec::new(),
            handed_down,
            hands_down: 0,
        };
        match from {
            None if state == START => {}
            None => {
                let cause = format!("its outline in the save has no state `{state}`");
                return Err(ValueError::damage(cause));
            }
            Some(_) if self.patch.is_settled => finding.to = matcher.new.find(state),
            Some(from) => {
                let same = matcher.new.find(state).filter(|_| self.patch.is_unchanged);
                match same.map_or_else(|| matcher.place(from), Ok) {
                    Ok(to) => {
                        (finding.to, finding.causes) =
                            (Some(to), matcher.causes(from, to, &finding.handed_down));
                        finding.hands_down = self.load.number_of(matcher.handed_down(
                            from,
                            to,
                            &finding.handed_down,
                        ));
                    }
                    Err(cause) => finding.causes.push(cause),
                }
            }
        }
        if self.load.programs()?.iter().any(|it| it.is_exhausted()) {
            return Err(ValueError::damage(
                "its functions nest one another too often to be compared",
            ));
        }
        let finding = Arc::new(finding);
        self.patch
            .findings
            .borrow_mut()
            .insert(key, finding.clone());
        Ok(finding)
    }

    /// What a move calls it.
    fn subject(&self) -> Read<String> {
        let version = &self.patch.comparison(self.saved, self.load)?.version;
        Ok(Decision::subject(
            bare_name(&self.saved.key),
            version,
            self.state,
        ))
    }

    /// Format 2 has no constants, but a saved wait shows which signal one was.
    pub(super) fn expected_signal(&self, index: usize) -> Option<u64> {
        let is_flat = self.load.rules == Rules::Format2;
        let matcher = is_flat.then(|| self.matcher())?.ok()?;
        matcher.sole_signal(
            matcher
                .new
                .find(self.patch.compiled.function.states[index])?,
        )
    }

    pub(in crate::save) fn destinations(&self) -> Read<Destinations> {
        let matcher = self.matcher()?.clone();
        let finding = self.finding(&matcher)?;
        Ok(Destinations { matcher, finding })
    }

    /// `found` is a cause that showed only when the state was read.
    pub(super) fn route(&self, found: Option<Cause>) -> Read<Route> {
        let (load, function) = (self.load, self.patch.compiled.function);
        let is_flat = load.rules == Rules::Format2;
        if self.patch.is_settled && found.is_none() && !is_flat {
            return by_name(self.state, function).map(Route::to);
        }
        let matcher = self.matcher()?;
        let finding = self.finding(matcher)?;
        let causes: Vec<_> = finding.causes.iter().cloned().chain(found).collect();
        let route = |to: Option<usize>, is_moved| Route {
            index: to.map_or(0, |to| matcher.new.index(to)),
            is_moved,
            hands_down: finding.hands_down,
            signals: (finding.from.zip(to))
                .map_or(Vec::new(), |(from, to)| matcher.replaced_signals(from, to)),
        };
        // The author has decided from a record, which shows more than format 2 does.
        if causes.is_empty() && !is_flat {
            return Ok(route(finding.to, false));
        }
        let (subject, trials) = (self.subject()?, load.trials.borrow());
        let trials = trials.iter().filter(|it| it.subject == subject);
        let (mut notes, mut decided) = (Vec::new(), None);
        for decision in load.moves.about(&subject).iter().chain(trials).rev() {
            let is_known = |cause: &Cause| {
                decision.knows(&cause.id) || is_flat && !cause.id.starts_with("crossed")
            };
            let holds = |causes: &[Cause]| can_run(causes) && causes.iter().all(is_known);
            match decision.action() {
                Move::Accept if holds(&causes) => return Ok(route(finding.to, false)),
                Move::Stale if causes.iter().all(is_known) => {
                    decided = Some(decision);
                    break;
                }
                Move::To(name) => match matcher
                    .new
                    .find(name)
                    .map(|to| (to, causes_of_move(&finding, to, matcher)))
                {
                    Some((to, causes)) if holds(&causes) => return Ok(route(Some(to), true)),
                    Some((_, causes)) => {
                        let is_new =
                            |cause: &&Cause| !is_known(cause) || cause.weight == Weight::Fatal;
                        let new = causes.iter().filter(is_new);
                        notes.extend(new.map(|it| {
                            format!(
                                "its move to `{name}` does not hold, since there {}",
                                it.message
                            )
                        }));
                    }
                    None => notes.push(format!(
                        "its move is to `{name}`, and nothing has that name"
                    )),
                },
                _ => notes.push("its move does not cover all of that".into()),
            }
        }
        if decided.is_none()
            && (causes.is_empty() && notes.is_empty() || load.accepts && can_run(&causes))
        {
            return Ok(route(finding.to, false));
        }
        notes.extend(decided.map(|_| "a move says that it is stale".into()));
        let messages = causes
            .iter()
            .map(|cause| cause.message.clone())
            .chain(notes);
        let written = decided
            .map(|it| it.text.as_str())
            .filter(|text| !text.is_empty());
        let refusal = Refusal {
            state: (self.saved.source(self.state).or(written))
                .unwrap_or(self.state)
                .into(),
            causes: causes.iter().map(|cause| cause.id.clone()).collect(),
            is_decided: decided.is_some(),
        };
        Err(ValueError::new(messages.collect::<Vec<_>>().join("; ")).refusing(refusal))
    }
}

/// Where one state could be moved to.
#[derive(Clone)]
pub(in crate::save) struct Destinations {
    matcher: Arc<Matcher>,
    finding: Arc<Finding>,
}

impl Destinations {
    pub(in crate::save) fn own_causes(&self) -> &[Cause] {
        &self.finding.causes
    }

    /// Those that a move to `name` must know of, if anything has that name.
    pub(in crate::save) fn causes(&self, name: &str) -> Option<Vec<Cause>> {
        Some(causes_of_move(
            &self.finding,
            self.matcher.new.find(name)?,
            &self.matcher,
        ))
    }

    /// The landings, and for a state with no place the named yields that have nothing against it.
    /// Each comes with what is wrong there.
    pub(in crate::save) fn offers(&self) -> Vec<(&str, Vec<Cause>)> {
        let (new, finding) = (&self.matcher.new, &self.finding);
        let offers = new
            .labels()
            .filter(|&(_, to)| new.is_landing(to) || finding.to.is_none())
            .filter_map(|(name, to)| {
                let causes = finding.from.map_or(Vec::new(), |from| {
                    self.matcher.causes(from, to, &finding.handed_down)
                });
                (new.is_landing(to) || causes.is_empty()).then_some((name, causes))
            });
        offers.collect()
    }
}

fn can_run(causes: &[Cause]) -> bool {
    causes.iter().all(|cause| cause.weight != Weight::Fatal)
}

/// What is wrong at the item `to`, and what is wrong with the story wherever the state goes.
fn causes_of_move(finding: &Finding, to: usize, matcher: &Matcher) -> Vec<Cause> {
    let mut causes = match finding.from {
        Some(from) => matcher.causes(from, to, &finding.handed_down),
        None if matcher.new.is_landing(to) => Vec::new(),
        None => alloc::vec![Cause::new(
            Weight::Fatal,
            "kind",
            "it has no wait to go on with"
        )],
    };
    for cause in finding
        .causes
        .iter()
        .filter(|cause| cause.weight == Weight::Story)
    {
        if !causes.iter().any(|known| known.id == cause.id) {
            causes.push(cause.clone());
        }
    }
    causes
}

/// The rule of format 1: an unnamed state has its position and a hash of the yields in its name.
#[inline]
pub(super) fn by_name(state: &str, function: &Function) -> Read<usize> {
    function.state(state).ok_or_else(|| lost(state))
}

#[cold]
fn lost(state: &str) -> ValueError {
    match outline::is_unnamed(state) {
        true => {
            ValueError::new("the function's yields have changed so that its place cannot be told")
        }
        false => ValueError::new(Cause::name_is_gone(state).message),
    }
}
