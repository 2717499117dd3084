//! Owners: their tasks, their tree, and the pause and time scale of each.

use alloc::vec::Vec;
use core::num::NonZeroU64;
use core::{iter, ops};

use super::Kernel;
use super::clocks::PaceId;
use super::paces::Stale;
use super::tasks::TaskId;
use crate::base::id::{Owner, TaskHandle};
use crate::base::index::{Index, Keyed};
use crate::base::lists::Groups;
use crate::base::own_clocks::ClockRate;
use crate::base::slab::{self, Id, Linked, Slab, id};

id!(pub(super) struct RecordId);

/// Kept only for an owner that has [settings](OwnerImage), or has a pace of its own.
#[derive(Clone, Copy)]
pub(super) struct Record {
    owner: Owner,
    link: u32,
    pub(super) rate: ClockRate,
    /// The pace of its tasks: its own, or else the nearest above it.
    pub(super) pace: Option<PaceId>,
    primary_task: Option<NonZeroU64>,
}

impl Linked for Record {
    fn link(&self) -> u32 {
        self.link
    }

    fn set_link(&mut self, link: u32) {
        self.link = link;
    }
}

impl Keyed for Record {
    fn key(&self) -> u64 {
        self.owner.id()
    }
}

#[derive(Default)]
pub(super) struct Owners {
    /// By owner. A cancelled task stays until it has cleaned up, so that it can still read its owner.
    pub(super) tasks: Groups<TaskId>,
    records: Slab<RecordId, Record>,
    index: Index,
    /// By parent.
    children: Groups<RecordId>,
    /// By the nearest pace above.
    pub(super) inner_paces: Groups<PaceId>,
    /// The owners that a walk down the tree has yet to visit.
    pub(super) open: Vec<Owner>,
    /// The paces that a walk has taken from their owners, and that tasks may still be on.
    pub(super) spent: Vec<PaceId>,
}

impl ops::Index<RecordId> for Owners {
    type Output = Record;

    #[inline]
    fn index(&self, record: RecordId) -> &Record {
        &self.records[record]
    }
}

impl ops::IndexMut<RecordId> for Owners {
    #[inline]
    fn index_mut(&mut self, record: RecordId) -> &mut Record {
        &mut self.records[record]
    }
}

/// An owner's settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OwnerImage {
    pub(crate) owner: Owner,
    pub(crate) parent: Option<Owner>,
    pub(crate) rate: ClockRate,
    /// The serial number of the task that a plugin has singled out, which may have ended.
    pub(crate) primary_task: Option<NonZeroU64>,
}

impl OwnerImage {
    /// An owner with no settings.
    pub(crate) const fn blank(owner: Owner) -> Self {
        Self {
            owner,
            parent: None,
            rate: ClockRate::NORMAL,
            primary_task: None,
        }
    }

    fn is_blank(&self) -> bool {
        *self == Self::blank(self.owner)
    }

    pub(crate) fn primary_task(&self) -> Option<TaskHandle> {
        self.primary_task
            .map(|serial| TaskHandle::lasting(serial.get()))
    }
}

impl Owners {
    pub(super) fn peak(&self) -> usize {
        self.records.peak()
    }

    pub(super) fn in_use(&self) -> usize {
        self.index.len()
    }

    #[inline]
    pub(super) fn find(&self, owner: Owner) -> Option<RecordId> {
        self.index
            .find(self.records.items(), owner.id())
            .map(RecordId)
    }

    #[inline]
    pub(super) fn parent(&self, record: RecordId) -> Option<Owner> {
        self.children.group_of(record).map(Owner::new)
    }

    #[inline]
    fn image(&self, record: RecordId) -> OwnerImage {
        let Record {
            owner,
            rate,
            primary_task,
            ..
        } = self.records[record];
        let parent = self.parent(record);
        OwnerImage {
            owner,
            parent,
            rate,
            primary_task,
        }
    }

    #[inline]
    pub(super) fn get(&self, owner: Owner) -> OwnerImage {
        (self.find(owner)).map_or(OwnerImage::blank(owner), |record| self.image(record))
    }

    /// The owners that have settings, in an order on which nothing may depend.
    pub(super) fn all(&self) -> impl Iterator<Item = OwnerImage> {
        let records = self.index.iter(self.records.items());
        (records.map(|record| self.image(RecordId(record)))).filter(|image| !image.is_blank())
    }

    /// The pace that the owner's tasks are on.
    #[inline]
    pub(super) fn pace(&self, owner: Option<Owner>) -> Option<PaceId> {
        self.records[self.find(owner?)?].pace
    }

