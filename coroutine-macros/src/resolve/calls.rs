//! Macro calls. The arguments of a standard macro are expressions of the body; any other macro may
//! do anything with any local that it names.

use proc_macro2::{TokenStream, TokenTree};
use syn::visit_mut::VisitMut;
use syn::{Expr, Lit, LitStr, Macro};

use super::walk::Walker;
use crate::ir::{Event, Mention, Usage};
use crate::syntax::format::captures;
use crate::syntax::macros::{self, Arguments, Known};
use crate::syntax::place::single_name;
use crate::syntax::search::find_call;
use crate::syntax::tokens::{for_each_ident, is_punct};

impl Walker<'_, '_> {
    pub fn call(&mut self, expr: &mut Expr) {
        let Expr::Macro(syn::ExprMacro { mac, .. }) = expr else {
            return;
        };
        match Known::of(mac) {
            Some(Known::Inert) => {}
            Some(known @ (Known::Until | Known::Tween)) => {
                *expr = self.instruction(mac, known).unwrap_or_else(|error| {
                    self.resolver.errors.push(error);
                    Expr::PLACEHOLDER
                });
                self.rewrites += 1;
            }
            Some(Known::Matches) => self.matches(mac),
            Some(known) if known.is_standard() => self.standard(mac, known),
            Some(_) => self.misplaced(mac),
            None => self.unknown(mac),
        }
    }

    fn misplaced(&mut self, mac: &Macro) {
        let (name, word) = (macros::name(mac), self.resolver.context.args.flavor.word());
        let message = match (self.closures.last(), &self.opaque) {
            (Some(closure), _) if name == "defer" => format!(
                "`defer!` belongs in the {word}'s own body, not in {}",
                closure.what
            ),
            (Some(closure), _) => format!(
                "`{name}!` cannot suspend {}, only the {word}'s own body; move it out, with a `for` loop in place of an iterator method",
                closure.what
            ),
            (None, Some(outer)) => in_unknown_macro(&name, outer),
            (None, None) => {
                format!("`{name}!` cannot stand here; put it in a statement of its own")
            }
        };
        self.resolver.errors.on(&mac.path, message);
    }

