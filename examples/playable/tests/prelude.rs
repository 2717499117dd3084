//! Our prelude and macroquad's can be glob-imported together.
//!
//! rustc reports a clash between two globs only where the name is used. A body is not enough for
//! that, since the attribute replaces `yield_!` and its kin before rustc looks them up. So every
//! name is also imported, which looks it up as a type, a value and a macro.

#![deny(ambiguous_glob_imports)]

use std::collections::BTreeSet;
use std::time::Duration;

use coroutine_core::prelude::*;
use macroquad::prelude::*;

macro_rules! import {
    ($($name:ident)*) => {
        #[allow(unused_imports)]
        mod imported {
            use super::{$($name),*};
        }
        const IMPORTED: &[&str] = &[$(stringify!($name)),*];
    };
}

import! {
    BoxedCloneCoroutine BoxedCoroutine Coroutine Cx Generator Instruction Step Wait next_tick
    Either Either3 Either4 Ended Every ResumePoint Signal
    every future join join_all race race_all seconds ticks timeout unscaled_seconds
    Control Lend Lent thread_bound Stale
    Fault GameTime Owner Remote Scheduler Snapshot SnapshotError SpawnOptions TaskHandle TaskInfo
    co coroutines defer tween until wait_until wait_while yield_ yield_from
    LoadError LoadErrorKind LoadReport OnStale Registry Save SaveError SaveErrorKind
    Conflict Move landing
}

#[test]
fn the_list_is_the_whole_prelude() {
    let source = include_str!("../../../coroutine-core/src/prelude.rs");
    let exported: BTreeSet<_> = source
        .split("\npub use ")
        .skip(1)
        .flat_map(|item| item.split(';').next().unwrap().split(','))
        .filter_map(|path| {
            path.split([':', '{', '}', ' ', '\n'])
                .rfind(|it| !it.is_empty())
        })
        .collect();
    assert_eq!(exported, IMPORTED.iter().copied().collect());
}

struct Sprite {
    at: Vec2,
    tint: Color,
}

#[co::generator(yields = Vec2)]
fn there_and_back(far: Vec2) {
    yield_!(far);
    yield_from!(home());
}

#[co::generator(yields = Vec2)]
fn home() {
    yield_!(Vec2::ZERO);
}

#[coroutines]
impl Sprite {
    #[coroutine]
    fn patrol(#[world] &mut self) {
        self.tint = RED;
        defer! { self.tint = GREEN; }
        for to in there_and_back(vec2(4.0, 2.0)) {
            let from = self.at;
            yield_!(join((
                tween!(0.5, |t| self.at = from.lerp(to, t)),
                until!(self.at == to)
            )));
            wait_until!(self.at == to);
            wait_while!(self.tint != RED);
        }
    }
}

#[test]
fn a_script_uses_both() {
    let mut sprite = Sprite {
        at: Vec2::ONE,
        tint: WHITE,
    };
    let mut scheduler = Scheduler::new();
    scheduler.spawn(Sprite::patrol());
    for _ in 0..20 {
        scheduler.run_frame(Duration::from_millis(100), &mut sprite);
    }
    assert_eq!((sprite.at, sprite.tint), (Vec2::ZERO, GREEN));
}
