"""Structural OpenAPI schemas: msgspec's JSON Schema of a type, in the form that a CRD allows.

A field's default in Python is left out, since the API server would write it into every object. Two keys of a field's
`extra_json_schema` ask for more: `x-default` is a default that the API server does write, and `x-required` demands of
users a field that Moorage reads leniently, because older schemas let it be absent.
"""

import msgspec

from moorage.kube.objects import Json, KubeObject

_NOT_FOR_CRDS = ("title", "default", "x-required", "uniqueItems", "propertyNames", "contentEncoding", "examples")
_ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}


def schema_of(model: type[KubeObject]) -> Json:
    schema = part_schema(model)
    envelope = {"apiVersion": {"type": "string"}, "kind": {"type": "string"}}
    schema["properties"] = envelope | schema["properties"] | {"metadata": {"type": "object"}}
    return schema | {"required": ["spec"]}


def part_schema(model: type) -> Json:
    described = {"description": model.__doc__} if model.__doc__ else {}
    whole = msgspec.json.schema(model)
    return described | _structural(whole, whole.pop("$defs"))


def _structural(schema: Json, definitions: Json) -> Json:
    """Return the schema with its references inlined. What a CRD cannot describe is left for msgspec to check."""
    schema = {key: value for key, value in schema.items() if key not in _NOT_FOR_CRDS}
    if "x-default" in schema:
        schema["default"] = schema.pop("x-default")
    if reference := schema.pop("$ref", None):
        name = reference.rpartition("/")[2]
        others = {other: definition for other, definition in definitions.items() if other != name}  # ends a recursion
        inlined = _structural(definitions.get(name, {}), others)
        inlined.pop("description", None)  # a nested type's docstring is for developers
        return inlined | schema
    if options := [option for option in schema.pop("anyOf", ()) if option != {"type": "null"}]:
        return _structural(options[0] if len(options) == 1 else {}, definitions) | schema
    if "enum" in schema:
        schema["enum"] = [choice for choice in schema["enum"] if choice is not None]
        schema["type"] = "string" if isinstance(schema["enum"][0], str) else "integer"
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if exclusive in schema:
            schema[bound], schema[exclusive] = schema[exclusive], True

    match schema:
        case {"properties": dict(fields)}:
            schema.pop("additionalProperties", None)
            schema["properties"] = {name: _structural(field, definitions) for name, field in fields.items()}
            required = schema.pop("required", [])
            required = [name for name, field in fields.items() if name in required or "x-required" in field]
            return schema | {"required": required} if required else schema
        case {"additionalProperties": dict(values)}:
            return schema | {"additionalProperties": _structural(values, definitions)}
        case {"type": "array"}:
            schema.pop("prefixItems", None)
            return schema | {"items": _structural(schema.get("items") or {}, definitions)}
    return schema | _ANYTHING if schema.get("type", "object") == "object" else schema
