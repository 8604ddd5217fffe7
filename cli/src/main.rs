fn main() -> std::process::ExitCode {
    tracekit_cli::main()
}
