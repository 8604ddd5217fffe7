//! DuckDB and Spark as judges of Parquet files.

use crate::support::*;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

pub type Rows = Vec<Vec<Value>>;

pub struct Engine {
    name: &'static str,
    packages: PathBuf,
}

impl Engine {
    /// As tests/sql/install.sh leaves it.
    pub fn find(name: &'static str) -> Option<Self> {
        let home = || PathBuf::from(std::env::var_os("HOME").unwrap()).join(".cache");
        let packages =
            std::env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("tracekit").join(name);
        if !packages.is_dir() {
            report_missing(name);
        }
        packages.is_dir().then_some(Self { name, packages })
    }

    /// The rows of each statement that does not create something.
    pub fn ask<const N: usize>(&self, directory: &Path, statements: &str) -> [Rows; N] {
        let mut python = Command::new("python3");
        python.arg(repository().join("tests/sql/query.py")).arg(self.name).current_dir(directory);
        python.env("PYTHONPATH", &self.packages).env("SPARK_HOME", self.packages.join("pyspark"));
        let answers = run_with_input(python.env("SPARK_LOCAL_IP", "127.0.0.1"), statements.as_bytes()).ok();
        let answers: Vec<Rows> = answers.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        answers.try_into().unwrap()
    }
}
