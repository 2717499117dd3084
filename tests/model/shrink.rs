//! Cuts a failing scene down to one that can be read.

use crate::scene::{Action, Await, Line, Scene, Script};

pub fn shrink(mut scene: Scene, fails: impl Fn(&Scene) -> bool) -> Scene {
    // After a success the search goes on from the same index, since what came before has just failed.
    let (mut index, mut has_shrunk) = (0, false);
    loop {
        match smaller(&scene)
            .into_iter()
            .enumerate()
            .skip(index)
            .find(|(_, s)| fails(s))
        {
            Some(found) => ((index, scene), has_shrunk) = (found, true),
            None if has_shrunk => (index, has_shrunk) = (0, false),
            None => return scene,
        }
    }
}

fn smaller(scene: &Scene) -> Vec<Scene> {
    let mut scenes = Vec::new();
    for calls in without_one(&scene.calls) {
        scenes.push(Scene {
            calls,
            ..scene.clone()
        });
    }
    for (id, script) in scene.scripts.iter().enumerate() {
        for script in smaller_scripts(script) {
            let mut scene = scene.clone();
            scene.scripts[id] = script;
            scenes.push(scene);
        }
    }
    scenes
}

fn smaller_scripts(script: &Script) -> Vec<Script> {
    let mut scripts = Vec::new();
    let mut add = |change: &dyn Fn(&mut Script)| {
        let mut script = script.clone();
        change(&mut script);
        scripts.push(script);
    };
    if script.rounds > 1 {
        add(&|script| script.rounds /= 2);
    }
    if !matches!(script.on_exit, Action::Nothing) {
        add(&|script| script.on_exit = Action::Nothing);
    }
    for (index, line) in script.lines.iter().enumerate() {
        add(&|script| drop(script.lines.remove(index)));
        if let Line::Yield(awaited) = line {
            for awaited in simpler(awaited) {
                add(&|script| script.lines[index] = Line::Yield(awaited.clone()));
            }
        }
    }
    scripts
}

fn simpler(awaited: &Await) -> Vec<Await> {
    let (parts, rebuild): (_, fn(_) -> _) = match awaited {
        Await::Join(parts) => (parts, Await::Join),
        Await::Race(parts) => (parts, Await::Race),
        Await::Timeout(_, work) => return vec![(**work).clone()],
        _ => return Vec::new(),
    };
    let mut found = parts.clone();
    if parts.len() > 8 {
        let (front, back) = parts.split_at(parts.len() / 2);
        found.extend([front.to_vec(), back.to_vec()].map(rebuild));
    }
    if parts.len() > 2 {
        found.extend(without_one(parts).map(rebuild));
    }
    for (index, part) in parts.iter().enumerate() {
        for part in simpler(part) {
            let mut parts = parts.clone();
            parts[index] = part;
            found.push(rebuild(parts));
        }
    }
    found
}

/// Last first, since what follows a failure is never needed.
fn without_one<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let indices = (0..items.len()).rev();
    indices.map(|index| [&items[..index], &items[index + 1..]].concat())
}
