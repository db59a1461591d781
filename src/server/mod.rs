//! The gRPC service that the engine talks to.
