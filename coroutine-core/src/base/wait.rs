//! What a suspended coroutine waits for.

use core::fmt;
use core::num::NonZeroU64;

use super::clock::{NEVER, Unit};
use super::length::{Seconds, apply_tolerance, in_seconds, longest_over};
use super::point::ResumePoint;

/// What a suspended coroutine waits for.
///
/// [`next_tick`], [`ticks`], [`seconds`] and [`unscaled_seconds`] make one. A coroutine written
/// by hand returns one of those, or passes on the one that a coroutine nested in it returned.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "Fields", into = "Fields")
)]
#[must_use = "a wait does nothing until it is yielded"]
pub struct Wait {
    value: u64,
    /// The other [`Fields`] in one word, so that a wait, or a step with one, travels in two registers:
    /// the kind in the first byte, the point in the second, and the index in the upper half.
    rest: NonZeroU64,
}

/// A wait taken apart.
#[derive(Clone, Copy)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename = "Wait")
)]
pub(crate) struct Fields {
    pub(crate) kind: WaitKind,
    /// Its meaning depends on `kind`, as does that of `index`. Every value is harmless.
    pub(crate) value: u64,
    index: u32,
    /// `None` is the point that the coroutine is running at.
    #[cfg_attr(feature = "serde", serde(rename = "at"))]
    pub(crate) point: Option<ResumePoint>,
}

/// A wait's kind and point, which one instruction compares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Head(u16);

impl Head {
    /// A head that no wait has.
    pub(crate) const NONE: Self = Self(u16::MAX);

    // The heads of waits with no point of their own.
    pub(crate) const NEXT_TICK: Self = Self(WaitKind::NextTick as u16);
    pub(crate) const POLL: Self = Self(WaitKind::Poll as u16);
    pub(crate) const SIGNAL: Self = Self(WaitKind::Signal as u16);
    pub(crate) const POLL_AGAIN: Self = Self(WaitKind::PollAgain as u16);
    pub(crate) const PARTS_AGAIN: Self = Self(WaitKind::PartsAgain as u16);
}

/// Work on a wait that is compiled apart for each of the common kinds, and so asks no more about it.
pub(crate) trait ByKind {
    type Output;

    /// It must be `#[inline(always)]`.
    fn work(self, wait: Wait) -> Self::Output;
}

impl Wait {
    #[inline(always)]
    pub(crate) fn by_kind<T: ByKind>(self, work: T) -> T::Output {
        #[inline(never)]
        fn of_kind<T: ByKind, const HEAD: u16>(work: T, wait: Wait) -> T::Output {
            work.work(Wait::packed(wait.value, HEAD.into()).with_index(wait.fields().index))
        }

        #[inline(never)]
        fn of_any_kind<T: ByKind>(work: T, wait: Wait) -> T::Output {
            work.work(wait)
        }

        macro_rules! kinds {
            ($($kind:ident)*) => {
                match self.head().0 {
                    // A debug build would only be larger for the copies.
                    _ if cfg!(debug_assertions) => of_any_kind(work, self),
                    $(head if head == WaitKind::$kind as u16 => {
                        of_kind::<T, { WaitKind::$kind as u16 }>(work, self)
                    })*
                    _ => of_any_kind(work, self),
                }
            };
        }
        kinds!(NextTick Ticks Scaled Poll Signal Task Parts PartsAgain)
    }
}

impl From<Wait> for Fields {
    fn from(wait: Wait) -> Self {
        wait.fields()
    }
}

impl From<Fields> for Wait {
    fn from(fields: Fields) -> Self {
        (Self::new(fields.kind, fields.value).with_index(fields.index)).at_chosen(fields.point)
    }
}

/// The kinds that end in `Again` go on with a wait already made, and keep its place in the order.
///
/// Saves hold these by name or by position: add new ones at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum WaitKind {
    NextTick,
    /// `value` ticks, two or more.
    Ticks,
    /// `value` nanoseconds, with the tolerance already applied. Two lengths can give the same
    /// `value`, and `index` is 1 for the shorter.
    Scaled,
    Unscaled,
    /// The next tick, to test a condition. See also [`Wait::time_limit`].
    Poll,
    PollAgain,
    /// The signal `value`.
    Signal,
    /// The end of the coroutine whose handle has the key `value`.
    Task,
    /// The next drain, even in this tick.
    NextDrain,
    /// The waker whose token is `value`.
    Future,
    FutureAgain,
    /// Any of the waits that a combinator has just armed. `value` tells it from others of that turn.
    Parts,
    PartsAgain,
    /// As `Poll`, but its turns are skipped until the token `value` is woken. Zero is never skipped.
    Doze,
    DozeAgain,
}

