//! A list of items for each key, from which any item leaves in constant time.

use core::iter;

use super::index::{Index, Keyed};
use super::slab::{Column, Id, Linked, NONE};

/// Marks a link as the item before this one in its list. The first has the [`Index`]'s link.
const PREVIOUS: u32 = 1 << 31;

/// An item of [`Lists`].
pub(crate) trait Listed: Keyed {
    fn next(&self) -> u32;
    fn set_next(&mut self, next: u32);
}

/// Each method takes the items, which the caller owns. An empty list takes no memory.
#[derive(Default)]
pub(crate) struct Lists {
    firsts: Index,
}

impl Lists {
    #[inline]
    pub(crate) fn first<T: Listed>(&self, items: &[T], key: u64) -> Option<u32> {
        self.firsts.find(items, key)
    }

    /// The same where the key is likely to be there.
    #[inline(always)]
    pub(crate) fn search<T: Listed>(&self, items: &[T], key: u64) -> Option<u32> {
        self.firsts.search(items, key)
    }

    /// The keys that have items, in an order on which nothing may depend.
    pub(crate) fn keys<T: Listed>(&self, items: &[T]) -> impl Iterator<Item = u64> {
        (self.firsts.iter(items)).map(|first| items[first as usize].key())
    }

    pub(crate) fn iter<T: Listed>(&self, items: &[T], key: u64) -> impl Iterator<Item = u32> {
        iter::successors(self.first(items, key), |&item| after(items, item))
    }

    /// Makes room for this many lists.
    #[inline]
    pub(crate) fn reserve(&mut self, lists: usize, peak: usize) {
        self.firsts.reserve(lists, peak);
    }

    /// Makes `item` the first of its list.
    pub(crate) fn push<T: Listed>(&mut self, items: &mut [T], item: u32, peak: usize) {
        let second = self.first(items, items[item as usize].key());
        if let Some(second) = second {
            self.firsts.remove(items, second);
            items[second as usize].set_link(PREVIOUS | item);
        }
        items[item as usize].set_next(second.unwrap_or(NONE));
        self.firsts.insert(items, item, peak);
    }

    /// Puts `item` after the `first` of its list, if there is one. Then the index stays as it is.
    #[inline(always)]
    pub(crate) fn add<T: Listed>(
        &mut self,
        items: &mut [T],
        item: u32,
        first: Option<u32>,
        peak: usize,
    ) {
        let Some(first) = first else {
            items[item as usize].set_next(NONE);
            return self.firsts.insert(items, item, peak);
        };
        let third = items[first as usize].next();
        items[first as usize].set_next(item);
        items[item as usize].set_link(PREVIOUS | first);
        items[item as usize].set_next(third);
        if let Some(third) = items.get_mut(third as usize) {
            third.set_link(PREVIOUS | item);
        }
    }

    #[inline]
    pub(crate) fn remove<T: Listed>(&mut self, items: &mut [T], item: u32) {
        let (link, next) = (items[item as usize].link(), items[item as usize].next());
        if link & PREVIOUS == 0 {
            self.firsts.remove(items, item);
            if next != NONE {
                self.firsts.insert(items, next, 0);
            }
        } else {
            items[(link & !PREVIOUS) as usize].set_next(next);
            if next != NONE {
                items[next as usize].set_link(link);
            }
        }
    }

    /// Forgets a whole list, and returns its first item. The rest still follow it.
    #[inline(always)]
    pub(crate) fn take<T: Listed>(&mut self, items: &mut [T], key: u64) -> Option<u32> {
        let first = self.first(items, key)?;
        self.firsts.remove(items, first);
        Some(first)
    }

    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self, peak: usize) {
        self.firsts.copy_from(&other.firsts, peak);
    }
}

/// The next item of the same list.
#[inline]
pub(crate) fn after<T: Listed>(items: &[T], item: u32) -> Option<u32> {
    Some(items[item as usize].next()).filter(|&next| next != NONE)
}

/// Ids in groups, each in one at most: the coroutines of an owner, or the children of a parent.
pub(crate) struct Groups<I> {
    members: Column<I, Member>,
    lists: Lists,
}

