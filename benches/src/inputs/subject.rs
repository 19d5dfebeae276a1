//! A store, with a plain list of its live records to judge its answers by.

use anyhow::Result;
use tempfile::TempDir;
use vouchmem::{Filter, Query, RecordId, Session, Store};

use super::topics;
use crate::{
    authors::{self, all_admitted},
    corpus::{Corpus, query_rows},
    figure::Figure,
    measure::timed,
    rows::Vector,
    truth::Nearest,
};

const QUERIES: usize = 250;

/// Turns a real vector into the one that is stored or asked for.
pub type Shape = fn(&Vector) -> Vec<f32>;

pub struct Live {
    pub id: RecordId,
    pub author: Session,
    pub vector: Vec<f32>,
    /// A flood's copies have none.
    pub topics: Option<topics::Topics>,
}

impl AsRef<[f32]> for Live {
    fn as_ref(&self) -> &[f32] {
        &self.vector
    }
}

pub struct Subject<'a> {
    pub records: &'a Corpus,
    pub store: Store,
    pub live: Vec<Live>,
    pub queries: Vec<Vec<f32>>,
    /// The time of the last settling, until a row has shown it.
    pub settling: Option<f64>,
    authors: Vec<Session>,
    shape: Shape,
    rows_written: usize,
    _folder: TempDir,
}

/// Each search's query, by number, with its time and its hits.
pub type Answers = Vec<(usize, f64, Vec<RecordId>)>;

impl<'a> Subject<'a> {
    pub fn load(records: &'a Corpus, queries: &Corpus, size: usize, shape: Shape) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let store = Store::options().background_work(false).open(folder.path())?;
        let mut subject = Self {
            records,
            authors: authors::grant(&store)?,
            store,
            live: Vec::new(),
            queries: query_rows(QUERIES)
                .into_iter()
                .map(|row| shape(&queries.vector(row)))
                .collect(),
            settling: None,
            shape,
            rows_written: 0,
            _folder: folder,
        };
        subject.write(size)?;
        Ok(subject)
    }

    /// Writes the corpus's next rows.
    pub fn write(&mut self, count: usize) -> Result<()> {
        for (author, numbers) in authors::batches(&self.authors, count) {
            let (mut memories, mut facts) = (Vec::new(), Vec::new());
            for row in numbers.map(|number| self.rows_written + number) {
                let real = self.records.vector(row);
                let (vector, topics) = ((self.shape)(&real), topics::of(self.records, &real));
                memories.push(topics::tag(self.records.memory(row).vector(vector.clone()), topics));
                facts.push((vector, Some(topics)));
            }
            let written = all_admitted(author.put_batch(memories)?)?.into_iter().zip(facts);
            let live = |(id, (vector, topics))| Live { id, author: author.clone(), vector, topics };
            self.live.extend(written.map(live));
        }
        self.rows_written += count;
        Ok(())
    }

    pub fn settle(&mut self) -> Result<()> {
        self.settling = Some(timed(|| self.store.settle())?.0);
        Ok(())
    }

    /// Asks every query once, and prints a row.
    pub fn measure(&mut self, name: &str) -> Result<()> {
        let answers = self.ask(0..self.queries.len(), |_| None)?;
        self.print(name, &answers, |_, _| true);
        Ok(())
    }

    pub fn ask(
        &self,
        numbers: impl Iterator<Item = usize>,
        filter: impl Fn(usize) -> Option<Filter>,
    ) -> Result<Answers> {
        let reader = self.store.session("agent")?;
        let ask = |number: usize| {
            let query = Query::near(self.queries[number].clone());
            let query = filter(number).into_iter().fold(query, Query::filter);
            let (seconds, recall) = timed(|| reader.search(query))?;
            Ok((number, seconds, recall.hits.iter().map(|hit| hit.id).collect()))
        };
        numbers.map(ask).collect()
    }

    /// `admits` says which records count as a query's true neighbours.
    pub fn print(&mut self, name: &str, answers: &Answers, admits: impl Fn(usize, &Live) -> bool) {
        let records = self.live.iter().map(|record| (record.id, record));
        let truth = Nearest::of_each(&self.queries, records, |query, it| admits(query, it));
        let recall = Nearest::recall(answers.iter().map(|(query, _, hits)| (&truth[*query], hits)));
        let seconds: Vec<_> = answers.iter().map(|answer| answer.1).collect();
        let [median, tail] = [50, 99].map(|percent| Figure::percentile(&seconds, percent));
        let settling =
            self.settling.take().map_or("-".into(), |it| Figure::Seconds(it).to_string());
        println!("| {name} | {} | {median} | {tail} | {recall:.3} | {settling} |", self.live.len());
    }
}
