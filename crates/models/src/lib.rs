//! The local embedding and entailment models of vouchmem.
