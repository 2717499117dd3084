#[co::generator(yields = i64, resume = i64)]
fn totals(list: Vec<i64>) -> i64 {
    let mut total = 0;
    for item in &list {
        if *item > 0 {
            total += item * yield_!(total);
        }
    }
    total
}
