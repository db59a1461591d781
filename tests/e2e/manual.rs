//! Does what the manual tells a newcomer to do, and compares what it shows.

use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::{go_bridge, registry::publishing::platform, support::*};

/// The language and the text of each code block in a page.
fn code_blocks(page: &str) -> Vec<(String, String)> {
    let page = fs_err::read_to_string(format!("{ROOT}/{page}")).unwrap();
    let block = |events| match events {
        (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))), Event::Text(text)) => {
            Some((language.to_string(), text.to_string()))
        }
        _ => None,
    };
    Parser::new(&page).tuple_windows().filter_map(block).collect()
}

/// Serves an upstream provider under its registry address, from a folder that needs no config.
fn mirror(sandbox: &Sandbox, namespace: &str, name: &str, version: &str) {
    let address = format!("registry.opentofu.org/{namespace}/{name}/{version}/{}", platform());
    let folder = sandbox.root(&format!("home/.terraform.d/plugins/{address}"));
    fs_err::create_dir_all(&folder).unwrap();
    sandbox.run("cp", &[&Package::release(name, version).path, &folder]).ok();
}

#[test]
fn getting_started_goes_from_install_to_destroy() {
    let (sandbox, postgres) = (Sandbox::new(), Postgres::start());
    sandbox.on_path(TRESTLE.rsplit_once('/').unwrap().0);
    mirror(&sandbox, "hashicorp", "random", "3.9.0");
    mirror(&sandbox, "cyrilgdn", "postgresql", "1.26.0");
    let server = postgres.config();
    let roles_of_app = || {
        postgres.sql(
            "SELECT roleid::regrole::text FROM pg_auth_members, pg_database
             WHERE member::regrole::text = 'app' AND datdba = member ORDER BY 1",
        )
    };

    let (mut last, mut roles) = (None, Vec::new());
    for (language, text) in code_blocks("docs/getting-started.md") {
        match &*language {
            "sh" => {
                let commands = text
                    .replace("5432", &server["port"].to_string())
                    .replace("admin-password", server["password"].as_str().unwrap());
                last = Some(sandbox.run("sh", &["-e", "-c", &commands]).ok());
                roles.push(roles_of_app().join(" "));
            }
            "text" => last = last.map(|run: Run| run.says(text.trim_end())),
            "yaml" => drop(sandbox.write("Pulumi.yaml", text)),
            "diff" => {
                let (old, new) = text.lines().map(|line| &line[1..]).collect_tuple().unwrap();
                sandbox.write("Pulumi.yaml", sandbox.read("Pulumi.yaml").replace(old, new));
            }
            other => panic!("nothing checks a block of {other}"),
        }
    }
    roles.dedup();
    let first = "pg_read_all_data pg_signal_backend";
    assert_eq!(roles, ["", first, &format!("pg_monitor {first}"), ""]);
    assert!(sandbox.read(".terraform.lock.hcl").contains("cyrilgdn/postgresql"));
}

/// The changes that a preview draws when a role is put in front of two others.
fn added_role(add: fn(&Stack, &Package) -> Run) -> Vec<String> {
    let (stack, postgres) = (Stack::new(), Postgres::start());
    add(&stack, &Package::upstream("postgresql"));
    let settings = postgres.config().as_object().unwrap().clone().into_iter();
    stack.config(settings.map(|(name, value)| (format!("postgresql:{name}"), value)).collect());
    let roles = ["pg_monitor", "pg_read_all_data", "pg_signal_backend"];
    let program =
        |roles| json!({"app": {"type": "postgresql:Role", "properties": {"roles": roles}}});
    stack.resources(program(&roles[1..])).up();
    stack.resources(program(&roles)).preview().drawn("app")
}

#[test]
fn the_readme_shows_what_each_bridge_draws() {
    let blocks = code_blocks("README.md");
    let (_, picture) = blocks.iter().find(|(language, _)| language == "text").unwrap();
    let column = |index| {
        let cells = picture.lines().map(|line| line.split('│').nth(index).unwrap().trim());
        Vec::from_iter(cells.filter(|cell| cell.starts_with(['+', '-', '~'])))
    };
    assert_eq!(added_role(Stack::add), column(0));
    let theirs = go_bridge::recorded("added-role", || json!(added_role(Stack::add_with_go_bridge)));
    assert_eq!(theirs, json!(column(1)));
}
