//! Borrows of elements, of temporaries and by loops, which are taken again after each resume.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Index;

use coroutine_core::prelude::*;
use smallvec::SmallVec;

use crate::oracle::{Loud, both_ways, log, say};

#[derive(Debug)]
struct Map {
    exits: Vec<Vec<i64>>,
    seen: Vec<bool>,
}

fn map() -> Map {
    let (exits, seen) = (vec![vec![1, 2, 0], vec![0]], vec![false; 3]);
    Map { exits, seen }
}

struct Parser<'a> {
    input: &'a str,
}

impl Parser<'_> {
    fn skip(&mut self) {
        self.input = self.input.get(2..).unwrap_or("");
    }
}

/// Has methods with the names of the standard ones.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Terrain(i64);

impl Terrain {
    fn chunks(&mut self, count: usize) -> std::vec::IntoIter<i64> {
        self.0 += say(1);
        vec![self.0; count].into_iter()
    }

    fn lines(self) -> std::ops::Range<i64> {
        0..say(self.0)
    }
}

impl Index<usize> for Terrain {
    type Output = i64;

    fn index(&self, index: usize) -> &i64 {
        say(index);
        &self.0
    }
}

same_as_plain! {
    fn elements_and_ranges(mut map: Map, mut room: usize) -> Map {
        let exits = &mut map.exits[say(room)][say(1)..=2];
        room += 1;
        yield_!(room as i64);
        let last = &mut exits[1];
        *last += yield_!(1);
        yield_!(*last);
        let span = 0..2;
        let both: &[bool] = &map.seen[span];
        yield_!(map.seen.len() as i64);
        log(format!("{both:?}"));
        map
    }
    with (map(), 0);

    fn a_borrow_that_only_a_loop_uses(mut map: Map) -> Map {
        for room in 0..map.exits.len() {
            let exits = &mut map.exits[room];
            for exit in exits.iter_mut() {
                *exit += yield_!(*exit);
            }
        }
        let spare = &mut vec![say(4), 5];
        for exit in spare {
            *exit += yield_!(*exit);
        }
        map
    }
    with (map());

    fn a_loop_over_a_map_in_a_callers_list(rooms: &mut [BTreeMap<i64, i64>]) -> () {
        let (first, rest) = rooms.split_at_mut(1);
        let room = &mut first[0];
        for (key, gold) in room {
            *gold += yield_!(*key + *gold);
            say(*gold);
        }
        let room = &mut rest[0];
        for (key, gold) in room.iter_mut() {
            *gold += yield_!(*key);
            say(*gold);
        }
    }
    with (&mut [[(1, 2), (3, 4)].into(), [(5, 6)].into()]);

    fn an_unused_item_is_held_on_the_way_out(text: String) -> i64 {
        for _word in text.split_whitespace() {
            if text.len() > 3 {
                return yield_!(1);
            }
        }
        0
    }
    with ("a b".to_string()), ("a b c".to_string());

    fn parts_of_strings_and_other_lists(text: String, queue: VecDeque<i64>, small: SmallVec<[i64; 2]>) -> String {
        let (word, first) = (2, 0);
        let tail = &text[word..];
        let head = &queue[first];
        let all = &small[..];
        yield_!(1);
        format!("{tail} {head} {all:?}")
    }
    with ("a bé".into(), [4, 5].into(), [6, 7].into());

    fn a_root_is_free_again_after_its_borrow(mut list: Vec<i64>) -> Vec<i64> {
        let first = &list[0];
        yield_!(1);
        list = vec![*first];
        yield_!(2);
        list
    }
    with (vec![3, 4]);

    fn a_root_is_free_again_in_each_pass_of_a_loop(mut list: Vec<i64>, mut map: Map) -> (Vec<i64>, Map) {
        for pass in 0..3 {
            let first = &list[0];
            yield_!(1);
            say(*first);
            list[0] = yield_!(2);
            let row = &mut map.exits[0];
            let exit = &mut row[pass];
            *exit += yield_!(3);
            map.exits[0][0] += 1;
            yield_!(4);
        }
        (list, map)
    }
    with (vec![3, 4], map());

    fn a_borrow_of_a_borrow_stays_when_a_loop_points_its_root_elsewhere(mut rest: &'static str) -> usize {
        for _ in 0..2 {
            let head = &rest[..2];
            let letter = &head[1..];
            rest = &rest[1..];
            yield_!(1);
            log(letter);
        }
        rest.len()
    }
    with ("wxyz");

    fn temporaries_are_held() -> usize {
        let _guard = &Loud("guard");
        let path: &mut Vec<i64> = &mut say(vec![7]);
        let name = &format!("{path:?}");
        for letter in name.chars() {
            path.push(yield_!(letter as i64));
        }
        for step in path.iter_mut() {
            *step += yield_!(*step);
        }
        path.len()
    }
    with ();

    fn strings(text: String) -> usize {
        for (offset, letter) in text.char_indices().rev().skip(say(1)) {
            yield_!(offset as i64);
            log(letter);
        }
        for (number, line) in (1..).zip(text.trim().lines()) {
            for word in line.split_whitespace().take(2) {
                yield_!(number);
                log(format!("{word} of {line}"));
            }
        }
        for byte in text.bytes().chain(b'x'..=b'y').step_by(3) {
            yield_!(byte.into());
        }
        for letter in text.to_uppercase().chars() {
            yield_!(letter as i64);
        }
        text.len()
    }
    with (String::new()), (" é b c\r\n\nd e ".to_string());

    fn slices_side_by_side(mut places: Vec<i64>, speeds: &[i64], size: usize) -> Vec<i64> {
        for (index, (place, speed)) in places.iter_mut().zip(speeds).enumerate().rev() {
            *place += yield_!(index as i64) * speed;
        }
        for batch in places.chunks_mut(say(size)).rev() {
            for (place, _) in batch.iter_mut().zip(0..say(2)) {
                *place += yield_!(*place);
            }
            batch.reverse();
        }
        for pair in places[say(1)..].windows(2).chain(speeds.chunks_exact(size)) {
            yield_!(pair[0]);
            say(pair);
        }
        places
    }
    with (vec![1, 2, 3, 4, 5], &[10, 20, 30], 2), (vec![1], &[], 3);

    fn a_clone_is_held_and_a_borrow_beside_it_is_not(names: Vec<String>, mut scores: Vec<i64>) -> Vec<i64> {
        for (mut name, score) in names.iter().cloned().zip(&mut scores) {
            name.push('!');
            *score += yield_!(1);
            log(name);
        }
        scores
    }
    with (vec!["a".into(), "b".into()], vec![1, 2, 3]);

    fn a_row_behind_a_parameter(map: &mut Map, room: usize) -> usize {
        for &next in map.exits[room].iter() {
            map.seen[next as usize] = true;
            yield_!(next);
        }
        let row = &map.exits[room];
        for next in row {
            yield_!(*next);
        }
        map.seen.len()
    }
    with (&mut map(), 0);

    fn a_list_that_only_its_loop_needs_is_dropped_at_the_end_of_its_scope() -> i64 {
        let _first = Loud("first");
        let list = vec![Loud("a"), Loud("b")];
        let _last = Loud("last");
        for pair in list.chunks(2) {
            yield_!(pair[0].touch());
        }
        say(0)
    }
    with ();

    fn a_shared_reference_on_the_way_may_be_pointed_elsewhere(parser: &mut Parser<'static>, mut rest: &'static str) -> String {
        let start = &parser.input[..1];
        for letter in parser.input.chars() {
            parser.skip();
            yield_!(letter as i64);
        }
        let head = &rest[..1];
        for letter in rest.chars() {
            rest = &rest[1..];
            yield_!(letter as i64);
        }
        format!("{start} {head} {rest} {}", parser.input)
    }
    with (&mut Parser { input: "abc" }, "xyz");

    fn a_reference_to_a_reference_may_be_pointed_elsewhere(input: &mut &'static str) -> usize {
        fn advance(input: &mut &str) {
            *input = &input[1..];
        }
        for letter in input.chars() {
            advance(input);
            yield_!(letter as i64);
        }
        input.len()
    }
    with (&mut "abc");

    fn methods_of_other_types_run_once(mut terrain: Terrain) -> i64 {
        for (index, chunk) in terrain.chunks(say(3)).skip(say(1)).enumerate() {
            yield_!(chunk + index as i64);
        }
        let lines = terrain.lines();
        for line in lines {
            yield_!(line);
        }
        0
    }
    with (Terrain(1));

    fn indexing_of_other_types_runs_once(terrain: &mut Terrain, ages: &mut BTreeMap<String, i64>) -> i64 {
        let key = String::from("wren");
        let (height, age) = (&terrain[say(4)], &ages[&key]);
        let again = &ages[&key];
        let high = &terrain[5];
        yield_!(1);
        yield_!(2);
        height + age + again + high
    }
    with (&mut Terrain(1), &mut [("wren".into(), 30)].into());

    fn a_part_of_a_temporary(text: String, index: usize) -> usize {
        let rest = &text.to_uppercase()[index..];
        let counts = &mut [0; 4][..index];
        yield_!(1);
        counts[0] += 1;
        say(rest).len() + counts[0]
    }
    with ("wren".into(), 1);

    fn a_loop_over_a_view(text: String, mut numbers: Vec<i64>) -> Vec<i64> {
        for byte in text.as_bytes() {
            for number in numbers.as_mut_slice() {
                *number += yield_!(1) + i64::from(*byte);
            }
        }
        numbers
    }
    with ("ab".into(), vec![1, 2]);

    fn a_list_beside_a_constant_array(numbers: Vec<u8>) -> u8 {
        let mut last: &'static str = "";
        for (number, factor) in numbers.iter().zip(&[4, 5]) {
            yield_!(i64::from(number * factor));
        }
        for (name, _) in ["a", "bc"].iter().zip(&numbers) {
            yield_!(1);
            last = name;
        }
        last.len() as u8
    }
    with (vec![1, 2, 3]);

    fn either_of_two_references(greeting: &str, insult: &str, words: &[&str]) -> usize {
        let line = if say(true) { greeting } else { insult };
        let mut longest = "";
        for word in words {
            longest = if word.len() > line.len() { word } else { line };
            yield_!(1);
        }
        longest.len()
    }
    with ("hello", "begone", &["a", "thoroughly"]);
}

