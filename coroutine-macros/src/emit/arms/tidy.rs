//! Takes out what lowering put in and a person would not have written. No rule changes what runs,
//! when a local is dropped, or the order of the user's statements.

use proc_macro2::TokenTree;
use syn::Lifetime;

use super::tree::{Block, Declares, Node};
use crate::syntax::tokens::{contains_word, is_punct};

pub fn tidy(nodes: &mut Vec<Node>) {
    flatten(nodes);
    rephrase(nodes);
}

/// Removes needless labels, braces and empty statements.
fn flatten(nodes: &mut Vec<Node>) {
    let mut rest = std::mem::take(nodes).into_iter();
    while let Some(mut node) = rest.next() {
        if let Node::Block(block) = &mut node {
            leave_by_the_end(block);
        }
        node.bodies().into_iter().for_each(flatten);
        match node {
            Node::Block(block) => open(block, rest.len() == 0, nodes),
            Node::Text(text) if text.tokens.is_empty() => {}
            other => nodes.push(other),
        }
    }
}

/// Shortens what lowering writes around a yield.
fn rephrase(nodes: &mut Vec<Node>) {
    if let Some(index) = nodes.windows(2).position(is_renamed_reply) {
        nodes.remove(index);
    }
    if let Some(index) = nodes.iter().position(is_test_of_a_wait) {
        let following = nodes.split_off(index + 1);
        if let Some(Node::Block(block)) = nodes.pop() {
            nodes.push(go_on_inside(block, following));
        }
    }
    nodes.iter_mut().flat_map(Node::bodies).for_each(rephrase);
}

/// Removes the jumps to a block's end from its end, and then its label if nothing else names it.
fn leave_by_the_end(block: &mut Block) {
    let Some(label) = &block.label else { return };
    remove_last_break(&mut block.body, label);
    if !block.body.iter_mut().any(|node| node.names(label)) {
        block.label = None;
    }
}

/// Says whether there was one, so that control now reaches the end of `nodes`.
fn remove_last_break(nodes: &mut Vec<Node>, label: &Lifetime) -> bool {
    match nodes.last_mut() {
        Some(Node::Break(target)) if target == label => nodes.pop().is_some(),
        Some(Node::Block(block)) => {
            let removed = remove_last_break(&mut block.body, label);
            block.is_sealed &= !removed;
            removed
        }
        Some(branch @ (Node::If(..) | Node::Match(..))) => {
            let arms = branch.bodies().into_iter();
            arms.fold(false, |any, arm| any | remove_last_break(arm, label))
        }
        _ => false,
    }
}

