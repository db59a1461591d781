//! A preview draws the set elements that came or went, and no others.
