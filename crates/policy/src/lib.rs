//! The poisoning defenses of vouchmem: facts in, verdicts out.