    /// Stores an owner's settings. The caller must then settle the paces at and below it.
    pub(super) fn set(&mut self, image: OwnerImage, peak: usize) {
        let record = self.find(image.owner).unwrap_or_else(|| {
            let blank = Record {
                owner: image.owner,
                link: 0,
                rate: ClockRate::NORMAL,
                pace: None,
                primary_task: None,
            };
            let record = self.records.insert(blank, peak);
            (self.index).insert(self.records.items_mut(), record.index(), peak);
            record
        });
        (self[record].rate, self[record].primary_task) = (image.rate, image.primary_task);
        self.children.put(record, image.parent.map(Owner::id), peak);
    }

    fn remove(&mut self, record: RecordId) {
        self.children.leave(record);
        self.index.remove(self.records.items_mut(), record.index());
        self.records.remove(record);
    }

    pub(super) fn drop_if_blank(&mut self, owner: Owner) {
        if let Some(record) = self.find(owner)
            && self[record].pace.is_none()
            && self.image(record).is_blank()
        {
            self.remove(record);
        }
    }

    /// `root` and its descendants.
    fn tree(&self, root: Owner) -> impl Iterator<Item = Owner> {
        iter::successors(Some(root), move |&owner| {
            let mut upward = iter::successors(Some(owner), |&it| self.parent(self.find(it)?))
                .take_while(|&it| it != root);
            let next = (self.children.first(owner.id()))
                .or_else(|| upward.find_map(|it| self.children.after(self.find(it)?)))?;
            Some(self.records[next].owner)
        })
    }

    pub(super) fn open_children(&mut self, owner: Owner, peak: usize) {
        for child in self.children.members(owner.id()) {
            slab::push(&mut self.open, self.records[child].owner, peak);
        }
    }

    #[inline]
    pub(super) fn nest_pace(&mut self, pace: PaceId, outer: Option<PaceId>, peak: usize) {
        (self.inner_paces).put(pace, outer.map(|outer| outer.index().into()), peak);
    }

    pub(super) fn copy_from(&mut self, other: &Self, peak: usize) {
        self.tasks.copy_from(&other.tasks, peak);
        self.records.copy_from(&other.records, peak);
        self.index.copy_from(&other.index, peak);
        self.children.copy_from(&other.children, peak);
        self.inner_paces.copy_from(&other.inner_paces, peak);
    }
}

impl Kernel {
    #[inline(always)]
    pub(crate) fn owner_of(&self, task: TaskId) -> Option<Owner> {
        self.owners.tasks.group_of(task).map(Owner::new)
    }

    #[inline(always)]
    pub(crate) fn current_owner(&self) -> Option<Owner> {
        self.owner_of(self.current.task)
    }

    pub(crate) fn owner(&self, owner: Owner) -> OwnerImage {
        self.owners.get(owner)
    }

    /// Whether it has a task, a setting or a child.
    pub(crate) fn knows_owner(&self, owner: Owner) -> bool {
        self.owners.tasks.first(owner.id()).is_some()
            || !self.owner(owner).is_blank()
            || self.owners.children.first(owner.id()).is_some()
    }

    /// The owners that it [knows](Self::knows_owner), in no order. Some may come more than once.
    pub(crate) fn known_owners(&self) -> impl Iterator<Item = Owner> {
        let groups = self
            .owners
            .tasks
            .groups()
            .chain(self.owners.children.groups());
        (groups.map(Owner::new)).chain(self.owners_with_settings())
    }

    /// The owners that have settings, in no order.
    pub(crate) fn owners_with_settings(&self) -> impl Iterator<Item = Owner> {
        self.owners.all().map(|image| image.owner)
    }

    /// For a task that has no owner yet.
    pub(super) fn join_owner(&mut self, task: TaskId, owner: Owner) {
        self.note_owner(owner);
        self.owners.tasks.join(task, owner.id(), self.tasks.peak());
        if self.owners.pace(Some(owner)).is_some() {
            self.update_rate(task);
        }
    }

    #[inline]
    fn note_owner(&mut self, owner: Owner) {
        if let Some(noted) = &mut self.noted_owners {
            noted.push(owner);
        }
    }

    #[inline]
    pub(super) fn leave_owner(&mut self, task: TaskId) {
        self.owners.tasks.leave(task);
    }

    /// Leaves a live task with no owner.
    pub(crate) fn disown(&mut self, task: TaskId) {
        let pace = self.clocks.pace_of(task);
        self.leave_owner(task);
        self.update_rate(task);
        pace.inspect(|&pace| self.drop_pace_if_spent(pace));
    }

    /// Visits `root`, and the children of each owner for which `visit` says so.
    pub(super) fn for_each_owner_below(
        &mut self,
        root: Owner,
        mut visit: impl FnMut(&mut Self, Owner) -> bool,
    ) {
        // Another walk may be under way.
        let (others, mut next) = (self.owners.open.len(), Some(root));
        while let Some(owner) = next {
            if visit(self, owner) {
                self.owners.open_children(owner, self.tasks.peak());
            }
            next = (self.owners.open.len() > others)
                .then(|| self.owners.open.pop())
                .flatten();
        }
    }

