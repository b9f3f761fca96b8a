"""Writes the proto's messages into the OpenAPI file: python -m tests.server.openapi"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from tests.support.paths import ROOT

FILE = ROOT / "server/http/assets/openapi.json"

SCALARS: dict[int, dict[str, str]] = {
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_STRING: {"type": "string"},
    Field.TYPE_INT32: {"type": "integer", "format": "int32"},
    Field.TYPE_INT64: {"type": "string", "format": "int64"},
    Field.TYPE_FLOAT: {"type": "number", "format": "float"},
    Field.TYPE_DOUBLE: {"type": "number", "format": "double"},
}

# Field numbers in descriptor.proto, by which a comment's place is given.
MESSAGES, ENUMS, MEMBERS = 4, 5, 2


def read_proto() -> FileDescriptorProto:
    with tempfile.NamedTemporaryFile() as out:
        flags = ["-I.", "--include_source_info", f"--descriptor_set_out={out.name}"]
        protoc = [sys.executable, "-m", "grpc_tools.protoc", *flags]
        subprocess.run([*protoc, "tercuman/v1/translation.proto"], cwd=ROOT / "proto", check=True)
        return FileDescriptorSet.FromString(out.read()).file[0]


def reference(type_name: str) -> dict[str, str]:
    return {"$ref": "#/components/schemas/" + type_name.removeprefix(".tercuman.")}


def proto_schemas(proto: FileDescriptorProto) -> Iterator[tuple[str, Any]]:
    """Each enum and message but the stream's, which HTTP does not have."""
    comments = {
        tuple(place.path): " ".join(place.leading_comments.split())
        for place in proto.source_code_info.location
    }

    def described(schema: dict[str, Any], path: Sequence[int]) -> dict[str, Any]:
        comment = comments[tuple(path)]
        return schema | {"description": comment} if comment else schema

    for i, enum in enumerate(proto.enum_type):
        values = [
            described({"const": value.name}, (ENUMS, i, MEMBERS, j))
            for j, value in enumerate(enum.value)
        ]
        yield enum.name, described({"type": "string", "oneOf": values}, (ENUMS, i))

    for i, message in enumerate(proto.message_type):
        if message.name == "TranslateStreamResponse" or not message.field:
            continue
        fields = {}
        for j, field in enumerate(message.field):
            schema: Any = reference(field.type_name) if field.type_name else SCALARS[field.type]
            if field.label == Field.LABEL_REPEATED:
                schema = {"type": "array", "items": schema}
            fields[field.json_name] = described(schema, (MESSAGES, i, MEMBERS, j))
        schema = {"type": "object", "additionalProperties": False, "properties": fields}
        yield message.name, described(schema, (MESSAGES, i))


def updated() -> str:
    """The file, with its schemas that are named v1.* made anew."""
    document = json.loads(FILE.read_text())
    components = document["components"]
    own = {name: one for name, one in components["schemas"].items() if not name.startswith("v1.")}
    components["schemas"] = own | {f"v1.{name}": one for name, one in proto_schemas(read_proto())}
    return json.dumps(document, indent=2) + "\n"


if __name__ == "__main__":
    FILE.write_text(updated())
