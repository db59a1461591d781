//! Secrets stay out of state, output and logs.
