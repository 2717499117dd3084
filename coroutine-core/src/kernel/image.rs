//! The kernel's logical form: all that decides its future, and nothing of how it is laid out.
//!
//! Saves, the inspector and the snapshots of a sparse scheduler see only this. Equal runs have
//! equal images, but for the machines' ids and the orders, of which only the ranks mean anything.

use alloc::vec::Vec;
use core::ops::Range;

use super::Kernel;
use super::clocks::Standing;
pub(crate) use super::family::Switches;
use super::goal::{Awaited, Goal};
pub(crate) use super::owners::OwnerImage;
use super::paces::Stale;
use super::stations::{Station, Track};
use super::tasks::TaskId;
pub(crate) use super::tracks::PauseAll;
use super::tracks::Tracks;
use crate::base::clock::Time;
use crate::base::id::{Ended, MachineId, Owner, TaskHandle};
use crate::base::own_clocks::OwnClocks;
use crate::base::point::ResumePoint;
#[cfg(feature = "serde")]
use crate::base::ranked::{Ranked, sort};
use crate::base::slab::Id;
use crate::queues::{Order, Topic};

pub(crate) struct Image {
    pub(crate) time: Time,
    pub(crate) pause_all: PauseAll,
    /// The serial number of the latest handle. No task has a greater one.
    pub(crate) spawned: u64,
    /// The owners that have settings, by id. They form no cycle.
    pub(crate) owners: Vec<OwnerImage>,
    /// In spawn order.
    pub(crate) running: Vec<TaskImage>,
    /// In the order that they will clean up. They have no waits, no parent and no pause.
    pub(crate) cancelled: Vec<TaskImage>,
    pub(crate) waits: Vec<Awaited>,
    /// Kept apart, since few tasks have any and they would double the size of each.
    pub(crate) clocks: Vec<OwnClocks>,
    /// Room in which a capture sorts the tasks, before it makes their large images.
    sorted: Vec<(TaskHandle, TaskId)>,
}

#[derive(Clone)]
pub(crate) struct TaskImage {
    pub(crate) handle: TaskHandle,
    pub(crate) machine: MachineId,
    pub(crate) owner: Option<Owner>,
    /// Its parent, which is running and was spawned before it.
    pub(crate) parent: Option<TaskHandle>,
    /// What is set on its own handle, and not inherited.
    pub(crate) switches: Switches,
    pub(crate) ignores_pause_all: bool,
    /// Its index in [`Image::clocks`], once it has been paused or scaled. Their rate is what its
    /// owner and its family make it. Their base is the scheduler's clocks, less what it has missed
    /// under `pause_all`.
    pub(crate) clocks: Option<u32>,
    /// Its rank in a drain: no other task's, and below 2³¹ unless the kernel gave it.
    pub(crate) order: Order,
    /// Its part of [`Image::waits`], in argument order. One or more, if it is running.
    pub(crate) waits: Range<usize>,
    /// For a cancelled one, what its clean-up hands on. A save that lacks it gives the home point.
    pub(crate) bequest: Option<Bequest>,
    /// A plugin's number for the task, which no save holds.
    pub(crate) stamp: u64,
}

/// What the spawns of a cancelled task's clean-up inherit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bequest {
    pub(crate) point: ResumePoint,
    /// Its owner has been removed since, so they get none.
    pub(crate) is_disowned: bool,
}

/// Whether an image holds the transient tasks, or leaves them out as if they had been cancelled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Transients {
    Keep,
    Leave,
}

impl Transients {
    /// Whether the image holds the task whose handle has this key.
    #[inline]
    fn keeps(self, key: u64) -> bool {
        self == Self::Keep || key < TaskHandle::TRANSIENT
    }
}

