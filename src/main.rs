fn main() -> std::process::ExitCode {
    trestle::run()
}
