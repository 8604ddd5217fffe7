//! Rewrites C sources so that their functions trace their calls.
