//! Pins the text of each compile error. `TRYBUILD=overwrite` writes the `.stderr` files anew.

#[rustversion::stable(1.95)]
#[test]
fn errors_read_as_recorded() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

/// rustc's own wording differs between versions, but the line that it blames first should not.
#[rustversion::not(stable(1.95))]
#[test]
fn each_case_is_refused_at_a_recorded_line() {
    use std::fs;
    use std::path::Path;
    use std::process::Command;

    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ui");
    let mut manifest = format!(
        "[workspace]\n[package]\nname = 'ui'\nedition = '2024'\n[dependencies]\n\
         coroutine-core = {{ path = '{}', features = ['serde'] }}\n\
         serde = {{ version = '1', features = ['derive'] }}\n",
        root.join("coroutine-core").display()
    );
    let files = fs::read_dir(root.join("tests/ui")).unwrap();
    let mut cases: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    cases.retain(|case| case.extension().is_some_and(|it| it == "rs"));
    for case in &cases {
        let name = case.file_stem().unwrap().display();
        manifest += &format!("[[bin]]\nname = '{name}'\npath = '{}'\n", case.display());
    }
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let checked = Command::new(env!("CARGO"))
        .args(["check", "--offline", "--keep-going", "--bins"])
        .args(["--message-format=short", "--target-dir=target"])
        .current_dir(&folder)
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&checked.stderr).replace('\\', "/");

    let is_refused = |case: &Path| {
        let file = format!("tests/ui/{}:", case.file_name().unwrap().display());
        let recorded = fs::read_to_string(case.with_extension("stderr")).unwrap();
        let mut found = errors.lines().filter(|line| line.contains(": error"));
        found.any(|error| {
            let line = error.split_once(&file).and_then(|it| it.1.split_once(':'));
            line.is_some_and(|(line, _)| recorded.contains(&format!("--> {file}{line}:")))
        })
    };
    cases.retain(|case| !is_refused(case));
    assert!(cases.is_empty(), "{cases:#?}\n{errors}");
}
