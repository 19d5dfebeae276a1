//! Finds the settings at which each store reaches each recall.

use anyhow::Result;

use super::{arena::Entrant, contender::Contender};
use crate::{
    figure::print_header,
    worker::{
        protocol::Setting,
        task::{RECALLS, Task, Trial},
    },
};

const HIGHEST_RECALL: f64 = RECALLS[RECALLS.len() - 1];
/// A probe asks every 50th query, and a store that cannot be the fastest every 10th.
const PROBE_STEP: usize = 50;
const OUTPACED_STEP: usize = 10;
/// What such a store may spend on a task before its search is widened no further.
const OUTPACED_SECONDS: f64 = 0.5;
/// The same without a filter, which is what the plot shows.
const PLOTTED_SECONDS: f64 = 4.0;
/// A setting is given up only when it is this much slower than another, since one pass is noisy.
const MARGIN: f64 = 1.5;

/// What every store gave on one task, vouchmem first.
pub struct Survey {
    pub task: String,
    pub curves: Vec<Curve>,
}

pub struct Curve {
    pub contender: Contender,
    /// The trials of each way to rescore, in rising width.
    pub ladders: Vec<Vec<Trial>>,
    /// Its cheapest setting is slower than another peer at the highest recall.
    pub is_outpaced: bool,
}

impl Survey {
    pub fn take(task: &Task, entrants: &mut [Entrant]) -> Result<Self> {
        let mut curves: Vec<Curve> = Vec::new();
        for entrant in entrants {
            let to_beat = curves.iter().skip(1).map(Curve::best_seconds).fold(f64::MAX, f64::min);
            curves.push(Curve::climb(task, entrant, to_beat)?);
        }
        Ok(Self { task: task.name.clone(), curves })
    }
}

impl Curve {
    fn climb(task: &Task, entrant: &mut Entrant, to_beat: f64) -> Result<Self> {
        let Entrant { contender, worker, .. } = entrant;
        let probe = task.sample(worker, contender.cheapest(), PROBE_STEP)?;
        let is_outpaced = probe.median_seconds() / MARGIN > to_beat;
        let step = if is_outpaced { OUTPACED_STEP } else { 1 };
        let mut curve = Self { contender: *contender, ladders: Vec::new(), is_outpaced };
        let allowed = if task.filter.is_some() { OUTPACED_SECONDS } else { PLOTTED_SECONDS };
        let mut spent: f64 = probe.seconds.iter().sum();
        for settings in contender.ladders() {
            let (own_best, mut ladder) = (curve.best_seconds(), Vec::new());
            for setting in settings {
                if is_outpaced && spent > allowed {
                    break;
                }
                let trial = task.sample(worker, Some(setting), step)?;
                spent += trial.seconds.iter().sum::<f64>();
                let is_last =
                    trial.recall >= HIGHEST_RECALL || trial.median_seconds() / MARGIN > own_best;
                ladder.push(trial);
                if is_last {
                    break;
                }
            }
            curve.ladders.push(ladder);
        }
        if curve.trials().next().is_none() {
            curve.ladders.push(vec![probe]);
        }
        Ok(curve)
    }

    pub fn trials(&self) -> impl Iterator<Item = &Trial> {
        self.ladders.iter().flatten()
    }

    /// Its least median at the highest recall, or infinity.
    fn best_seconds(&self) -> f64 {
        let reaching = self.trials().filter(|trial| trial.recall >= HIGHEST_RECALL);
        reaching.map(Trial::median_seconds).fold(f64::INFINITY, f64::min)
    }

    /// Each ladder's first rung that reaches a recall or, if none does, the one that comes closest.
    fn finalists(&self, recall: f64) -> impl Iterator<Item = &Trial> {
        let needed = self.trials().map(|trial| trial.recall).fold(0.0, f64::max).min(recall);
        self.ladders.iter().filter_map(move |it| it.iter().find(|trial| trial.recall >= needed))
    }

    /// The settings to race for a recall, or for none, the default.
    pub fn settings(&self, recall: Option<f64>) -> Vec<Option<Setting>> {
        recall.map_or(vec![None], |it| self.finalists(it).map(|trial| trial.setting).collect())
    }
}

/// One pass's median, with its recall and setting.
pub fn print(surveys: &[Survey]) {
    let stores = surveys[0].curves.iter().map(|curve| curve.contender.to_string());
    print_header(["one pass: p50 (recall; width, rescoring)".to_owned()].into_iter().chain(stores));
    for survey in surveys {
        for recall in RECALLS {
            print!("| {}, recall >= {recall} |", survey.task);
            for curve in &survey.curves {
                let finalists = curve.finalists(recall);
                let best =
                    finalists.min_by(|a, b| a.median_seconds().total_cmp(&b.median_seconds()));
                let Some(trial) = best else { continue };
                let (median, setting) = (trial.percentile(50), trial.setting_in_words());
                print!(" {median} ({:.3}; {setting}) |", trial.recall);
            }
            println!();
        }
    }
    println!();
}
