//! The vector, keyword and field indexes of vouchmem.
