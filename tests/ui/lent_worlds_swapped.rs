use coroutine_core::{Lend, Lent};

#[derive(Lend)]
struct Frame<'a>(&'a mut u8);

fn whole(one: &mut Lent<Frame<'static>>, other: &mut Lent<Frame<'static>>) {
    std::mem::swap(one, other);
}

fn opened(one: &mut Lent<Frame<'static>>, other: &mut Lent<Frame<'static>>) {
    one.with(|one| other.with(|other| std::mem::swap(one, other)));
}

fn main() {}
