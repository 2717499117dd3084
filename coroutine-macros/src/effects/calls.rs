//! Macro calls. The arguments of a standard macro are expressions of the body; any other macro may
//! do anything with any local that it names.

use proc_macro2::TokenStream;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, LitStr, Macro, MacroDelimiter};

use super::walk::Walker;
use super::{Goal, chains};
use crate::front::dummy;
use crate::ir::{Event, Mention, Role, Usage};
use crate::resolve::Position;
use crate::syntax::macros::{self, Arguments, Known};
use crate::syntax::place::string;
use crate::syntax::search::find_call;
use crate::syntax::tokens::{contains_word, for_each_ident, is_one_word};
use crate::syntax::{build, types};

impl Walker<'_, '_> {
    pub fn call(&mut self, expr: &mut Expr, is_whole_statement: bool) {
        let Expr::Macro(syn::ExprMacro { mac, .. }) = expr else {
            return;
        };
        match Known::of(mac) {
            Some(Known::Inert) => self.raw_tokens(mac.tokens.clone()),
            Some(known @ (Known::Until | Known::Tween)) => {
                let polled = self.polled(mac, known);
                *expr = self.env.errors.check(polled).unwrap_or(Expr::PLACEHOLDER);
                self.rewrites.others += 1;
            }
            Some(Known::Matches) => self.matches(mac),
            Some(known) if known.is_standard() => self.standard(mac, known),
            Some(_) => self.misplaced(mac),
            None => {
                let (written, rewrites) = (mac.clone(), self.rewrites);
                self.unknown(mac);
                if self.rewrites.exits > rewrites.exits && self.rewrites.others == rewrites.others {
                    *expr = (self.catch_exits(written, is_whole_statement))
                        .unwrap_or_else(|| build::take(expr));
                }
            }
        }
    }

    fn misplaced(&mut self, mac: &Macro) {
        let (name, word) = (macros::name(mac), self.env.context.args.flavor.word());
        let message = match (self.closures.last().map(|it| it.what), &self.opaque) {
            (Some(what), _) if name == "defer" => {
                format!("`defer!` belongs in the {word}'s own body, not in {what}")
            }
            (Some(what), _) => format!(
                "`{name}!` cannot suspend {what}, only the {word}'s own body; move it out, with a `for` loop in place of an iterator method"
            ),
            (None, Some(outer)) => in_unknown_macro(&name, outer),
            (None, None) => {
                format!("`{name}!` cannot stand here; put it in a statement of its own")
            }
        };
        self.env.errors.on(&mac.path, message);
    }

