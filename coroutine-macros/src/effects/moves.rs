//! Finds the uses that may move a local although the flow goes on to use it again.
//!
//! A pattern moves only in the arm that is taken, which may be one that leaves. And an arm that ends
//! in a call may never return. A local cannot be moved from its slot, so these are not used in place.

use syn::{Expr, Pat};

use crate::ir::{Event, Flow};
use crate::resolve::{SiteId, Sites};
use crate::syntax::macros::Known;
use crate::syntax::patterns;
use crate::syntax::place::{Place, is_constructor, single_name};

/// Standard methods, which return.
const RETURNING: &str = "clear extend insert pop pop_back pop_front push push_back push_front \
    push_str remove retain sort swap truncate";

/// Says of each use in `flow` that it may hide a move, unless it is at one of the `spared` sites.
fn suspect_but(flow: &mut Flow, spared: &[SiteId]) {
    for event in flow {
        match event {
            Event::Mention(it) => {
                it.may_hide_a_move |= !it.site.is_some_and(|it| spared.contains(&it))
            }
            Event::Either(ways) => ways.iter_mut().for_each(|way| suspect_but(way, spared)),
            Event::Repeat(inner) | Event::Labelled(_, inner) => suspect_but(inner, spared),
            Event::Jump(_) | Event::Return | Event::Panic => {}
        }
    }
}

/// Notes in `flow`, the use of `scrutinee`, whether one of the `refutable` patterns may move a part out
/// of a local, and whether a pattern `binds_all` of one.
pub fn note_taken(flow: &mut Flow, scrutinee: &Expr, refutable: &[&Pat], binds_all: bool) {
    let takes = |pat: &&Pat| patterns::bindings(pat).iter().any(|it| it.by_ref.is_none());
    if Place::of(scrutinee).is_some_and(|it| !it.is_indexed()) && refutable.iter().any(takes) {
        suspect_but(flow, &[]);
    }
    if let ([Event::Mention(it), ..], Some(_)) = (&mut flow[..], single_name(scrutinee)) {
        it.empties = binds_all;
    }
}

/// The calls of the user's in which an arm ends, as in `game_over(hero.name)` or `game.quit()`.
#[derive(Default)]
pub struct Ending {
    may_not_return: bool,
    /// Their receivers. Otherwise `if awake { brain.think() }` would keep `brain` from staying in place.
    receivers: Vec<SiteId>,
}

impl Ending {
    /// That of an arm with these `endings`.
    pub fn of(endings: Vec<&Expr>, sites: &Sites) -> Self {
        let mut this = Self::default();
        for last in endings {
            match last {
                Expr::Call(call) => this.may_not_return |= !is_constructor(&call.func),
                Expr::Macro(call) => this.may_not_return |= Known::of(&call.mac).is_none(),
                Expr::MethodCall(call) => {
                    this.may_not_return |= !RETURNING.split(' ').any(|name| call.method == name);
                    let receiver = Place::of(&call.receiver).and_then(|it| sites.get(it.root));
                    this.receivers.extend(receiver.map(|site| site.id));
                }
                _ => {}
            }
        }
        this
    }

    /// `flow` is what the arm does, or a part of that.
    pub fn suspect(&self, flow: &mut Flow) {
        if self.may_not_return {
            suspect_but(flow, &self.receivers);
        }
    }
}
