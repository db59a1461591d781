//! Empty tag values reach the cloud and stay there.
