//! The chains of standard methods that use their closures up, as `list.iter().filter(..).count()` does.
//!
//! The type of such a closure ends up in no local, so its statement can be rehearsed.

use proc_macro2::Ident;
use syn::Expr;

use crate::syntax::tokens::contains_word;

/// Their results hold none of the closures of the chain.
const ENDS: &str = "all and_modify and_then any binary_search_by binary_search_by_key collect count \
    dedup_by_key find find_map fold for_each get_or_insert_with is_none_or is_ok_and is_some_and \
    map_err map_or map_or_else max max_by max_by_key min min_by min_by_key ok_or_else or_else \
    or_insert_with partition_point position product retain sort_by sort_by_key sort_unstable_by \
    sort_unstable_by_key sum then unwrap_or_else unzip";
/// Theirs hold no more than that of what they are called on, and their own.
const LINKS: &str = "cloned copied enumerate filter filter_map flat_map flatten into_iter map \
    map_while rev scan skip skip_while split step_by take take_while";

pub fn uses_up(method: &Ident, is_used_up: bool) -> bool {
    let is_among = |list: &str| list.split(' ').any(|name| method == name);
    is_among(ENDS) || (is_used_up && is_among(LINKS))
}

pub fn is_link(expr: &Expr) -> bool {
    matches!(expr, Expr::MethodCall(_))
}

/// Whether `function` makes the cursor of a `for` that yields, from which only items come.
pub fn starts_a_loop(function: &Expr) -> bool {
    matches!(function, Expr::Verbatim(path) if contains_word(path.clone(), "into_iter"))
}
