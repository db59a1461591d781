//! What is stored beside a resource's outputs.
