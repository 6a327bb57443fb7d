fn main() -> std::process::ExitCode {
    ctx::cli::main()
}
