//! The walk over expressions, which notes each use of a local in the order of evaluation.

use std::mem;

use proc_macro2::{Ident, TokenStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Item, Pat, Stmt, UnOp};

use super::captures::Capturing;
use super::{Resolver, Target};
use crate::ir::{Code, Event, Flow, Mention, Usage};
use crate::locals::Origin;
use crate::syntax::names::{Occurrence, context, text};
use crate::syntax::place::{Operator, Place, bare, bare_mut, is_projection};
use crate::syntax::{build, patterns};

/// The kind of closure that is being walked. Making it is what uses the locals it names.
#[derive(Clone, Copy)]
pub struct Closure {
    pub moves: bool,
    /// What to call it in an error.
    pub what: &'static str,
}

pub struct Walker<'r, 'a> {
    pub resolver: &'r mut Resolver<'a>,
    pub flow: Flow,
    /// Locals bound inside the fragment, which hide those outside.
    pub inner: Vec<Ident>,
    /// Loops and labelled blocks inside the fragment.
    pub targets: Vec<Target>,
    pub closures: Vec<Closure>,
    /// What the outermost of those closures captures.
    captured: Flow,
    pub capturing: Option<Capturing>,
    /// The unknown macro whose arguments are being walked.
    pub opaque: Option<String>,
    /// Counts changes, so that the tokens of a macro call can stay untouched if there were none.
    pub rewrites: usize,
    pub unique: bool,
}

impl<'r, 'a> Walker<'r, 'a> {
    pub fn new(resolver: &'r mut Resolver<'a>) -> Self {
        Self {
            resolver,
            flow: Vec::new(),
            inner: Vec::new(),
            targets: Vec::new(),
            closures: Vec::new(),
            captured: Vec::new(),
            capturing: None,
            opaque: None,
            rewrites: 0,
            unique: false,
        }
    }

    pub fn finish(self, tokens: TokenStream) -> Code {
        Code {
            tokens,
            flow: self.flow,
            unique: self.unique,
        }
    }

    pub fn in_closure(&self) -> bool {
        !self.closures.is_empty()
    }

    /// Notes a use of the name, and says whether it now stands for a reference to its value.
    pub fn note(&mut self, name: &Ident, steps: Vec<String>, usage: Usage) -> bool {
        let inner = self.find_inner(name);
        let local = self.resolver.scopes.find(name).filter(|_| inner.is_none());
        if let Some(local) = local {
            self.resolver.scopes.locals[local].mentioned = true;
        }
        if let Some(capturing) = &mut self.capturing {
            return capturing.note(name, inner, local, &self.resolver.scopes.locals);
        }
        if let Some(local) = local {
            self.mention(Mention {
                local,
                usage,
                steps,
                span: name.span(),
            });
        }
        local.is_some_and(|local| {
            matches!(
                self.resolver.scopes.locals[local].origin,
                Origin::Resident(_)
            )
        })
    }

    /// A binding hides an outer local unless a macro's hygiene keeps the two apart.
    fn find_inner(&self, name: &Ident) -> Option<usize> {
        let wanted = text(name);
        let namesakes = || {
            self.inner
                .iter()
                .enumerate()
                .rev()
                .filter(|(_, inner)| text(inner) == wanted)
        };
        let (innermost, _) = namesakes().next()?;
        let wanted = context(name);
        let scopes = &self.resolver.scopes;
        match namesakes().find(|(_, inner)| context(inner) == wanted) {
            Some((position, _)) => Some(position),
            None if scopes
                .find(name)
                .is_some_and(|id| context(&scopes.locals[id].ident) == wanted) =>
            {
                None
            }
            None => Some(innermost),
        }
    }

    pub fn mention(&mut self, mut mention: Mention) {
        let changes = matches!(
            mention.usage,
            Usage::Assign | Usage::Change | Usage::BorrowMut | Usage::Unknown
        );
        self.resolver.scopes.locals[mention.local].maybe_changed |=
            changes || self.opaque.is_some();
        self.resolver.scopes.locals[mention.local].named_indirectly |=
            self.in_closure() || self.opaque.is_some();
        mention.usage = match (self.closures.first(), mention.usage) {
            _ if self.opaque.is_some() => Usage::Unknown,
            (None, usage) => usage,
            (Some(closure), _) if closure.moves && mention.steps.is_empty() => Usage::Move,
            (Some(closure), _) if closure.moves => Usage::Take,
            (Some(_), Usage::Assign | Usage::Change | Usage::BorrowMut) => Usage::BorrowMut,
            (Some(_), Usage::Read | Usage::Borrow) => Usage::Borrow,
            (Some(_), Usage::Move) => Usage::Move,
            (Some(_), Usage::Take | Usage::Unknown) => Usage::Unknown,
        };
        if self.in_closure() {
            &mut self.captured
        } else {
            &mut self.flow
        }
        .push(Event::Mention(mention));
    }

