//! The world of the real scheduler, and the actions on it.

use std::panic::{self, AssertUnwindSafe};

use coroutine_core::prelude::*;

use super::script::script;
use crate::scene::{Action, Command, Flag, Launch};
use crate::world::{Context, Event, What, World};

#[derive(Clone)]
pub struct Game {
    pub world: World<TaskHandle>,
    pub remote: Remote<Game>,
    /// Whether a transient coroutine has been spawned, which no snapshot would hold.
    pub has_transients: bool,
}

/// What the owner check panics with.
pub struct BrokenCheck;

/// Gives a command to a `Control` or a `Remote`, which share these methods but no trait.
macro_rules! obey {
    ($to:expr, $command:expr, $answer:expr) => {
        match $command {
            Command::Spawn(Launch {
                script: id,
                at: None,
                owner: None,
                unowned: false,
                transient: false,
                ignores_pause_all: false,
            })
            | Command::SpawnChild(id) => $answer.take($to.spawn(script(id))),
            Command::Spawn(launch) => {
                $answer.take($to.spawn_with(options(launch), script(launch.script)))
            }
            Command::FastForward(handle, on) => $to.set_fast_forward(handle, on),
            Command::SetOwnerParent(owner, parent) => {
                let link = || $to.set_owner_parent(Owner::new(owner), parent.map(Owner::new));
                if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(link)) {
                    assert!(crate::message(&*payload).contains("cycle"));
                    $answer.log.push(Event::Cycle);
                }
            }
            Command::Cancel(handle) => $answer.take($to.cancel(handle)),
            Command::Pause(handle) => $to.pause(handle),
            Command::Unpause(handle) => $to.unpause(handle),
            Command::CancelOwner(owner) => $answer.take($to.cancel_owner(Owner::new(owner))),
            Command::RemoveOwner(owner) => $answer.take($to.remove_owner(Owner::new(owner))),
            Command::PauseOwner(owner) => $to.pause_owner(Owner::new(owner)),
            Command::UnpauseOwner(owner) => $to.unpause_owner(Owner::new(owner)),
            Command::ScaleOwner(owner, scale) => $to.set_owner_time_scale(Owner::new(owner), scale),
            Command::ScaleTime(scale) => $to.set_time_scale(scale),
            Command::PauseAll(true) => $to.pause_all(),
            Command::PauseAll(false) => $to.unpause_all(),
            Command::Notify(signal) => $answer.take($to.notify(Signal::new(signal))),
        }
    };
}

impl Game {
    pub fn act(&mut self, cx: &mut Cx<Self>, action: Action) {
        if let Action::Panic = action {
            // Unlike `panic!`, this prints nothing.
            panic::resume_unwind(Box::new(blame(self.world.name(cx.handle()))));
        }
        match self.direct_command(action, cx.handle()) {
            Some(Command::SpawnChild(id)) => self.world.take(cx.spawn_child(script(id))),
            Some(command) => self.obey(cx, command),
            None => {}
        }
    }

    fn obey(&mut self, control: &mut impl Control<Self>, command: Command<TaskHandle>) {
        obey!(control, command, self.world);
    }

    pub fn act_outside(&mut self, scheduler: &mut Scheduler<Self>, action: Action) {
        if let Some(command) = self.direct_command(action, TaskHandle::default()) {
            self.obey(scheduler, command);
        }
    }

    fn direct_command(&mut self, action: Action, me: TaskHandle) -> Option<Command<TaskHandle>> {
        let command = self.world.prepare(action, me)?;
        self.has_transients |= matches!(command, Command::Spawn(launch) if launch.transient);
        if let Action::Remote(_) = action {
            obey!(self.remote, command, self.world);
            return None;
        }
        Some(command)
    }

    pub fn check_owner(&self, owner: Owner) -> bool {
        (self.world.is_alive(owner.id()))
            .unwrap_or_else(|| panic::resume_unwind(Box::new(BrokenCheck)))
    }

    pub fn perform(&mut self, cx: &mut Cx<Self>, what: What, action: Action) {
        self.note(cx, what);
        self.act(cx, action);
    }

    pub fn test(&mut self, cx: &Cx<Self>, flag: Flag) -> bool {
        self.note(cx, What::Tested(flag.index));
        self.world.holds(flag, cx.is_fast_forwarding())
    }

    pub fn note(&mut self, cx: &Cx<Self>, what: What) {
        let context = Context {
            task: self.world.name(cx.handle()),
            owner: cx.owner().map(Owner::id),
            running: cx.is_running(cx.handle()),
            point: cx.point(),
            frame: cx.frame(),
            step: cx.step(),
            delta: cx.delta(),
            elapsed: self.world.lap(cx.handle(), cx.point(), cx.elapsed()),
            fast_forwarding: cx.is_fast_forwarding(),
            polls: self.world.post.polls(),
        };
        self.world.log.push(Event::Inside(context, what));
    }
}

/// Logs what a command returned.
trait Answer<T> {
    fn take(&mut self, answer: T);
}

impl Answer<()> for World<TaskHandle> {
    fn take(&mut self, (): ()) {}
}

impl Answer<usize> for World<TaskHandle> {
    fn take(&mut self, count: usize) {
        self.log.push(Event::Answer(count));
    }
}

impl Answer<bool> for World<TaskHandle> {
    fn take(&mut self, answer: bool) {
        self.take(usize::from(answer));
    }
}

impl Answer<TaskHandle> for World<TaskHandle> {
    fn take(&mut self, handle: TaskHandle) {
        let name = self.name(handle);
        self.take(name);
    }
}

pub fn options(launch: Launch) -> SpawnOptions {
    let mut options = SpawnOptions::new();
    if let Some(point) = launch.at {
        options = options.at(point);
    }
    if launch.unowned {
        options = options.unowned();
    }
    if let Some(owner) = launch.owner {
        options = options.owner(Owner::new(owner));
    }
    if launch.ignores_pause_all {
        options = options.ignoring_pause_all();
    }
    if launch.transient {
        options = options.transient();
    }
    options
}

/// The text of a deliberate fault.
pub fn blame(task: usize) -> String {
    format!("<<{task}>>")
}

/// The coroutine that a message blames. Any other message is of a panic that no script asked for.
pub fn blamed(message: &str) -> usize {
    let find = || message.split_once("<<")?.1.split_once(">>")?.0.parse().ok();
    find().unwrap_or_else(|| panic!("unexpected panic: {message}"))
}
