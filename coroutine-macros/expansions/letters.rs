#[co::generator(yields = char)]
fn letters(line: String) {
    for c in line.chars() {
        yield_!(c);
    }
}
