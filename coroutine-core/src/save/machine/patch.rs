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

use super::{Compiled, Decision, Description, Function, Load, Move, Rules, START, bare_name};
use crate::save::outline::{self, Cause, Matcher, Outline, Weight};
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
    present: Description<'static>,
    pub(super) is_unchanged: bool,
    /// Left unmade while no state needs it.
    comparison: OnceCell<Comparison>,
    findings: RefCell<BTreeMap<String, Arc<Finding>>>,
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
}

/// Where a state goes on.
pub(super) struct Route {
    pub(super) index: usize,
    /// Whether a move has taken it to a place of the author's choice.
    pub(super) is_moved: bool,
    /// Each signal that it is no longer to wait for, and the one in its place.
    pub(super) signals: Vec<(u64, u64)>,
}

impl Route {
    pub(super) fn to(index: usize) -> Self {
        Self {
            index,
            is_moved: false,
            signals: Vec::new(),
        }
    }
}

fn malformed(_: Option<usize>) -> ValueError {
    ValueError::damage("its outline in the save is malformed, or has over 65,536 lines")
}

impl<'a> SavedFunction<'a> {
    pub(super) fn new(described: &'a Description<'a>) -> Self {
        Self {
            described,
            notes: outline::notes(described.outline).collect(),
            patches: RefCell::default(),
        }
    }

    pub(in crate::save) fn patch(&self, compiled: Compiled, rules: Rules) -> Read<Rc<Patch>> {
        let is_it = |patch: &&Rc<Patch>| patch.compiled.addresses() == compiled.addresses();
        if let Some(known) = self.patches.borrow().iter().find(is_it) {
            return Ok(known.clone());
        }
        let present = compiled.describe();
        let mut patch = Patch {
            compiled,
            is_unchanged: self.described.is_like(&present),
            present,
            comparison: OnceCell::new(),
            findings: RefCell::default(),
        };
        if rules == Rules::Format2 {
            let Comparison { matcher, version } = patch.comparison(self.described, rules)?;
            patch.is_unchanged =
                *version == matcher.new.version() && self.described.waits == patch.present.waits;
        }
        let patch = Rc::new(patch);
        self.patches.borrow_mut().push(patch.clone());
        Ok(patch)
    }
}

impl Patch {
    fn comparison(&self, saved: &Description<'_>, rules: Rules) -> Read<&Comparison> {
        if let Some(known) = self.comparison.get() {
            return Ok(known);
        }
        let old = Outline::parse(saved.written(rules == Rules::Format2, "")).map_err(malformed)?;
        let new = self.present.written(false, self.compiled.function.texts);
        let new = Outline::parse(new).map_err(malformed)?;
        Ok(self.comparison.get_or_init(|| Comparison {
            version: old.version(),
            matcher: Arc::new(Matcher::new(old, new)),
        }))
    }

    fn finding(&self, state: &str, matcher: &Matcher) -> Read<Arc<Finding>> {
        if let Some(known) = self.findings.borrow().get(state) {
            return Ok(known.clone());
        }
        let from = matcher.old.find(state);
        let (to, causes) = match from {
            None if state == START => (None, Vec::new()),
            None => {
                let cause = format!("its outline in the save has no state `{state}`");
                return Err(ValueError::damage(cause));
            }
            Some(_) if self.is_unchanged => (matcher.new.find(state), Vec::new()),
            Some(from) => match matcher.place(from) {
                Ok(to) => (Some(to), matcher.causes(from, to)),
                Err(cause) => (None, alloc::vec![cause]),
            },
        };
        let finding = Arc::new(Finding { from, to, causes });
        self.findings
            .borrow_mut()
            .insert(state.into(), finding.clone());
        Ok(finding)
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

        let (was, is) = (&*saved.path, &*self.present.path);
        let is_claimed = |former: &str| former.contains("::") && was.ends_with(former);
        !self.is_unchanged
            && !was.is_empty()
            && from(was, "") != from(is, "")
            && from(was, &outer.0.path) != from(is, &outer.1.path())
            && !self.compiled.function.former_names(0).any(is_claimed)
    }

    pub(super) fn path(&self) -> &str {
        &self.present.path
    }
}

/// One state of a saved function.
pub(in crate::save) struct Case<'a> {
    pub(in crate::save) patch: &'a Patch,
    pub(in crate::save) saved: &'a Description<'a>,
    pub(in crate::save) state: &'a str,
    pub(in crate::save) load: &'a Load<'a>,
}

impl Case<'_> {
    fn matcher(&self) -> Read<&Arc<Matcher>> {
        Ok(&self.patch.comparison(self.saved, self.load.rules)?.matcher)
    }

    /// What a move calls it.
    fn subject(&self) -> Read<String> {
        let version = &self.patch.comparison(self.saved, self.load.rules)?.version;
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
        let finding = self.patch.finding(self.state, &matcher)?;
        Ok(Destinations { matcher, finding })
    }

    /// `found` is a cause that showed only when the state was read.
    pub(super) fn route(&self, found: Option<Cause>) -> Read<Route> {
        let (load, function) = (self.load, self.patch.compiled.function);
        let is_flat = load.rules == Rules::Format2;
        if self.patch.is_unchanged && found.is_none() && !is_flat {
            return by_name(self.state, function).map(Route::to);
        }
        let matcher = self.matcher()?;
        let finding = self.patch.finding(self.state, matcher)?;
        let causes: Vec<_> = finding.causes.iter().cloned().chain(found).collect();
        let route = |to: Option<usize>, is_moved| Route {
            index: to.map_or(0, |to| matcher.new.index(to)),
            is_moved,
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
                let causes = finding
                    .from
                    .map_or(Vec::new(), |from| self.matcher.causes(from, to));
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
        Some(from) => matcher.causes(from, to),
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
