//! `Registry::on_stale` puts another coroutine in the place of one that no longer fits.

use std::time::Duration;

use coroutine_core::Stale;
use coroutine_core::prelude::*;

use crate::formats::FORMATS;
use crate::patches::scripts;
use crate::scene::{Log, play};

const OWNER: Owner = Owner::new(7);

scripts! {
    fn haggle(#[world] log: &mut Log, price: u32, who: &'static str) {
        yield_!(race((Signal::new(1).at(ResumePoint::LateUpdate), until!(log.len() > price as usize))));
        log.push(format!("{price} {who}"));
    }
    fn shop(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, price: u32) {
        defer! { log.push("old clean-up".into()); }
        cx.spawn_child(music());
        yield_!(haggle(price + 1, "smith"));
        log.push(format!("paid {price}"));
    }
    fn music(#[world] log: &mut Log) {
        defer! { log.push("silence".into()); }
        yield_!(60.0);
    }
    fn mourner(#[world] log: &mut Log, friend: TaskHandle) {
        let ended = yield_!(friend);
        log.push(format!("{ended:?}"));
    }
    fn refund(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, price: u32, who: &'static str) {
        log.push(format!("{who} refunds {price} at {:?} for {}", cx.point(), cx.owner().unwrap().id()));
        yield_!();
    }
}

fn in_the_shop() -> (Scheduler<Log>, TaskHandle) {
    let (mut scheduler, log) = (Scheduler::new(), &mut Log::new());
    let handle = scheduler.start_with(SpawnOptions::new().owner(OWNER), shop(30), log);
    scheduler.spawn(mourner(handle));
    scheduler.run_frame(Duration::ZERO, log);
    (scheduler, handle)
}

fn without_the_shop() -> Registry<Log> {
    Registry::new().with(music).with(mourner).with(refund)
}

fn refunding() -> Registry<Log> {
    without_the_shop().on_stale("shop", |stale: &Stale| {
        assert_eq!(stale.error().kind, LoadErrorKind::Unregistered);
        assert_eq!(stale.local::<String>("price"), None);
        assert_eq!(stale.local::<()>("waiting"), None);
        Some(refund(stale.local("price")?, stale.local("who")?))
    })
}

#[test]
fn the_replacement_takes_over_the_handle_owner_pause_and_children() {
    let (mut old, handle) = in_the_shop();
    old.pause(handle);
    for format in FORMATS {
        let (bytes, mut new) = (
            format.save(&old, &without_the_shop().with(shop)),
            Scheduler::new(),
        );
        let report = format
            .load_into(&mut new, &refunding(), &bytes, OnStale::Fail)
            .unwrap();
        assert_eq!((report.loaded, report.skipped.len()), (3, 0));
        assert_eq!(
            (report.replaced[0].handle, report.replaced[0].owner),
            (handle, Some(OWNER))
        );

        let mut new = format
            .load(&refunding(), &format.save(&new, &refunding()))
            .unwrap();
        assert!(play(&mut new, 2).is_empty());
        new.unpause(handle);
        let expected = [
            "smith refunds 30 at LateUpdate for 7",
            "silence",
            "Completed",
        ];
        assert_eq!(play(&mut new, 4), expected);
    }
}

#[test]
fn without_a_replacement_the_load_decides() {
    let save = in_the_shop()
        .0
        .save(&without_the_shop().with(shop))
        .unwrap();
    let registry =
        without_the_shop().on_stale("shop", |stale| Some(refund(stale.local("lost")?, "")));
    let mut new = Scheduler::new();
    let error = new.load(&registry, &save).unwrap_err();
    assert!(
        error.to_string().contains("`Registry::on_stale`"),
        "{error}"
    );
    let report = new.load_with(&registry, &save, OnStale::Skip).unwrap();
    assert_eq!((report.skipped.len(), report.replaced.len()), (1, 0));
    assert_eq!(play(&mut new, 2), ["silence", "Cancelled"]);
}

#[test]
fn a_cancelled_coroutine_is_not_brought_back() {
    let (mut old, handle) = in_the_shop();
    old.cancel(handle);
    let save = old.save(&without_the_shop().with(shop)).unwrap();
    let report = old.load_with(&refunding(), &save, OnStale::Skip).unwrap();
    assert_eq!((report.skipped.len(), report.replaced.len()), (1, 0));
    let message = report.skipped[0].error.to_string();
    assert!(message.contains("`OnStale::Skip`"), "{message}");
}
