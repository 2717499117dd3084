//! What `cargo expand` shows. `SNAPSHOTS=overwrite` records it anew.

use std::path::Path;
use std::{env, fs};

#[test]
fn expansions_read_as_recorded() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("expansions");
    for name in ["blink", "entrance", "letters", "totals"] {
        let source = fs::read_to_string(folder.join(format!("{name}.rs"))).unwrap();
        let expanded = prettyplease::unparse(&syn::parse2(super::expand(&source)).unwrap());
        let path = folder.join(format!("{name}.expanded.rs"));
        if env::var("SNAPSHOTS").is_ok_and(|mode| mode == "overwrite") {
            fs::write(&path, &expanded).unwrap();
        }
        let recorded = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(expanded == recorded, "`{name}` now expands to:\n{expanded}");
    }
}
