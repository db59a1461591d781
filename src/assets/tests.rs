use std::io::Read;

use itertools::Itertools;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use super::*;
use crate::pulumi::test_assets::{archive, asset, withheld};

const FORMATS: [Format; 3] = [Format::Zip, Format::Tar, Format::TarGzip];

struct Project(TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, contents)| _ = project.write(name, contents));
        project
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs_err::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs_err::write(&path, contents).unwrap();
        path
    }
}

fn read(json: &Json) -> Asset {
    Asset::of(&json.into()).unwrap()
}

fn try_bytes(json: &Json, format: Format) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    let written = Writer::default().file(&read(json), format, folder.path());
    assert_eq!(folder.path().read_dir().unwrap().count(), usize::from(written.is_ok()));
    written.map(|path| fs_err::read(path).unwrap()).map_err(|error| format!("{error:#}"))
}

fn bytes(json: &Json, format: Format) -> Vec<u8> {
    try_bytes(json, format).unwrap()
}

/// `name=contents` for each file in order, with `*` after the name of an executable.
fn listing(json: &Json, format: Format) -> String {
    let line = |name: &str, mode, file: &mut dyn Read| {
        let star = if mode == 0o755 { "*" } else { "" };
        assert!(mode == 0o755 || mode == 0o644);
        format!("{name}{star}={}", io::read_to_string(file).unwrap())
    };
    let packed = io::Cursor::new(bytes(json, format));
    let tar: Box<dyn Read> = match format {
        Format::Zip => {
            let mut zip = zip::ZipArchive::new(packed).unwrap();
            let mut lines = (0..zip.len()).map(|index| {
                let mut file = zip.by_index(index).unwrap();
                let name = file.name().unwrap().into_owned();
                line(&name, file.unix_mode().unwrap() & 0o777, &mut file)
            });
            return lines.join(" ");
        }
        Format::Tar => Box::new(packed),
        Format::TarGzip => Box::new(flate2::read::GzDecoder::new(packed)),
    };
    let mut tar = tar::Archive::new(tar);
    let mut lines = tar.entries().unwrap().map(Result::unwrap).map(|mut file| {
        let name = String::from_utf8(file.path_bytes().into()).unwrap();
        line(&name, file.header().mode().unwrap(), &mut file)
    });
    lines.join(" ")
}

fn file_url(path: &str) -> String {
    url::Url::from_file_path(path).unwrap().into()
}

#[test]
fn an_asset_is_its_exact_bytes() {
    let project = Project::with(&[]);
    let path = project.write("a b%.bin", b"\xef\xbb\xbf\xff\r\n");
    for given in [asset("path", &path), asset("uri", &file_url(&path))] {
        assert_eq!(bytes(&given, Format::Zip), b"\xef\xbb\xbf\xff\r\n");
    }
    assert_eq!(bytes(&asset("text", "e\u{301}"), Format::Zip), "e\u{301}".as_bytes());
}

#[test]
fn archives_nest_and_every_format_becomes_every_other() {
    let long = "long/".repeat(40) + "é";
    let project = Project::with(&[("site/b/c", "C"), ("site/a", "A"), ("site/.pulumi/x", "X")]);
    let whole = archive(
        "assets",
        json!({
            ".": archive("path", project.path("site")),
            "./a": asset("text", "shadowed"),
            "inner": archive("assets", json!({&long: asset("path", &project.path("site/a"))})),
        }),
    );
    let expected = format!("a=A b/c=C inner/{long}=A");
    for (ending, from) in
        [".zip", ".jar", ".tar", ".tgz", ".tar.gz"].map(|it| (it, Format::of_file(it)))
    {
        let path = project.write(&format!("packed{ending}"), bytes(&whole, from.unwrap()));
        for to in FORMATS {
            assert_eq!(listing(&archive("path", &*path), to), expected, "{ending} {to:?}");
            assert_eq!(listing(&archive("uri", file_url(&path)), to), expected);
        }
    }
}

#[test]
fn an_archive_does_not_depend_on_when_or_where_its_files_were_made() {
    let first = Project::with(&[("a", "A"), ("b/c", "C")]);
    let second = Project::with(&[("b/c", "C"), ("a", "A")]);
    let file = std::fs::File::options().write(true).open(second.path("a")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30)).unwrap();
    for format in FORMATS {
        let [a, b] = [&first, &second].map(|it| bytes(&archive("path", it.path("")), format));
        assert_eq!(a, b);
    }
    let zip = io::Cursor::new(bytes(&archive("path", first.path("")), Format::Zip));
    let mut zip = zip::ZipArchive::new(zip).unwrap();
    assert_eq!(zip.by_index(0).unwrap().last_modified().unwrap().year(), 1990);
}

