//! Draws latency against recall as SVG. It has no background, and its colours suit light and dark.

use super::survey::{Curve, Survey};
use crate::worker::task::Trial;

const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 420.0;
const LEFT: f64 = 64.0;
const RIGHT: f64 = WIDTH - 110.0;
const TOP: f64 = 44.0;
const BOTTOM: f64 = HEIGHT - 48.0;
const INK: &str = "#7b828c";
const COLOURS: [&str; 5] = ["#e0590b", "#2f86d6", "#12996f", "#b765b0", "#a08508"];
const RECALLS: [f64; 6] = [0.8, 0.9, 0.95, 0.98, 0.99, 0.998];
const LABEL_HEIGHT: f64 = 16.0;

/// Powers of ten of a second, between which the latencies lie.
struct Decades(i32, i32);

impl Decades {
    fn y(&self, seconds: f64) -> f64 {
        let share = (seconds.log10() - f64::from(self.0)) / f64::from(self.1 - self.0);
        BOTTOM - share * (BOTTOM - TOP)
    }
}

/// By the logarithm of what is missed, which spreads out the high recalls.
fn x(recall: f64) -> f64 {
    let missed = |recall: f64| (1.0 - recall).ln();
    let (least, most) = (RECALLS[0], RECALLS[RECALLS.len() - 1]);
    let share = (missed(recall.min(most)) - missed(least)) / (missed(most) - missed(least));
    LEFT + share * (RIGHT - LEFT)
}

/// The recall and latency of each trial that no other betters in both, in rising recall.
fn frontier(curve: &Curve) -> Vec<(f64, f64)> {
    let point = |trial: &Trial| (trial.recall, trial.median_seconds());
    let all: Vec<_> = curve.trials().map(point).filter(|point| point.0 >= RECALLS[0]).collect();
    let is_best = |a: &(f64, f64)| !all.iter().any(|b| b.0 >= a.0 && b.1 < a.1);
    let mut best: Vec<_> = all.iter().copied().filter(is_best).collect();
    best.sort_by(|a, b| a.0.total_cmp(&b.0));
    best
}

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{words}</text>"#)
}

fn grid_line(path: &str) -> String {
    format!(r#"<path d="{path}" stroke="{INK}" stroke-opacity=".3"/>"#)
}

pub fn draw(survey: &Survey, size: usize) -> String {
    let frontiers: Vec<_> = survey.curves.iter().map(frontier).collect();
    let powers = || frontiers.iter().flatten().map(|point| point.1.log10().floor() as i32);
    let decades = Decades(powers().min().unwrap_or(-5), powers().max().unwrap_or(-5) + 1);
    let title = format!("Median time of a top-10 search, {size} records, one core");
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="{INK}">"#
        ),
        format!("<title>{title}</title>"),
        text(LEFT, TOP - 20.0, "start", &title),
        text(
            f64::midpoint(LEFT, RIGHT),
            HEIGHT - 8.0,
            "middle",
            "recall@10; any above the scale is drawn at its end",
        ),
    ];
    parts.extend(axes(&decades));

    // Labelled from the lowest up, so that each label can clear the one below it.
    let mut lines: Vec<_> = survey.curves.iter().zip(COLOURS).zip(&frontiers).collect();
    lines.sort_by_key(|(_, points)| points.last().map(|point| point.1.to_bits()));
    let mut label_y = f64::MAX;
    for ((curve, colour), points) in lines {
        let points: Vec<_> = points.iter().map(|&(at, time)| (x(at), decades.y(time))).collect();
        let Some(&(_, last_y)) = points.last() else { continue };
        label_y = (last_y + 4.0).min(label_y - LABEL_HEIGHT);
        let path: Vec<_> = points.iter().map(|(x, y)| format!("{x:.0},{y:.0}")).collect();
        parts.push(format!(
            r#"<g fill="{colour}" font-weight="600"><polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#,
            path.join(" ")
        ));
        parts.extend(
            points.iter().map(|(x, y)| format!(r#"<circle cx="{x:.0}" cy="{y:.0}" r="3"/>"#)),
        );
        parts.push(text(RIGHT + 10.0, label_y, "start", &curve.contender.to_string()) + "</g>");
    }
    parts.join("\n") + "\n</svg>\n"
}

fn axes(decades: &Decades) -> Vec<String> {
    let mut parts = Vec::new();
    for recall in RECALLS {
        parts.push(grid_line(&format!("M{:.0} {TOP}V{BOTTOM}", x(recall))));
        parts.push(text(x(recall), BOTTOM + 18.0, "middle", &recall.to_string()));
    }
    for power in decades.0..=decades.1 {
        let (unit, unit_power) = match power {
            ..-3 => ("µs", -6),
            -3..0 => ("ms", -3),
            0.. => ("s", 0),
        };
        let y = decades.y(10f64.powi(power));
        parts.push(grid_line(&format!("M{LEFT} {y:.0}H{RIGHT}")));
        let words = format!("{} {unit}", 10f64.powi(power - unit_power));
        parts.push(text(LEFT - 8.0, y + 4.0, "end", &words));
    }
    parts
}
