use coroutine_core::prelude::*;
use serde::{Deserialize, Serialize};

use crate::scene::FRAME;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Table {
    choice: Option<String>,
    bid: u32,
    log: Vec<String>,
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn turn(#[world] table: &mut Table, least: u32) {
    loop {
        let outcome = yield_!(timeout(
            ticks(3),
            race((
                until!(let Some(card) = table.choice.take() && !card.is_empty() => card),
                until!(table.bid >= least => std::mem::take(&mut table.bid) - least),
            ))
        ));
        table.log.push(format!("{outcome:?}"));
    }
}

#[test]
fn a_condition_gives_its_value_in_the_poll_in_which_it_holds() {
    let (mut scheduler, mut table) = (Scheduler::new(), Table::default());
    scheduler.start(turn(10), &mut table);
    (table.choice, table.bid) = (Some("ace".into()), 12);
    scheduler.run_frame(FRAME, &mut table);
    assert_eq!(table.bid, 12, "the loser's value is not evaluated");

    let registry = Registry::new().with(turn);
    let save = serde_json::to_string(&scheduler.save(&registry).unwrap()).unwrap();
    let mut scheduler = Scheduler::new();
    let mut save = serde_json::Deserializer::from_str(&save);
    scheduler.load(&registry, &mut save).unwrap();
    (0..4).for_each(|_| scheduler.run_frame(FRAME, &mut table));
    assert_eq!(
        table.log,
        [r#"Some(First("ace"))"#, "Some(Second(2))", "None"]
    );
}
