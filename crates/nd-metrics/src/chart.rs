//! A curve in the unit square, as an SVG picture.

use nd_index::ArrayRef;

/// The side of the square, and the room around it, in pixels.
const SIDE: f64 = 400.0;
const MARGIN: f64 = 50.0;

/// Returns the picture. The texts are our own, and need no escaping.
pub(crate) fn svg(
    title: &str,
    [x_name, y_name]: [&str; 2],
    xs: &ArrayRef<f64>,
    ys: &ArrayRef<f64>,
) -> String {
    let points = xs.iter().zip(ys).filter(|(x, y)| x.is_finite() && y.is_finite());
    let mut points =
        Vec::from_iter(points.map(|(x, y)| {
            [x * SIDE, (1.0 - y) * SIDE].map(|pixels| (pixels * 10.0).round() / 10.0)
        }));
    points.dedup();
    let line = Vec::from_iter(points.iter().map(|[x, y]| format!("{x},{y}"))).join(" ");
    let grid = String::from_iter((0..=5).map(|step| {
        let value = f64::from(step) / 5.0;
        let place = value * SIDE;
        format!(
            "<path d=\"M{place:.0} 0V{SIDE}M0 {place:.0}H{SIDE}\" stroke=\"#ddd\"/><text x=\"{place:.0}\" y=\"{}\">{value}</text><text x=\"-16\" y=\"{:.0}\">{value}</text>\n",
            SIDE + 18.0,
            SIDE - place + 4.0
        )
    }));
    let size = SIDE + 2.0 * MARGIN;
    let middle = SIDE / 2.0;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{size}" height="{size}" viewBox="-{MARGIN} -{MARGIN} {size} {size}" font-family="sans-serif" font-size="13" text-anchor="middle">
<title>{title}</title>
<rect x="-{MARGIN}" y="-{MARGIN}" width="{size}" height="{size}" fill="white"/>
{grid}<polyline points="{line}" fill="none" stroke="#1f5fa8" stroke-width="2"/>
<text x="{middle}" y="-18" font-size="16">{title}</text>
<text x="{middle}" y="{}">{x_name}</text>
<text transform="rotate(-90)" x="-{middle}" y="-35">{y_name}</text>
</svg>
"##,
        SIDE + 40.0
    )
}
