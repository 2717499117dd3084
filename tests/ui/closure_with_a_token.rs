//! A load makes a closure from nothing, so one that holds a token must not get that far.

use coroutine_core::__private::stateless;

#[derive(Clone, Copy)]
struct Token;

fn spend(_: Token) {}

fn main() {
    let token = Token;
    let closure = move || spend(token);
    stateless::<_, fn()>(closure, closure);
}