#[co::generator(yields = &'a mut [u8])]
fn halves<'a>(bytes: &'a mut [u8]) {
    for half in bytes.chunks_mut(2) {
        yield_!(half);
    }
}

#[co::generator(yields = &'a [u8])]
fn pairs<'a>(bytes: &'a mut [u8]) -> &'a u8 {
    for pair in bytes[1..].windows(2) {
        yield_!(pair);
    }
    &0
}

#[test]
fn borrows_of_the_callers_data_are_still_handed_out() {
    let mut bytes = [1, 2, 3, 4];
    halves(&mut bytes).for_each(|half| half.reverse());
    assert_eq!(pairs(&mut bytes).resume(()), Step::Yielded(&[1, 4][..]));
}

#[co::generator(yields = i64, resume = i64)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
fn saved(text: String, mut list: Vec<i64>, at: usize) -> Vec<i64> {
    for (word, number) in text.split_whitespace().zip(&mut list[at..]) {
        *number += yield_!(0);
        log(word);
    }
    for letter in "hé".chars().chain(text.chars().rev().take(1)) {
        yield_!(letter as i64);
    }
    let last = &mut list[at + 1];
    let extra = &[5, 6];
    *last += yield_!(1) * extra[1];
    list
}

#[co::generator(name = Letters, yields = i64, resume = i64)]
#[derive(Clone, Serialize, Deserialize)]
fn named(text: String, list: Vec<i64>, size: usize) -> Vec<i64> {
    for (letter, batch) in text.chars().zip(list.chunks(size)).skip(1) {
        yield_!(letter as i64);
        say(batch);
    }
    let first = &list[size];
    yield_!(0);
    vec![*first]
}

