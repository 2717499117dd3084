//! Owners: their tasks, their tree, and the pause and time scale of each.

use alloc::vec::Vec;
use core::num::NonZeroU64;

use super::Kernel;
use super::tasks::TaskId;
use crate::base::id::{Owner, TaskHandle};
use crate::base::index::{Index, Keyed};
use crate::base::lists::Groups;
use crate::base::own_clocks::ClockRate;
use crate::base::slab::{self, Id, Linked, Slab, id};

id!(struct RecordId);

/// Kept only for an owner that has been [told](OwnerImage) something.
#[derive(Clone, Copy)]
struct Record {
    owner: Owner,
    link: u32,
    own: ClockRate,
    /// With its ancestors' applied.
    inherited: ClockRate,
    lead: Option<NonZeroU64>,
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
    /// By owner. A cancelled task stays until it has cleaned up, so that it can still ask.
    tasks: Groups<TaskId>,
    records: Slab<RecordId, Record>,
    index: Index,
    /// By parent.
    children: Groups<RecordId>,
    /// The owners that a walk down the tree has yet to visit.
    open: Vec<Owner>,
}

/// What an owner has been told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OwnerImage {
    pub(crate) owner: Owner,
    pub(crate) parent: Option<Owner>,
    pub(crate) rate: ClockRate,
    /// The serial number of the task that a plugin has singled out, which may have ended.
    pub(crate) lead: Option<NonZeroU64>,
}

impl OwnerImage {
    /// One that has been told nothing.
    pub(crate) const fn blank(owner: Owner) -> Self {
        Self {
            owner,
            parent: None,
            rate: ClockRate::NORMAL,
            lead: None,
        }
    }

