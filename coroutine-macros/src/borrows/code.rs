//! The code for a borrow that is taken again. `coroutine_core::__private::cursor` has its types.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident};
use syn::{Expr, RangeLimits, Type};

use super::Walk;
use super::facts::Way;
use super::recipe::{Access, Adapter, Place, Recipe, Step};
use crate::front::context::Context;
use crate::ir::locals::{Local, Locals};
use crate::syntax::generated_at;
use crate::syntax::place::bare;

pub struct Rewritten {
    /// Replaces the user's statement.
    pub start: TokenStream,
    /// Binds the data again.
    pub again: TokenStream,
    /// For a machine with a name.
    pub cursor_type: Option<Type>,
}

/// The code for one part of a recipe.
struct Part {
    walk: TokenStream,
    ty: TokenStream,
    data: TokenStream,
}

struct Writer<'w> {
    /// The root of each place that is yet to be written, and the way from it.
    places: Box<dyn Iterator<Item = (Option<&'w Local>, &'w Way)> + 'w>,
    /// Whether a borrow that could be held is rebuilt anyway, since a derive needs that.
    insists: bool,
    /// The path of the runtime's module, for use outside the function's body.
    module: TokenStream,
    span: Span,
    /// The statements that evaluate each argument, in the user's order.
    evaluations: Vec<TokenStream>,
    /// The arguments that it takes to borrow the data.
    kept: Vec<Ident>,
    verdicts: Vec<TokenStream>,
}

