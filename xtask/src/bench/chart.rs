//! The ratios as a bar chart, on a logarithmic axis.

use super::results::Results;

const WIDTH: usize = 800;
const ROW: usize = 14;
const TOP: usize = 44;
/// How far below the top of its row a text stands.
const BASELINE: usize = 10;
/// Where a ratio of 1 is, and how far each doubling goes.
const ORIGIN: f64 = 470.0;
const OCTAVE: f64 = 70.0;

pub(super) fn svg(results: &Results) -> String {
    let bars: Vec<_> =
        results.cases.iter().filter_map(|case| Some((case, case.ratio()?))).collect();
    let groups: Vec<_> = bars.chunk_by(|a, b| a.0.group == b.0.group).collect();
    let height = TOP + ROW * (bars.len() + groups.len() + 1);
    let place = |ratio: f64| ORIGIN + OCTAVE * ratio.log2().clamp(-2.0, 4.0);
    let mut lines = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="11">"#),
        format!(r#"<rect width="{WIDTH}" height="{height}" fill="white"/>"#),
        r#"<text x="8" y="18" font-size="13">The fastest peer's time over that of nd4rs. Above 1, nd4rs leads.</text>"#.into(),
    ];
    for ratio in [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0] {
        let x = place(ratio);
        lines.push(format!(r##"<path d="M{x} {TOP}V{height}" stroke="#ddd"/><text x="{x}" y="38" text-anchor="middle">{ratio}</text>"##));
    }
    let mut tops = (TOP..).step_by(ROW);
    for bars in groups {
        let base = tops.next().unwrap_or_default() + BASELINE;
        let group = &bars[0].0.group;
        lines.push(format!(r#"<text x="8" y="{base}" font-weight="bold">{group}</text>"#));
        for (&(case, ratio), y) in bars.iter().zip(&mut tops) {
            let colour = match case.is_in_mean() {
                false => "#999",
                true if ratio < 1.0 => "#d55e00",
                true => "#0072b2",
            };
            let x = place(ratio).min(ORIGIN);
            let width = (place(ratio) - ORIGIN).abs();
            let base = y + BASELINE;
            let title = case.title.replace('`', "").replace('&', "&amp;").replace('<', "&lt;");
            lines.push(format!(
                r#"<text x="8" y="{base}">{} {title}</text><rect x="{x:.1}" y="{y}" width="{width:.1}" height="11" fill="{colour}"/><text x="{:.1}" y="{base}">{ratio:.2}</text>"#,
                case.id,
                x + width + 4.0
            ));
        }
    }
    lines.join("\n") + "\n</svg>\n"
}
