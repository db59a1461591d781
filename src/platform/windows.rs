//! Windows. `unix.rs` gives each item's contract.

use std::{
    env,
    fs::{self, File},
    io,
    os::windows::{fs::FileExt, process::CommandExt},
    path::{Path, PathBuf},
    process::Command,
};

use tokio::{net::TcpStream, signal::windows};

use super::{EXECUTABLE, PLAIN, Stamp};

pub const TERMINAL: &str = "CONIN$";
pub const HOW_TO_MAKE_EXECUTABLE: &str = "give it the extension .exe";
pub const CA_FOLDERS: &[&str] = &[];

pub const CLI_CONFIG_FILES: &[(&str, &str)] =
    &[("APPDATA", "tofu.rc"), ("APPDATA", "terraform.rc")];
pub const CLI_CONFIG_FOLDERS: &[(&str, &str)] = &[("APPDATA", "terraform.d")];
pub const CREDENTIALS_HELPER_FOLDERS: &[(&str, &str)] = &[("APPDATA", r"terraform.d\plugins")];
pub const NETRC: (&str, &str) = ("USERPROFILE", "_netrc");

/// How the name of a file begins that was replaced while it was in use.
const REPLACED: &str = ".trestle-replaced-";

pub fn provider_folders(variable: impl Fn(&str) -> Option<PathBuf>) -> Vec<PathBuf> {
    let below = [r"terraform.d\plugins", r"HashiCorp\Terraform\plugins"];
    variable("APPDATA").into_iter().flat_map(|data| below.map(|it| data.join(it))).collect()
}

pub fn user_home() -> Option<PathBuf> {
    env::home_dir()
}

pub fn temp_builder<'a>(_mode: u32) -> tempfile::Builder<'a, 'a> {
    tempfile::Builder::new()
}

pub fn open_options(_mode: u32) -> fs_err::OpenOptions {
    fs_err::OpenOptions::new()
}

pub fn mode(path: &Path) -> io::Result<u32> {
    fs_err::metadata(path)?;
    Ok(if is_executable(path) { EXECUTABLE } else { PLAIN })
}

pub fn set_mode(_path: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}

pub fn is_executable(path: &Path) -> bool {
    has_extension(path, &["exe", "com", "cmd", "bat"]) && path.exists()
}

pub fn is_script(executable: &Path) -> io::Result<bool> {
    Ok(has_extension(executable, &["cmd", "bat"]))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// A running binary can be renamed, but not replaced or deleted. So it is moved aside, and a later
/// call deletes it.
pub fn rename_over(from: &Path, to: &Path) -> io::Result<()> {
    let folder = to.parent().unwrap_or(to);
    match fs_err::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied && to.is_file() => {
            let aside = folder.join(format!("{REPLACED}{:016x}", getrandom::u64()?));
            fs_err::rename(to, &aside)?;
            fs_err::rename(from, to).inspect_err(|_| drop(fs::rename(&aside, to)))?;
        }
        outcome => outcome?,
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(REPLACED.as_bytes()) {
            drop(fs::remove_file(entry.path()));
        }
    }
    Ok(())
}

/// Windows cannot lock a folder, so one file of the user's stands for all.
pub fn folder_lock(_folder: &Path) -> io::Result<fs_err::File> {
    let path = env::temp_dir().join("trestle-folders.lock");
    fs_err::OpenOptions::new().create(true).write(true).open(path)
}

pub(super) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        let file = winapi_util::file::information(File::open(path)?)?;
        let time = |ticks: Option<u64>| {
            let ticks = ticks.unwrap_or_default().cast_signed();
            (ticks / 10_000_000, ticks % 10_000_000 * 100)
        };
        Ok(Self {
            size: file.file_size(),
            inode: file.file_index(),
            modified: time(file.last_write_time()),
            changed: time(file.creation_time()),
        })
    }
}

pub fn is_stdin_a_pipe() -> bool {
    winapi_util::file::typ(winapi_util::HandleRef::stdin()).is_ok_and(|kind| kind.is_pipe())
}

pub fn shield_from_interrupts(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// The engine stops a plugin with Ctrl-Break.
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let (mut ctrl_c, mut ctrl_break) = (windows::ctrl_c()?, windows::ctrl_break()?);
    Ok(async move {
        tokio::select! { _ = ctrl_c.recv() => {} _ = ctrl_break.recv() => {} }
    })
}

pub fn hang_up() -> io::Result<impl Future<Output = ()>> {
    let mut close = windows::ctrl_close()?;
    Ok(async move { close.recv().await.unwrap_or_default() })
}

pub async fn connect_socket(_path: &Path) -> io::Result<TcpStream> {
    let cause = "it listens on a Unix socket, and on Windows a provider must listen on TCP";
    Err(io::Error::new(io::ErrorKind::Unsupported, cause))
}

pub fn spare_socket_folder() -> Option<&'static str> {
    None
}
