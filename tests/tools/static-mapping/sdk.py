"""Reads the tokens and shapes of a published Python SDK from its source, without importing it."""

import ast
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

CLASS = re.compile(r"^class (\w+)", re.MULTILINE)
GETTER = re.compile(
    r'@pulumi\.getter(?:\(name="(\w+)"\))?\n(?: +@.*\n)* +def (\w+)\(self\) -> (.*):'
)
RESOURCE_TOKEN = re.compile(r"super\((\w+), __self__\).__init__\(\n +'([^']+)',")
INVOKE = re.compile(
    r"pulumi\.runtime\.invoke\('([^']+)', __args__, opts=opts, typ=(\w+)\)"
)
ARGUMENT = re.compile(r"__args__\['(\w+)'\]")
DEFAULT = re.compile(r" +if (\w+) is None:\n +\1 = (.*)\n +__props__")
SECRETS = re.compile(r"additional_secret_outputs=(\[.*\])")
WRAPPER = re.compile(r"(?:pulumi\.Input|pulumi\.Output|Optional)\[(.*)\]")
COLLECTION = re.compile(r"(?:(Sequence)\[|Mapping\[str, )(.*)\]")


@dataclass(frozen=True)
class Type:
    """`kind` is "array", "map", or the Python annotation of anything else."""

    kind: str
    element: "Type | None" = None

    def innermost(self) -> str:
        return self.element.innermost() if self.element else self.kind


@dataclass
class Property:
    name: str
    python_name: str
    type: Type
    is_optional: bool


Properties = dict[str, Property]


@dataclass
class Member:
    """A resource, a function or the provider."""

    token: str
    # The file that holds the object types that `properties` name.
    types: Path
    properties: Properties
    inputs: Properties = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)
    # By property name, as the mapping spells a default.
    defaults: dict[str, dict[str, object]] = field(default_factory=dict)
    secrets: list[str] = field(default_factory=list)

    def object_of(self, of: Type) -> Properties | None:
        return objects_in(self.types).get(
            of.innermost().strip("'").removeprefix("outputs.")
        )


@dataclass
class Sdk:
    provider: Member
    resources: list[Member]
    functions: list[Member]


def read(root: Path) -> Sdk:
    resources, functions = [], []
    for path in sorted(root.rglob("*.py")):
        if (
            path.name.startswith("_")
            or path.name == "outputs.py"
            or path == root / "provider.py"
        ):
            continue
        text, types = path.read_text(encoding="utf-8"), path.with_name("outputs.py")
        if found := RESOURCE_TOKEN.search(text):
            resources.append(resource(text, found[1], found[2], types))
        elif found := INVOKE.search(text):
            result = classes(text)[found[2]]
            functions.append(
                Member(found[1], types, result, arguments=ARGUMENT.findall(text))
            )
    text = (root / "provider.py").read_text(encoding="utf-8")
    provider = resource(text, "Provider", "", root / "_inputs.py")
    provider.properties = provider.inputs
    return Sdk(provider, resources, functions)


def resource(text: str, name: str, token: str, types: Path) -> Member:
    found = classes(text)
    inputs = found.get(f"{name}InitArgs", found.get(f"{name}Args", {}))
    names = {it.python_name: it.name for it in inputs.values()}
    defaults = {
        names[python_name]: default(code) for python_name, code in DEFAULT.findall(text)
    }
    secrets = SECRETS.search(text)
    return Member(
        token,
        types,
        found[name],
        inputs,
        [],
        defaults,
        ast.literal_eval(secrets[1]) if secrets else [],
    )


def default(code: str) -> dict[str, object]:
    """Reads `VALUE`, `get_env(NAME, ...)` or `(get_env(NAME, ...) or VALUE)`."""
    expression = ast.parse(code, mode="eval").body
    found: dict[str, object] = {}
    for part in (
        expression.values if isinstance(expression, ast.BoolOp) else [expression]
    ):
        if isinstance(part, ast.Call):
            found["envvars"] = [ast.literal_eval(name) for name in part.args]
        else:
            found["value"] = ast.literal_eval(part)
    return found


@cache
def objects_in(path: Path) -> dict[str, Properties]:
    return classes(path.read_text(encoding="utf-8")) if path.exists() else {}


def classes(text: str) -> dict[str, Properties]:
    parts = CLASS.split(text)
    return {
        name: properties(body)
        for name, body in zip(parts[1::2], parts[2::2], strict=True)
    }


def properties(body: str) -> Properties:
    found = {}
    for name, python_name, annotation in GETTER.findall(body):
        is_optional = annotation.startswith(("Optional[", "pulumi.Input[Optional["))
        found[name or python_name] = Property(
            name or python_name, python_name, parse_type(annotation), is_optional
        )
    return found


@cache
def parse_type(annotation: str) -> Type:
    annotation = annotation.replace("_builtins.", "").replace("builtins.", "")
    while wrapped := WRAPPER.fullmatch(annotation):
        annotation = wrapped[1]
    if collection := COLLECTION.fullmatch(annotation):
        return Type("array" if collection[1] else "map", parse_type(collection[2]))
    return Type(annotation)
