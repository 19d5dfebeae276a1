//! A model that is loaded on first use.

use std::sync::OnceLock;

use parking_lot::Mutex;
use vouchmem_types::ModelError;

use crate::source::Files;
use crate::{Fallible, Model};

pub(crate) trait Load: Sized {
    fn load(files: &Files<'_>) -> Fallible<Self>;
}

/// One thread loads while the others wait. A failure is not remembered, so the next call retries.
pub(crate) struct Lazy<T> {
    pub model: Model,
    loading: Mutex<()>,
    loaded: OnceLock<T>,
}

impl<T: Load> Lazy<T> {
    pub fn new(model: Model) -> Self {
        Self { model, loading: Mutex::new(()), loaded: OnceLock::new() }
    }

    pub fn get(&self) -> Result<&T, ModelError> {
        let _loading = self.loading.lock();
        if let Some(loaded) = self.loaded.get() {
            return Ok(loaded);
        }
        let loaded = self.model.files().and_then(|files| T::load(&files));
        let loaded = loaded.map_err(|cause| self.error("load", &cause))?;
        Ok(self.loaded.get_or_init(|| loaded))
    }

    pub fn run<R>(&self, run: impl FnOnce(&T) -> Fallible<R>) -> Result<R, ModelError> {
        run(self.get()?).map_err(|cause| self.error("run", &cause))
    }

    fn error(&self, action: &str, cause: &dyn std::fmt::Display) -> ModelError {
        ModelError::new(format_args!("cannot {action} the model {}: {cause}", self.model))
    }
}
