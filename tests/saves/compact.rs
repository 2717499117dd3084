//! What a save has once, what it has not at all, and what its checksum ignores.

use std::collections::{BTreeMap, HashMap};

use coroutine_core::prelude::*;
use serde::{Deserialize, Serialize};

use crate::formats::Format;
use crate::patches::scripts;
use crate::scene::{Log, busy, play, registry};

#[derive(Serialize, Deserialize)]
struct Purse {
    doubloons: u32,
}

#[derive(Serialize, Deserialize)]
struct Flat {
    #[serde(flatten)]
    purses: HashMap<String, Purse>,
}

/// Writes its keys and its values as two lists.
#[derive(Deserialize)]
#[serde(from = "(Vec<u8>, Vec<u8>)")]
struct Columns(HashMap<u8, u8>);

impl From<(Vec<u8>, Vec<u8>)> for Columns {
    fn from((keys, values): (Vec<u8>, Vec<u8>)) -> Self {
        Self(keys.into_iter().zip(values).collect())
    }
}

struct Column<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Column<I> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.0.clone())
    }
}

impl Serialize for Columns {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        (Column(self.0.keys()), Column(self.0.values())).serialize(to)
    }
}

scripts! {
    fn pirate(#[world] log: &mut Log, purse: Purse) {
        yield_!('sailing: 0.2);
        log.push(purse.doubloons.to_string());
    }
    fn crew(#[world] log: &mut Log, flat: Flat) {
        log.push(flat.purses.len().to_string());
    }
    fn ledger(#[world] log: &mut Log, columns: Columns) {
        log.push(format!("{:?}", BTreeMap::from_iter(columns.0)));
    }
}

fn pirates(count: u32) -> Scheduler<Log> {
    let mut scheduler = Scheduler::new();
    for doubloons in 0..count {
        scheduler.start(pirate(Purse { doubloons }), &mut Log::new());
    }
    scheduler
}

#[test]
fn names_stand_once_in_a_binary_save() {
    let bytes = Format::Postcard.save(&pirates(1000), &Registry::new().with(pirate));
    assert_eq!(bytes.windows(9).filter(|it| it == b"doubloons").count(), 1);
    assert!(bytes.len() < 24 * 1000, "{}", bytes.len());
}

#[test]
fn a_crowd_that_has_ended_leaves_only_its_number() {
    let mut scheduler = pirates(1000);
    assert_eq!(play(&mut scheduler, 3).len(), 1000);
    assert!(Format::Postcard.save(&scheduler, &Registry::new()).len() < 80);
}

#[test]
fn the_checksum_is_the_same_through_text_and_on_every_platform() {
    let save = busy().save(&registry()).unwrap();
    let copy: Save = serde_json::from_value(serde_json::to_value(&save).unwrap()).unwrap();
    assert_eq!(copy.checksum(), save.checksum());
    let golden: Save = postcard::from_bytes(&crate::golden::bytes(3, Format::Postcard)).unwrap();
    assert_eq!(golden.checksum(), 15_414_468_073_224_813_501);
}

#[test]
fn the_checksum_sees_values_and_not_the_order_of_a_map() {
    let checksum = |richest: u32| {
        let purses = (0..20).map(|nth| {
            (
                nth.to_string(),
                Purse {
                    doubloons: nth.min(richest),
                },
            )
        });
        let mut scheduler = Scheduler::new();
        scheduler.spawn(crew(Flat {
            purses: purses.collect(),
        }));
        scheduler
            .save(&Registry::new().with(crew))
            .unwrap()
            .checksum()
    };
    assert_eq!(checksum(19), checksum(19));
    assert_ne!(checksum(19), checksum(18));
}

#[test]
fn a_map_that_is_written_as_two_columns_keeps_its_pairs() {
    let (pairs, registry) = (
        (0..20).map(|key| (key, 99 - key)),
        Registry::new().with(ledger),
    );
    let mut scheduler = Scheduler::new();
    scheduler.spawn(ledger(Columns(pairs.clone().collect())));
    scheduler
        .load(&registry, &scheduler.save(&registry).unwrap())
        .unwrap();
    assert_eq!(
        play(&mut scheduler, 1),
        [format!("{:?}", BTreeMap::from_iter(pairs))]
    );
}

#[test]
fn toml_refuses_a_save_since_it_has_no_null() {
    let save = pirates(1).save(&Registry::new().with(pirate)).unwrap();
    let error = toml::to_string(&save).unwrap_err();
    assert!(error.to_string().contains("unit"), "{error}");
}
