//! Random filters, each with the plain test of a row that it stands for.

use rand::Rng;
use vouchmem::{Field, Filter, Scalar, Tier, Timestamp};

use super::{CITIES, Run, TAGS, TIERS, model::Row, source_of};

pub type Test = Box<dyn Fn(&Row) -> bool>;

impl Run {
    pub(super) fn filter(&mut self, depth: u32) -> (Filter, Test) {
        let (tier, tag, city) = (self.pick(&TIERS), self.pick(&TAGS), self.pick(&CITIES));
        let (year, time) = (self.random.random_range(2019..2026), self.past_time());
        match self.random.random_range(0..if depth == 0 { 13 } else { 19 }) {
            0 => self.comparison(Filter::field("year"), year, |row| row.content.year),
            1 => self.comparison(Filter::field("year"), year as f64 + 0.5, |row| {
                row.content.year.map(|year| year as f64)
            }),
            2 => self.comparison(Filter::field("place.city"), city, |row| row.content.city),
            3 => self.comparison::<Tier>(Filter::tier(), tier, |row| Some(row.tier)),
            4 => {
                self.comparison::<Timestamp>(Filter::written_at(), time, |row| Some(row.written_at))
            }
            5 => self.comparison(Filter::happened_at(), time, |row| row.content.happened_at),
            6 => {
                pair(Filter::field("tags").equals(tag), move |row| row.content.tags.contains(&tag))
            }
            7 => pair(format!("year in [{year}, 2020.0]").parse().unwrap(), move |row| {
                [Some(year), Some(2020)].contains(&row.content.year)
            }),
            8 => pair(Filter::field("place").exists(), |row| row.content.city.is_some()),
            9 => pair(Filter::source().equals(source_of(tier)), move |row| row.tier == tier),
            10 => pair(Filter::key().exists(), |row| row.content.key.is_some()),
            11 => pair(Filter::key().starts_with("rules/"), |row| {
                row.content.key.as_ref().is_some_and(|key| key.starts_with("rules/"))
            }),
            12 => pair(Filter::field("place.city").starts_with("L"), |row| {
                row.content.city.is_some_and(|city| city.starts_with('L'))
            }),
            connective => {
                let ((first, in_first), (second, in_second)) =
                    (self.filter(depth - 1), self.filter(depth - 1));
                match connective % 3 {
                    0 => pair(first.and(second), move |row| in_first(row) && in_second(row)),
                    1 => pair(first.or(second), move |row| in_first(row) || in_second(row)),
                    _ => pair(!first, move |row| !in_first(row)),
                }
            }
        }
    }

    fn comparison<T: Into<Scalar> + PartialOrd + Copy + 'static>(
        &mut self,
        field: Field,
        bound: T,
        value: fn(&Row) -> Option<T>,
    ) -> (Filter, Test) {
        let (filter, holds): (_, fn(&T, &T) -> bool) = match self.random.random_range(0..5) {
            0 => (field.equals(bound), T::eq),
            1 => (field.above(bound), T::gt),
            2 => (field.at_least(bound), T::ge),
            3 => (field.below(bound), T::lt),
            _ => (field.at_most(bound), T::le),
        };
        pair(filter, move |row| value(row).is_some_and(|value| holds(&value, &bound)))
    }
}

fn pair(filter: Filter, test: impl Fn(&Row) -> bool + 'static) -> (Filter, Test) {
    (filter, Box::new(test))
}
