//! Draws rows as an SVG: a bar for each implementation, from the baseline, on a log scale.
//!
//! It has no background, and its colours are mid-tones that read on white and on black.

use crate::measure::{Figure, Row};
use crate::table::times;

const WIDTH: f64 = 820.0;
const BAR: f64 = 16.0;
const GAP: f64 = 14.0;
const TOP: f64 = 54.0;
/// Where a ratio of one is, and the width of a factor of ten.
const ONE: f64 = 460.0;
const DECADE: f64 = 104.0;

const TEXT: &str = "#767e88";
const OURS: &str = "#2f81f7";

fn x_of(ratio: f64) -> f64 {
    ONE + DECADE * ratio.log10().clamp(-2.2, 3.0)
}

fn text(x: f64, y: f64, attributes: &str, words: &str) -> String {
    format!("<text x='{x:.0}' y='{y:.0}' {attributes}>{words}</text>\n")
}

fn upright(x: f64, top: f64, bottom: f64, attributes: &str) -> String {
    format!("<path d='M{x:.1} {top}V{bottom}' {attributes}/>\n")
}

fn bar(row: &Row, figure: &Figure, y: f64, is_ours: bool) -> String {
    let (ratio, line) = (row.ratio(figure), y + 12.0);
    let (left, right) = (x_of(ratio).min(ONE), x_of(ratio).max(ONE));
    let (style, opacity) = match is_ours {
        true => (format!("fill='{OURS}' font-weight='bold'"), 1.0),
        false => (String::new(), 0.55),
    };
    let (top, width, height) = (y + 2.0, right - left, BAR - 4.0);
    let place = format!("x='{left:.1}' y='{top}' width='{width:.1}' height='{height}'");
    format!("<rect {place} opacity='{opacity}' {style}/>\n")
        + &text(
            215.0,
            line,
            &format!("text-anchor='end' {style}"),
            figure.name,
        )
        + &text(right + 6.0, line, &style, &times(ratio))
}

pub fn draw(rows: &[Row]) -> String {
    let (mut body, mut y) = (String::new(), TOP);
    for row in rows {
        let heading = "font-size='14' font-weight='bold'";
        body += &text(4.0, y + 12.0, heading, row.workload.name);
        body += &bar(row, &row.ours, y, true);
        for peer in &row.peers {
            y += BAR;
            body += &bar(row, peer, y, false);
        }
        y += BAR + GAP;
    }
    let title = "Time as a multiple of the baseline. Further left is faster.";
    let mut axes = text(4.0, 16.0, "font-size='14'", title);
    for ratio in [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0] {
        let opacity = if ratio == 1.0 { 1.0 } else { 0.25 };
        let stroke = format!("stroke='{TEXT}' stroke-opacity='{opacity}'");
        axes += &upright(x_of(ratio), TOP - 8.0, y - 8.0, &stroke);
        let label = format!("{ratio}x");
        axes += &text(x_of(ratio), TOP - 13.0, "text-anchor='middle'", &label);
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{y}' \
         viewBox='0 0 {WIDTH} {y}' font-family='sans-serif' font-size='12' fill='{TEXT}'>\n\
         <title>{title}</title>\n{axes}{body}</svg>\n"
    )
}
