//! Tests of what `make` builds, as its users run it.

mod browser;
mod c_programs;
mod command;
mod dump;
mod elf;
mod firmware;
mod install;
mod items;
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
mod outputs;
mod paje;
mod perfetto;
mod recording;
mod support;
mod targets;
mod viewers;
