//! How a sentence-transformers model turns a text into one vector.

use serde::Deserialize;
use serde_json::Value;

use crate::Fallible;
use crate::source::{Files, MODULES, POOLING, PROMPTS, WINDOW};

/// Attention costs the square of the window, so longer windows are split as well.
const LONGEST_WINDOW: usize = 512;

pub(crate) struct Recipe {
    pub pooling: Pooling,
    pub window: usize,
    pub query_prompt: String,
    pub memory_prompt: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Pooling {
    Mean,
    Max,
    First,
    Last,
}

#[derive(Deserialize)]
struct Module {
    #[serde(rename = "type")]
    kind: String,
}

impl Recipe {
    pub fn read(files: &Files<'_>) -> Fallible<Self> {
        // The E5 models are trained with prompts that their files do not mention.
        let name = files.name().rsplit('/').next().unwrap_or_default();
        let is_e5 = name.split('-').any(|word| word == "e5");
        let (query, memory) = if is_e5 { ("query: ", "passage: ") } else { ("", "") };
        let mut recipe = Self {
            pooling: Pooling::Mean,
            window: LONGEST_WINDOW,
            query_prompt: query.into(),
            memory_prompt: memory.into(),
        };
        match files.known() {
            Some(known) => recipe.window = known.window,
            None => recipe.configure(files)?,
        }
        Ok(recipe)
    }

    fn configure(&mut self, files: &Files<'_>) -> Fallible<()> {
        for module in files.json::<Vec<Module>>(MODULES)?.unwrap_or_default() {
            let kind = module.kind.rsplit('.').next().unwrap_or_default();
            if !["Transformer", "Pooling", "Normalize"].contains(&kind) {
                return Err(format!("its {kind:?} module is not supported").into());
            }
        }
        if let Some(pooling) = files.json(POOLING)? {
            self.pooling = Pooling::from_config(&pooling)?;
        }
        let limits: Value = files.json(WINDOW)?.unwrap_or_default();
        if let Some(window) = limits["max_seq_length"].as_u64() {
            self.window = self.window.min(window.try_into()?);
        }
        let settings: Value = files.json(PROMPTS)?.unwrap_or_default();
        let default = settings["default_prompt_name"].as_str().unwrap_or_default();
        let prompt = |names: &[&str]| {
            let mut prompts = names.iter().filter_map(|name| settings["prompts"][name].as_str());
            prompts.find(|prompt| !prompt.is_empty()).map(String::from)
        };
        if let Some(prompt) = prompt(&["query", default]) {
            self.query_prompt = prompt;
        }
        if let Some(prompt) = prompt(&["document", "passage", "corpus", default]) {
            self.memory_prompt = prompt;
        }
        Ok(())
    }
}

impl Pooling {
    fn from_config(config: &serde_json::Map<String, Value>) -> Fallible<Self> {
        let switched_on = config.iter().filter(|(_, value)| **value == true);
        let modes: Vec<_> = switched_on
            .filter_map(|(key, _)| key.strip_prefix("pooling_mode_"))
            .chain(config.get("pooling_mode").and_then(Value::as_str))
            .collect();
        match modes[..] {
            _ if config.get("include_prompt").is_some_and(|included| *included == false) => {
                Err("its pooling leaves out the prompt, which is not supported".into())
            }
            ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Ok(Self::Mean),
            ["max" | "max_tokens"] => Ok(Self::Max),
            ["cls" | "cls_token"] => Ok(Self::First),
            ["lasttoken"] => Ok(Self::Last),
            _ => Err(format!("its pooling {modes:?} is not supported").into()),
        }
    }

    /// Reduces the states of `tokens` tokens to one vector.
    pub fn pool(self, states: &[f32], tokens: usize) -> Vec<f32> {
        let (first, rest) = states.split_at(states.len() / tokens);
        let mut pooled = first.to_vec();
        for state in rest.chunks_exact(first.len()) {
            for (pooled, &value) in pooled.iter_mut().zip(state) {
                *pooled = match self {
                    // The vector is normalised afterwards, so a sum does as well as a mean.
                    Self::Mean => *pooled + value,
                    Self::Max => pooled.max(value),
                    Self::First => *pooled,
                    Self::Last => value,
                };
            }
        }
        pooled
    }
}
