//! The true nearest records, by brute force in f32, and a search's recall against them.

use serde::{Deserialize, Serialize};

use crate::{corpus::dot, worker::protocol::HITS};

/// Records this close to the tenth are as good as it: a corpus can hold one text many times.
const TIE: f32 = 1e-5;

/// One query's nearest records, best first.
#[derive(Serialize, Deserialize)]
pub struct Nearest<Name>(Vec<(f32, Name)>);

impl<Name: Copy + PartialEq> Nearest<Name> {
    /// Goes through the records once. `admits` says whether a query's filter lets a record in.
    pub fn of_each<Record: AsRef<[f32]>>(
        queries: &[impl AsRef<[f32]>],
        records: impl Iterator<Item = (Name, Record)>,
        admits: impl Fn(usize, &Record) -> bool,
    ) -> Vec<Self> {
        let mut all: Vec<_> = queries.iter().map(|_| Self(Vec::new())).collect();
        for (name, record) in records {
            for (number, (nearest, query)) in all.iter_mut().zip(queries).enumerate() {
                if admits(number, &record) {
                    nearest.offer(dot(query.as_ref(), record.as_ref()), name);
                }
            }
        }
        all
    }

    fn floor(&self) -> f32 {
        self.0.get(HITS - 1).map_or(f32::MIN, |(cosine, _)| cosine - TIE)
    }

    fn offer(&mut self, cosine: f32, name: Name) {
        if cosine >= self.floor() {
            self.0.insert(self.0.partition_point(|&(other, _)| other >= cosine), (cosine, name));
            let floor = self.floor();
            self.0.retain(|&(cosine, _)| cosine >= floor);
        }
    }

    /// Recall@10, over answers that each come with their query's truth.
    pub fn recall<'a>(answers: impl Iterator<Item = (&'a Self, &'a Vec<Name>)>) -> f64
    where
        Name: 'a,
    {
        let (mut found, mut wanted) = (0, 0);
        for (Self(nearest), hits) in answers {
            found += nearest.iter().filter(|(_, name)| hits.contains(name)).count().min(HITS);
            wanted += nearest.len().min(HITS);
        }
        found as f64 / wanted as f64
    }
}