/// Pushes a block's statements in its place, if its braces make no difference.
fn open(mut block: Block, is_last: bool, nodes: &mut Vec<Node>) {
    if let [Node::Reply(_, value)] = &block.body[..] {
        block.body = vec![Node::text(code!(__co::drop(#value);))];
    }
    let harmless = match is_last {
        true => Declares::Locals,
        false => Declares::Nothing,
    };
    let has_a_scope = block.body.iter().any(|node| node.declares() > harmless);
    match block.label.is_some() || block.is_unsafe || has_a_scope {
        true => nodes.push(Node::Block(block)),
        false => nodes.extend(block.body),
    }
}

/// `'exit: { if ready { break 'exit; } <suspend again> }`, or the same with the arms swapped.
fn is_test_of_a_wait(node: &Node) -> bool {
    if let Node::Block(block) = node
        && let [Node::If(head, then, otherwise), Node::Exit(_)] = &block.body[..]
        && let ([Node::Break(target)], []) | ([], [Node::Break(target)]) =
            (&then[..], &otherwise[..])
    {
        let is_plain = head.jumps.is_empty() && !contains_word(&head.tokens, "let");
        return is_plain && !block.is_unsafe && block.label.as_ref() == Some(target);
    }
    false
}

/// `if ready { <following> } else { <suspend again> }`
fn go_on_inside(mut block: Block, mut following: Vec<Node>) -> Node {
    let mut again = block.body.split_off(1);
    let mut test = block.body.remove(0);
    for arm in test.bodies() {
        match arm.is_empty() {
            true => std::mem::swap(arm, &mut again),
            false => std::mem::swap(arm, &mut following),
        }
    }
    test
}

/// `let reply = reply; let x = reply;` needs only its second half.
fn is_renamed_reply(pair: &[Node]) -> bool {
    let [Node::Reply(name, value), Node::Text(next)] = pair else {
        return false;
    };
    let tokens: Vec<_> = next.tokens.clone().into_iter().collect();
    name == value
        && matches!(&tokens[..], [TokenTree::Ident(first), TokenTree::Ident(_), equals, TokenTree::Ident(last), _]
            if first == "let" && is_punct(Some(equals), '=') && last == name)
}

#[cfg(test)]
mod tests {
    use proc_macro2::{Ident, Span, TokenStream};

    use super::super::print::print;
    use super::super::tree::Text;
    use super::*;

    fn label(name: &str) -> Lifetime {
        Lifetime::new(name, Span::call_site())
    }

    fn text(source: &str) -> Text {
        let mut text = Text::new(source.parse().unwrap(), Declares::Nothing);
        text.jumps
            .extend(source.contains("'a").then(|| label("'a")));
        text
    }

    fn code(source: &str) -> Node {
        Node::statement(text(source))
    }

    fn labelled(body: Vec<Node>) -> Node {
        Node::block(Some(label("'a")), body)
    }

    fn branch(head: &str, then: Vec<Node>, otherwise: Vec<Node>) -> Node {
        Node::If(text(head), then, otherwise)
    }

    fn exit() -> Node {
        Node::Exit(code!(return wait;))
    }

    #[track_caller]
    fn assert_tidied(mut nodes: Vec<Node>, expected: &str) {
        tidy(&mut nodes);
        let plain = |tokens: TokenStream| tokens.to_string().replace(' ', "");
        assert_eq!(plain(print(&nodes)), plain(expected.parse().unwrap()));
    }

    #[test]
    fn a_jump_from_the_end_goes_with_its_label() {
        let test = branch("c", vec![exit()], vec![code("break 'a;")]);
        assert_tidied(
            vec![labelled(vec![test]), code("f();")],
            "if c { return wait; } f();",
        );
    }

    #[test]
    fn a_label_stays_while_anything_names_it() {
        let body = vec![code("if c { break 'a; }"), code("f();"), code("break 'a;")];
        assert_tidied(vec![labelled(body)], "'a: { if c { break 'a; } f(); }");
    }

    #[test]
    fn braces_stay_where_they_end_a_scope() {
        assert_tidied(vec![code("{ f(); }"), code("g();")], "f(); g();");
        assert_tidied(
            vec![code("g();"), code("{ let x = f(); }")],
            "g(); let x = f();",
        );
        for kept in ["{ let x = f(); }", "{ declare!(x); }", "{ f() }"] {
            assert_tidied(vec![code(kept), code("g();")], &format!("{kept} g();"));
        }
        assert_tidied(
            vec![code("g();"), code("{ use h as g; }")],
            "g(); { use h as g; }",
        );
    }

    #[test]
    fn what_follows_a_wait_goes_into_its_test() {
        let wait = |head, then, otherwise| {
            let test = branch(head, then, otherwise);
            vec![labelled(vec![test, exit()]), code("f();")]
        };
        let leave = || vec![code("break 'a;")];
        assert_tidied(
            wait("c", leave(), vec![]),
            "if c { f(); } else { return wait; }",
        );
        assert_tidied(
            wait("c", vec![], leave()),
            "if c { return wait; } else { f(); }",
        );
        // Its binding would hide a local from what follows.
        assert_tidied(
            wait("let Some(f) = c", leave(), vec![]),
            "'a: { if let Some(f) = c { break 'a; } return wait; } f();",
        );
    }

    #[test]
    fn a_reply_is_bound_only_where_that_matters() {
        let name = Ident::new("reply", Span::call_site());
        let reply = || Node::Reply(name.clone(), name.clone());
        assert_tidied(vec![reply(), code("let x = reply;")], "let x = reply;");
        assert_tidied(vec![Node::block(None, vec![reply()])], "__co::drop(reply);");
        assert_tidied(
            vec![reply(), code("let (x, _) = reply;")],
            "let mut reply = reply; let (x, _) = reply;",
        );
    }
}