#[test]
fn they_are_cloned_and_saved_at_each_yield() {
    let [reloaded, plain] = both_ways(saved("to be".into(), vec![1, 2, 3], 1));
    assert_eq!(reloaded, plain);
    assert_eq!(plain.0, [1, 3, 41]);
    let [reloaded, plain] = both_ways(named("abc".into(), vec![1, 2, 3], 2));
    assert_eq!(reloaded, plain);
    assert_eq!(plain.1, ["yield 98", "say [3]", "yield 0"]);
}

trait Speaker {
    fn speak(&self, line: &str) -> impl Generator<Yield = usize, Return = ()>;
}

#[coroutines]
impl Speaker for String {
    #[generator(yields = usize)]
    fn speak(&self, line: &str) {
        let shared = self.matches(line).count();
        yield_!(self.len());
        yield_!(shared + line.len());
    }
}

#[coroutines]
impl Parser<'_> {
    #[generator(yields = usize)]
    pub fn longest(&self, other: &str) {
        let longest = std::cmp::max_by_key(self.input, other, |it| it.len());
        yield_!(0);
        yield_!(longest.len());
    }
}

#[test]
fn methods_take_several_references() {
    let (name, parser) = (String::from("abab"), Parser { input: "a" });
    assert_eq!(name.speak("ab").resume(()), Step::Yielded(4));
    assert_eq!(parser.longest(&name).collect::<Vec<_>>(), [0, 4]);
}

