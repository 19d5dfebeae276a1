//! Charts of a source's days. Positions across are percentages, so a chart fills any width while
//! its text keeps its size.

use std::time::Duration;

use askama::Template;
use vouchmem::{ActivityDay, Timestamp};

use crate::text;

const DAY: Duration = Duration::from_secs(86_400);
/// The height of the plot, in pixels.
const HEIGHT: f64 = 130.0;

/// A run of days that ends today.
#[derive(Clone, Copy)]
pub struct Period {
    pub days: u16,
    pub today: Timestamp,
}

impl Period {
    /// Where the middle of a day lies. It is negative for a day before the period.
    fn across(self, time: Timestamp) -> f64 {
        let ago = f64::from((self.today.day() - time.day()).max(0));
        100.0 - (ago + 0.5) * self.day_width()
    }

    fn day_width(self) -> f64 {
        100.0 / f64::from(self.days)
    }

    fn dates(self) -> [Timestamp; 3] {
        [self.days - 1, self.days / 2, 0].map(|ago| self.today - DAY * u32::from(ago))
    }
}

struct Bar {
    class: &'static str,
    x: f64,
    y: f64,
    height: f64,
    caption: String,
}

struct Point {
    x: f64,
    y: f64,
    caption: String,
}

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    period: Period,
    label: &'static str,
    /// The labels of the top, middle and bottom lines. Without them it is a sparkline.
    scale: Option<[String; 3]>,
    bars: Vec<Bar>,
    points: Vec<Point>,
}

impl Chart {
    /// Held writes, stacked on admitted ones.
    pub fn of_writes(period: Period, days: &[ActivityDay]) -> Self {
        let days = days.iter().filter(|day| period.across(day.day) > 0.0);
        let top = round_up(days.clone().map(|day| day.admitted + day.held).max().unwrap_or(0));
        let mut bars = Vec::new();
        for day in days {
            let (x, mut y) = (period.across(day.day) - 0.35 * period.day_width(), HEIGHT);
            for (class, writes) in [("admitted", day.admitted), ("held", day.held)] {
                if writes > 0 {
                    // One write must still show beside a flood.
                    let height = (HEIGHT * writes as f64 / top as f64).max(1.5);
                    let caption =
                        format!("{}: {} {class}", text::day(&day.day), text::number(writes));
                    y -= height;
                    bars.push(Bar { class, x, y, height, caption });
                }
            }
        }
        let scale = Some([top, top / 2, 0].map(text::number));
        Self { period, label: "Writes a day", scale, bars, points: Vec::new() }
    }

    /// Trust stays as it was until a day on which it moves.
    pub fn of_trust(period: Period, days: &[ActivityDay]) -> Self {
        let known: Vec<_> = days.iter().filter_map(|day| Some((day.day, day.trust?))).collect();
        let first = known.partition_point(|&(day, _)| period.across(day) < 0.0).saturating_sub(1);
        let known = &known[first..];
        let top =
            known.iter().fold(1.0_f32, |top, &(_, trust)| top.max((2.0 * trust).ceil() / 2.0));
        let point = |&(day, trust): &(Timestamp, f32)| Point {
            x: period.across(day).max(0.0),
            y: HEIGHT * f64::from(1.0 - trust / top),
            caption: format!("{}: {trust:.2}", text::day(&day)),
        };
        let scale = Some([top, top / 2.0, 0.0].map(|value| value.to_string()));
        let points = known.iter().map(point).collect();
        Self { period, label: "Mean trust", scale, bars: Vec::new(), points }
    }

    pub fn without_scale(self) -> Self {
        Self { scale: None, ..self }
    }
}

/// The next number up that has a round half.
fn round_up(most: u64) -> u64 {
    let unit = 10_u64.pow(most.max(1).ilog10());
    let rounded = most.next_multiple_of(unit).max(1);
    if unit == 1 { rounded.next_multiple_of(2) } else { rounded }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chart(draw: fn(Period, &[ActivityDay]) -> Chart) -> Chart {
        let day = |date: &str, admitted, held, trust| {
            let mut day = ActivityDay::default();
            (day.day, day.trust) = (date.parse().unwrap(), Some(trust));
            (day.admitted, day.held) = (admitted, held);
            day
        };
        let days = [day("2026-01-01", 900, 0, 1.0), day("2026-03-10", 10, 30, 0.5)];
        draw(Period { days: 10, today: "2026-03-10T15:00:00Z".parse().unwrap() }, &days)
    }

    #[test]
    fn bars_stack_and_scale_to_the_period_alone() {
        let Chart { bars, scale, .. } = chart(Chart::of_writes);
        assert_eq!(scale.unwrap(), ["40", "20", "0"]);
        let extents: Vec<_> =
            bars.iter().map(|bar| (bar.y / HEIGHT, bar.height / HEIGHT)).collect();
        assert_eq!(extents, [(0.75, 0.25), (0.0, 0.75)]);
    }

    #[test]
    fn trust_carries_in_from_before_the_period() {
        let points = chart(Chart::of_trust).points;
        let places: Vec<_> = points.iter().map(|point| (point.x, point.y / HEIGHT)).collect();
        assert_eq!(places, [(0.0, 0.0), (95.0, 0.5)]);
    }
}
