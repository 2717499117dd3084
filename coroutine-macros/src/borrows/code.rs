//! The code for a borrow that is taken again. `coroutine_core::__private::cursor` has its types.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident};
use syn::{Expr, RangeLimits, Type};

use super::Way;
use crate::front::Context;
use crate::ir::{FirstValue, Local, Locals, Shape, Style, Walk};
use crate::syntax::place::{Step, bare, bounds, literal, single_name};
use crate::syntax::recipe::{Access, Gives, Recipe, Source};
use crate::syntax::{build, generated_at, tokens, types};

pub struct Rewritten {
    /// Replaces the user's statement.
    pub start: TokenStream,
    /// Binds the data again.
    pub again: TokenStream,
    /// For a machine with a name.
    pub cursor_type: Option<Type>,
}

/// The code for one part of a recipe: its walk, the type of that, and the data that it is a place in.
struct Part(TokenStream, TokenStream, TokenStream);

struct RecipeWriter<'w> {
    /// The root of each source that is yet to be written, and the way from it.
    roots: Box<dyn Iterator<Item = (Option<&'w Local>, Way)> + 'w>,
    /// The path of the runtime's module, for use outside the function's body.
    module: TokenStream,
    span: Span,
    /// The statements that evaluate each argument, in the user's order.
    evaluations: Vec<TokenStream>,
    /// The arguments that it takes to borrow the data.
    kept: Vec<Ident>,
    /// Whether the source leaves it open that some type is not a standard one.
    is_in_doubt: bool,
    /// Whether the data may be a map, and whether the source spells the type of one.
    opens: bool,
    has_a_map: bool,
}

