//! Large and deep values, and many resources.
