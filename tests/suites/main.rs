//! Tests of what `make` builds, as its users run it.

mod browser;
mod c_programs;
mod command;
mod dump;
mod elf;
mod firmware;
mod install;
mod instrument;
mod java;
mod jvm;
mod library;
mod linkers;
mod locks;
mod manuals;
mod maps;
mod monogrind;
mod mpi;
mod name_tables;
mod paje;
mod recording;
mod sanitizers;
mod stored;
mod support;
mod targets;
mod viewers;