/// Unless it `may_hold` the iterator as written, a type that is not a standard one is an error.
pub fn write(
    walk: &Walk,
    ways: &[Way],
    may_hold: bool,
    locals: &Locals,
    context: &Context,
) -> Option<Rewritten> {
    let (cursor, source) = (&locals[walk.cursor].ident, &locals[walk.source].ident);
    let (span, private) = (cursor.span(), &context.args.private);
    let roots = walk.roots.iter().map(|root| root.map(|id| &locals[id]));
    let mut writer = RecipeWriter {
        roots: Box::new(roots.zip(ways.iter().copied())),
        module: code!(#private::cursor),
        span,
        evaluations: Vec::new(),
        kept: Vec::new(),
        is_in_doubt: false,
        opens: false,
        has_a_map: false,
    };
    let Part(inner, ty, data) = writer.part(&walk.recipe()?);
    let (evaluations, kept, module) = (&writer.evaluations, &writer.kept, &writer.module);
    let indices = kept.iter().map(|_| code!(usize));
    let first = match walk.is_counted() {
        true => code_at!(span=> whole(#inner)),
        false => code_at!(span=> with(#inner, (#(#kept,)*))),
    };
    let ty = match walk.is_counted() && !writer.has_a_map {
        true => code!(Count<#ty>),
        false => code!(Rebuilding<(#(#indices,)*), #ty>),
    };
    let (first, written) = (code_at!(span=> __co::cursor::walk::#first), &walk.written);
    let start = match writer.is_in_doubt && may_hold {
        true => code_at! {span=>
            let choice = __co::cursor::Choice::UNKNOWN;
            let mut #cursor = if choice.rebuilds() {
                choice.assume_rebuilt();
                #(#evaluations)*
                choice.rebuilt(#first)
            } else {
                choice.held(#written)
            };
        },
        false => code_at!(span=> #(#evaluations)* let mut #cursor = __co::cursor::rebuild(#first);),
    };
    let data = match writer.opens {
        true => code_at!(span=> { use __co::cursor::walk::{NoMap as _, Open as _}; #data }),
        false => data,
    };
    let again = code_at!(span=> let mut #source = #cursor.again(|(#(#kept,)*)| #data););
    let element = match &walk.style {
        Style::Element(.., head) => {
            code_at!(span=> #head = __co::Option::unwrap(#cursor.advance(&mut #source));)
        }
        _ => TokenStream::new(),
    };
    let cursor_type = Type::Verbatim(code!(#module::Cursor<#module::walk::#ty>));
    Some(Rewritten {
        start: code!(#start #again #element),
        again,
        cursor_type: context.args.name.as_ref().map(|_| cursor_type),
    })
}

impl RecipeWriter<'_> {
    fn part(&mut self, recipe: &Recipe<'_>) -> Part {
        let (module, span) = (self.module.clone(), self.span);
        let (method, parts, count) = match recipe {
            Recipe::Source(source) => return self.source(source),
            Recipe::Range(range) => return self.range(range),
            Recipe::Joined(first, method, second) => (method, vec![first, second], None),
            Recipe::Adapted(inner, method, count) => (method, vec![inner], *count),
        };
        let parts: Vec<_> = parts.into_iter().map(|it| self.part(it)).collect();
        let count = count.map(|count| self.evaluate(count).into_token_stream());
        let walks = parts.iter().map(|part| &part.0).chain(&count);
        let (types, data) = (parts.iter().map(|it| &it.1), parts.iter().map(|it| &it.2));
        let method = method.to_string();
        let name = Ident::new(&crate::syntax::names::camel_case(&method), span);
        // Those with a count of their own have a function that starts it.
        let make = match &*method {
            "chain" | "enumerate" | "step_by" => Ident::new(&method, span),
            _ => name.clone(),
        };
        let data = match &parts[..] {
            [only] => only.2.clone(),
            _ => code!((#(#data),*)),
        };
        let walk = code_at!(span=> __co::cursor::walk::#make(#(#walks),*));
        Part(walk, code!(#module::walk::#name<#(#types),*>), data)
    }

    /// Under `name =` it is taken to count in `usize`, unless a literal in it says otherwise.
    fn range(&mut self, range: &syn::ExprRange) -> Part {
        let (module, span) = (self.module.clone(), self.span);
        let (make, name) = match (&range.end, range.limits) {
            (None, _) => (code!(endless), code!(walk::Endless)),
            (_, RangeLimits::HalfOpen(_)) => (code!(range), code!(Range)),
            (_, RangeLimits::Closed(_)) => (code!(range), code!(Inclusive)),
        };
        let mut suffixes = bounds(range).filter_map(|it| Some(literal(bare(it))?.suffix()));
        let number = suffixes.find(|it| !it.is_empty()).unwrap_or("usize");
        let number = format_ident!("{number}");
        let range = self.evaluate(&Expr::Range(range.clone()));
        let walk = code_at!(span=> __co::cursor::walk::#make(#range));
        let ty = code!(#module::walk::Numbers<#module::#name<#number>, #number>);
        Part(walk, ty, code!(()))
    }

    fn source(&mut self, source: &Source<'_>) -> Part {
        let (module, span) = (self.module.clone(), self.span);
        let (root, way) = self.roots.next().unwrap_or_default();
        let is_near = |step: &Step<'_>| matches!(step, Step::View(_));
        let is_list = root.is_some_and(Local::is_list) && source.steps.iter().all(is_near);
        self.is_in_doubt |= !is_list;

        let (mut claims, mut paths) = (Vec::new(), Vec::new());
        let place = self.place(source, &mut claims, &mut paths);
        let borrow = match source.is_mutable() {
            true => code_at!(span=> &mut #place),
            false => code_at!(span=> &#place),
        };
        let (mut asked, mut gives) = (code!(#place), None);
        let items = match source.access {
            Access::Once { ty, .. } => {
                let ty = ty.iter();
                code_at!(span=> __co::cursor::one #(::<#ty>)* (#borrow))
            }
            Access::Elements { .. } => {
                gives = Some(Gives::Elements);
                code_at!(span=> __co::IntoIterator::into_iter(#borrow))
            }
            Access::Itself => {
                asked = code!(());
                code_at!(span=> __co::IntoIterator::into_iter(#place))
            }
            Access::Method(method, Gives::Slice, _) => {
                claims.push(code!(__co::cursor::is_list(&#place)));
                code_at!(span=> __co::IntoIterator::into_iter(#place.#method()))
            }
            Access::Method(method, what, size) => {
                gives = Some(what);
                let size = size.map(|size| self.keep(size));
                code_at!(span=> #place.#method(#size))
            }
        };
        let last = code!(__co::cursor::iterates(__co::cursor::place(&#asked), #items));
        let question = (claims.iter()).rfold(last, |rest, claim| code!((#claim, #rest)));
        let mut walk = match is_list && claims.is_empty() && gives != Some(Gives::Halves) {
            true => code_at!(span=> __co::cursor::over(|| #items)),
            false => code_at!(span=> __co::cursor::ask(|| #question).walk()),
        };
        let doubt = |(depth, path)| may_lead_elsewhere(root?, way, depth, &path);
        for claim in paths.into_iter().filter_map(doubt) {
            self.is_in_doubt = true;
            walk = code_at!(span=> __co::cursor::ask(|| #claim).rules_out(#walk));
        }

        let mut ty = code!(#module::walk::List);
        let data = match (gives, source.access) {
            (Some(Gives::Pieces(cut)), _) => {
                let cut = Ident::new(cut, span);
                ty = code!(#module::walk::Text<#module::walk::#cut>);
                code_at!(span=> __co::cursor::borrowed(&#place))
            }
            (Some(Gives::Elements | Gives::Halves), access) if !is_list => {
                self.opens = true;
                let is_whole = |step: &Step<'_>| matches!(step, Step::Deref);
                let spelt = root.and_then(|it| it.ty.as_ref());
                let spelt = spelt.filter(|_| source.steps.iter().all(is_whole));
                if let Some(keys) = spelt.and_then(|it| map_walk(it, access, &module)) {
                    (ty, self.has_a_map) = (keys, true);
                }
                let suffix = if source.is_mutable() { "_mut" } else { "" };
                let open = format_ident!("__open{suffix}", span = span);
                match access {
                    Access::Method(method, ..) => {
                        code_at!(span=> #place.#open().source(|it| it.#method()))
                    }
                    _ => code_at!(span=> (#borrow).#open().source(__co::IntoIterator::into_iter)),
                }
            }
            _ => code_at!(span=> __co::cursor::walk::source(#items)),
        };
        Part(walk, ty, data)
    }

    /// The place with its indices evaluated. What its types have to be is added to `claims`, and each
    /// place on the way that may hold a reference to `paths`, with its number of fields and indices.
    fn place(
        &mut self,
        source: &Source<'_>,
        claims: &mut Vec<TokenStream>,
        paths: &mut Vec<(usize, TokenStream)>,
    ) -> TokenStream {
        let (span, mut path, mut depth) = (self.span, source.base.to_token_stream(), 0);
        paths.push((0, path.clone()));
        for step in &source.steps {
            path = match *step {
                Step::Field(member) => code_at!(span=> #path.#member),
                Step::Deref => code_at!(span=> (*#path)),
                Step::View(method) => {
                    claims.push(match method.to_string().ends_with("slice") {
                        true => code!(__co::cursor::is_list(&#path)),
                        false => code!(__co::cursor::is_text(&#path)),
                    });
                    path = code_at!(span=> (*#path.#method()));
                    continue;
                }
                Step::Index(index) => {
                    let index = self.index(index);
                    // Indexing comes first, since it may settle the index's type.
                    claims.push(code!(__co::cursor::is_list(&#path)));
                    claims
                        .push(code!({ let _ = &#path[#index]; __co::cursor::is_index(&(#index)) }));
                    code_at!(span=> #path[#index])
                }
            };
            depth += usize::from(matches!(step, Step::Field(_) | Step::Index(_)));
            paths.push((depth, path.clone()));
        }
        // A `let` borrows the last place itself, and not what that points to.
        if matches!(source.access, Access::Once { .. }) {
            paths.pop();
        }
        path
    }

    /// A range keeps its bounds, since not every kind of range can be copied and saved.
    fn index(&mut self, index: &Expr) -> TokenStream {
        let Expr::Range(range) = bare(index) else {
            return match self.keep(index) {
                literal @ Expr::Lit(_) => code!(#literal),
                kept => code!(__co::Clone::clone(&#kept)),
            };
        };
        let mut keep = |bound: &Option<Box<Expr>>| Some(self.keep(bound.as_ref()?));
        let (start, limits, end) = (keep(&range.start), range.limits, keep(&range.end));
        code!(#start #limits #end)
    }

    fn keep(&mut self, argument: &Expr) -> Expr {
        let value = self.evaluate(argument);
        self.kept.extend(single_name(&value).cloned());
        value
    }

    /// A literal stays as it is, and anything else gets a name.
    fn evaluate(&mut self, argument: &Expr) -> Expr {
        if let literal @ Expr::Lit(_) = bare(argument) {
            return literal.clone();
        }
        let number = self.evaluations.len() + 1;
        let name = format_ident!("argument{number}", span = generated_at(self.span));
        self.evaluations.push(code!(let #name = #argument;));
        build::name(name)
    }
}

/// The type of the walk over `ty`, if that is a standard map or set.
fn map_walk(ty: &Type, access: Access<'_>, module: &TokenStream) -> Option<TokenStream> {
    if let Type::Reference(reference) = types::bare(ty) {
        return map_walk(&reference.elem, access, module);
    }
    let (name, key) = (types::last_name(ty)?, types::first_argument(ty)?);
    let part = match access {
        _ if FirstValue::of_type(&name) != FirstValue::Map => return None,
        _ if name.ends_with("Set") => code!(Key),
        Access::Method(method, ..) if method == "keys" => code!(Key),
        Access::Method(_, Gives::Halves, _) => code!(Value),
        _ => code!(Both),
    };
    Some(code!(#module::walk::Keys<#key, #module::walk::#part>))
}

/// The claim under which the body could point `path` elsewhere, as `parser.skip()` may `parser.input`.
fn may_lead_elsewhere(
    root: &Local,
    way: Way,
    depth: usize,
    path: &TokenStream,
) -> Option<TokenStream> {
    let is_root = tokens::is_one_word(path);
    if way.touched_from? > depth || (is_root && (root.is_list() || !root.is_plain())) {
        return None;
    }
    let can_change = root.mutable || (!is_root && root.shape != Shape::SharedRef);
    Some(match (can_change, way.is_named_by_a_macro) {
        (true, true) => code!(__co::cursor::is_reference(&#path)),
        (true, false) => code!(__co::cursor::is_shared(&#path)),
        (false, _) => code!(__co::cursor::is_shared_behind(&#path)),
    })
}
