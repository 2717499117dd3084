//! How a machine that can be saved offers its state for mapping, under the feature `map-owners`.

use super::body::Body;
pub use super::body::UNSAVED;
use super::locals::Locals;
use super::saved::{Load, Parts, Saving, deserialize, serialize};
use super::state::State;
use crate::base::step::Step;
use crate::base::wait::Wait;
use crate::script::cx::Cx;
use crate::script::inspector::Inspector;
pub use crate::script::owners::OwnerMap;

/// A body whose state has the serde traits. A machine cannot ask that of every state.
#[derive(Clone, Copy)]
pub struct Searchable<B>(pub B);

impl<S, W: ?Sized, B: Body<S, W>> Body<S, W> for Searchable<B>
where
    S: State + Locals<Saving> + Load<Parts: Parts>,
{
    type Output = B::Output;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run(&self, state: &mut S, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, B::Output> {
        self.0.run(state, world, cx)
    }

    fn cancel(&self, state: &mut S, world: &mut W, cx: &mut Cx<W>) {
        self.0.cancel(state, world, cx);
    }

    fn inspect(&self, state: &S, inspector: &mut Inspector) {
        self.0.inspect(state, inspector);
    }

    fn map_owners(&self, state: &mut S, map: &mut OwnerMap<'_>) {
        // No local is missing, so none needs a default.
        map.search(state, &|state, to| serialize(state, to, None), &|from| {
            deserialize(from, |_, _| false, None)
        });
    }
}
