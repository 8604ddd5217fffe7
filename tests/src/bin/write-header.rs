use tracekit_tests::{generate_header, generate_lock_file_header, header_path, lock_file_header_path};

fn main() -> std::io::Result<()> {
    std::fs::write(header_path(), generate_header())?;
    std::fs::write(lock_file_header_path(), generate_lock_file_header())
}
