//! How the model starts, ends, wakes and pauses coroutines.

use std::mem;

use coroutine_core::{Ended, ResumePoint};

use super::script::Activity;
use super::{Id, Model, NEW_OWNER, NOBODY, Rarity, Task, Until, Wait};
use crate::scene::{Action, Await, Command, Launch, OWNERS};
use crate::world::{Event, Outcome};

impl Model {
    fn spawn(&mut self, launch: Launch) -> Id {
        let (id, place) = (self.tasks.len(), self.next_number());
        let maker = &self.tasks[self.current];
        let ignores_pause_all = launch.ignores_pause_all || maker.ignores_pause_all;
        let inherits = launch.owner.is_none() && !launch.unowned;
        let (mut inherited, mut point) = (maker.owner.filter(|_| inherits), self.point);
        if self.cleaning {
            point = maker.last_point.unwrap_or(point);
            let lost = inherited.take_if(|_| maker.disowned);
            self.meet(Rarity::HeirOfRemovedOwner, lost.is_some());
            self.meet(Rarity::HeirAtAnotherPoint, point != self.point);
            self.heirs.extend(inherited.map(|_| id));
        }
        self.tasks.push(Task {
            running: true,
            owner: launch.owner.or(inherited),
            // Unlike the owner and the point, this is not inherited.
            transient: launch.transient,
            ignores_pause_all,
            // Unspecified: only the limit on a tick shows where its clocks begin.
            clocks: if ignores_pause_all {
                self.clocks
            } else {
                self.pausable_clocks
            },
            place,
            activity: Some(Activity::New(Await::Script(launch.script, 0))),
            ..Task::default()
        });
        self.add_wait(id, launch.at.or(Some(point)), Until::FirstRun(self.drains));
        self.update_standings();
        id
    }

    /// K3.
    fn spawn_child(&mut self, script: usize) -> Id {
        let (parent, child) = (self.current, self.spawn(Launch::plain(script)));
        if parent != NOBODY {
            self.tasks[child].parent = Some(parent);
            self.tasks[child].transient = self.tasks[parent].transient;
            self.meet(Rarity::TransientChild, self.tasks[child].transient);
            if !self.tasks[parent].running {
                self.meet(Rarity::ChildOfCancelledParent, true);
                self.cancel(child);
            }
        }
        child
    }

