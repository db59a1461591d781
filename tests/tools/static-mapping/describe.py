"""Describes one type as GetMapping does: its linked-in schema, and the overrides of its fields."""

import re
from dataclasses import dataclass, field
from typing import Any

from hints import Hints
from pairing import pair_properties
from sdk import Member, Properties, Property, Type

Json = dict[str, Any]

BOOL, INT, FLOAT, STRING, LIST, MAP, SET, DYNAMIC = range(1, 9)
PRIMITIVES = {"bool": BOOL, "number": FLOAT, "string": STRING, "dynamic": DYNAMIC}
COLLECTIONS = {"list": LIST, "set": SET, "map": MAP, "single": MAP}
FLAGS = ("optional", "required", "computed", "sensitive")
ASSETS = {
    "pulumi.Archive": {"Kind": 2, "Format": 3, "HashField": "source_code_hash"},
    "Union[pulumi.Asset, pulumi.Archive]": {"Kind": 0, "Format": 0, "HashField": ""},
}


def members(block: Json) -> Json:
    return block.get("attributes", {}) | block.get("block_types", {})


def snake(name: str) -> str:
    return re.sub("(?<!_)(?=[A-Z])", "_", name).lower()


@dataclass
class Description:
    """`name` is the type's name in the mapping, and `block` its schema as `tofu providers schema` gives it."""

    name: str
    block: Json
    member: Member
    hints: Hints
    # The paths that only one of the SDK and upstream has.
    unpaired: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        attributes = members(self.block)
        # The legacy SDK adds `id` and `timeouts` on the wire only.
        self.is_legacy = attributes.get("id", {}).get("optional", False)
        if self.is_legacy and "id" not in self.member.arguments:
            del attributes["id"]
        if "timeouts" not in self.member.properties:
            attributes.pop("timeouts", None)
        properties = {
            name: it
            for name, it in self.member.properties.items()
            if name != "id" or name in attributes
        }
        renames = self.hints.renames.get(self.name.removesuffix("_legacy"), {})
        pairs = pair_properties(attributes, properties, renames)
        self.schema, self.fields = self.object(self.name, attributes, properties, pairs)
        # A patch added these. Deeper down, two types may only share a name in the SDK.
        for name in sorted(properties.keys() - pairs.values()):
            kind = LIST if properties[name].type.kind == "array" else STRING
            self.schema[snake(name)] = {"type": kind, "optional": True}
        for attribute, name in pairs.items():
            self.add_input_overrides(attribute, name)
        for attribute, flag in self.hints.flags.items():
            if self.is_legacy and attribute in self.schema:
                unflagged = {
                    key: it
                    for key, it in self.schema[attribute].items()
                    if key not in FLAGS
                }
                self.schema[attribute] = unflagged | {flag: True}

    def object(
        self, path: str, attributes: Json, properties: Properties, pairs: dict[str, str]
    ) -> tuple[Json, Json]:
        schema, fields = {}, {}
        for name, attribute in attributes.items():
            found = properties.get(pairs.get(name, ""))
            if properties and not found and name != "id":
                self.unpaired.append(f"only upstream has {path}.{name}")
            schema[name], overrides = self.attribute(f"{path}.{name}", attribute, found)
            if overrides:
                fields[name] = {"typeomitempty": ""} | overrides
        self.unpaired += [
            f"only the SDK has {path}.{name}"
            for name in properties
            if name not in pairs.values()
        ]
        return schema, fields

    def attribute(
        self, path: str, attribute: Json, found: Property | None
    ) -> tuple[Json, Json]:
        flags = {flag: True for flag in FLAGS if attribute.get(flag)}
        of = found.type if found else Type("")
        if nested := attribute.get(
            "nested_type", attribute if "block" in attribute else None
        ):
            flags = flags or {
                "required" if nested.get("min_items") else "optional": True
            }
            element, overrides = self.nested(
                path, members(nested.get("block", nested)), of
            )
            schema = {"type": COLLECTIONS[nested["nesting_mode"]], "element": element}
            if "max_items" in nested:
                schema["maxItems"] = nested["max_items"]
        else:
            schema, overrides = self.value(path, attribute["type"], flags, of)
        if attribute.get("deprecated") or attribute.get("block", {}).get("deprecated"):
            schema["deprecated"] = "deprecated"

        name = path.rpartition(".")[2]
        is_array = schema["type"] in (LIST, SET) and of.kind == "array"
        if found and schema["type"] in (LIST, SET):
            # The wire has no limit on attributes or on the Framework's blocks, but the linked-in schema has.
            if not is_array and not (self.is_legacy and "block" in attribute):
                schema.setdefault("maxItems", 1)
            if is_array == (schema.get("maxItems") == 1):
                overrides["maxItemsOne"] = not is_array
        # Plurals are spelled out, since only the bridge knows which it would make.
        if found and (
            is_array or found.name != re.sub("_(.)", lambda it: it[1].upper(), name)
        ):
            overrides["name"] = found.name
        if path in self.hints.autonamed:
            overrides["default"] = {"autonamed": True, "isFunc": True}
        elif path in self.hints.computed_defaults:
            overrides["default"] = {"isFunc": True}
        return schema | flags, overrides

    def value(
        self, path: str, terraform: Any, flags: Json, of: Type
    ) -> tuple[Json, Json]:
        if isinstance(terraform, str):
            kind = (
                INT
                if terraform == "number" and of.kind == "int"
                else PRIMITIVES[terraform]
            )
            override = (
                {"int": "integer", "bool": "boolean"}.get(of.kind)
                if kind == STRING
                else None
            )
            return {"type": kind}, {"typeomitempty": override} if override else {}
        kind, inner = terraform
        if kind == "object":
            flag = "optional" if flags.keys() & {"optional", "required"} else "computed"
            element, overrides = self.nested(
                path, {name: {"type": it, flag: True} for name, it in inner.items()}, of
            )
            return {"type": MAP, "element": element}, overrides
        schema, overrides = self.value(path, inner, flags, of.element or of)
        if self.is_legacy and inner[0] == "object":
            return schema | {"type": COLLECTIONS[kind]}, overrides
        overrides = {"element": {"typeomitempty": ""} | overrides} if overrides else {}
        return {"type": COLLECTIONS[kind], "element": {"schema": schema}}, overrides

    def nested(self, path: str, attributes: Json, of: Type) -> tuple[Json, Json]:
        properties = self.member.object_of(of) or {}
        schema, fields = self.object(
            path, attributes, properties, pair_properties(attributes, properties, {})
        )
        overrides = (
            {"element": {"typeomitempty": "", "fields": fields}} if fields else {}
        )
        return {"resource": schema} if schema else {}, overrides

    def add_input_overrides(self, attribute: str, name: str) -> None:
        schema, overrides = self.schema[attribute], {}
        if name in self.member.secrets and not schema.get("sensitive"):
            overrides["secret"] = True
        if found := self.member.inputs.get(name):
            is_name = attribute == "name" and self.hints.names_every_name
            if name in self.member.defaults:
                overrides["default"] = self.member.defaults[name]
            elif (
                found.is_optional
                and schema["type"] == STRING
                and (is_name or schema.get("required"))
            ):
                overrides["default"] = {"autonamed": True, "isFunc": True}
            if found.type.kind in ASSETS:
                overrides["asset"] = ASSETS[found.type.kind]
            elif other := re.match(r"Union\[str, '(\w+?)(?:Args)?'", found.type.kind):
                overrides |= {
                    "typeomitempty": "string",
                    "altTypes": [f"{self.member.token.split('/')[0]}:{other[1]}"],
                }
        if overrides:
            hinted = self.fields.get(attribute, {})
            self.fields[attribute] = {"typeomitempty": ""} | hinted | overrides
            if "default" in hinted:
                self.fields[attribute]["default"] = hinted["default"]
