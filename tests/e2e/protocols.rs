//! `proto/` agrees with the descriptors that are compiled into the real peers.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::AhoCorasick;
use prost::Message;
use prost::encoding::{DecodeContext, decode_key, skip_field};
use prost_reflect::prost_types::field_descriptor_proto::Type;
use prost_reflect::prost_types::{DescriptorProto, EnumDescriptorProto, FileDescriptorProto};

use crate::support::*;

const TIMESTAMP: (&str, &str) = ("tfplugin.Timestamp.", "google.protobuf.Timestamp.");

#[test]
fn pulumi_messages_match_the_cli() {
    let cli = embedded_facts(&tool("bin/pulumi"));
    assert_holds(&cli, own_facts("pulumi.proto", &[], &[]));
    let any = [("google.rpc.Status.Detail.", "google.protobuf.Any."), (" Detail", " Any")];
    assert_holds(&cli, own_facts("status.proto", &any, &[]));
}

#[test]
fn terraform_messages_match_a_protocol_5_provider() {
    let provider = embedded_facts(&Package::upstream("random").path);
    let renames = [
        TIMESTAMP,
        ("tfplugin.", "tfplugin5."),
        (".Attribute5.", ".Attribute."),
        (".CallFunction.FunctionError.", ".FunctionError."),
        (".ConfigureProvider.", ".Configure."),
        (".StopProvider.", ".Stop."),
        (".ValidateDataResourceConfig.", ".ValidateDataSourceConfig."),
        (".ValidateProviderConfig.", ".PrepareProviderConfig."),
        (".ValidateResourceConfig.", ".ValidateResourceTypeConfig."),
    ];
    let only_in_6 = [".Attribute6.", ".Schema.Object."];
    assert_holds(&provider, own_facts("tfplugin.proto", &renames, &only_in_6));
    assert_holds(&provider, own_facts("go_plugin.proto", &[], &[]));
}

#[test]
fn terraform_messages_match_a_protocol_6_provider() {
    let provider = embedded_facts(&Package::test("fw").path);
    let renames = [
        TIMESTAMP,
        ("tfplugin.", "tfplugin6."),
        (".Attribute6.", ".Attribute."),
        (".CallFunction.FunctionError.", ".FunctionError."),
    ];
    // Blocks and nested attributes share one enum here; only blocks can be groups.
    let absent = [".Attribute5.", ".Object.nesting = 3: GROUP"];
    assert_holds(&provider, own_facts("tfplugin.proto", &renames, &absent));
}

#[track_caller]
fn assert_holds(theirs: &BTreeSet<String>, ours: BTreeSet<String>) {
    assert!(!ours.is_empty());
    let unmatched = Vec::from_iter(ours.difference(theirs));
    assert!(unmatched.is_empty(), "the peer does not declare {unmatched:#?}");
}

/// The facts of one of our files in the peer's spelling, without those that hold an `absent` text.
fn own_facts(file: &str, renames: &[(&str, &str)], absent: &[&str]) -> BTreeSet<String> {
    let file = grpc::PROTOS.get_file_by_name(file).unwrap();
    facts(&[file.file_descriptor_proto().clone()])
        .into_iter()
        .filter(|fact| !absent.iter().any(|text| fact.contains(text)))
        .map(|fact| renames.iter().fold(fact, |fact, (from, to)| fact.replace(from, to)))
        .collect()
}

/// Go's generated code holds each file's descriptor as plain bytes, which start with its name.
fn embedded_facts(binary: &str) -> BTreeSet<String> {
    const NAME_THEN_PACKAGE: &[u8] = b".proto\x12";
    let bytes = fs_err::read(binary).unwrap();
    let search = AhoCorasick::new([NAME_THEN_PACKAGE]).unwrap();
    let files = search.find_iter(&bytes).filter_map(|found| {
        let name_end = found.end() - 1;
        let start_for = |length: u8| name_end - usize::from(length) - 2;
        let length = (1..128).find(|&it| bytes[start_for(it)..].starts_with(&[0x0a, it]))?;
        descriptor_at(&bytes[start_for(length)..])
    });
    facts(&Vec::from_iter(files))
}

/// Nothing gives a descriptor's length, but `syntax` is its last field.
fn descriptor_at(bytes: &[u8]) -> Option<FileDescriptorProto> {
    const SYNTAX: u32 = 12;
    let mut rest = bytes;
    loop {
        let (tag, wire_type) = decode_key(&mut rest).ok()?;
        skip_field(wire_type, tag, &mut rest, DecodeContext::default()).ok()?;
        if tag == SYNTAX {
            return FileDescriptorProto::decode(&bytes[..bytes.len() - rest.len()]).ok();
        }
    }
}

/// What matters on the wire and in traces: a line for each method, field and value of an enum field.
fn facts(files: &[FileDescriptorProto]) -> BTreeSet<String> {
    let mut declared = Declarations::default();
    let mut facts = BTreeSet::new();
    for file in files {
        let package = format!(".{}", file.package());
        declared.add(&package, &file.message_type, &file.enum_type);
        for service in &file.service {
            facts.extend(service.method.iter().map(|method| {
                let (input, output) = (method.input_type(), method.output_type());
                let stream = if method.server_streaming() { "stream " } else { "" };
                format!("{package}.{}/{}({input}) {stream}{output}", service.name(), method.name())
            }));
        }
    }
    for (name, message) in &declared.messages {
        for field in &message.field {
            let head = format!("{name}.{} = {}:", field.name(), field.number());
            let label = field.label();
            facts.extend(match field.r#type() {
                Type::Enum => {
                    let values = declared.enums.get(field.type_name()).into_iter();
                    let values = values.flat_map(|it| &it.value);
                    values.map(|it| format!("{head} {} = {}", it.name(), it.number())).collect()
                }
                // A message may be declared as bytes, to be decoded later.
                Type::Message => {
                    let (_, message) = field.type_name().rsplit_once('.').unwrap();
                    vec![format!("{head} {label:?} {message}"), format!("{head} {label:?} Bytes")]
                }
                scalar => vec![format!("{head} {label:?} {scalar:?}")],
            });
        }
    }
    facts
}

/// Messages and enums by their full names.
#[derive(Default)]
struct Declarations<'a> {
    messages: BTreeMap<String, &'a DescriptorProto>,
    enums: BTreeMap<String, &'a EnumDescriptorProto>,
}

impl<'a> Declarations<'a> {
    fn add(
        &mut self,
        scope: &str,
        messages: &'a [DescriptorProto],
        enums: &'a [EnumDescriptorProto],
    ) {
        self.enums.extend(enums.iter().map(|it| (format!("{scope}.{}", it.name()), it)));
        for message in messages {
            let name = format!("{scope}.{}", message.name());
            self.add(&name, &message.nested_type, &message.enum_type);
            self.messages.insert(name, message);
        }
    }
}
