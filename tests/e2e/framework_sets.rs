//! Computed and defaulted members of set elements.
