//! Failures and interrupts lose nothing.
