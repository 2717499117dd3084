//! Edits the example's scene in mid-line, with a real build before and after.

use std::time::Duration;

use live::Build;

#[test]
fn the_scene_goes_on_from_the_same_line_in_the_new_code() -> anyhow::Result<()> {
    let (source, folder) = (include_str!("../scene.rs"), tempfile::tempdir()?);
    let (scene, line) = (folder.path().join("scene.rs"), Duration::from_secs(2));
    std::fs::write(&scene, source)?;
    let mut playing = Build::of(&scene)?;
    assert_eq!(
        playing.frame(line),
        ["[The gate, at night]", "Guard: Halt!"]
    );
    assert_eq!(playing.frame(line), ["Guard: Who gose there?"]);

    let halt = r#"yield_!(say("Guard", "Halt!"));"#;
    let friend = r#"yield_!(say("Hero", "A friend."));"#;
    let edited = source
        .replace("gose", "goes")
        .replace(halt, &format!(r#"yield_!(say("Hero", "Psst.")); {halt}"#))
        .replace(
            friend,
            &format!(r#"{friend} yield_!(say("Guard", "Prove it."));"#),
        );
    std::fs::write(&scene, edited)?;
    assert_eq!(playing.switch_to(Build::of(&scene)?), None);
    assert_eq!(playing.frame(line), ["Hero: A friend."]);
    assert_eq!(playing.frame(line), ["Guard: Prove it."]);
    Ok(())
}
