//! `ignoreChanges` on nested paths, wildcards and set elements.
