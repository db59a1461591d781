//! Linux and macOS.

use std::{
    env,
    fs::{File, Permissions},
    io::{self, Read},
    os::unix::{
        fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
};

use rustix::fs::{FileType, fstat};
use tokio::{
    net::UnixStream,
    signal::unix::{SignalKind, signal},
};
use uzers::os::unix::UserExt;

use super::Stamp;

/// The file that reads from the user's terminal, wherever standard input points.
pub const TERMINAL: &str = "/dev/tty";
/// Completes "it is not executable. Unpack it if it is an archive, or".
pub const HOW_TO_MAKE_EXECUTABLE: &str = "`chmod +x` it";
/// Where the system's CA certificates may be, if it keeps them in files.
pub const CA_FOLDERS: &[&str] = &["/etc/ssl/certs", "/etc/pki/tls/certs"];

// Places of Terraform's and OpenTofu's, each as a variable and a path below it, in order of rank.
pub const CLI_CONFIG_FILES: &[(&str, &str)] =
    &[("HOME", ".tofurc"), ("HOME", ".terraformrc"), ("XDG_CONFIG_HOME", "opentofu/tofurc")];
pub const CLI_CONFIG_FOLDERS: &[(&str, &str)] =
    &[("HOME", ".terraform.d"), ("XDG_CONFIG_HOME", "opentofu")];
pub const CREDENTIALS_HELPER_FOLDERS: &[(&str, &str)] = &[
    ("HOME", ".terraform.d/plugins"),
    ("XDG_DATA_HOME", "opentofu/plugins"),
    ("XDG_CONFIG_HOME", "opentofu/plugins"),
];
pub const NETRC: (&str, &str) = ("HOME", ".netrc");

/// The user's and the system's folders in which Terraform and OpenTofu look for providers.
pub fn provider_folders(variable: impl Fn(&str) -> Option<PathBuf>) -> Vec<PathBuf> {
    let home = |below: &str| Some(variable("HOME")?.join(below));
    let mut folders = Vec::from_iter(home(".terraform.d/plugins"));
    if cfg!(target_os = "macos") {
        folders.extend(home("Library/Application Support/io.terraform/plugins"));
        folders.push("/Library/Application Support/io.terraform/plugins".into());
    }
    let own_data = variable("XDG_DATA_HOME").or_else(|| home(".local/share"));
    let shared_data = variable("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share".into());
    for data in own_data.into_iter().chain(env::split_paths(&shared_data)) {
        folders.extend(["opentofu/plugins", "terraform/plugins"].map(|below| data.join(below)));
    }
    folders
}

/// The home folder as Pulumi finds it: from the passwd entry, and from `HOME` only if there is none.
pub fn user_home() -> Option<PathBuf> {
    let user = uzers::get_user_by_uid(uzers::get_current_uid());
    user.map(|user| user.home_dir().to_owned()).or_else(env::home_dir)
}

/// Makes temporary files and folders with `mode`, less the umask.
pub fn temp_builder<'a>(mode: u32) -> tempfile::Builder<'a, 'a> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(mode));
    builder
}

/// Gives `mode` to a file that it creates.
pub fn open_options(mode: u32) -> fs_err::OpenOptions {
    let mut options = fs_err::OpenOptions::new();
    options.options_mut().mode(mode);
    options
}

pub fn mode(path: &Path) -> io::Result<u32> {
    Ok(fs_err::metadata(path)?.permissions().mode())
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs_err::set_permissions(path, Permissions::from_mode(mode))
}

pub fn is_executable(path: &Path) -> bool {
    mode(path).is_ok_and(|mode| mode & 0o111 != 0)
}

/// Whether an executable is run by an interpreter.
pub fn is_script(executable: &Path) -> io::Result<bool> {
    let mut magic = [0; 2];
    File::open(executable)?.read_exact(&mut magic)?;
    Ok(magic == *b"#!")
}

/// Renames a file, also if the one that it replaces is open or running.
pub fn rename_over(from: &Path, to: &Path) -> io::Result<()> {
    fs_err::rename(from, to)
}

/// The file whose lock stands for a lock on `folder`.
pub fn folder_lock(folder: &Path) -> io::Result<fs_err::File> {
    fs_err::File::open(folder)
}

pub(super) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        let file = path.metadata()?;
        Ok(Self {
            size: file.size(),
            inode: file.ino(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }
}

pub fn is_stdin_a_pipe() -> bool {
    fstat(io::stdin()).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode) == FileType::Fifo)
}

/// Keeps a terminal's Ctrl-C from reaching the child.
pub fn shield_from_interrupts(command: &mut Command) {
    command.process_group(0);
}

/// From now on a request to stop completes the future, and does not end the process.
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {} _ = terminate.recv() => {} }
    })
}

/// Like [`interruption`], for the closing of the terminal.
pub fn hang_up() -> io::Result<impl Future<Output = ()>> {
    let mut hang_up = signal(SignalKind::hangup())?;
    Ok(async move { hang_up.recv().await.unwrap_or_default() })
}

pub async fn connect_socket(path: &Path) -> io::Result<UnixStream> {
    UnixStream::connect(path).await
}

/// A folder for a provider's socket, if the temporary folder's path is too long for one.
pub fn spare_socket_folder() -> Option<&'static str> {
    // A socket's path has room for 103 bytes, of which go-plugin's file name takes 17.
    (env::temp_dir().as_os_str().len() > 86).then_some("/tmp")
}
