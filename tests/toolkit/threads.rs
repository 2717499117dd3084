use std::rc::Rc;
use std::sync::mpsc;
use std::thread;

use coroutine_core::prelude::*;
use coroutine_core::thread_bound;

use crate::scene::*;

#[co::coroutine(local)]
#[derive(Debug)]
fn hold(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, secret: Rc<u32>) {
    defer! { log.note(cx, "~hold"); }
    yield_!(ticks(2));
    log.note(cx, secret);
}

fn holding() -> (Scene, TaskHandle, Rc<u32>) {
    let (mut scene, secret) = (Scene::new(), Rc::new(42));
    let handle = scene.start(thread_bound(hold(secret.clone())));
    (scene, handle, secret)
}

fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

fn shown(scene: &Scene) -> String {
    scene.scheduler.tasks().next().unwrap().to_string()
}

#[test]
fn on_its_own_thread_it_is_like_any_other() {
    let (mut scene, _, secret) = holding();
    assert!(shown(&scene).contains("secret: 42"));
    // It may visit another thread while it sleeps.
    assert_eq!(elsewhere(|| scene.run(1)), "");
    assert_eq!(scene.run(1), "42@2 ~hold@2");
    assert_eq!(Rc::strong_count(&secret), 1);

    let (mut scene, handle, secret) = holding();
    scene.scheduler.cancel(handle);
    assert_eq!(scene.run(1), "~hold@1");
    assert_eq!(Rc::strong_count(&secret), 1);
}

#[test]
fn resuming_it_on_another_is_a_fault_of_its_own() {
    let ((mut scene, _, secret), (sender, faults)) = (holding(), mpsc::channel());
    scene
        .scheduler
        .on_fault(move |fault| sender.send(fault.to_string()).unwrap());
    scene.start(after(ticks(2), "other"));
    assert_eq!(elsewhere(|| scene.run(2)), "other@2");
    let fault = faults.try_recv().unwrap();
    assert!(
        fault.contains("`hold`") && fault.contains("another thread"),
        "{fault}"
    );
    assert_eq!(scene.scheduler.running_count(), 0);
    assert_eq!(Rc::strong_count(&secret), 2);
}

#[test]
fn another_thread_does_not_inspect_clean_up_or_drop_it() {
    let (mut scene, handle, secret) = holding();
    let (mut scene, line) = elsewhere(move || {
        let line = shown(&scene);
        scene.scheduler.cancel(handle);
        assert_eq!(scene.run(1), "");
        (scene, line)
    });
    assert!(line.contains("hold") && !line.contains("secret"), "{line}");

    scene.start(thread_bound(hold(secret.clone())));
    elsewhere(move || drop(scene));
    assert_eq!(Rc::strong_count(&secret), 3);
}

#[test]
fn a_snapshot_refuses_it_by_name() {
    let error = holding().0.scheduler.snapshot().unwrap_err();
    assert!(error.to_string().contains("`hold`"), "{error}");
}