    /// Visits the owner's tasks, including the cancelled ones. `visit` leaves their owner alone.
    pub(super) fn for_each_task_of(
        &mut self,
        owner: Owner,
        mut visit: impl FnMut(&mut Self, TaskId),
    ) {
        let mut next = self.owners.tasks.first(owner.id());
        while let Some(task) = next {
            visit(self, task);
            next = self.owners.tasks.after(task);
        }
    }

    /// Changes an owner's settings. It must not make a cycle.
    #[inline]
    pub(crate) fn edit_owner(&mut self, owner: Owner, edit: impl FnOnce(&mut OwnerImage)) {
        let before = self.owner(owner);
        let mut after = before;
        edit(&mut after);
        if after != before {
            self.set_owner(after, before.parent);
        }
    }

    fn set_owner(&mut self, image: OwnerImage, old_parent: Option<Owner>) {
        self.note_owner(image.owner);
        image.parent.inspect(|&parent| self.note_owner(parent));
        self.owners.set(image, self.tasks.peak());
        self.settle_paces(image.owner, Stale::Root);
        if let Some(pace) = self.owners.pace(old_parent) {
            self.drop_pace_if_spent(pace);
        }
    }

    /// The same for its pause or its time scale.
    #[inline]
    pub(crate) fn edit_rate(&mut self, owner: Owner, edit: impl Fn(&mut ClockRate)) {
        let found = (self.owners.index).search(self.owners.records.items(), owner.id());
        match found
            .map(RecordId)
            .filter(|&it| self.has_pace_in_use(owner, it))
        {
            Some(record) => {
                edit(&mut self.owners[record].rate);
                self.note_owner(owner);
                self.follow_rate(record);
            }
            None => self.edit_owner(owner, |image| edit(&mut image.rate)),
        }
    }

    /// Returns false, and changes nothing, if the link would make a cycle.
    pub(crate) fn set_owner_parent(&mut self, owner: Owner, parent: Option<Owner>) -> bool {
        // The way up to `owner` is no longer than its tree is large, so the shorter walk decides.
        let way_up = iter::successors(parent, |&above| self.owner(above).parent);
        let is_cycle = (way_up.zip(self.owners.tree(owner))).any(|(above, _)| above == owner);
        if !is_cycle {
            self.edit_owner(owner, |image| image.parent = parent);
        }
        !is_cycle
    }

    /// Cancels the tasks of `root` and its descendants, and counts them.
    pub(crate) fn cancel_owner(&mut self, root: Owner) -> usize {
        self.for_each_owner_below(root, |kernel, owner| {
            for task in kernel.owners.tasks.members(owner.id()) {
                slab::push(&mut kernel.scratch, task, kernel.tasks.peak());
            }
            true
        });
        self.cancel_gathered()
    }

    pub(crate) fn remove_owner(&mut self, root: Owner) -> usize {
        let count = self.cancel_owner(root);
        self.for_each_owner_below(root, |kernel, owner| {
            kernel.for_each_task_of(owner, |kernel, task| kernel.tasks[task].mark_disowned());
            kernel.drop_pace_of(owner);
            (kernel.owners.find(owner)).inspect(|&record| kernel.owners.remove(record));
            true
        });
        self.remove_spent_paces();
        count
    }

    /// Gives each owner the id that `map` says. Where two get the same, the later one's settings
    /// count, and a link that would make a cycle is left out.
    pub(crate) fn map_owners(&mut self, map: &mut dyn FnMut(Owner) -> Owner) {
        let mut tasks: Vec<_> = self.all_tasks().collect();
        tasks.sort_unstable_by_key(|&task| self.handle(task));
        let mut images: Vec<_> = self.owners.all().collect();
        images.sort_unstable_by_key(|image| image.owner);
        // `map` may panic, so it is called before anything changes.
        let owners: Vec<_> = tasks
            .iter()
            .map(|&task| self.owner_of(task).map(&mut *map))
            .collect();
        for image in &mut images {
            (image.owner, image.parent) = (map(image.owner), image.parent.map(&mut *map));
        }

        (tasks.iter()).for_each(|&task| self.step_off_pace(task, None));
        self.clocks.remove_all_paces();
        self.owners = Owners::default();
        for image in images {
            self.edit_owner(image.owner, |new| {
                (new.rate, new.primary_task) = (image.rate, image.primary_task);
            });
            self.set_owner_parent(image.owner, image.parent);
        }
        for (task, owner) in tasks.into_iter().zip(owners) {
            if let Some(owner) = owner {
                self.owners.tasks.join(task, owner.id(), self.tasks.peak());
                self.update_rate(task);
            }
        }
    }
}