#[derive(Clone, Copy)]
struct Member {
    group: u64,
    link: u32,
    next: u32,
}

/// In `Member::next`, for an id that has no group.
const OUTSIDER: u32 = u32::MAX;

impl Default for Member {
    fn default() -> Self {
        Self {
            group: 0,
            link: NONE,
            next: OUTSIDER,
        }
    }
}

impl Linked for Member {
    #[inline]
    fn link(&self) -> u32 {
        self.link
    }

    #[inline]
    fn set_link(&mut self, link: u32) {
        self.link = link;
    }
}

impl Keyed for Member {
    #[inline]
    fn key(&self) -> u64 {
        self.group
    }
}

impl Listed for Member {
    #[inline]
    fn next(&self) -> u32 {
        self.next
    }

    #[inline]
    fn set_next(&mut self, next: u32) {
        self.next = next;
    }
}

impl<I> Default for Groups<I> {
    fn default() -> Self {
        Self {
            members: Column::default(),
            lists: Lists::default(),
        }
    }
}

impl<I: Id> Groups<I> {
    #[inline(always)]
    pub(crate) fn group_of(&self, id: I) -> Option<u64> {
        let member = self.members.values().get(id.index() as usize)?;
        (member.next != OUTSIDER).then_some(member.group)
    }

    /// The newest member.
    #[inline]
    pub(crate) fn first(&self, group: u64) -> Option<I> {
        self.lists.first(self.members.values(), group).map(I::new)
    }

    /// The member that joined before `id`.
    pub(crate) fn after(&self, id: I) -> Option<I> {
        after(self.members.values(), id.index()).map(I::new)
    }

    /// Newest first.
    pub(crate) fn members(&self, group: u64) -> impl Iterator<Item = I> {
        self.lists.iter(self.members.values(), group).map(I::new)
    }

    /// Those that have members, in an order on which nothing may depend.
    pub(crate) fn groups(&self) -> impl Iterator<Item = u64> {
        self.lists.keys(self.members.values())
    }

    /// Sizes empty tables for so many ids, of which `members` are about to join.
    pub(crate) fn size_for(&mut self, ids: usize, members: usize) {
        if members > 0 {
            self.members.reserve(ids);
            self.lists.firsts.size_for(members);
        }
    }

    /// `id` has no group yet.
    pub(crate) fn join(&mut self, id: I, group: u64, peak: usize) {
        let member = Member {
            group,
            ..Member::default()
        };
        self.members.set(id, member, peak);
        self.lists.push(self.members.values_mut(), id.index(), peak);
    }

    /// Moves `id` to `group`, unless it is there.
    #[inline]
    pub(crate) fn put(&mut self, id: I, group: Option<u64>, peak: usize) {
        if self.group_of(id) != group {
            self.leave(id);
            group.inspect(|&group| self.join(id, group, peak));
        }
    }

    #[inline]
    pub(crate) fn leave(&mut self, id: I) {
        if self.group_of(id).is_some() {
            self.remove(id);
        }
    }

    #[inline(never)]
    fn remove(&mut self, id: I) {
        self.lists.remove(self.members.values_mut(), id.index());
        self.members.take(id);
    }

    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self, peak: usize) {
        self.members.copy_from(&other.members, peak);
        self.lists.copy_from(&other.lists, peak);
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;
    use crate::base::slab::id;

    id!(struct Item);

    #[test]
    fn groups_agree_with_a_plain_list_as_they_grow_and_shrink() {
        let (mut groups, mut plain) = (Groups::default(), Vec::<(Item, u64)>::new());
        let mut random = fastrand::Rng::with_seed(1);
        for step in 0..20_000 {
            let (item, group) = (Item::new(random.u32(..300)), random.u64(..200) << 40);
            groups.leave(item);
            plain.retain(|&(other, _)| other != item);
            if step / 2500 % 2 == 0 {
                groups.join(item, group, 0);
                plain.insert(0, (item, group));
            }
            let expected = plain.iter().filter(|&&(_, other)| other == group);
            assert!(groups.members(group).eq(expected.map(|&(item, _)| item)));
        }
        assert_eq!(groups.groups().count(), plain.len());
    }
}
