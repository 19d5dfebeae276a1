//! The table of features: a row is printed once the last size has measured it.

use std::collections::HashMap;

use anyhow::{Context, Error, Result};

use crate::{
    figure::{Figure, print_header},
    measure::timed,
};

pub struct Sheet {
    rows: HashMap<String, Vec<Figure>>,
    sizes_left: usize,
}

impl Sheet {
    pub fn start(sizes: &[usize]) -> Self {
        let columns = sizes.iter().map(|size| format!("{size} records"));
        print_header(["feature".to_owned()].into_iter().chain(columns).chain(["growth".into()]));
        Self { rows: HashMap::new(), sizes_left: sizes.len() }
    }

    pub fn next_size(&mut self) {
        self.sizes_left -= 1;
    }

    /// Times a call on each input, and notes the median. Inputs are made before the clock starts.
    pub fn each<Input, Output, Failure: Into<Error>>(
        &mut self,
        name: &str,
        inputs: impl IntoIterator<Item = Input>,
        mut call: impl FnMut(Input) -> Result<Output, Failure>,
    ) -> Result<Vec<Output>> {
        let calls = inputs.into_iter().map(|input| timed(|| call(input)).map_err(Into::into));
        let (seconds, outputs): (Vec<_>, _) =
            calls.collect::<Result<_>>().with_context(|| format!("in {name:?}"))?;
        self.note(name, Figure::median(&seconds));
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
        let row = self.rows.entry(name.to_owned()).or_default();
        row.push(figure);
        if self.sizes_left > 1 {
            eprintln!("  {name}: {figure}");
        } else {
            let cells: Vec<_> = row.iter().map(Figure::to_string).collect();
            println!("| {name} | {} | {} |", cells.join(" | "), figure.over(row[0]));
        }
    }
}
