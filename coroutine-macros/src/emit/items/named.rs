//! `name = Door`: a struct around the state, whose field types are all spelt out.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{GenericParam, Generics, parse_quote};

use super::{bounds, function};
use crate::emit::Machine;
use crate::emit::arms::{body, lints};
use crate::emit::layout::Content;
use crate::errors::Errors;
use crate::front::{Args, Derive, Signature};
use crate::ir::{Operand, Origin};
use crate::syntax::names::text;
use crate::syntax::types;

/// Refuses, and removes, a `name =` that this function cannot have.
pub fn check_name(args: &mut Args, signature: &Signature, has_body: bool, errors: &mut Errors) {
    let Some(name) = &args.name else { return };
    let types = signature.stored.iter().map(|stored| &stored.ty);
    if signature.receiver.is_some() || !has_body {
        errors.on(name, "`name =` defines a type, which only a free function can do; move this out of its `impl` or `trait`");
    } else if let Some(ty) = (types.chain([&signature.output])).find(|ty| !types::is_complete(ty)) {
        errors.on(ty, "under `name =` this type must be spelt out; use a type parameter in place of `impl Trait`");
    } else {
        return;
    }
    args.name = None;
}

impl Machine<'_> {
    fn field_type(&self, content: Content, errors: &mut Errors) -> TokenStream {
        let (id, is_operand) = match content {
            Content::Local(local) => (local, false),
            Content::Waiting(id) => match self.body.yields[id.0].operand {
                Operand::Local(local) => (local, true),
                Operand::Constant(_) | Operand::Polled => return quote!(()),
            },
        };
        let (local, private) = (&self.body.locals[id], &self.context.args.private);
        let name = &local.ident;
        let in_its_field = |ty| match self.layout.unheld.contains(&id) {
            true => quote!(#private::Ignored<#private::Unheld<#ty>>),
            false => ty,
        };
        let advice = match (&local.origin, local.ty.as_ref().filter(|ty| types::is_complete(ty))) {
            (Origin::Item(_), _) => return in_its_field(quote!(#private::cursor::Rebuilt)),
            (_, Some(ty)) => return in_its_field(self.untagged(ty.to_token_stream())),
            (Origin::User, None) => format!("`{name}` is held over a yield, so its type must be spelt out, as in `let {name}: Type = ..`"),
            _ if is_operand => "this is stored while it runs, so its type must be spelt out; bind it first, as in `let inner: Type = ..;`".into(),
            _ if local.is_cursor() => {
                "the type of this loop's iterator must be spelt out; give a bound of the range a type, as in `0..3_u32`, or use `while`".into()
            }
            _ => "this value is held while the rest of the expression yields, so its type must be spelt out; bind the yield's value first".into(),
        };
        errors.at(name.span(), format!("under `name =`, {advice}"));
        quote!(())
    }
}

pub fn write(machine: Machine<'_>, name: &Ident, errors: &mut Errors) -> TokenStream {
    let (context, layout) = (machine.context, machine.layout);
    let (private, vis, state) = (&context.args.private, &context.vis, &layout.holder);
    let [with_world, generics] = [true, false].map(|it| bounds::bounded(context, it).0);
    let (parameters, arguments, clause) = generics.split_for_impl();
    let this = quote!(#name #arguments);
    let types = layout.held.iter().map(|&it| machine.field_type(it, errors));
    let types: Vec<_> = types.collect();
    let unused = generics.params.iter().filter_map(|it| match it {
        GenericParam::Lifetime(syn::LifetimeParam { lifetime, .. }) => Some(quote!(&#lifetime ())),
        GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(*const #ident)),
        GenericParam::Const(_) => None,
    });
    let (word, function) = (context.args.flavor.word(), &context.signature.item.ident);
    let doc = format!(" The state of the {word} `{}`.", text(function));
    let closures = body::write(machine, &code!(&machine.state));
    let (state_enum, state) = (machine.state_enum(private), code!(#state<#(#types),*>));
    let impls = machine.state_impls(&closures.successors);
    let implement = |generics: &Generics, (name, items): Implementation| {
        let (parameters, _, clause) = generics.split_for_impl();
        code!(impl #parameters __co::#name for #this #clause { #items })
    };
    // A parameter for the world is not in the machine's type, so the call spells it.
    let spelt = with_world.params.iter().filter_map(types::parameter_name);
    let body = code!(__body::<#(#spelt),*>(self));
    let (body_type, main) = match context.args.is_coroutine() {
        true => machine.as_coroutine(&state, &body),
        false => machine.as_generator(&state, &body),
    };
    let main = main.into_iter().map(|it| implement(&with_world, it));
    let body_function = machine.body_function(&this, &with_world, &body_type, &closures.code);
    let derived = context.derives.iter().map(|derive| {
        let mut generics = generics.clone();
        if derive == Derive::Deserialize {
            generics.params.insert(0, parse_quote!('__de));
        }
        implement(&generics, machine.derived(derive, &state))
    });
    let head = function::head(context, &this, false);
    let start = machine.start_state(&|_, argument| quote!(#argument));
    let body = code!(use #private as __co; #name { state: #start, generics: __co::PhantomData });
    let body = function::with_users_braces(context, body);
    code! {
        #[doc = #doc]
        #[must_use = "a machine does nothing until it is spawned, yielded or resumed"]
        #vis struct #name #parameters #clause {
            state: #state,
            generics: #private::PhantomData<fn() -> (#(#unused,)*)>,
        }

        #state_enum

        const _: () = {
            use #private as __co;

            #body_function
            #impls
            #(#main)*
            #(#[automatically_derived] #derived)*
        };

        // The struct needs the names of the lifetimes, and stores even unused parameters.
        #[allow(clippy::elidable_lifetime_names, clippy::needless_lifetimes, clippy::used_underscore_binding)]
        #head #body
    }
}

/// A trait of the runtime's, and the items of its `impl` for the struct.
type Implementation = (TokenStream, TokenStream);

/// The trait of the body, and the implementations that pass everything on to it.
type Driver = (TokenStream, Vec<Implementation>);

impl Machine<'_> {
    /// `__body`, which gives the same closures as those of an unnamed machine.
    fn body_function(
        self,
        this: &TokenStream,
        generics: &Generics,
        body_type: &TokenStream,
        code: &TokenStream,
    ) -> TokenStream {
        let is_level = |name: &Ident| {
            ["allow", "warn", "deny", "forbid"]
                .iter()
                .any(|it| name == it)
        };
        let attrs = self.context.attrs.iter();
        let levels = attrs.filter(|it| it.path().get_ident().is_some_and(is_level));
        let allowed = lints::allowed_in_body(self);
        let (parameters, _, clause) = generics.split_for_impl();
        let captured = generics.params.iter().map(|it| match it {
            GenericParam::Lifetime(it) => it.lifetime.to_token_stream(),
            other => types::parameter_name(other).to_token_stream(),
        });
        code! {
            #(#levels)*
            #[inline(always)]
            fn __body #parameters(machine: &#this) -> impl #body_type + use<#(#captured),*> #clause {
                #allowed
                #code
                body
            }
        }
    }

    fn as_coroutine(&self, state: &TokenStream, body: &TokenStream) -> Driver {
        let (signature, map_owners) = (&self.context.signature, self.owner_method());
        let (world, output) = (&signature.world_type, &signature.output);
        let name = text(&signature.item.ident);
        let cloner = code!(
            fn cloner() -> __co::Cloner<Self> {
                __co::Some(__co::Clone::clone)
            }
        );
        let cloner = self.context.derives.has(Derive::Clone).then_some(cloner);
        let items = code! {
            type Output = #output;

            #[inline]
            fn resume(&mut self, world: &mut __co::Same<#world>, cx: &mut __co::Cx<#world>) -> __co::Step<__co::Wait, #output> {
                __co::Body::resume(&#body, &mut self.state, world, cx)
            }

            fn cancel(&mut self, world: &mut __co::Same<#world>, cx: &mut __co::Cx<#world>) {
                __co::Body::cancel(&#body, &mut self.state, world, cx);
            }

            fn inspect(&self, inspector: &mut __co::Inspector) {
                __co::Body::inspect(&#body, &self.state, inspector);
            }

            fn name(&self) -> &'static str { #name }
            fn type_name() -> &'static str { #name }
            fn diagram(&self) -> __co::Option<&'static __co::Diagram> { __co::Some(<#state as __co::State>::DIAGRAM) }
            #cloner
            #map_owners
        };
        let body_type = code!(__co::Body<#state, #world, Output = #output>);
        (body_type, vec![(code!(Coroutine<#world>), items)])
    }

    fn as_generator(&self, state: &TokenStream, body: &TokenStream) -> Driver {
        let (args, output) = (&self.context.args, &self.context.signature.output);
        let (yields, argument) = (&args.yields, &args.resume);
        let items = code! {
            type Yield = #yields;
            type Return = #output;

            #[inline]
            fn resume(&mut self, argument: #argument) -> __co::Step<#yields, #output> {
                __co::generate(&#body, &mut self.state, argument)
            }

            fn diagram(&self) -> __co::Option<&'static __co::Diagram> { __co::Some(<#state as __co::State>::DIAGRAM) }
        };
        let mut all = vec![(code!(Generator<#argument>), items)];
        if function::is_iterator(self.context) {
            let items = code! {
                type Item = #yields;

                #[inline]
                fn next(&mut self) -> __co::Option<#yields> {
                    if __co::State::is_done(&self.state) {
                        return __co::None;
                    }
                    __co::Generator::resume(self, ()).yielded()
                }
            };
            all.extend([(code!(Iterator), items), (code!(FusedIterator), code!())]);
        }
        let next = code!(__co::Next<#yields, #output, #argument>);
        (code!(__co::Fn(&mut #state, #argument) -> #next), all)
    }

    /// Passes a derived trait on to the state. Bounds on the fields would make recursion a cycle.
    fn derived(&self, derive: Derive, state: &TokenStream) -> Implementation {
        let (defaults, constants) = (self.any_defaults(), self.any_constants());
        let items = match derive {
            Derive::Clone => code! {
                fn clone(&self) -> Self { Self { state: __co::Clone::clone(&self.state), generics: __co::PhantomData } }
            },
            Derive::Copy | Derive::Eq => TokenStream::new(),
            Derive::Debug => code! {
                fn fmt(&self, f: &mut __co::fmt::Formatter<'_>) -> __co::fmt::Result { __co::debug(&self.state, f) }
            },
            Derive::PartialEq => code! {
                fn eq(&self, other: &Self) -> bool { self.state == other.state }
            },
            Derive::Hash => code! {
                fn hash<__H: __co::Hasher>(&self, hasher: &mut __H) { __co::Hash::hash(&self.state, hasher) }
            },
            Derive::Serialize => code! {
                fn serialize<__S: __co::serde::Serializer>(&self, to: __S) -> __co::Result<__S::Ok, __S::Error> {
                    __co::saved::serialize(&self.state, to, #constants)
                }
            },
            Derive::Deserialize => code! {
                fn deserialize<__D: __co::serde::Deserializer<'__de>>(from: __D) -> __co::Result<Self, __D::Error> {
                    __co::saved::deserialize::<#state, _>(from, #defaults, #constants).map(|state| Self { state, generics: __co::PhantomData })
                }
            },
        };
        let (name, lifetime) = (
            derive.ident(),
            (derive == Derive::Deserialize).then(|| code!(<'__de>)),
        );
        (code!(#name #lifetime), items)
    }
}
