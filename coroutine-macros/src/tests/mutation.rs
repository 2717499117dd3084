//! Whatever tokens it is given, the macro answers with valid syntax and does not panic.
//!
//! `MUTATIONS` and `SEED` set the number of inputs and which they are.

use std::mem::discriminant;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use proc_macro2::{TokenStream, TokenTree};

use crate::syntax::tokens::{for_each, refill};

const SOURCES: [&str; 6] = [
    include_str!("../../expansions/blink.rs"),
    include_str!("../../expansions/entrance.rs"),
    include_str!("../../expansions/totals.rs"),
    r#"#[co::coroutine(name = Door)] #[derive(Clone, Debug)]
    fn door<T: Copy>(#[cx] cx: &mut Cx<Game>, (a, _): (T, u8), mut beat: Every) -> Option<u8> {
        'outer: for i in (0..3_u8).rev() {
            defer! { cx.notify(a); }
            let Some(n): Option<u8> = find(i)? else { yield_!(race((&mut beat, 1.0))); continue 'outer };
            if n > 1 { yield_!('slow: until!(n < i)); } else { break; }
        }
        None
    }"#,
    r#"#[co::generator(yields = u8, resume = u8)]
    fn busy(&mut self, #[resume] first: u8) -> Result<u8, E> {
        use a::b; const C: u8 = 1; macro_rules! m { () => { first } }
        let r = &mut self.x; let late;
        let v = 'b: { match yield_from!(inner(), 1) { n if yield_!(n) > 0 => break 'b n, _ => 0 } };
        while let Some(x) = r.pop() && yield_!(x) < v { self.y[yield_!(1)] += m!(); }
        late = P { v, w: yield_!(2), ..base() }; #[cfg(a)] assert_eq!(late.w, v, "{self:?} {}", yield_!(3));
        Ok((|z| z + late.v)(yield_!(4)))
    }"#,
    r#"#[co::coroutine(local)]
    fn fade(#[world] game: &mut impl World, list: Vec<f32>) {
        for (i, x) in list.iter().enumerate() { let list = x; yield_!(tween!(*list, |t| game.set(i, t))); }
        let held = game.lock(); loop { if held.ok() { wait_while!(game.busy()); return; } }
    }"#,
];

fn leaves(tokens: &TokenStream) -> Vec<TokenTree> {
    let mut all = Vec::new();
    for_each(tokens.clone(), &mut |token, _| all.push(token.clone()));
    all
}

/// Changes the token that is `target` steps into a walk of `tokens`.
fn mutate(
    tokens: TokenStream,
    target: &mut isize,
    pool: &[TokenTree],
    rng: &mut Rng,
) -> TokenStream {
    let mut output = Vec::new();
    for token in tokens {
        *target -= 1;
        let change = (*target == -1).then(|| (rng.u8(..8), rng.usize(..pool.len())));
        match (&token, change) {
            (TokenTree::Group(group), None) => {
                output.push(refill(group, mutate(group.stream(), target, pool, rng)))
            }
            (_, None) => output.push(token),
            (_, Some((0, _))) => {}
            (_, Some((1, other))) => output.extend([token, pool[other].clone()]),
            (_, Some((2, other))) => output.push(pool[other].clone()),
            // These mostly still parse, and so reach the later stages.
            (_, Some((_, other))) => {
                let mut others = pool.iter().cycle().skip(other).cloned();
                output.extend(others.find(|it| discriminant(it) == discriminant(&token)));
            }
        }
    }
    output.into_iter().collect()
}

#[test]
fn mutated_functions_give_an_error_or_valid_syntax() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let count = setting("MUTATIONS", 1500);
    let mut rng = Rng::with_seed(setting("SEED", 1));
    let functions = SOURCES.map(super::split);
    let pool: Vec<_> = functions.iter().flat_map(|it| leaves(&it.2)).collect();
    let mut compiled = 0;
    for _ in 0..count {
        let (flavor, mut arguments, mut item) = functions[rng.usize(..functions.len())].clone();
        for _ in 0..rng.u8(1..3) {
            let part = match rng.u8(..20) {
                0 => &mut arguments,
                _ => &mut item,
            };
            let mut target = rng.isize(0..=leaves(part).len() as isize);
            *part = mutate(part.clone(), &mut target, &pool, &mut rng);
        }
        let expand = || crate::compile::expand(flavor, arguments.clone(), item.clone());
        let output = catch_unwind(AssertUnwindSafe(expand));
        let output = output.unwrap_or_else(|_| panic!("it panicked on ({arguments}) {item}"));
        let is_error = output.to_string().contains("compile_error");
        // Each copy for a `cfg` repeats the input, which rustc would not have passed on if it were malformed.
        if !is_error && syn::parse2::<syn::ItemFn>(item.clone()).is_ok() {
            syn::parse2::<syn::File>(output)
                .unwrap_or_else(|error| panic!("{error} in the expansion of ({arguments}) {item}"));
            compiled += 1;
        }
    }
    assert!(compiled > count / 10, "only {compiled} got through");
}
