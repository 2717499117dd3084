//! A two-player duel under the sync test of [GGRS](https://docs.rs/ggrs), a rollback netcode crate.
//!
//! `cargo run --example rollback`
//!
//! A sync test needs no sockets. In every frame it rolls the game back, runs it forward again, and
//! compares checksums. Here two peers roll back by different distances, and must also agree with
//! each other. A snapshot is the state to go back to, and the hash of a save is the checksum.

use std::error::Error;

use coroutine_core::prelude::*;
use ggrs::{GgrsError, GgrsRequest, SessionBuilder, SyncTestSession};
use serde::{Deserialize, Serialize};

const NAMES: [&str; 2] = ["Ada", "Bo"];
const STEP: std::time::Duration = std::time::Duration::from_nanos(1_000_000_000 / 60);

/// Does what the player asks, one move at a time, unless a blow cuts it short.
#[co::coroutine(save)]
fn fencer(#[world] duel: &mut Duel, me: usize) {
    while duel.health[me] > 0 {
        yield_!('fencing: race((obey(me), struck(me))));
        duel.health[me] -= 1;
        yield_!('reeling: ticks(20));
    }
    duel.calls.push(format!("{} yields.", NAMES[me]));
    duel.over = true;
}

#[co::coroutine(save)]
fn obey(#[world] duel: &mut Duel, me: usize) -> ! {
    loop {
        match duel.buttons[me] {
            Button::None => yield_!('ready:),
            Button::Lunge => yield_!('lunging: lunge(me)),
            Button::Parry => yield_!('parrying: parry(me)),
        }
    }
}

#[co::coroutine(save)]
fn lunge(#[world] duel: &mut Duel, #[cx] cx: &mut Cx<Duel>, me: usize) {
    let foe = 1 - me;
    yield_!('winding_up: ticks(12));
    if duel.guarding[foe] {
        duel.calls.push(format!("{} parries.", NAMES[foe]));
        yield_!('off_balance: ticks(30));
    } else if cx.notify(struck(foe)) > 0 {
        duel.calls.push(format!("{} lands a hit.", NAMES[me]));
    }
    yield_!('recovering: ticks(10));
}

#[co::coroutine(save)]
fn parry(#[world] duel: &mut Duel, me: usize) {
    duel.guarding[me] = true;
    defer! { duel.guarding[me] = false; }
    yield_!('guarding: ticks(15));
}

fn struck(player: usize) -> Signal {
    Signal::new(player as u64)
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Button {
    #[default]
    None,
    Lunge,
    Parry,
}

#[derive(Clone, Default, Serialize)]
struct Duel {
    buttons: [Button; 2],
    health: [u32; 2],
    guarding: [bool; 2],
    /// What the referee has said.
    calls: Vec<String>,
    over: bool,
}

struct Netcode;

impl ggrs::Config for Netcode {
    type Input = Button;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = (Duel, Snapshot<Duel>);
    type Address = ();
}

/// One machine's copy of the game.
struct Peer {
    session: SyncTestSession<Netcode>,
    duel: Duel,
    scheduler: Scheduler<Duel>,
    registry: Registry<Duel>,
    steps_run: u32,
}

impl Peer {
    fn new(rollback_distance: usize) -> Result<Self, GgrsError> {
        let session = SessionBuilder::new()
            .with_num_players(2)?
            .with_check_distance(rollback_distance)
            .start_synctest_session()?;
        let mut scheduler = Scheduler::fixed_step();
        scheduler.spawn(fencer(0));
        scheduler.spawn(fencer(1));
        Ok(Self {
            session,
            duel: Duel {
                health: [5, 5],
                ..Duel::default()
            },
            scheduler,
            registry: Registry::all(),
            steps_run: 0,
        })
    }

    fn advance(&mut self, buttons: [Button; 2]) -> Result<(), Box<dyn Error>> {
        for (player, button) in buttons.into_iter().enumerate() {
            self.session.add_local_input(player, button)?;
        }
        for request in self.session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let state = (self.duel.clone(), self.scheduler.snapshot()?);
                    cell.save(frame, Some(state), Some(self.checksum()?.into()));
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    let state = cell.data().ok_or("GGRS asked for an unsaved frame")?;
                    let (duel, scripts) = &*state;
                    self.duel.clone_from(duel);
                    self.scheduler.restore(scripts);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.duel.buttons = [inputs[0].0, inputs[1].0];
                    self.scheduler.run_step(STEP, &mut self.duel);
                    self.steps_run += 1;
                }
            }
        }
        Ok(())
    }

    /// Equal runs save to equal bytes, rolled back or not. The hash is FNV-1a, since the standard
    /// library's may differ between two builds.
    fn checksum(&self) -> Result<u64, Box<dyn Error>> {
        let scripts = self.scheduler.save(&self.registry)?;
        let bytes = postcard::to_allocvec(&(&self.duel, scripts))?;
        let mix = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        Ok(bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix))
    }
}

/// Gives both peers the same random buttons until the duel is over, and prints the referee's calls.
fn play(peers: &mut [Peer; 2]) -> Result<(), Box<dyn Error>> {
    let mut dice = fastrand::Rng::with_seed(3);
    println!("frame  checksum");
    while !peers[0].duel.over {
        let buttons = [(); 2].map(|()| match dice.u32(0..24) {
            0 => Button::Lunge,
            1 => Button::Parry,
            _ => Button::None,
        });
        let heard = peers[0].duel.calls.len();
        for peer in peers.iter_mut() {
            peer.advance(buttons)?;
        }

        let (frame, checksum) = (peers[0].scheduler.step(), peers[0].checksum()?);
        if checksum != peers[1].checksum()? {
            return Err(format!("the peers disagree in frame {frame}").into());
        }
        for call in &peers[0].duel.calls[heard..] {
            println!("{frame:5}  {checksum:016x}  {call}");
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut peers = [Peer::new(2)?, Peer::new(7)?];
    play(&mut peers)?;
    let frames = peers[0].scheduler.step();
    let [near, far] = peers.map(|peer| peer.steps_run);
    println!(
        "\nThe peers agreed on all {frames} frames, for which they ran {near} and {far} steps."
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    fn peers() -> [Peer; 2] {
        [Peer::new(2).unwrap(), Peer::new(7).unwrap()]
    }

    #[test]
    fn the_peers_stay_in_sync_to_the_end() {
        let mut peers = peers();
        play(&mut peers).unwrap();
        let Peer {
            duel,
            scheduler,
            steps_run,
            ..
        } = &peers[1];
        assert!(duel.health.contains(&0));
        assert!(duel.calls.iter().any(|call| call.ends_with("parries.")));
        assert!(u64::from(*steps_run) > 7 * scheduler.step());
    }

    #[test]
    fn the_peers_notice_a_script_that_only_one_of_them_paused() {
        let mut peers = peers();
        let task = peers[1].scheduler.tasks().next().unwrap();
        peers[1].scheduler.pause(task.handle);
        let error = play(&mut peers).unwrap_err();
        assert_eq!(error.to_string(), "the peers disagree in frame 1");
    }

    /// Holds a number that no rollback resets, and never touches the world.
    #[co::coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn leaky() -> ! {
        static OUTSIDE: AtomicU32 = AtomicU32::new(0);
        loop {
            let held = OUTSIDE.fetch_add(1, Ordering::Relaxed);
            yield_!();
            std::hint::black_box(held);
        }
    }

    #[test]
    fn the_sync_test_notices_a_local_that_differs_after_a_rollback() {
        let mut peer = Peer::new(2).unwrap();
        peer.registry = peer.registry.with(leaky);
        peer.scheduler.spawn(leaky());
        let outcome = (0..10).try_for_each(|_| peer.advance([Button::None; 2]));
        let error = outcome.unwrap_err().downcast().unwrap();
        assert!(matches!(*error, GgrsError::MismatchedChecksum { .. }));
    }
}
