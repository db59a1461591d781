//! The schema cache gives the right answer in any condition.
