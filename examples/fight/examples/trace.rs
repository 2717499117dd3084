//! Prints what `.ci/wasm-determinism` compares between platforms: every coroutine's state in every
//! frame, and whole saves in a binary and a text format.

use coroutine_core::Control;
use fight::{Fight, autopilot};

/// The autopilot wins one of these and loses the other.
const SEEDS: [u64; 2] = [6, 1];
const FRAMES_PER_SAVE: u64 = 10;

fn main() {
    for seed in SEEDS {
        let mut fight = Fight::new(seed);
        while fight.arena.outcome.is_none() {
            fight.advance(autopilot(&fight.arena));
            let frame = fight.scheduler.frame();
            for task in fight.scheduler.tasks() {
                print_line(&format!("task {seed}/{frame} {task}"));
            }
            if frame.is_multiple_of(FRAMES_PER_SAVE) {
                let bytes = postcard::to_allocvec(&fight.save()).unwrap();
                let json = serde_json::to_string(&fight.save()).unwrap();
                print_line(&format!("save {seed}/{frame} {bytes:02x?} {json}"));
                // Goes on from the bytes, so that loading is compared too.
                fight.load(postcard::from_bytes(&bytes).unwrap()).unwrap();
            }
        }
        print_line(&format!("end {seed} {:?}", fight.arena.outcome));
    }
}

#[cfg(not(target_arch = "wasm32"))]
fn print_line(line: &str) {
    println!("{line}");
}

/// This target has no standard output, so the host lends a function.
#[cfg(target_arch = "wasm32")]
fn print_line(line: &str) {
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        safe fn print_line(start: *const u8, length: usize);
    }
    print_line(line.as_ptr(), line.len());
}
