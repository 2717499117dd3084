//! Waiting for messages.

use std::marker::PhantomData;
use std::ops::Range;

use bevy_ecs::prelude::*;

use super::listener::{Listener, listening};
use super::topics::{All, EVERYWHERE, First, Keep, Source, Topics, token};
use crate::host::calls::Call;

/// Waits for the first message of type `M` that is written after the yield, and evaluates to a
/// clone of it.
///
/// The coroutine sleeps until then, and resumes in the next tick at the soonest. Messages that follow
/// the first before it resumes are not seen: [`messages`] loses none.
///
/// # Panics
///
/// The coroutine panics at the yield if `M` has not been added with `App::add_message`.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
/// use coroutine_bevy::prelude::*;
///
/// #[derive(Message, Clone)]
/// struct Chose(&'static str);
///
/// #[co::coroutine]
/// fn recruit(#[world] world: &mut World) {
///     let Chose(name) = yield_!(message::<Chose>());
///     world.spawn(Name::new(name));
/// }
///
/// let mut app = App::new();
/// app.add_plugins((TimePlugin, CoroutinePlugin)).add_message::<Chose>();
/// app.world_mut().spawn_coroutine(recruit());
/// app.update();
/// app.world_mut().write_message(Chose("Ada"));
/// app.update();
/// let mut names = app.world_mut().query::<&Name>();
/// assert_eq!(names.single(app.world()).unwrap().as_str(), "Ada");
/// ```
pub fn message<M: Message + Clone>() -> NextMessage<M> {
    NextMessage(Listener::idle(Buffer(PhantomData)))
}

/// As [`message`], but it evaluates to all that have been written since the yield, in order. The
/// list is never empty.
///
/// If the script has just ended such a wait, with no yield since, this one goes on from there. So a
/// loop around it loses no message, not even one that its own body writes.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use coroutine_bevy::prelude::*;
///
/// #[derive(Message, Clone)]
/// struct Died(Entity);
///
/// #[co::coroutine]
/// fn bounty(#[world] world: &mut World, boss: Entity) {
///     while !yield_!(messages::<Died>()).iter().any(|died| died.0 == boss) {}
///     world.spawn(Name::new("reward"));
/// }
/// ```
pub fn messages<M: Message + Clone>() -> NextMessages<M> {
    NextMessages(Listener::idle(Buffer(PhantomData)))
}

listening!(message: NextMessage[Message + Clone] -> T, from Buffer, keeps First);
listening!(messages: NextMessages[Message + Clone] -> Vec<T>, from Buffer, keeps All);

/// The world's `Messages<M>`.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Buffer<M>(PhantomData<M>);

impl<M: Clone> Copy for Buffer<M> {}

impl<M: Message + Clone> Source for Buffer<M> {
    type Item = M;
    /// The id of the next message. A cursor would be deaf after the game has replaced the buffer.
    type Reader = usize;

    fn open<K: Keep<M>>(world: &mut World) {
        let reader = Reader {
            has_news: |world| {
                Self::news::<K>(world).is_some_and(|(topics, all)| topics.reader != ids(all).end)
            },
            catch_up: Self::catch_up::<K>,
        };
        world.get_resource_or_init::<Readers>().0.push(reader);
        // What is there already came before any wait.
        Self::catch_up::<K>(world);
    }

    fn catch_up<K: Keep<M>>(world: &mut World) -> bool {
        match Self::news::<K>(world) {
            None => return world.contains_resource::<Messages<M>>(),
            Some((topics, messages)) if topics.reader == ids(messages).end => {}
            Some((topics, messages)) => {
                let wanted = match topics.has_listeners(EVERYWHERE) {
                    true if K::KEEPS_ALL => usize::MAX,
                    has_listeners => has_listeners.into(),
                };
                let Range { start, end } = ids(messages);
                let start = if topics.reader < end {
                    topics.reader.max(start)
                } else {
                    start
                };
                let news = (start..end).filter_map(|id| Some(messages.get_message(id)?.0.clone()));
                let news = Vec::from_iter(news.take(wanted));
                let mut topics = world.resource_mut::<Topics<Self, K>>();
                topics.reader = end;
                if topics.deliver(EVERYWHERE, &news) {
                    Call::Wake(token::<Self>(EVERYWHERE)).submit(world);
                }
            }
        }
        true
    }
}

/// The ids of the messages that Bevy still has.
fn ids<M: Message>(messages: &Messages<M>) -> Range<usize> {
    messages.oldest_message_count()..messages.oldest_message_count() + messages.len()
}

impl<M: Message + Clone> Buffer<M> {
    #[inline]
    fn news<K: Keep<M>>(world: &World) -> Option<(&Topics<Self, K>, &Messages<M>)> {
        Some((world.get_resource()?, world.get_resource()?))
    }
}

/// One for each type of message that has ever been waited for.
#[derive(Resource, Default)]
struct Readers(Vec<Reader>);

struct Reader {
    has_news: fn(&World) -> bool,
    catch_up: fn(&mut World) -> bool,
}

/// Delivers the messages that have been written since the last call, and wakes their listeners.
pub(crate) fn read_messages(world: &mut World) {
    let mut next = 0;
    while let Some(Readers(all)) = world.get_resource()
        && let Some(place) = (next..all.len()).find(|&place| (all[place].has_news)(world))
    {
        (all[place].catch_up)(world);
        next = place + 1;
    }
}