    /// Walks an expression whose place, not just its value, is used.
    pub fn place(&mut self, expr: &mut Expr, usage: Usage) {
        let steps = Place::of(expr).map(|place| place.steps).unwrap_or_default();
        let usage = match usage {
            Usage::Assign if !steps.is_empty() => Usage::Change,
            Usage::Move if steps.iter().any(|step| step == "[]") => Usage::Read,
            Usage::Move if !steps.is_empty() => Usage::Take,
            other => other,
        };
        self.place_root(expr, steps, usage);
    }

    fn place_root(&mut self, expr: &mut Expr, steps: Vec<String>, usage: Usage) {
        match bare_mut(expr) {
            Expr::Field(field) => self.place_root(&mut field.base, steps, usage),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.place_root(&mut unary.expr, steps, usage)
            }
            Expr::Index(index) => {
                self.place_root(&mut index.expr, steps, usage);
                self.visit_expr_mut(&mut index.index);
            }
            Expr::Path(path) => {
                let Some(name) = path
                    .path
                    .get_ident()
                    .filter(|_| path.qself.is_none())
                    .cloned()
                else {
                    return;
                };
                let (span, read_only) = (name.span(), &self.resolver.read_only);
                let is_read_only =
                    !read_only.is_empty() && read_only.contains(&Occurrence::at(&name, span));
                let reference = match self.note(&name, steps, usage) {
                    true => build::name(name),
                    false if is_read_only => build::reference(build::name(name), false, span),
                    false => return,
                };
                self.rewrites += 1;
                *expr = build::paren(build::deref(reference, span), span);
            }
            value => self.visit_expr_mut(value),
        }
    }

    /// What is matched against `pat`, or against several patterns.
    pub fn scrutinee(&mut self, expr: &mut Expr, pat: Option<&Pat>) {
        self.place(
            expr,
            match pat {
                Some(pat) if patterns::single_name(pat).is_some() => Usage::Move,
                Some(pat) if matches!(patterns::untyped(pat), Pat::Wild(_)) => Usage::Read,
                _ => Usage::Unknown,
            },
        );
    }

    pub fn bind(&mut self, pat: &Pat) {
        self.inner.extend(
            patterns::bindings(pat)
                .into_iter()
                .map(|binding| binding.ident),
        );
    }

    pub fn arm_pattern(&mut self, pat: &mut Pat) {
        let (pat, guard) = patterns::split_guard(pat);
        self.bind(pat);
        guard
            .into_iter()
            .for_each(|guard| self.visit_expr_mut(guard));
    }

    /// The flow of `walk` alone, in a scope of its own.
    pub fn apart(&mut self, walk: impl FnOnce(&mut Self)) -> Flow {
        let (outer, bound) = (mem::take(&mut self.flow), self.inner.len());
        walk(self);
        self.inner.truncate(bound);
        mem::replace(&mut self.flow, outer)
    }

    /// Walks code that may or may not run.
    pub fn maybe(&mut self, walk: impl FnOnce(&mut Self)) {
        let way = self.apart(walk);
        self.flow.push(Event::Either(vec![way, Vec::new()]));
    }

    pub fn closure(&mut self, closure: Closure, walk: impl FnOnce(&mut Self)) {
        self.unique = true;
        self.closures.push(closure);
        self.apart(walk);
        self.closures.pop();
        if !self.in_closure() {
            self.flow.append(&mut self.captured);
        }
    }

    fn assignee(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. })
            | Expr::Call(syn::ExprCall { args: elems, .. }) => {
                elems.iter_mut().for_each(|part| self.assignee(part))
            }
            Expr::Struct(parts) => parts
                .fields
                .iter_mut()
                .for_each(|part| self.assignee(&mut part.expr)),
            place => self.place(place, Usage::Assign),
        }
    }

    fn binary(&mut self, binary: &mut syn::ExprBinary) {
        let (left, right) = (&mut *binary.left, &mut *binary.right);
        match Operator::of(&binary.op) {
            Operator::Arithmetic => [left, right]
                .into_iter()
                .for_each(|operand| self.visit_expr_mut(operand)),
            Operator::Comparison => [left, right]
                .into_iter()
                .for_each(|operand| self.place(operand, Usage::Read)),
            Operator::Compound => {
                self.visit_expr_mut(right);
                self.place(left, Usage::Change);
            }
            Operator::Lazy => {
                self.visit_expr_mut(left);
                // Not `maybe`: what a `let` on the right binds stays in scope.
                let before = mem::take(&mut self.flow);
                self.visit_expr_mut(right);
                let way = mem::replace(&mut self.flow, before);
                self.flow.push(Event::Either(vec![way, Vec::new()]));
            }
        }
    }
}

