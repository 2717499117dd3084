//! How the model starts, ends, wakes and pauses coroutines.

use std::mem;

use coroutine_core::Ended;

use super::script::Activity;
use super::{Id, Model, NEW_OWNER, Task, Until};
use crate::scene::{Action, Await, Command, Launch};
use crate::world::{Event, Outcome};

impl Model {
    fn spawn(&mut self, launch: Launch) -> Id {
        let (id, place) = (self.tasks.len(), self.next_number());
        self.tasks.push(Task {
            running: true,
            owner: launch.owner.or(self.tasks[self.current].owner),
            // Unlike the owner and the point, this is not inherited.
            transient: launch.transient,
            place,
            activity: Some(Activity::New(Await::Script(launch.script, 0))),
            ..Task::default()
        });
        self.add_wait(id, launch.at, Until::FirstRun(self.drains));
        id
    }

    pub(super) fn start(&mut self, launch: Launch) {
        self.clean_up();
        let id = self.spawn(launch);
        if !self.is_paused(id) {
            self.point = launch.at.unwrap_or(self.point);
            self.take_turn(id);
        }
        self.world.name(id);
    }

    pub(super) fn clear(&mut self) {
        loop {
            for id in self.running() {
                self.cancel(id);
            }
            if self.cancelled.is_empty() {
                return;
            }
            self.clean_up();
        }
    }

    /// S1: as if cancelled, but no clean-up runs.
    pub(super) fn lose_transients(&mut self) {
        for id in 0..self.tasks.len() {
            if self.tasks[id].transient {
                self.cancel(id);
                self.tasks[id].activity = None;
            }
        }
    }

    /// C1.
    fn cancel(&mut self, id: Id) -> bool {
        let was_running = self.tasks[id].running;
        if was_running {
            self.end(id, Ended::Cancelled);
            self.cancelled.push_back(id);
        }
        was_running
    }

    pub(super) fn fail(&mut self, id: Id, panicked: bool) {
        self.faults.push((id, panicked));
        self.end(id, Ended::Failed);
    }

    pub(super) fn end(&mut self, id: Id, how: Ended) {
        if mem::take(&mut self.tasks[id].running) {
            self.tasks[id].last_scale = Some(self.owner_of(id).scale);
            let waits_for_it = |until: &Until| matches!(*until, Until::End(other) if other == id);
            self.wake(waits_for_it, &Outcome::Ended(how));
        }
    }

    /// O3. Returns how many live coroutines it woke.
    fn wake(&mut self, test: impl Fn(&Until) -> bool, outcome: &Outcome) -> usize {
        let mut woken = Vec::new();
        for wait in self.waits.iter_mut().filter(|wait| test(&wait.until)) {
            wait.until = Until::Woken(self.drains, outcome.clone());
            woken.push(wait.task);
        }
        self.running()
            .iter()
            .filter(|id| woken.contains(id))
            .count()
    }

    pub(super) fn act(&mut self, action: Action) {
        let Some(command) = self.world.prepare(action, self.current) else {
            return;
        };
        if let Action::Remote(_) = action {
            self.remote_calls.push(command);
        } else if let Some(answer) = self.obey(command) {
            let answer = match command {
                Command::Spawn(_) => self.world.name(answer),
                _ => answer,
            };
            self.world.log.push(Event::Answer(answer));
        }
    }

    pub(super) fn obey(&mut self, command: Command<Id>) -> Option<usize> {
        let mut were_paused = self.running();
        were_paused.retain(|&id| self.is_paused(id));
        let mut answer = None;
        match command {
            Command::Spawn(launch) => answer = Some(self.spawn(launch)),
            Command::Cancel(id) => answer = Some(self.cancel(id).into()),
            Command::Pause(id) => self.tasks[id].paused = true,
            Command::Unpause(id) => self.tasks[id].paused = false,
            Command::CancelOwner(owner) => answer = Some(self.cancel_owner(owner)),
            Command::RemoveOwner(owner) => {
                answer = Some(self.cancel_owner(owner));
                self.owners[owner as usize] = NEW_OWNER;
            }
            Command::PauseOwner(owner) => self.owners[owner as usize].paused = true,
            Command::UnpauseOwner(owner) => self.owners[owner as usize].paused = false,
            Command::ScaleOwner(owner, scale) => self.owners[owner as usize].scale = scale,
            Command::ScaleTime(scale) => self.time_scale = scale,
            Command::Notify(signal) => {
                let waits_for_it =
                    |until: &Until| matches!(*until, Until::Signal(s) if s == signal);
                answer = Some(self.wake(waits_for_it, &Outcome::Done));
            }
        }
        for id in were_paused {
            if !self.is_paused(id) {
                self.tasks[id].unpaused_in = self.drains;
            }
        }
        answer
    }

    fn cancel_owner(&mut self, owner: u64) -> usize {
        let mut owned = self.running();
        owned.retain(|&id| self.tasks[id].owner == Some(owner));
        owned.into_iter().filter(|&id| self.cancel(id)).count()
    }
}
