//! A real PostgreSQL server of one test's own.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use fs_err as fs;
use rustix::process::{Signal, geteuid};
use serde_json::{Value, json};

use super::{Run, Running, Sandbox, reserved_port, send_signal, tool};

const SUPERUSER: &str = "postgres";
const PASSWORD: &str = "password-of-the-superuser";
/// The user and group that run the server when the tests run as root, which PostgreSQL refuses.
const NOBODY: u32 = 65534;

/// A new cluster on 127.0.0.1 with the database `postgres`. Every login needs its password.
pub struct Postgres {
    port: u16,
    server: Option<Running>,
    sandbox: Sandbox,
}

impl Postgres {
    #[track_caller]
    pub fn start() -> Self {
        let (sandbox, port) = (Sandbox::new(), reserved_port());
        let password_file = sandbox.write("password", PASSWORD);
        let is_root = geteuid().is_root();
        if is_root {
            give_work_folder_to_nobody(&sandbox);
        }
        // Only the real path is open to other users.
        let bin = fs::canonicalize(tool("postgresql/bin")).unwrap();
        let command = |program: &str| {
            let mut command = sandbox.command(&bin.join(program).to_string_lossy());
            command.args(["-D", "data"]);
            if is_root {
                command.uid(NOBODY).gid(NOBODY);
            }
            command
        };
        let options = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=scram-sha-256"];
        let login = ["--username", SUPERUSER, "--pwfile", &password_file];
        Run::of(command("initdb").args(options).args(login)).ok();
        // No Unix socket, and no fsync.
        let options = ["-h", "127.0.0.1", "-p", &port.to_string(), "-k", "", "-F"];
        let server = Running::start(command("postgres").args(options));
        let mut postgres = Self { port, server: None, sandbox };
        let is_ready = || postgres.psql("SELECT").status.success();
        postgres.server = Some(server.until("PostgreSQL accepts a login", is_ready));
        postgres
    }

    /// The postgresql provider's config in Pulumi's spelling, as the superuser.
    pub fn config(&self) -> Value {
        json!({
            "host": "127.0.0.1", "port": self.port, "sslmode": "disable",
            "username": SUPERUSER, "password": PASSWORD,
        })
    }

    /// Runs statements as the superuser, and returns a line for each row, with `|` between columns.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> Vec<String> {
        let run = self.psql(statements).ok();
        run.stdout.lines().map(String::from).collect()
    }

    fn psql(&self, statements: &str) -> Run {
        let mut command = self.sandbox.command(&tool("postgresql/bin/psql"));
        command.args(["--host=127.0.0.1", "--dbname=postgres", "--port", &self.port.to_string()]);
        command.args(["--quiet", "--no-align", "--tuples-only", "--no-password"]);
        command.args(["--username", SUPERUSER, "--command", statements]);
        Run::of(command.env("PGPASSWORD", PASSWORD))
    }
}

impl Drop for Postgres {
    /// Unlike SIGKILL, SIGQUIT lets the server end its children and free its shared memory.
    fn drop(&mut self) {
        if let Some(server) = self.server.take() {
            send_signal(server.pid(), Signal::QUIT);
            server.wait();
        }
    }
}

fn give_work_folder_to_nobody(sandbox: &Sandbox) {
    std::os::unix::fs::chown(sandbox.path(""), Some(NOBODY), Some(NOBODY)).unwrap();
    fs::set_permissions(sandbox.root(""), PermissionsExt::from_mode(0o755)).unwrap();
}
