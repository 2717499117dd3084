//! Has rustc refuse a yield or a join that would end a value with a destructor.
//!
//! The crate `coroutine-drops` says how. A local that surely still has its value is checked by its type,
//! after the arms. If a method may have taken it, the check has to follow its moves. Its binding is then
//! *watched*: it gets a block of its own, to whose end a jump leads from the yield, and is never taken.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use syn::Lifetime;

use super::tree::{Node, Watch};
use super::writer::Writer;
use crate::analyse::{Carry, Remains};
use crate::emit::Machine;
use crate::ir::LocalId;
use crate::syntax::generated_at;

/// The attribute under which the checks are errors. An `allow` on the function does not undo it.
pub fn level() -> TokenStream {
    let reason = "this value has a destructor, and would be dropped at a yield where a plain function keeps it; write `drop(..)` where it should end, after the yield to keep it or before the yield to let it go; a temporary needs a `let` first";
    code!(#[deny(tail_expr_drop_order, reason = #reason)])
}

/// A jump to the end of a watched binding's block.
pub struct Jump {
    label: Lifetime,
    /// The first yield that takes it.
    from: Option<Span>,
}

impl Jump {
    pub fn is_taken(&self) -> bool {
        self.from.is_some()
    }
}

impl Machine<'_> {
    /// The locals that `carry` leaves behind. A loop's borrowed item is only a reference.
    fn left_by(&self, carry: &Carry) -> impl Iterator<Item = (LocalId, Remains)> {
        let all = carry.dropped.iter().map(|(&id, &remains)| match remains {
            _ if remains.is_in_doubt() && self.is_resident(id) => (id, Remains::Value),
            _ => (id, remains),
        });
        all.filter(|&(id, _)| self.body.locals[id].item().is_none())
    }

    /// Each local that some yield or join leaves behind, with the most that may be left, and where.
    pub(super) fn ended(&self) -> BTreeMap<LocalId, (Remains, Span)> {
        let yields = self.plan.yields.iter();
        let yields = yields.map(|(id, carry)| (carry, Some(self.body.yields[id.0].span)));
        let mut ended = BTreeMap::new();
        for (carry, span) in yields.chain(self.plan.joins.values().map(|it| (it, None))) {
            for (id, remains) in self.left_by(carry) {
                let found = (remains, span.unwrap_or(self.body.locals[id].ident.span()));
                let known = ended.entry(id).or_insert(found);
                *known = if remains > known.0 { found } else { *known };
            }
        }
        ended
    }

    /// `arms`, followed by the checks of the locals that have `ended`, whose types are known by then.
    /// The other questions are `asked` there too.
    pub(super) fn with_checks(
        &self,
        arms: TokenStream,
        ended: &BTreeMap<LocalId, (Remains, Span)>,
        asked: &TokenStream,
    ) -> TokenStream {
        if ended.is_empty() && asked.is_empty() {
            return arms;
        }
        let checks = ended.iter().map(|(&id, &(remains, span))| {
            let (name, probe) = (self.name(id), self.alias(id, "_type"));
            let (the_yield, span) = (self.context.the_yield(span), name.span());
            let refuse = |word| {
                let question = Ident::new(word, generated_at(span));
                Some(code_at!(span=> __co::ends::refuse((&&#probe).#question());))
            };
            let (question, counted) = match remains {
                Remains::Shell => (code!(shell), None),
                Remains::Consumed => (code!(items), refuse("pointer")),
                Remains::Unsure => (code!(items), refuse("counted")),
                Remains::Value => (code!(whole), refuse("counted")),
            };
            let binding = code!(#[allow(unused)] let #name = (&&#probe).#question(););
            code!(#counted __co::ends::ends!(#the_yield; #binding);)
        });
        code! {
            #arms;
            {
                #[allow(unused_imports)]
                use __co::ends::questions::*;
                #asked
                #(#checks)*
                __co::only_for_types()
            }
        }
    }
}

impl Writer<'_> {
    /// The jumps from an exit, which is the yield at `span` or else a join.
    pub(super) fn jumps_to_watches(&mut self, carry: &Carry, span: Option<Span>) -> TokenStream {
        let machine = self.machine;
        let unsure = machine.left_by(carry).filter(|it| it.1.is_in_doubt());
        let mut labels = Vec::new();
        for (id, _) in unsure {
            // Its value may have ended with an earlier arm.
            if self.seen.has(id) {
                let name = format!("'{}", self.alias(id, "_ends"));
                let label = Lifetime::new(&name, Span::mixed_site());
                let from = span.or(Some(self.name(id).span()));
                labels.push(label.clone());
                self.open.watched.entry(id).or_insert(Jump { label, from });
            }
        }
        for (jump, written) in &mut self.open.hiding {
            jump.from.get_or_insert(span.unwrap_or(*written));
            labels.push(jump.label.clone());
        }
        code!(#(if false { break #labels; })*)
    }

    /// Notes that the statement at `span` may leave a value in its block that has no name.
    pub(super) fn open_hiding(&mut self, span: Span) {
        let label = self.fresh_label("hidden");
        self.open.hiding.push((Jump { label, from: None }, span));
    }

    /// `owner`, in a watch if there is a `jump` to one. The rest of the block is added later.
    pub(super) fn watch(
        &mut self,
        owner: Vec<Node>,
        jump: Option<Jump>,
        local: Option<LocalId>,
    ) -> Vec<Node> {
        let Some((label, Some(span))) = jump.map(|it| (it.label, it.from)) else {
            return owner;
        };
        self.notes.has_watches = true;
        let probe = local.map(|id| self.alias(id, "_type"));
        let gate = probe
            .map(|it| self.notes.questions.answer(&code!((&&#it).gate()), span))
            .into_iter();
        vec![Node::Watch(Watch {
            the_yield: self.context.the_yield(span),
            owner,
            label,
            rest: Vec::new(),
            past: None,
            gate: code!(#(#gate.value();)*),
        })]
    }
}
