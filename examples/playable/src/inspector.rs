//! An overlay of `Scheduler::tasks`: where each script stands, what it holds and what it waits for.

use std::path::Path;

use coroutine_core::prelude::*;
use coroutine_core::{StackFrame, WaitingFor};
use fight::arena::Arena;
use macroquad::prelude::*;

use crate::panel::{FOOTER, LEFT, RIGHT};
use crate::style::*;

const TOP: f32 = 12.0;

/// A line of coloured pieces, with a note at the right edge.
#[derive(Default)]
struct Row {
    pieces: Vec<(String, Color)>,
    note: String,
}

pub fn draw(scheduler: &Scheduler<Arena>) {
    let (running, scale) = (scheduler.running_count(), scheduler.time_scale());
    let mut rows = vec![Row {
        pieces: vec![("scheduler.tasks()".into(), INK)],
        note: format!(
            "{running} running, frame {}, time scale {scale}",
            scheduler.frame()
        ),
    }];
    for task in scheduler.tasks() {
        rows.push(Row::default());
        rows.push(heading(&task));
        rows.extend(task.stack.iter().map(stack_row));
    }
    rows.truncate(((FOOTER - TOP) / LINE) as usize - 1);

    let height = LINE * (rows.len() + 1) as f32;
    draw_rectangle(LEFT - 12.0, TOP, RIGHT - LEFT + 24.0, height, CARD);
    draw_rectangle(LEFT - 12.0, TOP, 2.0, height, ICE);
    for (nth, row) in rows.iter().enumerate() {
        let y = TOP + 20.0 + LINE * nth as f32;
        let note_x = RIGHT - LETTER * row.note.len() as f32;
        write(&row.note, note_x, y, FADED);
        let mut x = LEFT;
        for (text, color) in &row.pieces {
            x = write(&clipped(text, note_x - LETTER - x), x, y, *color);
        }
    }
}

fn heading(task: &TaskInfo) -> Row {
    let waits: Vec<_> = task.waits.iter().map(|wait| describe(wait.until)).collect();
    let owner = task.owner.map(|owner| format!("owner {}", owner.id()));
    Row {
        pieces: vec![
            (format!("{} waits for ", task.handle), FADED),
            (waits.join(", "), MINT),
        ],
        note: owner.unwrap_or_default(),
    }
}

fn describe(wait: WaitingFor) -> String {
    // A signal is only a number, but the game knows its own.
    match wait {
        WaitingFor::Signal(fight::HIT) => "HIT".into(),
        WaitingFor::Signal(fight::VOLLEY) => "VOLLEY".into(),
        other => other.to_string(),
    }
}

fn stack_row(frame: &StackFrame) -> Row {
    let mut pieces = vec![(format!("{}{}", " ".repeat(frame.depth), frame.name), INK)];
    pieces.extend(frame.state.map(|state| (format!(" '{state}"), AMBER)));
    let locals = frame.locals.iter();
    let locals: Vec<_> = locals
        .map(|(name, value)| format!("{name}: {value}"))
        .collect();
    pieces.push((format!(" {}", locals.join(", ")), LILAC));

    let file = frame.file.and_then(|path| Path::new(path).file_name());
    let place = file.zip(frame.line);
    let note = place.map(|(file, line)| format!("{}:{line}", file.display()));
    Row {
        pieces,
        note: note.unwrap_or_default(),
    }
}
