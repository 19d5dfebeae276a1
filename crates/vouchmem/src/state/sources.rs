//! Sources, their labels and their grants.

use serde::{Deserialize, Serialize};
use vouchmem_policy::provenance::Standing;
use vouchmem_types::{NamespaceNo, SourceNo, Tier, Timestamp, event::Grant};

use super::{Row, State};
use crate::{Error, Result, api::namespace};

/// The sources of a new store, which take the first numbers.
pub(crate) const BUILT_IN: [(&str, Tier); 3] =
    [("user", Tier::Trusted), ("agent", Tier::Standard), ("outside", Tier::Untrusted)];
pub(crate) const AGENT: SourceNo = SourceNo(1);

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub parent: Option<SourceNo>,
    /// `None` for an erased label, or if damage to the log has lost it.
    pub grant: Option<Grant>,
    pub labels: u32,
    /// By the operator, in every tenant.
    pub frozen: bool,
    pub revoked: bool,
}

impl State {
    pub fn source_named(&self, name: &str) -> Option<SourceNo> {
        self.sources.number(name).map(SourceNo)
    }

    /// A source, then its parent, and so on up to its root.
    pub fn source_chain(&self, source: SourceNo) -> impl Iterator<Item = SourceNo> {
        std::iter::successors(Some(source), |source| self.sources[source.0].parent)
    }

    pub fn root_of(&self, source: SourceNo) -> SourceNo {
        self.source_chain(source).last().unwrap_or(source)
    }

    fn grants(&self, source: SourceNo) -> impl Iterator<Item = Option<&Grant>> {
        self.source_chain(source).map(|source| self.sources[source.0].grant.as_ref())
    }

    pub fn tier_of(&self, source: SourceNo) -> Tier {
        self.grants(source)
            .map(|grant| grant.map_or(Tier::Untrusted, |grant| grant.tier))
            .min()
            .unwrap_or_default()
    }

    pub fn daily_writes(&self, source: SourceNo) -> Option<u32> {
        self.grants(source).find_map(|grant| grant?.daily_writes)
    }

    /// Whether `author` is `source` or one of its labels.
    pub fn is_under(&self, author: SourceNo, source: SourceNo) -> bool {
        self.source_chain(author).any(|above| above == source)
    }

    /// Whether `source` wrote the record, itself or through one of its labels.
    pub fn is_own(&self, source: SourceNo, row: &Row) -> bool {
        self.is_under(row.author, source)
    }

    /// The full name that a label of `parent` has.
    pub fn label_name(&self, parent: SourceNo, label: &str) -> String {
        format!("{}:{label}", self.sources.name(parent.0))
    }

    pub fn label_named(&self, parent: SourceNo, label: &str) -> Result<Option<SourceNo>> {
        let name = self.label_name(parent, label);
        match self.source_named(&name) {
            // The label "a:b" and the label "b" of the label "a" would be spelled alike.
            Some(taken) if self.sources[taken.0].parent != Some(parent) => {
                Err(Error::Invalid(format!("the name {name:?} belongs to another source's label")))
            }
            found => Ok(found),
        }
    }

    pub fn is_frozen(
        &self,
        source: SourceNo,
        tenant: impl Into<Option<NamespaceNo>> + Copy,
    ) -> bool {
        self.source_chain(source).any(|above| {
            let conduct = self.conduct_in(tenant.into(), above);
            self.sources[above.0].frozen
                || (conduct.frozen && (above == source || conduct.labels_frozen))
        })
    }

    pub fn is_revoked(&self, source: SourceNo) -> bool {
        self.source_chain(source).any(|above| self.sources[above.0].revoked)
    }

    /// What stands against `source` using the namespace at `path`, which need not exist yet.
    pub fn standing(
        &self,
        source: SourceNo,
        path: &str,
        access: fn(&Grant) -> &Option<Vec<NamespaceNo>>,
        now: Timestamp,
    ) -> Standing {
        let mut standing = Standing {
            frozen: self.is_frozen(source, self.tenant_named(path)),
            revoked: self.is_revoked(source),
            ..Standing::default()
        };
        for grant in self.grants(source) {
            let Some(grant) = grant else { return Standing { revoked: true, ..standing } };
            standing.expired |= grant.expires_at.is_some_and(|end| end <= now);
            standing.out_of_scope |= access(grant).as_ref().is_some_and(|granted| {
                !granted.iter().any(|outer| namespace::covers(self.namespaces.name(outer.0), path))
            });
        }
        standing
    }
}
