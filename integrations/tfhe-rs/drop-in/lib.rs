//! This crate is empty. Its manifest says why a program depends on it.
