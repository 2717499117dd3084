//! All that a scheduler knows, but for the machines: plain data, the same for every world.
//!
//! A *task* is one spawned coroutine. Its life, with the method behind each arrow:
//!
//! ```text
//!        admit            next_turn             finish
//!  new ---------> waiting <=======> running ------------> gone
//!                    |     suspend     |                   ^
//!                    +---- cancel -----+--> cancelled -----+
//!                                                finish_cleanup
//! ```
//!
//! A task's wait stays in its queue while the task runs, and `suspend` replaces it. So the tables
//! are true at every moment, and a wait that is made again costs next to nothing.
//!
//! The fields are private to this folder, and each file looks after one kind of them:
//!
//! | file | job |
//! |---|---|
//! | `tasks`, `tasks::life` | The task table, and admitting, cancelling and releasing. |
//! | `tracks`, `stations`, `waits` | The clocks and queues of each track, and filing a task's wait in one. |
//! | `nodes`, `leaves` | The general form of a wait, and its filing. |
//! | `wakes` | Signals, endings and futures, which end the waits for them. |
//! | `branches` | A combinator's way through its nodes. |
//! | `limits` | The race of a poll or a signal against a timer, which needs no nodes. |
//! | `drain`, `batches`, `current` | Who is due, whose turn is next, and the turn under way. |
//! | `interlude` | The clean-ups that come in the middle of a turn. |
//! | `owners`, `family` | The two trees. |
//! | `clocks`, `paces`, `rates` | The clocks that pauses and scales change, by owner and by task. |
//! | `doze` | Polls that are skipped until they are woken. |
//! | `skip` | The extra frames of a fast-forward. |
//! | `image` | The logical form of all this, out and in. |

mod batches;
mod branches;
#[cfg(feature = "__testing")]
mod check;
mod clocks;
mod current;
mod doze;
mod drain;
mod family;
pub(crate) mod goal;
pub(crate) mod image;
mod interlude;
mod leaves;
mod limits;
mod nodes;
mod owners;
mod paces;
mod rates;
mod skip;
mod stations;
mod tasks;
mod tracks;
mod waits;
mod wakes;

use alloc::vec::Vec;

pub(crate) use self::batches::Source;
pub(crate) use self::branches::BranchCursor;
use self::clocks::Clocks;
use self::current::Current;
use self::doze::Dozers;
use self::drain::Drain;
use self::family::Families;
use self::limits::Limit;
use self::nodes::Nodes;
use self::owners::Owners;
use self::stations::Queues;
pub(crate) use self::tasks::TaskId;
use self::tasks::Tasks;
use self::tracks::Tracks;
use crate::base::clock::Time;
use crate::base::id::Owner;
use crate::base::point::ResumePoint;
use crate::base::slab::Column;
use crate::queues::{Order, WaiterLists};

pub(crate) struct Kernel {
    time: Time,
    tracks: Tracks,
    tasks: Tasks,
    owners: Owners,
    families: Families,
    clocks: Clocks,
    queues: Queues,
    waiters: WaiterLists,
    nodes: Nodes,
    limits: Column<TaskId, Limit>,
    /// Greater than the order of every wait.
    next_order: Order,

    // These are for a plugin, and are not copied.
    dozers: Dozers,
    /// The owners that have been given a task or a setting, while a plugin asks.
    pub(crate) noted_owners: Option<Vec<Owner>>,

    // These hold nothing between calls.
    drain: Drain,
    current: Current,
    scratch: Vec<TaskId>,
}

impl Kernel {
    /// It allocates nothing.
    pub(crate) fn new(home: ResumePoint) -> Self {
        Self {
            time: Time::new(home),
            tracks: Tracks::default(),
            tasks: Tasks::default(),
            owners: Owners::default(),
            families: Families::default(),
            clocks: Clocks::default(),
            queues: Queues::new(),
            waiters: WaiterLists::default(),
            nodes: Nodes::default(),
            limits: Column::default(),
            next_order: 0,
            dozers: Dozers::default(),
            noted_owners: None,
            drain: Drain::default(),
            current: Current::new(home),
            scratch: Vec::new(),
        }
    }

    #[inline(always)]
    pub(crate) fn time(&self) -> &Time {
        &self.time
    }

    /// `scale` has been checked.
    pub(crate) fn set_time_scale(&mut self, scale: f32) {
        self.time.scale = scale;
    }

    pub(crate) fn set_fixed_step(&mut self, nanos: u64) {
        self.time.fixed_step = nanos;
    }

    pub(crate) fn set_max_steps(&mut self, steps: u32) {
        self.time.max_steps = steps;
    }

    #[inline]
    pub(crate) fn take_steps_owed(&mut self) -> u64 {
        self.time.take_steps_owed()
    }

    #[inline(always)]
    fn take_order(&mut self) -> Order {
        self.next_order += 1;
        self.next_order - 1
    }

    /// Whether most of its tables, with `slots` for machines, is room that an earlier peak has left.
    pub(crate) fn is_sparse(&self, slots: usize) -> bool {
        let peaks = [
            self.tasks.peak(),
            self.nodes.peak(),
            self.owners.peak(),
            self.queues.footprint(),
            self.waiters.footprint(),
            slots,
        ];
        let in_use = 2 * self.tasks.lasting() + self.nodes.in_use() + self.owners.in_use();
        peaks.iter().sum::<usize>() > 6 * in_use + 512
    }

    /// Becomes a copy of `other`, keeping its own memory. Neither is in a drain.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        let peak = other.tasks.peak();
        (self.time, self.tracks) = (other.time, other.tracks);
        self.tasks.copy_from(&other.tasks);
        self.owners.copy_from(&other.owners, peak);
        self.families.copy_from(&other.families, peak);
        self.clocks.copy_from(&other.clocks, peak);
        self.queues.copy_from(&other.queues, peak);
        self.waiters.copy_from(&other.waiters, peak);
        self.nodes.copy_from(&other.nodes, peak);
        self.limits.copy_from(&other.limits, peak);
        self.next_order = other.next_order;
        self.current = Current::new(other.time.home);
    }
}
