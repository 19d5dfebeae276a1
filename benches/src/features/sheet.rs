//! Collects one size's figures.

use anyhow::{Context, Error, Result};

use crate::measure::{Figure, percentile, timed};

#[derive(Default)]
pub struct Sheet {
    pub rows: Vec<(String, Figure)>,
}

impl Sheet {
    /// Times a call on each input, and notes the median. Inputs are made before the clock starts.
    pub fn each<Input, Output, Failure: Into<Error>>(
        &mut self,
        name: &str,
        inputs: impl IntoIterator<Item = Input>,
        mut call: impl FnMut(Input) -> Result<Output, Failure>,
    ) -> Result<Vec<Output>> {
        let (mut samples, mut outputs) = (Vec::new(), Vec::new());
        for input in inputs {
            let (seconds, output) = timed(|| call(input));
            samples.push(seconds);
            outputs.push(output.map_err(Into::into).with_context(|| format!("in {name:?}"))?);
        }
        self.note(name, Figure::Seconds(percentile(&samples, 50)));
        Ok(outputs)
    }

    /// Times a job that is done once.
    pub fn once<Output, Failure: Into<Error>>(
        &mut self,
        name: &str,
        mut job: impl FnMut() -> Result<Output, Failure>,
    ) -> Result<Output> {
        Ok(self.each(name, [()], |()| job())?.swap_remove(0))
    }

    pub fn note(&mut self, name: &str, figure: Figure) {
        eprintln!("  {name}: {figure}");
        self.rows.push((name.to_owned(), figure));
    }
}