    pub(super) fn start(&mut self, launch: Launch) {
        self.clean_up();
        let id = self.spawn(launch);
        if !self.is_paused(id) {
            self.point = launch.at.unwrap_or(self.point);
            self.take_turn(id);
        }
        // A call that panics returns no handle.
        let has_unhandled_fault = !self.setup.fault_handler && !self.faults.is_empty();
        if !has_unhandled_fault && !self.check_has_panicked {
            self.world.name(id);
        }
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
        let mut kept = self.tasks.iter().filter(|task| !task.transient);
        if kept.any(|task| task.activity.as_ref().is_some_and(Activity::holds_future)) {
            return self.world.log.push(Event::Refused);
        }
        // S6: the other calls that are queued stay.
        (self.remote_calls).retain(|call| !matches!(call, Command::Spawn(it) if it.transient));
        self.meet(Rarity::CallsOutliveRestore, !self.remote_calls.is_empty());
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
            self.tasks[id].last_point = Some(self.point_of(id));
            self.end(id, Ended::Cancelled);
            self.cancelled.push_back(id);
        }
        was_running
    }

    /// Where it is running, or else where its first wait comes back.
    fn point_of(&self, id: Id) -> ResumePoint {
        let Some(activity) = &self.tasks[id].activity else {
            return self.point;
        };
        let first = activity.first_wait();
        let is_it = |wait: &&Wait| wait.task == id && first.is_none_or(|first| wait.id == first);
        self.waits.iter().find(is_it).expect("it is waiting").point
    }

    pub(super) fn fail(&mut self, id: Id, panicked: bool) {
        self.faults.push((id, panicked));
        self.end(id, Ended::Failed);
    }

    pub(super) fn end(&mut self, id: Id, how: Ended) {
        if mem::take(&mut self.tasks[id].running) {
            // K3: each joins the queue of clean-ups after its own children, and before its parent.
            for child in self.running() {
                if self.tasks[child].parent == Some(id) {
                    self.meet(Rarity::ParentEndsFirst, how != Ended::Cancelled);
                    self.meet(Rarity::GrandchildCancelled, self.tasks[id].parent.is_some());
                    self.cancel(child);
                }
            }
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
        if let Action::Send(channel, _) = action {
            for wait in &mut self.waits {
                if matches!(wait.until, Until::Message(other) if other == channel) {
                    wait.until = Until::WakeUpQueued;
                }
            }
        }
        let Some(command) = self.world.prepare(action, self.current) else {
            return;
        };
        if let Action::Remote(_) = action {
            self.remote_calls.push(command);
        } else if self.makes_cycle(command) {
            self.world.log.push(Event::Cycle);
        } else if let Some(answer) = self.obey(command) {
            let answer = match command {
                Command::Spawn(_) | Command::SpawnChild(_) => self.world.name(answer),
                _ => answer,
            };
            self.world.log.push(Event::Answer(answer));
        }
    }

    /// K4.
    fn makes_cycle(&self, command: Command<Id>) -> bool {
        matches!(command, Command::SetOwnerParent(owner, parent) if self.is_under(parent, owner))
    }

    fn is_under(&self, owner: Option<u64>, top: u64) -> bool {
        self.owner_lineage(owner).any(|owner| owner == top)
    }

    pub(super) fn obey(&mut self, command: Command<Id>) -> Option<usize> {
        let mut answer = None;
        match command {
            Command::Spawn(launch) => answer = Some(self.spawn(launch)),
            Command::SpawnChild(script) => answer = Some(self.spawn_child(script)),
            Command::FastForward(id, on) => {
                self.tasks[id].fast_forward = on;
                let stopped = self.skip_root.take_if(|root| *root == id && !on);
                self.meet(Rarity::SwitchedOffInExtraFrame, stopped.is_some());
            }
            Command::SetOwnerParent(..) if self.makes_cycle(command) => {
                self.meet(Rarity::RemoteCycle, true)
            }
            Command::SetOwnerParent(owner, parent) => self.owners[owner as usize].parent = parent,
            Command::Cancel(id) => answer = Some(self.cancel(id).into()),
            Command::Pause(id) => self.tasks[id].paused = true,
            Command::Unpause(id) => self.tasks[id].paused = false,
            Command::CancelOwner(owner) => answer = Some(self.cancel_owner(owner)),
            Command::RemoveOwner(owner) => {
                answer = Some(self.cancel_owner(owner));
                let all = 0..OWNERS as u64;
                let tree: Vec<_> = all.filter(|&o| self.is_under(Some(o), owner)).collect();
                for owner in tree {
                    self.owners[owner as usize] = NEW_OWNER;
                    for task in &mut self.tasks {
                        task.disowned |= task.owner == Some(owner);
                    }
                }
            }
            Command::PauseOwner(owner) => self.owners[owner as usize].paused = true,
            Command::UnpauseOwner(owner) => self.owners[owner as usize].paused = false,
            Command::ScaleOwner(owner, scale) => self.owners[owner as usize].scale = scale,
            Command::ScaleTime(scale) => self.time_scale = scale,
            Command::PauseAll(on) => {
                self.meet(Rarity::PauseAllInDrain, on && self.current != NOBODY);
                self.all_paused = on;
            }
            Command::Notify(signal) => {
                let waits_for_it =
                    |until: &Until| matches!(*until, Until::Signal(s) if s == signal);
                answer = Some(self.wake(waits_for_it, &Outcome::Done));
            }
        }
        self.update_standings();
        answer
    }

    fn cancel_owner(&mut self, owner: u64) -> usize {
        let mut owned = self.running();
        owned.retain(|&id| self.is_under(self.tasks[id].owner, owner));
        for &id in &owned {
            self.meet(
                Rarity::DescendantOwnerCancelled,
                self.tasks[id].owner != Some(owner),
            );
            self.cancel(id);
        }
        owned.len()
    }
}
