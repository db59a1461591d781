//! The gRPC service that the engine talks to.

pub fn serve(_engine_address: Option<String>) -> std::process::ExitCode {
    eprintln!("error: this build cannot serve the engine yet");
    std::process::ExitCode::FAILURE
}
