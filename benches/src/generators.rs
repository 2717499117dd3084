//! One generator from its start to its end, against the iterator that gives the same items.

use std::hint::black_box;

use coroutine_core::prelude::*;

use crate::workload::{Build, Subject, Workload};

pub fn workloads() -> [Workload; 5] {
    let workload = |name, description, count, baseline: (_, Build), ours: Build| Workload {
        name,
        description,
        count,
        warm_up: 2,
        sample: 10,
        baseline,
        ours,
        peers: Vec::new(),
    };
    let stack: (_, Build) = ("a stack", |count| {
        passes(tree(1, count), |root| sum(nodes(root)))
    });
    [
        workload(
            "grid",
            "two loops filter 10,000 cells",
            10_000,
            ("`flat_map`", |count| {
                passes(count.isqrt(), |&side| sum(arc_by_hand(side)))
            }),
            |count| passes(count.isqrt(), |&side| sum(arc(side))),
        ),
        workload("tree", "recursion over 4,095 nodes", 4095, stack, |count| {
            passes(tree(1, count), |root| sum(descend(root)))
        }),
        workload(
            "tree-stack",
            "the same with a stack",
            4095,
            stack,
            |count| passes(tree(1, count), |root| sum(stacked(root))),
        ),
        workload(
            "chars",
            "a held `String` of 10,000 letters",
            10_000,
            ("`chars`", |count| {
                passes(text(count), |it| sum(it.clone().chars().map(u32::from)))
            }),
            |count| passes(text(count), |it| sum(letters(it.clone()))),
        ),
        workload(
            "words",
            "its words",
            10_000,
            ("`split_whitespace`", |count| {
                passes(text(count), |it| {
                    sum(it.clone().split_whitespace().map(length))
                })
            }),
            |count| passes(text(count), |it| sum(words(it.clone()))),
        ),
    ]
}

struct Passes<T> {
    input: T,
    pass: fn(&T) -> u32,
    total: u64,
}

fn passes<T: 'static>(input: T, pass: fn(&T) -> u32) -> Box<dyn Subject> {
    let total = 0;
    Box::new(Passes { input, pass, total })
}

impl<T> Subject for Passes<T> {
    fn frame(&mut self) {
        self.total += u64::from((self.pass)(black_box(&self.input)));
    }

    fn result(&mut self) -> u64 {
        self.total
    }
}

/// Depends on the order, and is quick enough not to hide the iterator's cost.
fn sum(items: impl Iterator<Item = u32>) -> u32 {
    items.fold(0, |sum, item| sum.rotate_left(1).wrapping_add(item))
}

#[co::generator(yields = u32)]
fn arc(side: u32) {
    for y in 0..side {
        for x in 0..side {
            if x * x + y * y < side * side {
                yield_!(y * side + x);
            }
        }
    }
}

fn arc_by_hand(side: u32) -> impl Iterator<Item = u32> {
    (0..side)
        .flat_map(move |y| (0..side).map(move |x| (x, y)))
        .filter(move |(x, y)| x * x + y * y < side * side)
        .map(move |(x, y)| y * side + x)
}

struct Node {
    id: u32,
    children: Vec<Node>,
}

/// A balanced binary tree.
fn tree(id: u32, count: u32) -> Node {
    let children = (2 * id..=count).take(2).map(|id| tree(id, count)).collect();
    Node { id, children }
}

#[co::generator(boxed, yields = u32)]
fn descend(node: &Node) {
    yield_!(node.id);
    for child in &node.children {
        yield_from!(descend(child));
    }
}

#[co::generator(yields = u32)]
fn stacked(root: &Node) {
    let mut stack = vec![root];
    while let Some(node) = stack.pop() {
        stack.extend(node.children.iter().rev());
        yield_!(node.id);
    }
}

fn nodes(root: &Node) -> impl Iterator<Item = u32> {
    let mut stack = vec![root];
    std::iter::from_fn(move || {
        let node = stack.pop()?;
        stack.extend(node.children.iter().rev());
        Some(node.id)
    })
}

fn text(count: u32) -> String {
    let line = "We met at the café by the north gate, an hour after dark. ";
    line.chars().cycle().take(count as usize).collect()
}

fn length(word: &str) -> u32 {
    word.len() as u32
}

#[co::generator(yields = u32)]
fn letters(text: String) {
    for letter in text.chars() {
        yield_!(u32::from(letter));
    }
}

#[co::generator(yields = u32)]
fn words(text: String) {
    for word in text.split_whitespace() {
        yield_!(length(word));
    }
}
