//! What names a wrapped provider: arguments, the parameter value and the wrap manifest.
