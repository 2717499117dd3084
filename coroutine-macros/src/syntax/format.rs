//! The locals that a format string names.

use std::ops::Range;

/// Where `text` names a value: `{hits}`, and `width` in `{:width$}`.
pub fn captures(text: &str) -> Vec<Range<usize>> {
    let is_name_part = |c: char| c.is_alphanumeric() || c == '_';
    let mut found = Vec::new();
    let mut position = 0;
    while let Some(open) = text[position..].find('{') {
        let start = position + open + 1;
        if text[start..].starts_with('{') {
            position = start + 1;
            continue;
        }
        let end = text[start..]
            .find('}')
            .map_or(text.len(), |length| start + length);
        let argument = text[start..end].split(':').next().unwrap_or("");
        found.push(start..start + argument.trim_end().len());
        for (dollar, _) in text[start..end].match_indices('$') {
            let before = &text[start..start + dollar];
            // In `{:0width$}` the zero is a flag.
            let name = before[before.trim_end_matches(is_name_part).len()..]
                .trim_start_matches(char::is_numeric);
            found.push(start + dollar - name.len()..start + dollar);
        }
        position = end;
    }
    found.retain(|range| {
        let name = &text[range.clone()];
        name.chars().all(is_name_part) && name.starts_with(|c: char| !c.is_numeric())
    });
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_arguments_widths_and_precisions() {
        let text = "{{no}} {a} {b:>w$.p$} {0} {} {:0pad$} {{{c:?}}} {1:2$} {größe";
        let names: Vec<_> = super::captures(text)
            .into_iter()
            .map(|range| &text[range])
            .collect();
        assert_eq!(names, ["a", "b", "w", "p", "pad", "c", "größe"]);
    }
}