    fn matches(&mut self, mac: &mut Macro) {
        let Ok((mut value, mut pat)) = macros::parse_matches(mac.tokens.clone()) else {
            return self.unknown(mac);
        };
        let rewrites = self.rewrites;
        self.scrutinee(&mut value, None);
        self.maybe(|walker| walker.arm_pattern(&mut pat));
        if self.rewrites > rewrites {
            mac.tokens = code!(#value, #pat);
        }
    }

    fn standard(&mut self, mac: &mut Macro, known: Known) {
        let Ok(mut arguments) = Arguments::parse(mac.tokens.clone()) else {
            return self.unknown(mac);
        };
        let rewrites = self.rewrites;
        let leading = known.leading_operands().min(arguments.list.len());
        let (operands, message) = arguments.list.split_at_mut(leading);
        let usage = match known {
            Known::Write => Usage::Change,
            Known::AssertCompare => Usage::Read,
            _ => Usage::Move,
        };
        let mut walk = |walker: &mut Self| {
            operands
                .iter_mut()
                .for_each(|operand| walker.place(operand, usage));
            match known {
                Known::Assert | Known::AssertCompare => walker.maybe(|walker| {
                    walker.format_arguments(message);
                    walker.flow.push(Event::Panic);
                }),
                _ => walker.format_arguments(message),
            }
        };
        if macros::name(mac).starts_with("debug_") {
            self.maybe(walk)
        } else {
            walk(self)
        }
        if known == Known::Panic {
            self.flow.push(Event::Panic);
        }
        if self.rewrites > rewrites {
            mac.tokens = arguments.tokens();
        }
    }

    fn format_arguments(&mut self, arguments: &mut [Expr]) {
        let Some((template, values)) = arguments.split_first_mut() else {
            return;
        };
        let bound = self.inner.len();
        for value in values.iter_mut() {
            self.place(macros::format_value(value), Usage::Read);
        }
        for value in values {
            if let Expr::Assign(named) = value {
                self.inner.extend(single_name(&named.left).cloned());
            }
        }
        match template {
            Expr::Lit(syn::ExprLit {
                lit: Lit::Str(template),
                ..
            }) => self.format_string(template, Usage::Read),
            other => self.visit_expr_mut(other),
        }
        self.inner.truncate(bound);
    }

    fn format_string(&mut self, template: &LitStr, usage: Usage) {
        let text = template.value();
        for range in captures(&text) {
            if let Ok(mut name) = syn::parse_str::<proc_macro2::Ident>(&text[range]) {
                name.set_span(template.span());
                self.note(&name, Vec::new(), usage);
            }
        }
    }

    fn unknown(&mut self, mac: &mut Macro) {
        let name = macros::name(mac);
        self.unique = true;
        if let Some(inner) =
            find_call(mac.tokens.clone(), |known| known.suspends()).filter(|_| !self.in_closure())
        {
            return self
                .resolver
                .errors
                .on(&inner, in_unknown_macro(&inner.to_string(), &name));
        }
        self.local_macro(mac.path.get_ident());
        let outer = self.opaque.replace(name);
        self.maybe(|walker| match Arguments::parse(mac.tokens.clone()) {
            Ok(mut arguments) => {
                let rewrites = walker.rewrites;
                for argument in &mut arguments.list {
                    // The macro may skip an argument that would leave.
                    walker.maybe(|walker| match argument {
                        Expr::Lit(syn::ExprLit {
                            lit: Lit::Str(template),
                            ..
                        }) => walker.format_string(template, Usage::Unknown),
                        other => walker.visit_expr_mut(other),
                    });
                }
                if walker.rewrites > rewrites {
                    mac.tokens = arguments.tokens();
                }
            }
            Err(_) => walker.raw_tokens(mac.tokens.clone()),
        });
        self.opaque = outer;
    }

    /// Notes the use of a macro that the body defines, and so of the locals that it names.
    fn local_macro(&mut self, name: Option<&proc_macro2::Ident>) {
        let Some((name, definition)) =
            name.and_then(|name| Some((name, self.resolver.scopes.find_macro(name)?)))
        else {
            return;
        };
        for local in self.resolver.scopes.locals[definition]
            .needs()
            .into_iter()
            .chain([definition])
        {
            self.mention(Mention {
                local,
                usage: Usage::Unknown,
                steps: Vec::new(),
                span: name.span(),
            });
        }
    }

    /// Generated code names no local of the user's, whatever words it has in common with them.
    pub fn generated(&mut self, tokens: TokenStream) {
        for_each_ident(tokens, &mut |name| {
            let scopes = &self.resolver.scopes;
            if scopes
                .find(name)
                .is_some_and(|id| scopes.locals[id].is_generated())
            {
                self.note(name, Vec::new(), Usage::Unknown);
            }
        });
    }

    /// Takes every word that could be a local for one.
    pub fn raw_tokens(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            let before = |distance: usize| index.checked_sub(distance).map(|index| &tokens[index]);
            let after = |distance: usize| tokens.get(index + distance);
            match token {
                TokenTree::Group(group) => self.raw_tokens(group.stream()),
                TokenTree::Ident(name)
                    if is_punct(after(1), '!') && matches!(after(2), Some(TokenTree::Group(_))) =>
                {
                    self.local_macro(Some(name));
                }
                TokenTree::Ident(name) => {
                    let is_member = is_punct(before(1), '.') && !is_punct(before(2), '.');
                    let in_path = [(before(1), before(2)), (after(1), after(2))]
                        .into_iter()
                        .any(|(first, second)| is_punct(first, ':') && is_punct(second, ':'));
                    if !is_member
                        && !in_path
                        && !is_punct(before(1), '$')
                        && !is_punct(before(1), '\'')
                    {
                        let outer = self.opaque.replace(String::new());
                        self.note(name, Vec::new(), Usage::Unknown);
                        self.opaque = outer;
                    }
                }
                TokenTree::Literal(literal) => {
                    if let Lit::Str(template) = Lit::new(literal.clone()) {
                        self.format_string(&template, Usage::Unknown);
                    }
                }
                TokenTree::Punct(_) => {}
            }
        }
    }
}

fn in_unknown_macro(name: &str, outer: &str) -> String {
    let advice = match name {
        "defer" => "move it out".into(),
        _ => format!("bind it first, as in `let value = {name}!(..);`"),
    };
    format!(
        "`{name}!` cannot stand in the arguments of `{outer}!`, which may run it any number of times; {advice}"
    )
}
