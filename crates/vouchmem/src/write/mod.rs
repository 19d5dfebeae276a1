//! The write and delete paths: validate, gather facts, ask the policy, commit.

pub(crate) mod baselines;
mod conduct;
mod delete;
pub(crate) mod draft;
mod lineage;
mod motive;
mod outcome;
pub(crate) mod passages;
mod put;
mod update;
mod versions;
