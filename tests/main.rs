//! Tests of vouchmem through its public API.
