use quote::ToTokens;
use syn::{Block, parse_quote};

use super::{Position, Sites, Spelling};
use crate::syntax::names::Names;

fn resolved(body: &str) -> (Block, Sites) {
    let mut body: Block = syn::parse_str(&format!("{{ {body} }}")).unwrap();
    let mut names = Names::beside(body.to_token_stream());
    let sites = super::resolve(&mut body, vec![parse_quote!(p)], &mut names);
    (body, sites)
}

/// Each name with the number of its binding. The parameter `p` is 0, and `=` marks a declaration.
fn bindings(body: &str) -> String {
    let (body, sites) = resolved(body);
    let show = |site: &super::Site| {
        let mark = (site.position == Position::Declaration).then_some("=");
        format!("{}{}{}", site.name, site.binding.0, mark.unwrap_or(""))
    };
    let sites = sites.within(body.to_token_stream());
    sites.into_iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_binding_starts_after_its_value_and_ends_with_its_scope() {
    assert_eq!(bindings("{ let p = p; p } p"), "p1= p0 p1 p0");
    assert_eq!(bindings("for p in p { p } p"), "p1= p0 p1 p0");
    assert_eq!(bindings("let Some(p) = p else { p }; p"), "p1= p0 p0 p1");
    assert_eq!(bindings("f(|p| p, p)"), "p1= p1 p0");
    assert_eq!(
        bindings("if let A(p) = p && p { p } else { p }"),
        "p1= p0 p1 p1 p0"
    );
    assert_eq!(
        bindings("match p { A(p) | B(p) if p => p, None => p }"),
        "p0 p1= p1= p1 p1 p0"
    );
}

#[test]
fn fields_paths_and_items_are_not_locals() {
    assert_eq!(bindings("a.p; a.p(); p::p; S { p: 1 }; fn f() { p }"), "");
    assert_eq!(bindings("odd!(a.p => p::q => $p => 'p)"), "");
}

#[test]
fn looks_into_macros() {
    assert_eq!(bindings(r#"println!("{p:p$}", p)"#), "p0 p0 p0");
    assert_eq!(bindings(r#"println!("{p}", p = 1)"#), "");
    assert_eq!(bindings("odd!(|p| p); odd!(=> p)"), "p1= p1 p0");
    assert_eq!(
        bindings("wait_until!(let A(p) = p => p); p"),
        "p1= p0 p1 p0"
    );
    assert_eq!(bindings("defer! { let p = 1; p } p"), "p1= p1 p0");
    assert_eq!(
        bindings("macro_rules! vec { () => { p } } vec![]"),
        "vec1= p0 vec1"
    );
}

#[test]
fn a_macro_with_a_standard_name_may_be_the_users() {
    assert_eq!(bindings("line!(p); env!(p); concat!(p, 1)"), "p0 p0 p0");
    assert_eq!(bindings(r#"println!(1, "{p}")"#), "p0");
    assert_eq!(bindings("concat!(stringify!(p)); cfg!(p)"), "");
    assert_eq!(bindings("let p = 1; stringify!(p)"), "p1= p1");
}

#[test]
fn restoring_gives_back_the_tokens_as_written() {
    let source = r##"let r#type = S { p }; assert!(p==r#type, r#"{p}"#,); odd! { p; p; p }"##;
    let (body, sites) = resolved(source);
    let written: Block = syn::parse_str(&format!("{{ {source} }}")).unwrap();
    assert_eq!(
        sites.restore(body.to_token_stream()).to_string(),
        written.to_token_stream().to_string()
    );
}

#[test]
fn only_an_expression_is_replaced_by_one() {
    let (body, sites) = resolved(r#"f(S { p }, p, format!("{p}"), odd!(=> p))"#);
    let spelt = sites.spell(body.to_token_stream(), &|_| Spelling::Expression(code!(q)));
    let expected = code!({ f(S { p: q }, q, format!("{p}"), odd!(=> p)) });
    assert_eq!(
        spelt.to_string().replace(' ', ""),
        expected.to_string().replace(' ', "")
    );
}
