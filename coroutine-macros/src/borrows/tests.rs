use crate::syntax::recipe::{Parts, Recipe};

fn parts(items: &str) -> Option<Parts> {
    Recipe::of(&syn::parse_str(items).unwrap()).map(|recipe| recipe.parts())
}

/// The expansion of a generator with this body, without spaces.
fn expanded(body: &str) -> String {
    let function = format!("fn f(mut list: Vec<u8>, shared: &[u8]) {{ {body} }}");
    let (flavor, arguments) = (crate::front::Flavor::Generator, code!(yields = u8));
    let expanded = crate::compile::expand(flavor, arguments, function.parse().unwrap());
    expanded.to_string().replace(' ', "")
}

#[test]
fn knows_which_parts_of_an_item_borrow() {
    let pair = |first, second| Some(Parts::Pair(Box::new(first), Box::new(second)));
    assert_eq!(parts("a.b[i].trim().lines().rev()"), Some(Parts::Borrowed));
    assert_eq!(
        parts("a.chars().zip(&b)"),
        pair(Parts::Owned, Parts::Borrowed)
    );
    assert_eq!(
        parts("(1..).zip(a.iter().cloned())"),
        pair(Parts::Owned, Parts::Cloned)
    );
    assert_eq!(parts("a.iter().map(f)"), None);
    assert_eq!(parts("a.iter().zip(b())"), None);
}

#[test]
fn rewrites_only_a_borrow_that_is_used_after_a_yield() {
    let is_rebuilt = |body| expanded(body).contains(".again(");
    assert!(is_rebuilt("let r = &list[0]; yield_!(1); yield_!(*r);"));
    assert!(!is_rebuilt("let r = &list[0]; yield_!(*r); yield_!(1);"));
    assert!(!is_rebuilt("let r = &shared[0]; yield_!(1); yield_!(*r);"));
    assert!(!is_rebuilt(
        "for x in list.chunks(2) { list = vec![]; yield_!(1); }"
    ));
}

#[test]
fn only_a_type_that_the_source_does_not_show_gets_a_second_way() {
    let has_two_ways = |body| expanded(body).contains("Choice");
    assert!(!has_two_ways("for x in list.chunks(2) { yield_!(1); }"));
    assert!(has_two_ways(
        "let list = make(); for x in list.chunks(2) { yield_!(1); }"
    ));
}