    fn matches(&mut self, mac: &mut Macro) {
        let Ok((mut value, mut pat)) = macros::parse_matches(mac.tokens.clone()) else {
            return self.unknown(mac);
        };
        let rewrites = self.rewrites;
        self.scrutinee(&mut value, None);
        self.maybe(|walker| walker.arm_pattern(&mut pat));
        if self.rewrites != rewrites {
            mac.tokens = code!(#value, #pat);
        }
    }

    fn standard(&mut self, mac: &mut Macro, known: Known) {
        let Ok(mut arguments) = Arguments::parse(mac.tokens.clone()) else {
            return self.unknown(mac);
        };
        let rewrites = self.rewrites;
        let (operands, message) = arguments.split(known);
        let usage = match known {
            Known::Write => Usage::Change,
            Known::AssertCompare => Usage::Read,
            _ => Usage::Move,
        };
        let mut walk = |walker: &mut Self| {
            operands.iter_mut().for_each(|it| walker.place(it, usage));
            match known {
                Known::Assert | Known::AssertCompare => walker.maybe(|walker| {
                    walker.format_arguments(message);
                    walker.flow.push(Event::Panic);
                }),
                _ => walker.format_arguments(message),
            }
        };
        let is_quoted = self.is_quoted;
        self.is_quoted |= macros::name(mac) == "dbg";
        match macros::name(mac).starts_with("debug_") {
            true => self.maybe(walk),
            false => walk(self),
        }
        self.is_quoted = is_quoted;
        if known == Known::Panic {
            self.panics = true;
            self.flow.push(Event::Panic);
        }
        if self.rewrites != rewrites {
            mac.tokens = arguments.tokens();
        }
    }

    fn format_arguments(&mut self, arguments: &mut [Expr]) {
        let Some((template, values)) = arguments.split_first_mut() else {
            return;
        };
        for value in values {
            self.place(macros::format_value(value), Usage::Read);
        }
        match string(template) {
            Some(template) => self.format_string(template, Usage::Read),
            None => self.visit_expr_mut(template),
        }
    }

    pub fn format_string(&mut self, template: &LitStr, usage: Usage) {
        for site in self.env.sites.captures(template) {
            self.note(&site.tag, usage);
        }
    }

    fn is_template(&self, text: &LitStr) -> bool {
        text.value().contains('{') || self.env.sites.captures(text).next().is_some()
    }

    fn unknown(&mut self, mac: &mut Macro) {
        let (sites, last) = (self.env.sites, mac.path.segments.last());
        let name = last.map_or_else(String::new, |it| sites.name(&it.ident).to_string());
        self.unique = true;
        if let (Some(inner), false) = (find_call(&mac.tokens, Known::suspends), self.in_closure()) {
            let message = in_unknown_macro(&inner.to_string(), &name);
            return self.env.errors.on(&inner, message);
        }
        if let Some(name) = mac.path.get_ident().filter(|it| sites.get(it).is_some()) {
            self.local_macro(name);
        }
        // Like `Token![break]`, it is more likely to want the word than the jump.
        let has_brackets = matches!(mac.delimiter, MacroDelimiter::Bracket(_));
        if has_brackets && is_one_word(&mac.tokens) && sites.within(&mac.tokens).is_empty() {
            return;
        }
        let outer = self.opaque.replace(name);
        self.maybe(|walker| match Arguments::parse(mac.tokens.clone()) {
            Ok(mut arguments) => {
                let (rewrites, is_quoted) = (walker.rewrites, walker.is_quoted);
                let mut formats = false;
                for argument in &mut arguments.list {
                    // From a format string on, `info!` takes any expression, as `println!` does.
                    formats |= string(argument).is_some_and(|it| walker.is_template(it));
                    walker.is_quoted = is_quoted || !formats;
                    // The macro may skip an argument that would leave.
                    walker.maybe(|walker| walker.visit_expr_mut(argument));
                }
                walker.is_quoted = is_quoted;
                if walker.rewrites != rewrites {
                    mac.tokens = arguments.tokens();
                }
            }
            Err(_) => walker.raw_tokens(mac.tokens.clone()),
        });
        self.opaque = outer;
    }

    /// Notes the use of a macro that the body defines, and so of the locals that it names.
    fn local_macro(&mut self, name: &proc_macro2::Ident) {
        let Some(id) = self.env.find(name) else {
            return;
        };
        for local in self.env.locals[id].needs().into_iter().chain([id]) {
            let mut mention = Mention::generated(local, Usage::Unknown, name.span());
            (mention.role, mention.indirect) = (Role::MacroArgument, true);
            self.mention(mention);
        }
    }

    /// Generated code names no local of the user's, whatever words it has in common with them.
    pub fn generated(&mut self, tokens: TokenStream) {
        for_each_ident(tokens, &mut |name| {
            let found = self.env.find(name);
            if found.is_some_and(|id| self.env.locals[id].is_generated()) {
                self.note(name, Usage::Unknown);
            }
        });
    }

    /// Notes each local among tokens that are not expressions.
    pub fn raw_tokens(&mut self, tokens: TokenStream) {
        let outer = self.opaque.replace(String::new());
        let is_quoted = std::mem::replace(&mut self.is_quoted, true);
        for site in self.env.sites.within(tokens) {
            match site.position {
                Position::Call => self.local_macro(&site.tag),
                _ => self.note(&site.tag, Usage::Unknown),
            }
        }
        (self.opaque, self.is_quoted) = (outer, is_quoted);
    }

    /// Leaves the `?` and `return` among a macro's arguments as they are, since the macro may put them
    /// in a closure of its own. The call runs in a closure too, and what leaves that is passed on.
    fn catch_exits(&mut self, call: Macro, is_whole_statement: bool) -> Option<Expr> {
        let (returns, span) = (&self.env.context.returns, call.path.span());
        let is_native = returns.completion().is_none();
        let (output, has_return) = (returns.output(), contains_word(&call.tokens, "return"));
        // No `?` can leave a function that returns a number, a tuple, a reference or nothing at all.
        let name = types::last_name(output);
        if !has_return && (name.is_none() || types::is_primitive(output)) {
            return Some(Expr::Verbatim(code!(#call)));
        }
        // In a closure its temporaries would end too soon, unless they end with it anyway.
        if (is_native && self.env.route(Goal::Return).is_none())
            || (!is_whole_statement && chains::may_leave_a_temporary(&call))
        {
            return None;
        }
        let (ty, dummy, returned) = match dummy(output) {
            Some(dummy) => (code!(#output), dummy, code!(returned)),
            None if !has_return && name.is_some_and(|it| it.ends_with("Result")) => (
                code!(__co::Result<(), _>),
                code!(__co::Ok(())),
                code!(__co::exit::failure(returned)),
            ),
            None => return None,
        };
        let mut exit = Expr::PLACEHOLDER;
        let returned = Some(Expr::Verbatim(returned));
        self.maybe(|walker| exit = walker.return_value(returned, span, "`?`"));
        let caught = Expr::Verbatim(code_at! {span=>
            match __co::exit::attempt(|value| -> #ty { *value = __co::Some(#call); #dummy }) {
                __co::Continue(value) => value,
                __co::Break(returned) => #exit,
            }
        });
        // With braces it may be a statement that has no `;`.
        Some(match call.delimiter {
            MacroDelimiter::Brace(_) => caught,
            _ => build::paren(caught, span),
        })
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
