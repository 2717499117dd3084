//! The result of one resume.

/// How far one call of `resume` got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step<Y, R> {
    /// It stopped at a yield, and can be resumed.
    Yielded(Y),
    /// It returned. Resuming it again panics.
    Complete(R),
}

impl<Y, R> Step<Y, R> {
    /// The yielded value, unless it returned.
    pub fn yielded(self) -> Option<Y> {
        match self {
            Self::Yielded(value) => Some(value),
            Self::Complete(_) => None,
        }
    }

    /// The returned value, unless it yielded.
    pub fn complete(self) -> Option<R> {
        match self {
            Self::Yielded(_) => None,
            Self::Complete(value) => Some(value),
        }
    }

    /// Whether it returned.
    pub fn is_complete(&self) -> bool {
        matches!(self, Self::Complete(_))
    }
}