/// Its items need not be `'static`.
struct Shelves<T> {
    rows: Vec<Vec<T>>,
}

#[coroutines]
impl<T: PartialEq> Shelves<T> {
    #[generator(yields = ())]
    fn find_in_row(&mut self, wanted: &T) -> Option<&mut T> {
        for item in &mut self.rows[0] {
            if item == wanted {
                return Some(item);
            }
            yield_!(());
        }
        None
    }

    #[coroutine(local)]
    fn sweep(&mut self, #[world] hits: &mut u32, wanted: &T) {
        for item in &mut self.rows[0] {
            defer! { *hits += u32::from(item == wanted); }
            yield_!();
        }
    }
}

#[test]
fn a_loop_keeps_the_borrow_of_one_of_several_references() {
    let (a, b) = (String::from("a"), String::from("b"));
    let mut shelves = Shelves {
        rows: vec![vec![&a, &b]],
    };
    let wanted = &b;
    {
        let mut search = shelves.find_in_row(&wanted);
        assert_eq!(search.resume(()), Step::Yielded(()));
        assert_eq!(search.resume(()), Step::Complete(Some(&mut &b)));
    }

    let (mut hits, mut cx) = (0, Cx::detached());
    let mut sweep = shelves.sweep(&wanted);
    for _ in 0..2 {
        assert!(sweep.resume(&mut hits, &mut cx).yielded().is_some());
    }
    sweep.cancel(&mut hits, &mut cx);
    assert_eq!(hits, 1);
}

#[co::generator(yields = i64, name = Middle)]
#[derive(Serialize, Deserialize)]
fn middle(list: Vec<i64>, last: usize) {
    for item in &list[1..] {
        yield_!(*item);
    }
    for item in list[..=last].iter() {
        yield_!(*item);
    }
}

#[test]
fn a_loop_over_a_range_of_a_list_has_a_name_and_is_saved() {
    let (mut machine, mut seen) = (middle(vec![1, 2, 3], 1), Vec::new());
    while let Some(item) = machine.next() {
        seen.push(item);
        machine = serde_json::from_value(serde_json::to_value(&machine).unwrap()).unwrap();
    }
    assert_eq!(seen, [2, 3, 1, 2]);
}
