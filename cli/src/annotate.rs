pub use crate::commands::monogrind::annotate::annotate;
