//! An embedded, persistent memory database for AI agents that resists poisoning.
