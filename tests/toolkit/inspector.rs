use coroutine_core::prelude::*;

use crate::scene::*;

fn lines(scene: &Scene) -> Vec<String> {
    scene
        .scheduler
        .tasks()
        .map(|task| task.to_string())
        .collect()
}

#[test]
fn each_wait_has_its_source_text() {
    #[co::coroutine]
    fn land(#[world] log: &mut Log) {
        wait_until!(log.0.len() > 9);
    }
    #[co::coroutine]
    fn enter() {
        yield_!(BELL);
    }
    #[co::coroutine]
    fn both(#[world] _: &mut Log) {
        yield_!(join((land(), enter(), 1.0)));
    }
    let mut scene = Scene::new();
    scene.start(land());
    scene.start(enter());
    scene.start(both());
    let sources =
        |task: TaskInfo| Vec::from_iter(task.waits.iter().map(|wait| wait.source.unwrap()));
    let (land, enter) = ("wait_until!(log.0.len() > 9)", "yield_!(BELL)");
    assert_eq!(
        scene.scheduler.tasks().map(sources).collect::<Vec<_>>(),
        [
            vec![land],
            vec![enter],
            vec![land, enter, "yield_!(join((land(), enter(), 1.0)))"]
        ]
    );
    let lines = lines(&scene);
    assert!(
        lines[0].starts_with(&format!("#1 land waits for `{land}` at Update")),
        "{lines:#?}"
    );
    assert!(lines[1].starts_with(&format!(
        "#2 enter waits for a signal in `{enter}` at Update"
    )));
}

#[test]
fn it_shows_what_conditions_and_tweens_hold() {
    #[co::coroutine]
    #[derive(Debug)]
    fn climb(#[world] log: &mut Log, goal: usize, speed: f32) {
        yield_!(join((
            until!(log.0.len() > goal),
            tween!(ticks(4), |t| log.0.reserve((t * speed) as usize))
        )));
    }
    let mut scene = Scene::new();
    scene.start(climb(7, 2.5));
    scene.run(1);
    let line = &lines(&scene)[0];
    assert!(
        line.contains("goal: 7") && line.contains("speed: 2.5"),
        "{line}"
    );
}

#[test]
fn children_stand_under_their_parent() {
    #[co::coroutine]
    fn helper(#[cx] cx: &mut Cx<Log>) {
        cx.spawn_child(ticker(""));
        yield_!(BELL);
    }
    #[co::coroutine]
    fn boss(#[cx] cx: &mut Cx<Log>) {
        cx.spawn_child(helper());
        cx.spawn(ticker(""));
        cx.spawn_child(after(bell(), ""));
        yield_!(BELL);
    }
    let mut scene = Scene::new();
    let handle = scene.start(boss());
    scene.run(2);
    scene.scheduler.pause(handle);
    scene.scheduler.set_fast_forward(handle, true);
    let lines = lines(&scene);
    let heads: Vec<_> = lines
        .iter()
        .map(|line| line.split_once(" waits").unwrap().0)
        .collect();
    assert_eq!(
        heads,
        [
            "#1 boss (paused) (fast-forwarding)",
            "  #2 helper (paused) (fast-forwarding)",
            "    #5 ticker (paused) (fast-forwarding)",
            "  #4 after (paused) (fast-forwarding)",
            "#3 ticker",
        ]
    );
    let tasks: Vec<_> = scene.scheduler.tasks().collect();
    assert_eq!(
        (tasks[2].parent, tasks[2].depth),
        (Some(tasks[1].handle), 2)
    );
}

#[test]
fn it_shows_a_large_local_that_stays_in_place() {
    #[co::coroutine]
    #[derive(Debug)]
    fn tally() {
        let mut counts = [0_u8; 64];
        loop {
            counts[0] += 1;
            yield_!();
        }
    }
    let mut scene = Scene::new();
    scene.start(tally());
    scene.run(2);
    let line = &lines(&scene)[0];
    assert!(line.contains("counts: [3, 0, "), "{line}");
}