pub fn write(walk: &Walk, ways: &[Way], locals: &Locals, context: &Context) -> Rewritten {
    let (cursor, source) = (&locals[walk.cursor].ident, &locals[walk.source].ident);
    let (span, private) = (cursor.span(), &context.args.private);
    let roots = walk.roots.iter().map(|root| root.map(|id| &locals[id]));
    let mut writer = Writer {
        places: Box::new(roots.zip(ways)),
        insists: context.needs_own_cursors(),
        module: code!(#private::cursor),
        span,
        evaluations: Vec::new(),
        kept: Vec::new(),
        verdicts: Vec::new(),
    };
    let Part {
        walk: place,
        ty,
        data,
    } = writer.part(&walk.recipe);
    let Writer {
        evaluations,
        kept,
        verdicts,
        module,
        ..
    } = writer;
    let (verdict, others, written) = (&verdicts[0], &verdicts[1..], &walk.written);

    let arguments = (!kept.is_empty()).then(|| code!(let (#(#kept,)*) = #cursor.arguments();));
    let again = code_at! {span=>
        let mut #source = if #cursor.rebuilds() {
            #cursor.assume_rebuilt();
            #arguments
            __co::Some(#data)
        } else {
            __co::None
        };
    };
    let binding = walk.binding.iter().map(|(_, head)| head);
    let start = code_at! {span=>
        let choice = __co::cursor::Choice::UNKNOWN;
        let mut #cursor = if choice.rebuilds() {
            choice.assume_rebuilt();
            #(#evaluations)*
            if false {
                __co::only_for_types();
                choice.is(#verdict #(.beside(#others))*);
            }
            choice.rebuilt((#(#kept,)*), #place)
        } else {
            choice.assume_held();
            choice.held(#written)
        };
        #again
        #(#binding = __co::Option::unwrap(#cursor.advance(&mut #source));)*
    };
    let indices = kept.iter().map(|_| code!(usize));
    let cursor_type = code!(#module::Rebuilding<(#(#indices,)*), #ty>);
    Rewritten {
        start,
        again,
        cursor_type: context
            .args
            .name
            .is_some()
            .then_some(Type::Verbatim(cursor_type)),
    }
}

impl Writer<'_> {
    fn part(&mut self, recipe: &Recipe) -> Part {
        let (module, span) = (self.module.clone(), self.span);
        let (make, name, parts, count) = match recipe {
            Recipe::Source(place, access) => return self.source(place, access),
            Recipe::Range(range) => return self.range(range),
            Recipe::Zip(a, b) => ("Zip", "Zip", vec![a, b], None),
            Recipe::Chain(a, b) => ("chain", "Chain", vec![a, b], None),
            Recipe::Adapted(inner, adapter) => match adapter {
                Adapter::Enumerate => ("enumerate", "Enumerate", vec![inner], None),
                Adapter::Rev => ("Rev", "Rev", vec![inner], None),
                Adapter::Copied => ("Copied", "Copied", vec![inner], None),
                Adapter::Cloned => ("Cloned", "Cloned", vec![inner], None),
                Adapter::Skip(count) => ("Skip", "Skip", vec![inner], Some(count)),
                Adapter::Take(count) => ("Take", "Take", vec![inner], Some(count)),
                Adapter::StepBy(step) => ("step_by", "StepBy", vec![inner], Some(step)),
            },
        };
        let parts: Vec<_> = parts.into_iter().map(|it| self.part(it)).collect();
        let count = count.map(|count| self.evaluate(count).into_token_stream());
        let walks = parts.iter().map(|part| &part.walk).chain(&count);
        let (types, data) = (
            parts.iter().map(|it| &it.ty),
            parts.iter().map(|it| &it.data),
        );
        let (make, name) = (Ident::new(make, span), Ident::new(name, span));
        Part {
            walk: code_at!(span=> __co::cursor::walk::#make(#(#walks),*)),
            ty: code!(#module::walk::#name<#(#types),*>),
            data: match &parts[..] {
                [only] => only.data.clone(),
                _ => code!((#(#data),*)),
            },
        }
    }

    /// Under `name =` it is taken to count in `usize`, unless a literal in it says otherwise.
    fn range(&mut self, range: &syn::ExprRange) -> Part {
        let (module, span) = (self.module.clone(), self.span);
        let (make, name) = match (&range.end, range.limits) {
            (None, _) => (code!(endless), code!(walk::Endless)),
            (_, RangeLimits::HalfOpen(_)) => (code!(range), code!(Range)),
            (_, RangeLimits::Closed(_)) => (code!(inclusive), code!(Inclusive)),
        };
        let suffix = |bound: &Option<Box<Expr>>| match bare(bound.as_deref()?) {
            Expr::Lit(it) if !it.lit.suffix().is_empty() => {
                Some(format_ident!("{}", it.lit.suffix()))
            }
            _ => None,
        };
        let number = suffix(&range.start).or(suffix(&range.end));
        let number = number.unwrap_or_else(|| format_ident!("usize"));
        let range = self.evaluate(&Expr::Range(range.clone()));
        Part {
            walk: code_at!(span=> __co::cursor::walk::#make(#range)),
            ty: code!(#module::walk::Numbers<#module::#name<#number>, #number>),
            data: code!(()),
        }
    }

    fn source(&mut self, place: &Place, access: &Access) -> Part {
        let (module, span) = (self.module.clone(), self.span);
        let mut verdict = code_at!(span=> __co::cursor::rebuild());
        let is_entered = !matches!(access, Access::Whole { .. });
        let place = self.place(place, is_entered, &mut verdict);
        let borrow = |mutable: &bool| match mutable {
            true => code_at!(span=> &mut #place),
            false => code_at!(span=> &#place),
        };
        let items = match access {
            Access::Whole { mutable, ty } => {
                let (borrow, ty) = (borrow(mutable), ty.iter());
                code_at!(span=> __co::cursor::one #(::<#ty>)* (#borrow))
            }
            Access::Elements { mutable } => {
                let borrow = borrow(mutable);
                code_at!(span=> __co::IntoIterator::into_iter(#borrow))
            }
            Access::Iter(method) | Access::Cut(method, _) => code_at!(span=> #place.#method()),
            Access::Slice(method) => {
                code_at!(span=> __co::IntoIterator::into_iter(#place.#method()))
            }
            Access::Counted(method, size) => {
                let size = size.as_deref().map(|size| self.keep(size));
                code_at!(span=> #place.#method(#size))
            }
        };
        verdict.extend(match access {
            Access::Whole { .. } => TokenStream::new(),
            Access::Elements { .. } | Access::Iter(_) => {
                code!(.is_list_iterator(&#items).required())
            }
            Access::Slice(_) => {
                code!(.is_list(&#place).required().is_list_iterator(&#items).required())
            }
            Access::Counted(..) => {
                code!(.is_list(&#place).required().is_standard_iterator(&#items).required())
            }
            Access::Cut(..) => {
                code!(.is_text(&#place).required().is_standard_iterator(&#items).required())
            }
        });
        self.verdicts.push(verdict);
        let Access::Cut(_, cut) = access else {
            return Part {
                walk: code_at!(span=> __co::cursor::walk::list()),
                ty: code!(#module::walk::List),
                data: code_at!(span=> __co::cursor::walk::source(#items)),
            };
        };
        let cut = Ident::new(cut, span);
        Part {
            walk: code_at!(span=> __co::cursor::walk::text::<__co::cursor::walk::#cut>()),
            ty: code!(#module::walk::Text<#module::walk::#cut>),
            data: code_at!(span=> __co::cursor::walk::borrowed(&#place)),
        }
    }

    /// The place with its indices evaluated, and the questions about each step of the way. If it
    /// `is_entered`, what it points to is borrowed, rather than the place itself.
    fn place(&mut self, place: &Place, is_entered: bool, verdict: &mut TokenStream) -> TokenStream {
        let (root, way) = self
            .places
            .next()
            .map_or((None, Way::default()), |(root, way)| (root, *way));
        let (span, mut path, mut depth) = (self.span, place.base.to_token_stream(), 0);
        // A borrow that is itself rebuilt cannot be held, and neither can a view.
        let mut is_short_lived = root.is_some_and(Local::may_be_rebuilt);
        let steps = place.steps.iter().map(Some);
        for step in steps.chain(is_entered.then_some(None)) {
            if !is_short_lived {
                verdict.extend(self.about_references(&path, root, way, depth));
            }
            is_short_lived = matches!(step, Some(Step::View(_)))
                || (is_short_lived && matches!(step, Some(Step::ReadOnly)));
            depth += usize::from(matches!(step, Some(Step::Field(_) | Step::Index(_))));
            path = match step {
                None => break,
                Some(Step::Field(member)) => code_at!(span=> #path.#member),
                Some(Step::Deref) => code_at!(span=> (*#path)),
                Some(Step::ReadOnly) => code_at!(span=> (*&#path)),
                Some(Step::View(method)) if method.to_string().ends_with("slice") => {
                    verdict.extend(code!(.is_list(&#path).required()));
                    code_at!(span=> (*#path.#method()))
                }
                Some(Step::View(method)) => {
                    verdict.extend(code!(.is_text(&#path).required()));
                    code_at!(span=> (*#path.#method()))
                }
                Some(Step::Index(index)) => {
                    verdict.extend(code!(.is_list(&#path).required()));
                    let index = self.index(index);
                    // Indexing comes first, since it may settle the index's type.
                    let element = code_at!(span=> #path[#index]);
                    verdict.extend(code!(.is_index({ let _ = &#element; &(#index) }).required()));
                    element
                }
            };
        }
        path
    }

    /// What it means for the borrow if `path`, which is `depth` steps from the root, is a reference.
    fn about_references(
        &self,
        path: &TokenStream,
        root: Option<&Local>,
        way: Way,
        depth: usize,
    ) -> TokenStream {
        let is_whole = crate::syntax::tokens::is_one_word(path);
        let can_change = root.is_some_and(|root| {
            root.mutable || (!is_whole && root.shape != crate::ir::locals::Shape::SharedRef)
        });
        let mut questions = TokenStream::new();
        if way.touched_from.is_some_and(|from| from <= depth) {
            questions.extend(match (can_change, way.named_by_macro) {
                (true, true) => code!(.is_reference(&#path).forbidden()),
                (true, false) => code!(.is_shared(&#path).forbidden()),
                (false, _) => code!(.is_shared_behind(&#path).forbidden()),
            });
        }
        questions.extend(match (self.insists, way.is_given_up) {
            (true, _) => TokenStream::new(),
            (false, true) => code!(.is_reference(&#path).may_hold()),
            (false, false) => code!(.is_shared(&#path).may_hold()),
        });
        questions
    }

    /// A range keeps its bounds, since not every kind of range can be copied and saved.
    fn index(&mut self, index: &Expr) -> TokenStream {
        let Expr::Range(syn::ExprRange {
            start, limits, end, ..
        }) = bare(index)
        else {
            return match self.keep(index) {
                literal @ Expr::Lit(_) => code!(#literal),
                kept => code!(__co::Clone::clone(&#kept)),
            };
        };
        let [start, end] = [start, end].map(|bound| bound.as_deref().map(|bound| self.keep(bound)));
        code!(#start #limits #end)
    }

    fn keep(&mut self, argument: &Expr) -> Expr {
        let value = self.evaluate(argument);
        self.kept
            .extend(crate::syntax::place::single_name(&value).cloned());
        value
    }

    /// A literal stays as it is, and anything else gets a name.
    fn evaluate(&mut self, argument: &Expr) -> Expr {
        if let literal @ Expr::Lit(_) = bare(argument) {
            return literal.clone();
        }
        let name = format_ident!(
            "argument{}",
            self.evaluations.len() + 1,
            span = generated_at(self.span)
        );
        self.evaluations.push(code!(let #name = #argument;));
        crate::syntax::build::name(name)
    }
}
