//! Explains a planned change in terms of the inputs.
