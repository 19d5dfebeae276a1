//! Decides whether two memories agree, contradict each other or are unrelated.
