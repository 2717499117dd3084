#[co::generator(yields = char)]
fn letters(line: String) {
    for letter in line.chars() {
        yield_!(letter);
    }
}
