fn main() -> std::io::Result<()> {
    std::fs::write(tracekit_tests::header_path(), tracekit_tests::generate_header())
}