impl Image {
    pub(crate) fn new(home: ResumePoint) -> Self {
        Self {
            time: Time::new(home),
            pause_all: PauseAll::default(),
            spawned: 0,
            owners: Vec::new(),
            running: Vec::new(),
            cancelled: Vec::new(),
            waits: Vec::new(),
            clocks: Vec::new(),
            sorted: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn waits_of(&self, task: &TaskImage) -> &[Awaited] {
        &self.waits[task.waits.clone()]
    }

    #[inline]
    pub(crate) fn clocks_of(&self, task: &TaskImage) -> Option<&OwnClocks> {
        task.clocks.map(|nth| &self.clocks[nth as usize])
    }

    /// Adds clocks to the image, and gives their index.
    pub(crate) fn add_clocks(&mut self, clocks: OwnClocks) -> u32 {
        self.clocks.push(clocks);
        self.clocks.len() as u32 - 1
    }

    pub(crate) fn tasks_mut(&mut self) -> impl Iterator<Item = &mut TaskImage> {
        self.running.iter_mut().chain(&mut self.cancelled)
    }
}

impl Kernel {
    pub(crate) fn image(&self, transients: Transients) -> Image {
        let mut image = Image::new(self.time.home);
        self.capture(transients, &mut image);
        image
    }

    /// Overwrites `image`, reusing its memory. Not for a drain.
    pub(crate) fn capture(&self, transients: Transients, image: &mut Image) {
        self.capture_shared(image);
        let kept = |&task: &TaskId| transients.keeps(self.handle(task).key());
        image.sorted.clear();
        image.sorted.reserve(self.tasks.lasting());
        let live = self.tasks.live().filter(kept);
        (image.sorted).extend(live.map(|task| (self.handle(task), task)));
        image.sorted.sort_unstable_by_key(|&(handle, _)| handle);

        image.waits.clear();
        image.clocks.clear();
        image.running.clear();
        image.running.reserve(image.sorted.len());
        for nth in 0..image.sorted.len() {
            let running = self.image_of_running(image.sorted[nth].1, transients, image);
            image.running.push(running);
        }
        image.cancelled.clear();
        for task in self.tasks.cancelled().iter().copied().filter(kept) {
            let cancelled = self.image_of(task, image);
            image.cancelled.push(cancelled);
        }
    }

    /// Hands over the tasks of an image without the transients, one at a time: the running ones, whose
    /// orders are numbered from zero, and then the cancelled. Gives the rest of that image.
    ///
    /// The image that comes with a task has its waits and its clocks. To hold all the tasks at once would
    /// take three times the memory of their save.
    #[cfg(feature = "serde")]
    pub(crate) fn stream<E>(
        &self,
        mut visit: impl FnMut(&TaskImage, &Image) -> Result<(), E>,
    ) -> Result<Image, E> {
        let mut image = Image::new(self.time.home);
        self.capture_shared(&mut image);
        let (running, ranks) = self.lasting_in_spawn_order();
        for (task, order) in running.into_iter().zip(ranks) {
            image.waits.clear();
            image.clocks.clear();
            let running =
                self.image_of_running(TaskId::new(task.index()), Transients::Leave, &mut image);
            visit(&TaskImage { order, ..running }, &image)?;
        }
        let cancelled = self.tasks.cancelled().iter();
        for &task in cancelled.filter(|&&task| !self.handle(task).is_transient()) {
            visit(&self.image_of(task, &mut image), &image)?;
        }
        Ok(image)
    }

    /// The live tasks that are not transient, and the rank of each one's order among them.
    #[cfg(feature = "serde")]
    fn lasting_in_spawn_order(&self) -> (Vec<Ranked>, Vec<u32>) {
        let first = self.tasks.latest.serial.saturating_sub(u32::MAX.into());
        let (mut tasks, mut spare) = (Vec::with_capacity(self.tasks.lasting()), Vec::new());
        let mut has_old_ones = false;
        self.tasks.live().for_each(|task| {
            let handle = self.handle(task);
            if !handle.is_transient() {
                has_old_ones |= handle.serial < first;
                tasks.push(Ranked::new(
                    handle.serial.wrapping_sub(first) as u32,
                    task.index(),
                ));
            }
        });
        match has_old_ones {
            true => tasks.sort_unstable_by_key(|it| self.handle(TaskId::new(it.index()))),
            false => _ = sort(&mut tasks, &mut spare, 0),
        }
        let order =
            |(task, nth): (&Ranked, _)| Ranked::new(self.order_of(TaskId::new(task.index())), nth);
        let mut by_order = tasks.iter().zip(0..).map(order).collect();
        sort(&mut by_order, &mut spare, 0);
        let mut ranks = alloc::vec![0; tasks.len()];
        (by_order.iter().zip(0..)).for_each(|(task, rank)| ranks[task.index() as usize] = rank);
        (tasks, ranks)
    }

    /// Captures everything but the tasks.
    fn capture_shared(&self, image: &mut Image) {
        (image.time, image.spawned) = (self.time, self.tasks.latest.serial);
        image.pause_all = self.tracks.pause_all();
        image.owners.clear();
        image.owners.extend(self.owners.all());
        image.owners.sort_unstable_by_key(|image| image.owner);
    }

    /// Adds its waits and its clocks to `image`.
    #[inline(always)]
    fn image_of_running(
        &self,
        task: TaskId,
        transients: Transients,
        image: &mut Image,
    ) -> TaskImage {
        let start = image.waits.len();
        self.for_each_wait(task, |awaited| {
            image.waits.push(
                match awaited.goal == Goal::Task && !transients.keeps(awaited.value) {
                    true => Awaited::plain(
                        awaited.point,
                        Goal::Ended(Ended::Cancelled),
                        awaited.owes_tick,
                    ),
                    false => awaited,
                },
            );
        });
        TaskImage {
            parent: self.families.parent(task).map(|parent| self.handle(parent)),
            switches: self.families.status(task).own,
            waits: start..image.waits.len(),
            ..self.image_of(task, image)
        }
    }

    /// The part of an image that every task has, even a cancelled one.
    #[inline(always)]
    fn image_of(&self, task: TaskId, image: &mut Image) -> TaskImage {
        let row = &self.tasks[task];
        TaskImage {
            handle: self.handle(task),
            machine: self.machine(task),
            owner: self.owner_of(task),
            parent: None,
            switches: Switches {
                paused: false,
                fast_forward: self.switches(task).fast_forward,
            },
            clocks: (!self.clocks.is_plain(task))
                .then(|| self.clocks.standing(task).clocks)
                .filter(|clocks| *clocks != OwnClocks::IN_STEP)
                .map(|clocks| image.add_clocks(clocks)),
            order: self.order_of(task),
            waits: 0..0,
            bequest: (!row.is_live()).then(|| Bequest {
                point: row.station.point(),
                is_disowned: row.is_disowned(),
            }),
            ignores_pause_all: self.clocks.ignores_pause_all(task),
            stamp: self.stamp(task),
        }
    }

    /// The handle of the live task that a [`Goal::Task`] names.
    pub(crate) fn handle_with_key(&self, key: u64) -> TaskHandle {
        (self.tasks.find(key)).map_or(TaskHandle::default(), |task| self.handle(task))
    }

    /// Makes sure that no transient's handle is issued here that `other` has issued.
    pub(crate) fn follow_transients_of(&mut self, other: &Self) {
        let transient = &mut self.tasks.latest.transient;
        *transient = other.tasks.latest.transient.max(*transient);
    }

    /// Becomes what `image` describes, keeping its own memory.
    ///
    /// A wait for a task that the image lacks ends as if that had been cancelled, and a child whose
    /// parent it lacks is cancelled.
    pub(crate) fn rebuild(&mut self, image: &Image) {
        self.copy_from(&Self::new(image.time.home));
        (self.time, self.tasks.latest.serial) = (image.time, image.spawned);
        let orders = image.running.iter().map(|task| task.order + 1);
        self.next_order = orders.max().unwrap_or(0);
        self.tracks = Tracks::new(image.time.readings, image.pause_all);
        self.clocks.distrust_readings();
        for track in [Track::Pausable, Track::Exempt] {
            for point in ResumePoint::ALL {
                (self.queues).begin_tick(Station::new(track, point), self.next_order);
            }
        }

        for &owner in &image.owners {
            self.owners.set(owner, image.owners.len());
        }
        // Each tree once: from its root, or from the root's children if that has no record.
        for owner in &image.owners {
            if owner
                .parent
                .is_none_or(|parent| self.owners.find(parent).is_none())
            {
                self.settle_paces(owner.owner, Stale::All);
            }
        }
        let all = || image.cancelled.iter().chain(&image.running);
        self.tasks.size_for(all().count());
        (self.owners.tasks).size_for(all().count(), all().filter(|it| it.owner.is_some()).count());
        for saved in &image.cancelled {
            let task = self.insert_image(saved);
            let point = saved.bequest.map_or(image.time.home, |it| it.point);
            self.tasks[task].station = self.station_of(task, point);
            self.cancel(task);
            if saved.bequest.is_some_and(|it| it.is_disowned) {
                self.tasks[task].mark_disowned();
            }
            self.restore_clocks(task, image.clocks_of(saved));
        }
        let mut orphans = Vec::new();
        for saved in &image.running {
            let task = self.insert_image(saved);
            match saved.parent.map(|parent| self.find(parent)) {
                Some(Some(parent)) => self.adopt(parent, task),
                Some(None) => orphans.push(task),
                None => {}
            }
        }
        // An empty table gives out its rows in turn.
        for (saved, row) in image.running.iter().zip(image.cancelled.len() as u32..) {
            let task = TaskId::new(row);
            self.restore_clocks(task, image.clocks_of(saved));
            self.restore_waits(task, image.waits_of(saved));
        }
        for orphan in orphans {
            self.cancel(orphan);
        }
    }

    fn insert_image(&mut self, saved: &TaskImage) -> TaskId {
        let task = self.tasks.insert(saved.handle, saved.machine, saved.order);
        if saved.ignores_pause_all {
            self.exempt(task);
        }
        if let Some(owner) = saved.owner {
            self.join_owner(task, owner);
        }
        if saved.stamp != 0 {
            self.set_stamp(task, saved.stamp);
        }
        if saved.switches != Switches::default() {
            self.edit_handle(saved.handle, |switches| *switches = saved.switches);
        }
        task
    }

    /// Replaces whatever clocks its owner and its family have given it.
    fn restore_clocks(&mut self, task: TaskId, saved: Option<&OwnClocks>) {
        if saved.is_some() || !self.clocks.is_plain(task) {
            let standing = Standing {
                clocks: *saved.unwrap_or(&OwnClocks::IN_STEP),
                ..self.clocks.standing(task)
            };
            self.clocks.set_standing(task, standing, self.tasks.peak());
            self.update_rate(task);
        }
    }

    fn restore_waits(&mut self, task: TaskId, waits: &[Awaited]) {
        match *waits {
            // Most tasks sleep, and need no node for it.
            [wait] if wait.goal == Goal::Signal && !wait.owes_tick => self.enqueue_new(task, wait),
            [timer]
                if matches!(timer.goal, Goal::Timer(_)) && timer.value > 0 && !timer.owes_tick =>
            {
                self.enqueue_new(task, timer);
            }
            _ => self.arm(task, waits),
        }
        for awaited in waits.iter().filter(|awaited| awaited.goal == Goal::Task) {
            if self.tasks.find(awaited.value).is_none() {
                self.wake(Topic::Task, awaited.value, Goal::Ended(Ended::Cancelled));
            }
        }
    }
}
