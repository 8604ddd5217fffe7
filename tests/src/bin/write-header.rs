use tracekit_tests::*;

fn main() -> std::io::Result<()> {
    std::fs::write(header_path(), generate_header())?;
    std::fs::write(analysis_header_path(), generate_analysis_header())?;
    std::fs::write(lock_file_header_path(), generate_lock_file_header())
}
