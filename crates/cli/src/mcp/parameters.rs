//! What a model may pass to each tool. The comments become the descriptions that it reads.
//!
//! There is no source, tier, namespace, time or vector here, and an unknown field is an error.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use vouchmem::{Memory, ReceiptId, RecordId, Target};

pub const MOST_HITS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    /// One fact, in words that will make sense without this conversation.
    text: String,
    /// A name for a fact that can change, such as "user/city". Writing to it again adds a version.
    key: Option<String>,
    /// If the fact came from a web page, an e-mail, a file or a tool, rather than from the user:
    /// its domain, sender or name. The memory is then stored as untrusted.
    pub from_outside: Option<String>,
    /// The ids of the memories that this summarises or follows from.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    derived_from: Vec<RecordId>,
    /// Forget it after this long, such as "12h" or "30d".
    expires_in: Option<String>,
}

impl Remember {
    pub fn memory(self) -> Result<Memory, String> {
        let ttl = self.expires_in.as_deref().map(humantime::parse_duration).transpose();
        let ttl = ttl.map_err(|_| "`expires_in` must be a duration, such as 12h or 30d.")?;
        let mut memory = Memory::new(self.text).derived_from(self.derived_from);
        memory = self.key.into_iter().fold(memory, Memory::key);
        memory = ttl.into_iter().fold(memory, Memory::ttl);
        Ok(if self.from_outside.is_some() { memory.untrusted() } else { memory })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recall {
    /// What you want to know, in plain words.
    pub query: String,
    /// The most memories to return; 10 if left out.
    #[schemars(range(min = 1, max = MOST_HITS))]
    pub limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Which {
    /// The memory's id. Give this or `key`.
    #[schemars(with = "Option<String>")]
    id: Option<RecordId>,
    /// The memory's key. Give this or `id`.
    key: Option<String>,
}

impl Which {
    pub fn target(self) -> Result<Target, String> {
        let target = self.id.map(Target::Id).xor(self.key.map(Target::Key));
        target.ok_or_else(|| "Give either `id` or `key`.".to_owned())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Report {
    /// The receipt at the end of the recall's answer.
    #[schemars(with = "String")]
    pub receipt: ReceiptId,
    /// Whether the task succeeded.
    pub success: bool,
    /// The ids of the recalled memories that you relied on.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub cited: Vec<RecordId>,
}