impl Wait {
    #[inline(always)]
    pub(crate) const fn new(kind: WaitKind, value: u64) -> Self {
        Self::packed(value, kind as u64)
    }

    #[inline(always)]
    const fn packed(value: u64, rest: u64) -> Self {
        let rest = NonZeroU64::new(rest | 1 << 16).expect("a bit has just been set");
        Self { value, rest }
    }

    #[inline(always)]
    const fn with_index(self, index: u32) -> Self {
        Self::packed(
            self.value,
            self.rest.get() & 0xffff_ffff | (index as u64) << 32,
        )
    }

    #[inline(always)]
    pub(crate) const fn head(self) -> Head {
        Head(self.rest.get() as u16)
    }

    #[inline(always)]
    pub(crate) const fn fields(self) -> Fields {
        let [kind, point, ..] = self.rest.get().to_le_bytes();
        Fields {
            kind: match kind {
                0 => WaitKind::NextTick,
                1 => WaitKind::Ticks,
                2 => WaitKind::Scaled,
                3 => WaitKind::Unscaled,
                4 => WaitKind::Poll,
                5 => WaitKind::PollAgain,
                6 => WaitKind::Signal,
                7 => WaitKind::Task,
                8 => WaitKind::NextDrain,
                9 => WaitKind::Future,
                10 => WaitKind::FutureAgain,
                11 => WaitKind::Parts,
                12 => WaitKind::PartsAgain,
                13 => WaitKind::Doze,
                _ => WaitKind::DozeAgain,
            },
            value: self.value,
            index: (self.rest.get() >> 32) as u32,
            point: match point {
                0 => None,
                1 => Some(ResumePoint::Update),
                2 => Some(ResumePoint::LateUpdate),
                3 => Some(ResumePoint::FixedStep),
                _ => Some(ResumePoint::EndOfFrame),
            },
        }
    }

    /// A wait for exactly `count` ticks or nanoseconds.
    #[inline]
    pub(crate) const fn exactly(count: u64, unit: Unit) -> Self {
        match (count, unit) {
            (0, _) | (1, Unit::Ticks) => next_tick(),
            (_, Unit::Ticks) => Self::new(WaitKind::Ticks, count),
            (_, Unit::Scaled) => Self::new(WaitKind::Scaled, count),
            (_, Unit::Unscaled) => Self::new(WaitKind::Unscaled, count),
        }
    }

    /// A wait for `nanos`, less the tolerance.
    #[inline]
    fn lasting(nanos: u64, unit: Unit) -> Self {
        let value = apply_tolerance(nanos);
        let is_shorter = nanos != NEVER && apply_tolerance(nanos + 1) == value;
        Self::exactly(value, unit).with_index(is_shorter.into())
    }

    /// The ticks or nanoseconds that it was made from, if it is a timer.
    #[inline]
    pub(crate) fn length(self) -> Option<(u64, Unit)> {
        let Fields { kind, index, .. } = self.fields();
        let nanos = || match self.value {
            NEVER => NEVER,
            value => longest_over(value).saturating_sub(index.min(1).into()),
        };
        match kind {
            WaitKind::NextTick => Some((1, Unit::Ticks)),
            WaitKind::Ticks => Some((self.value, Unit::Ticks)),
            WaitKind::Scaled => Some((nanos(), Unit::Scaled)),
            WaitKind::Unscaled => Some((nanos(), Unit::Unscaled)),
            _ => None,
        }
    }

    /// What the scheduler counts down, if it is a timer of more than a tick with no point of its own.
    #[inline(always)]
    pub(crate) fn countdown(self) -> Option<(u64, Unit)> {
        let Fields { kind, point, .. } = self.fields();
        let unit = match kind {
            WaitKind::Ticks => Unit::Ticks,
            WaitKind::Scaled => Unit::Scaled,
            WaitKind::Unscaled => Unit::Unscaled,
            _ => return None,
        };
        (point.is_none() && self.value > 0).then_some((self.value, unit))
    }

    pub(crate) const LONGEST_LIMIT: u64 = u64::MAX >> 2;

    /// A poll that also waits for a timer, of a `length` from one to [`Self::LONGEST_LIMIT`]. All of
    /// that goes in the value, so that the loop over a crowd sees a constant head.
    #[inline(always)]
    pub(crate) fn limited_to(self, length: u64, unit: Unit) -> Self {
        Self::packed(length << 2 | unit as u64, self.rest.get())
    }

