fn main() -> std::process::ExitCode {
    // Left alone, glibc grows each thread's heap by one system call a page. What is not touched costs no memory.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: no other thread runs yet, and the call only sets a number.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 4 << 20);
    }
    ctx::cli::main()
}
