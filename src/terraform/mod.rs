//! Implements `Provider` over a child process that speaks plugin protocol 5 or 6.