    pub(crate) fn lead(&self) -> Option<TaskHandle> {
        self.lead.map(|serial| TaskHandle::lasting(serial.get()))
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
    fn find(&self, owner: Owner) -> Option<RecordId> {
        self.index
            .find(self.records.items(), owner.id())
            .map(RecordId)
    }

    pub(super) fn has_record(&self, owner: Owner) -> bool {
        self.find(owner).is_some()
    }

    pub(super) fn get(&self, owner: Owner) -> OwnerImage {
        let image = |record| OwnerImage {
            owner,
            parent: self.children.group_of(record).map(Owner::new),
            rate: self.records[record].own,
            lead: self.records[record].lead,
        };
        self.find(owner).map_or(OwnerImage::blank(owner), image)
    }

    /// Those that have a record, in an order on which nothing may depend.
    pub(super) fn all(&self) -> impl Iterator<Item = OwnerImage> {
        let records = self.index.iter(self.records.items());
        records.map(|record| self.get(self.records[RecordId(record)].owner))
    }

    #[inline]
    pub(super) fn inherited_rate(&self, owner: Option<Owner>) -> ClockRate {
        let record = owner.and_then(|owner| self.find(owner));
        record.map_or(ClockRate::NORMAL, |record| self.records[record].inherited)
    }

    /// Leaves the inherited rates at and below it out of date.
    pub(super) fn set(&mut self, image: OwnerImage, load: usize) {
        if let Some(record) = self.find(image.owner) {
            self.children.leave(record);
            self.index.remove(self.records.items_mut(), record.index());
            self.records.remove(record);
        }
        if image == OwnerImage::blank(image.owner) {
            return;
        }
        let record = Record {
            owner: image.owner,
            link: 0,
            own: image.rate,
            inherited: image.rate,
            lead: image.lead,
        };
        let record = self.records.insert(record, load);
        self.index
            .insert(self.records.items_mut(), record.index(), load);
        if let Some(parent) = image.parent {
            self.children.join(record, parent.id(), load);
        }
    }

    pub(super) fn copy_from(&mut self, other: &Self, load: usize) {
        self.tasks.copy_from(&other.tasks, load);
        self.records.copy_from(&other.records, load);
        self.index.copy_from(&other.index, load);
        self.children.copy_from(&other.children, load);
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

    /// Whether it has a task, a record or a child.
    pub(crate) fn knows_owner(&self, owner: Owner) -> bool {
        self.owners.tasks.first(owner.id()).is_some()
            || self.owners.has_record(owner)
            || self.owners.children.first(owner.id()).is_some()
    }

    /// The owners that it [knows](Self::knows_owner), in no order. Some may come more than once.
    pub(crate) fn known_owners(&self) -> impl Iterator<Item = Owner> {
        let groups = self
            .owners
            .tasks
            .groups()
            .chain(self.owners.children.groups());
        (groups.map(Owner::new)).chain(self.owners.all().map(|image| image.owner))
    }

    /// For a task that has no owner yet.
    pub(super) fn join_owner(&mut self, task: TaskId, owner: Owner) {
        self.note_owner(owner);
        self.owners.tasks.join(task, owner.id(), self.tasks.peak());
        if self.owners.inherited_rate(Some(owner)) != ClockRate::NORMAL {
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

    /// Takes its owner from a live task.
    pub(crate) fn disown(&mut self, task: TaskId) {
        self.leave_owner(task);
        self.update_rate(task);
    }

    /// Visits `root` and its descendants, each after its parent.
    fn for_each_owner_below(&mut self, root: Owner, mut visit: impl FnMut(&mut Self, Owner)) {
        let mut next = Some(root);
        while let Some(owner) = next {
            let Owners {
                children,
                records,
                open,
                ..
            } = &mut self.owners;
            for child in children.members(owner.id()) {
                slab::push(open, records[child].owner, self.tasks.peak());
            }
            visit(self, owner);
            next = self.owners.open.pop();
        }
    }

    /// Brings the rates of `root`, its descendants and their tasks up to date.
    pub(super) fn spread_owner_rate(&mut self, root: Owner) {
        self.for_each_owner_below(root, |kernel, owner| {
            let (image, owners) = (kernel.owner(owner), &mut kernel.owners);
            if let Some(record) = owners.find(owner) {
                owners.records[record].inherited =
                    image.rate.under(owners.inherited_rate(image.parent));
            }
            let mut next = owners.tasks.first(owner.id());
            while let Some(task) = next {
                kernel.update_rate(task);
                next = kernel.owners.tasks.after(task);
            }
        });
    }

    /// Changes what an owner has been told. It must not make a cycle.
    pub(crate) fn edit_owner(&mut self, owner: Owner, edit: impl FnOnce(&mut OwnerImage)) {
        let before = self.owner(owner);
        let mut after = before;
        edit(&mut after);
        if after != before {
            self.note_owner(owner);
            after.parent.inspect(|&parent| self.note_owner(parent));
            let inherited = self.owners.inherited_rate(Some(owner));
            self.owners.set(after, self.tasks.peak());
            match self.owners.find(owner) {
                // Linking a tree from its leaves up must not walk it at each link.
                Some(record)
                    if after.rate.under(self.owners.inherited_rate(after.parent)) == inherited =>
                {
                    self.owners.records[record].inherited = inherited;
                }
                _ => self.spread_owner_rate(owner),
            }
        }
    }

    /// Says whether it could be done without making a cycle.
    pub(crate) fn set_owner_parent(&mut self, owner: Owner, parent: Option<Owner>) -> bool {
        let has_children = self.owners.children.first(owner.id()).is_some();
        let above = |&above: &Owner| self.owner(above).parent.filter(|_| has_children);
        let is_cycle = core::iter::successors(parent, above).any(|above| above == owner);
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
        });
        self.cancel_gathered()
    }

    pub(crate) fn remove_owner(&mut self, root: Owner) -> usize {
        let count = self.cancel_owner(root);
        self.for_each_owner_below(root, |kernel, owner| {
            kernel.owners.set(OwnerImage::blank(owner), 0);
            for task in kernel.owners.tasks.members(owner.id()) {
                kernel.tasks[task].mark_disowned();
            }
        });
        count
    }

    /// Gives each owner the id that `map` says. Where two get the same, the later one's settings
    /// count, and a link that would make a cycle is left out.
    pub(crate) fn map_owners(&mut self, map: &mut dyn FnMut(Owner) -> Owner) {
        let mut tasks: Vec<_> = self.all_tasks().collect();
        tasks.sort_unstable_by_key(|&task| self.handle(task));
        let mut images: Vec<_> = self.owners.all().collect();
        images.sort_unstable_by_key(|image| image.owner);
        // Asked first, since it may panic.
        let owners: Vec<_> = tasks
            .iter()
            .map(|&task| self.owner_of(task).map(&mut *map))
            .collect();
        for image in &mut images {
            (image.owner, image.parent) = (map(image.owner), image.parent.map(&mut *map));
        }

        self.owners = Owners::default();
        for image in images {
            self.edit_owner(image.owner, |new| {
                (new.rate, new.lead) = (image.rate, image.lead);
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