    /// What a poll has been [limited to](Self::limited_to).
    #[inline(always)]
    pub(crate) fn time_limit(self) -> Option<(u64, Unit)> {
        let (length, unit) = (self.value >> 2, Unit::ALL.get(self.value as usize % 4));
        let is_poll = matches!(self.fields().kind, WaitKind::Poll | WaitKind::PollAgain);
        Some((length, *unit?)).filter(|_| is_poll && length > 0)
    }

    /// Comes back at `point`, rather than where the coroutine is running.
    #[inline(always)]
    pub const fn at(self, point: ResumePoint) -> Self {
        self.at_chosen(Some(point))
    }

    #[inline(always)]
    pub(crate) const fn at_chosen(self, point: Option<ResumePoint>) -> Self {
        let point = match point {
            Some(point) => point as u64 + 1,
            None => 0,
        };
        Self::packed(self.value, self.rest.get() & !0xff00 | point << 8)
    }
}

/// As a script would write it, since a failed test of one shows this.
impl fmt::Debug for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let length = in_seconds(self.length().map_or(0, |(length, _)| length));
        match self.fields().kind {
            WaitKind::NextTick => f.write_str("next_tick()"),
            WaitKind::Ticks => write!(f, "ticks({})", self.value),
            WaitKind::Scaled => write!(f, "seconds({length:?})"),
            WaitKind::Unscaled => write!(f, "unscaled_seconds({length:?})"),
            WaitKind::Signal => write!(f, "Signal({})", self.value),
            WaitKind::Task => write!(f, "TaskHandle(#{})", self.value),
            WaitKind::Poll | WaitKind::PollAgain | WaitKind::Doze | WaitKind::DozeAgain => {
                f.write_str("Poll")
            }
            WaitKind::NextDrain | WaitKind::Future | WaitKind::FutureAgain => f.write_str("Future"),
            WaitKind::Parts | WaitKind::PartsAgain => f.write_str("Combinator"),
        }?;
        write_point(self.fields().point, f)
    }
}

pub(crate) fn write_point(point: Option<ResumePoint>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    point.map_or(Ok(()), |point| write!(f, ".at({point:?})"))
}

/// Comes back in the next tick: the next step at [`ResumePoint::FixedStep`], else the next frame.
#[inline(always)]
pub const fn next_tick() -> Wait {
    Wait::new(WaitKind::NextTick, 0)
}

/// Comes back after `count` ticks. Zero counts as one.
#[inline]
pub const fn ticks(count: u32) -> Wait {
    Wait::exactly(count as u64, Unit::Ticks)
}

/// Comes back after that much scaled time, and no sooner than the next tick.
///
/// The time is read off the step clock if the wait comes back at [`ResumePoint::FixedStep`], and
/// off the scaled frame clock otherwise. One part in a million (at most 1 ms) is forgiven, so that
/// rounding never costs a tick.
#[inline]
pub fn seconds(length: impl Seconds) -> Wait {
    Wait::lasting(length.whole_nanos(), Unit::Scaled)
}

/// Comes back after that much real frame time, whatever the time scales are.
#[inline]
pub fn unscaled_seconds(length: impl Seconds) -> Wait {
    Wait::lasting(length.whole_nanos(), Unit::Unscaled)
}

/// What `wait_until!` returns when it is reached: a new wait, which goes to the back of the order.
#[inline(always)]
pub const fn begin_polling() -> Wait {
    Wait::new(WaitKind::Poll, 0)
}

/// What `wait_until!` returns after each failed test: the same wait, which keeps its place.
///
/// The wait must have begun with [`begin_polling`], or it takes the place of the one before it.
#[inline(always)]
pub const fn polled() -> Wait {
    Wait::new(WaitKind::PollAgain, 0)
}

const _: () = assert!(size_of::<Wait>() <= 16);

#[cfg(test)]
mod tests {
    use core::time::Duration;

    use super::*;

    #[test]
    fn every_kind_and_point_is_unpacked_as_it_was_packed() {
        for (kind, point) in (0..=WaitKind::DozeAgain as u64).zip(ResumePoint::ALL.iter().cycle()) {
            let fields = Wait::packed(7, kind).with_index(9).at(*point).fields();
            let unpacked = (fields.kind as u64, fields.value, fields.index, fields.point);
            assert_eq!(unpacked, (kind, 7, 9, Some(*point)));
        }
    }

    #[test]
    fn a_timer_remembers_its_exact_length() {
        for around in [4, 1_000_000, 40_000_000, 1_000_000_000_000, 1 << 60] {
            for nanos in around - 3..around + 3 {
                let wait = seconds(Duration::from_nanos(nanos));
                assert_eq!(wait.length(), Some((nanos, Unit::Scaled)));
            }
        }
    }
}
