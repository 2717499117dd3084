//! The places in a frame where coroutines run.

/// A place in the frame where coroutines are resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum ResumePoint {
    /// Once a frame, with the game's own logic.
    Update,
    /// Once a frame, after `Update`: for cameras and whatever else follows.
    LateUpdate,
    /// Once a fixed step, of which a frame may have none or several.
    FixedStep,
    /// Once a frame, last.
    EndOfFrame,
}

impl ResumePoint {
    /// The points that tick with the frame, in their order.
    pub(crate) const OF_FRAME: [Self; 3] = [Self::Update, Self::LateUpdate, Self::EndOfFrame];

    /// Every point, in the order that a frame visits them.
    pub(crate) const ALL: [Self; 4] = [
        Self::FixedStep,
        Self::Update,
        Self::LateUpdate,
        Self::EndOfFrame,
    ];
}
