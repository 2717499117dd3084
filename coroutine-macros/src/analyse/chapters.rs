//! Cuts a long script into chapters, each of which gets its own enum and closure.
//!
//! Each stored wait is a type that rustc knows only when it gets to that arm, and it then looks again at
//! every use of the enum. With one enum, the time for that is cubic in the length of the script.

use std::collections::{BTreeMap, BTreeSet};

use super::carry::{Carry, Facts};
use crate::ir::{Block, Kind, LocalId, Stmt, StmtId, YieldId};

/// A function that stores no more waits than this is not cut.
const SHORT_SCRIPT: usize = 12;
const WAITS_PER_CHAPTER: usize = 6;

/// The statement at which each chapter but the first starts. All of them are joins.
#[derive(Clone, Default)]
pub struct Chapters(pub Vec<StmtId>);

impl Chapters {
    pub fn of(facts: &Facts<'_>, yields: &BTreeMap<YieldId, Carry>) -> Self {
        let mut cutter = Cutter {
            facts,
            held: yields.values().flat_map(|it| &it.held).copied().collect(),
            last_yield: yields.values().last().map(|it| it.at),
            waits: 0,
            starts: Vec::new(),
        };
        let stored = facts.body.yields.iter().filter(|it| it.stores_operand());
        if stored.count() > SHORT_SCRIPT {
            cutter.block(&facts.body.block);
        }
        Self(cutter.starts)
    }

    pub fn count(&self) -> usize {
        self.0.len() + 1
    }

    pub fn containing(&self, stmt: StmtId) -> usize {
        self.0.partition_point(|&start| start <= stmt)
    }
}

struct Cutter<'c> {
    facts: &'c Facts<'c>,
    /// The locals that some yield holds.
    held: BTreeSet<LocalId>,
    last_yield: Option<StmtId>,
    /// How many stored waits the last chapter has so far.
    waits: usize,
    starts: Vec<StmtId>,
}

impl Cutter<'_> {
    fn block(&mut self, block: &Block) {
        // A statement straight after a yield may need what that has waited for.
        let mut follows_yield = false;
        for stmt in &block.stmts {
            match stmt.kind {
                Kind::Yield(id) => {
                    self.waits += usize::from(self.facts.body.yields[id.0].stores_operand())
                }
                Kind::Code(..) | Kind::Branch(_)
                    if !follows_yield && self.can_start_at(stmt.id) =>
                {
                    self.starts.push(stmt.id);
                    self.waits = 0;
                }
                _ => {}
            }
            follows_yield = matches!(stmt.kind, Kind::Yield(_));
            // A join would end the temporaries of a branch's head, which are checked only for an arm that
            // yields. And a `defer!` block is written once more for cancellation, where no join can be.
            let can_cut = |it: &&&Block| it.stmts.iter().any(Stmt::suspends);
            (stmt.blocks().iter().filter(can_cut)).for_each(|it| self.block(it));
        }
    }

    /// A join there must ask no more of the locals than the yields do.
    fn can_start_at(&self, stmt: StmtId) -> bool {
        let is_harmless =
            |carry: Carry| carry.dropped.is_empty() && carry.held.is_subset(&self.held);
        self.waits >= WAITS_PER_CHAPTER
            && self.facts.at_join(stmt).is_some_and(is_harmless)
            && self.last_yield > Some(stmt)
    }
}
