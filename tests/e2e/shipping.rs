//! Packaged crates, release archives and the image.
