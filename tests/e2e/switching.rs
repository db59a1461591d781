//! Moving a stack between the Go bridge and Trestle.