impl VisitMut for Walker<'_, '_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if is_projection(expr) || matches!(bare(expr), Expr::Path(_)) {
            return self.place(expr, Usage::Move);
        }
        match expr {
            Expr::Assign(assign) => {
                self.visit_expr_mut(&mut assign.right);
                self.assignee(&mut assign.left);
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Reference(borrow) => {
                self.place(
                    &mut borrow.expr,
                    if borrow.mutability.is_some() {
                        Usage::BorrowMut
                    } else {
                        Usage::Borrow
                    },
                );
            }
            Expr::RawAddr(address) => self.place(&mut address.expr, Usage::Unknown),
            Expr::Call(syn::ExprCall {
                func: callee, args, ..
            })
            | Expr::MethodCall(syn::ExprMethodCall {
                receiver: callee,
                args,
                ..
            }) => {
                self.place(callee, Usage::Unknown);
                args.iter_mut()
                    .for_each(|argument| self.visit_expr_mut(argument));
            }
            Expr::Struct(literal) => {
                literal
                    .fields
                    .iter_mut()
                    .for_each(|field| self.visit_field_value_mut(field));
                literal
                    .rest
                    .iter_mut()
                    .for_each(|base| self.place(base, Usage::Take));
            }
            Expr::Let(test) => {
                self.scrutinee(
                    &mut test.expr,
                    Some(&test.pat)
                        .filter(|pat| !patterns::bindings(pat).is_empty())
                        .map(|pat| &**pat),
                );
                self.bind(&test.pat);
            }
            Expr::Closure(closure) => {
                self.closure(
                    Closure {
                        moves: closure.capture.is_some(),
                        what: "a closure",
                    },
                    |walker| {
                        closure.inputs.iter().for_each(|input| walker.bind(input));
                        walker.visit_expr_mut(&mut closure.body);
                    },
                );
            }
            Expr::Async(future) => {
                let closure = Closure {
                    moves: future.capture.is_some(),
                    what: "an `async` block",
                };
                self.closure(closure, |walker| walker.visit_block_mut(&mut future.block));
            }
            Expr::Const(constant) => {
                let closure = Closure {
                    moves: false,
                    what: "a `const` block",
                };
                self.closure(closure, |walker| {
                    walker.visit_block_mut(&mut constant.block)
                });
            }
            Expr::Await(wait) if !self.in_closure() => {
                let message = "`.await` needs an `async` function; to wait for a future here, write `yield_!(future(..))`";
                self.resolver.errors.on(wait.await_token, message);
            }
            Expr::Yield(keyword) => {
                self.resolver.errors.on(
                    keyword.yield_token,
                    "`yield` is not stable Rust; write `yield_!(..)`",
                );
            }
            Expr::Macro(_) => self.call(expr),
            Expr::Verbatim(tokens) => self.generated(tokens.clone()),
            _ => self.control(expr),
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.visit_expr_mut(&mut field.expr);
        if !matches!(field.expr, Expr::Path(_)) {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let bound = self.inner.len();
        block
            .stmts
            .iter_mut()
            .for_each(|stmt| self.visit_stmt_mut(stmt));
        self.inner.truncate(bound);
    }

    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        let Stmt::Local(local) = stmt else {
            return visit_mut::visit_stmt_mut(self, stmt);
        };
        if let Some(init) = &mut local.init {
            self.scrutinee(&mut init.expr, Some(&local.pat));
            if let Some((_, otherwise)) = &mut init.diverge {
                self.maybe(|walker| {
                    walker.visit_expr_mut(otherwise);
                    walker.flow.push(Event::Panic);
                });
            }
        }
        self.inner.extend(
            patterns::let_bindings(&local.pat)
                .into_iter()
                .map(|binding| binding.ident),
        );
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        self.unique |= !matches!(item, Item::Use(_) | Item::Const(_));
        self.resolver.check_item(item);
        if let Item::Macro(definition) = item {
            self.raw_tokens(definition.mac.tokens.clone());
        }
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
