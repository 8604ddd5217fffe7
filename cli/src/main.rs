#[global_allocator]
static ALLOCATOR: tracekit_cli::Allocator = tracekit_cli::Allocator;

fn main() -> std::process::ExitCode {
    tracekit_cli::main()
}
