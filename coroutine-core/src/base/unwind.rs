//! Work that a panic must not cut short.

/// Visits every item. If a visit panics, the rest are visited while that unwinds, as when a `Vec` is
/// dropped. So a second panic ends the process.
pub(crate) fn for_each_despite_panic<I: IntoIterator>(items: I, visit: impl FnMut(I::Item)) {
    struct Rest<I: Iterator, F: FnMut(I::Item)>(I, F);

    impl<I: Iterator, F: FnMut(I::Item)> Drop for Rest<I, F> {
        fn drop(&mut self) {
            self.0.by_ref().for_each(&mut self.1);
        }
    }

    let mut rest = Rest(items.into_iter(), visit);
    rest.0.by_ref().for_each(&mut rest.1);
}