fn foreign_zip(name: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    zip.set_comment("by another tool").unwrap();
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_file_in_the_wanted_format_is_passed_on_untouched() {
    let (project, zip) = (Project::with(&[]), foreign_zip("a"));
    assert_eq!(bytes(&archive("path", project.write("a.zip", &zip)), Format::Zip), zip);
}

#[test]
#[cfg(unix)]
fn links_follow_pulumis_rules_and_the_executable_bit_is_kept() {
    let project = Project::with(&[("site/run", "R"), ("outside/file", "F")]);
    platform::set_mode(project.path("site/run").as_ref(), 0o700).unwrap();
    let link = |target, name| {
        let mut ln = std::process::Command::new("ln");
        assert!(ln.args(["-s", target, &project.path(name)]).status().unwrap().success());
    };
    link("../outside/file", "site/file");
    link("../outside", "site/folder");
    link("site", "alias");
    let site = archive("path", project.path("site"));
    for from in FORMATS {
        let path = project.write(&format!("site{}", from.extension()), bytes(&site, from));
        for to in FORMATS {
            assert_eq!(listing(&archive("path", &*path), to), "file=F run*=R");
        }
    }
    assert_eq!(listing(&archive("path", project.path("alias")), Format::Zip), "");
    link("nowhere", "site/broken");
    assert!(try_bytes(&site, Format::Zip).unwrap_err().contains("site/broken"));
}

#[test]
fn a_name_that_leads_outside_is_refused() {
    let project = Project::with(&[]);
    for name in ["../a", "a/../../b", "/etc/a", "..\\a", "C:\\a"] {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(0);
        header.set_cksum();
        let archives = [
            archive("assets", json!({name: asset("text", "x")})),
            archive("assets", json!({name: archive("assets", json!({"a": asset("text", "x")}))})),
            archive("path", project.write("a.zip", foreign_zip(name))),
            archive("path", project.write("a.tar", header.as_bytes())),
        ];
        for (given, format) in archives.iter().cartesian_product(FORMATS) {
            let error = try_bytes(given, format).unwrap_err();
            assert!(error.contains("leads outside the archive"), "{given}: {error}");
        }
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let project = Project::with(&[("a.zip", "no"), ("a.tgz", "no"), ("a.txt", "no")]);
    for (given, cause) in [
        (asset("path", &project.path("gone")), "gone"),
        (asset("path", &project.path("")), "is not a regular file"),
        (asset("uri", "ftp://localhost/a"), "the scheme `ftp`"),
        (withheld(&asset("text", "a")), "only its hash"),
        (archive("path", project.path("a.zip")), "not a valid zip file"),
        (archive("path", project.path("a.tgz")), "not a valid tar file"),
        (archive("path", project.path("a.txt")), "is neither a folder nor"),
        (archive("uri", file_url(&project.path("a.txt"))), "does not end in .zip"),
        (archive("assets", json!({"m": asset("path", &project.path("gone"))})), "member `m`"),
        (archive("assets", json!({".": asset("text", "a")})), "has no name"),
    ] {
        let error = try_bytes(&given, Format::Zip).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_archive_is_packed_once() {
    let (writer, projects) = (Writer::default(), ["A", "B"].map(|it| Project::with(&[("a", it)])));
    let archives = projects.each_ref().map(|it| read(&archive("path", it.path(""))));
    let packed = || {
        let folder = tempfile::tempdir().unwrap();
        archives.each_ref().map(|it| writer.string(it, Format::Zip, folder.path()).unwrap())
    };
    let first = packed();
    drop(projects);
    assert_eq!(packed(), first);
    assert_ne!(first[0], first[1]);
}

#[test]
fn folders_are_private_and_go_when_dropped_or_at_the_end() {
    let folders = Folders::default();
    let [dropped, in_flight] = [(); 2].map(|()| folders.create().unwrap());
    let files = [&dropped, &in_flight].map(|it| {
        Writer::default().file(&read(&asset("text", "a")), Format::Zip, it.path()).unwrap()
    });
    if cfg!(unix) {
        let modes = [dropped.path(), &files[0]].map(|path| platform::mode(path).unwrap() & 0o777);
        assert_eq!(modes, [0o700, 0o600]);
    }
    drop(dropped);
    assert_eq!(files.each_ref().map(|file| file.exists()), [false, true]);
    folders.remove_all();
    assert!(!files[1].exists());
}

#[test]
fn only_the_folders_of_ended_processes_are_swept() {
    let names = ["trestle-assets-ended", "trestle-assets-live", "trestle-assets-new", "other"];
    let parent = Project::with(&[]);
    let [_, live, ..] = names.map(|name| {
        parent.write(&format!("{name}/lock"), if name.ends_with("new") { "" } else { "locked" })
    });
    let live = std::fs::File::open(live).unwrap();
    live.lock().unwrap();
    folder::remove_abandoned(parent.0.path());
    assert_eq!(names.map(|name| Path::new(&parent.path(name)).exists()), [false, true, true, true]);
}

#[test]
fn paths_from_any_machine_become_handles_and_other_text_stays() {
    let [handle, other] = ["a", "b"].map(|text| read(&asset("text", text)).handle());
    let folder = Folders::default().create().unwrap();
    let own = folder.path().join(format!("{handle}.tar.gz")).display().to_string();
    let rewritten = |text: &str| with_handles(text, &[&handle]);
    for path in [
        own.clone(),
        own.to_lowercase(),
        format!("/var/t/{handle}"),
        format!("C:\\t\\{handle}.zip"),
    ] {
        assert_eq!(rewritten(&path).as_deref(), Some(&*handle), "{path}");
    }
    assert_eq!(
        rewritten(&format!("cp {own} {own}.bak")),
        Some(format!("cp {handle} {handle}.bak"))
    );
    for text in [&*handle, &format!("/t/{other}"), &format!("s3://b/{handle}"), "pulumi-asset-é"] {
        assert_eq!(rewritten(text), None, "{text}");
    }
}
