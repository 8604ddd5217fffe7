//! Tests of what `make` builds, as its users run it.

mod c_programs;
mod command;
mod dump;
mod elf;
mod firmware;
mod items;
mod java;
mod library;
mod linkers;
mod locks;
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
