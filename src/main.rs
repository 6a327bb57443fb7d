fn main() -> std::process::ExitCode {
    ctx::platform::heap::grow_in_large_steps();
    ctx::cli::main()
}
