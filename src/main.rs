fn main() -> std::process::ExitCode {
    nirt::cli::main(&nirt::cli::registry())
}
