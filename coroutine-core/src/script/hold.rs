//! A plugin's pause of all coroutines, which is independent of the game's `pause_all`.
//!
//! The kernel has one switch for both. The owner `mark` is paused while only the plugin wants it on.

use super::control::Control;
use super::cx::Cx;
use crate::base::id::Owner;

#[derive(Clone, Copy)]
pub(crate) struct Hold {
    pub(crate) mark: Owner,
    pub(crate) is_on: bool,
}

impl<W: ?Sized> Cx<W> {
    pub(crate) fn set_hold(&mut self, hold: Hold) {
        self.hold = Some(hold);
        let changes = match hold.is_on {
            true => !self.is_all_paused(),
            false => self.is_owner_paused(hold.mark),
        };
        if changes {
            self.kernel_mut().set_all_paused(hold.is_on);
            (self.kernel_mut()).edit_rate(hold.mark, |rate| rate.paused = hold.is_on);
        }
    }

    /// The game's `pause_all` and `unpause_all`.
    pub(super) fn set_games_pause(&mut self, is_paused: bool) {
        match self.hold {
            Some(Hold { mark, is_on: true }) => {
                (self.kernel_mut()).edit_rate(mark, |rate| rate.paused = !is_paused);
            }
            _ => self.kernel_mut().set_all_paused(is_paused),
        }
    }
}
