//! Turns what names a provider into one that can be launched.
