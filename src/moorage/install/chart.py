"""The Helm chart: the same objects, with templates where the manifests have choices."""

import json
import re
from collections import defaultdict
from dataclasses import fields, replace

from moorage.api.providers import PROVIDERS
from moorage.catalog import FAMILIES
from moorage.install import rbac
from moorage.install.components import all_parts, as_yaml
from moorage.install.parts import LICENSE, NAME, VERSION, Choices, Part
from moorage.install.workload import ARGUMENTS, Pods
from moorage.kube.discovery import DEFINITIONS
from moorage.kube.objects import NAMESPACE_NAME, Json
from moorage.kube.secrets import EVERYWHERE, NOWHERE

_NOTICE = "# Written by `moorage manifests --chart`.\n"
_NAMESPACE = "TEMPLATE_namespace"
_JSON_TYPES = {str: "string", int: "integer", bool: "boolean", dict: "object", list: "array"}
_FLAGS: dict[str, Json] = {"serve": {"enum": list(FAMILIES)}, "beside": {"enum": list(PROVIDERS)}}
"""The flags of `run` that are lists in the values, and the schema of an item."""
_LISTS = _FLAGS | {"secret-namespaces": {"type": "string", "pattern": f"^{NAMESPACE_NAME}$"}}
_SECRET_NAMESPACES = "(.Values.secretNamespaces | default list)"
_FOR_EVERY_SECRET = f'(has "{EVERYWHERE}" {_SECRET_NAMESPACES})'
_NOTES = f"""\
{{{{ if {_FOR_EVERY_SECRET} -}}}}
Warning: {rbac.EVERY_SECRET}. Set secretNamespaces to the namespaces that need it.
{{{{ end -}}}}
"""


def chart() -> dict[str, str]:
    """Return the text of each file of the chart, by path."""
    settable = [each.name for each in fields(Pods) if each.name != "args"]
    defaults = {_camel(flag): [] for flag in _LISTS} | {"monitoring": False, "extraArgs": []}
    of_pods = {_camel(name): getattr(Pods(), name) for name in settable}
    values = json.loads(json.dumps(defaults | {"monitoringLabels": Choices().monitoring_labels} | of_pods))
    expressions = {name: f".Values.{_camel(name)}" for name in settable} | {"args": _arguments()}

    templates: defaultdict[str, str] = defaultdict(str)
    pods = Pods(**{name: f"TEMPLATE_{name}" for name in expressions})
    for part in all_parts(Choices(_NAMESPACE, monitoring_labels={}), pods):
        templates[f"templates/{_file_for(part.manifest)}.yaml"] += _template(part, expressions)
    binding = _template(Part(rbac.secrets_binding(_NAMESPACE, "TEMPLATE_each")), {"each": "."})
    listed = f'without {_SECRET_NAMESPACES} "{NOWHERE}" "{EVERYWHERE}" | uniq'
    templates["templates/rbac.yaml"] += f"{{{{ range {listed} -}}}}\n{binding}{{{{ end -}}}}\n"
    about = {
        "apiVersion": "v2",
        "name": NAME,
        "description": "An IP address manager for Kubernetes Cluster API",
        "version": VERSION,
        "appVersion": VERSION,
        "annotations": {"artifacthub.io/license": LICENSE, "org.opencontainers.image.licenses": LICENSE},
    }
    return {
        "Chart.yaml": _NOTICE + as_yaml([about]),
        "values.yaml": _NOTICE + as_yaml([values]),
        "values.schema.json": json.dumps(_schema(values), indent=2) + "\n",
        "templates/NOTES.txt": _NOTES,
        **templates,
    }


def _template(part: Part, expressions: dict[str, str]) -> str:
    if part.is_monitoring:
        metadata = part.manifest["metadata"]
        own = " ".join(json.dumps(each) for pair in metadata["labels"].items() for each in pair)
        expressions = {"labels": f"(merge (dict {own}) (.Values.monitoringLabels | default dict))"}
        part = replace(part, manifest=part.manifest | {"metadata": metadata | {"labels": "TEMPLATE_labels"}})
    text = as_yaml([part.manifest]).replace("{{", '{{ "{{" }}')
    text = text.replace(f": {_NAMESPACE}\n", ": {{ quote $.Release.Namespace }}\n")
    text = text.replace(_NAMESPACE, "{{ $.Release.Namespace }}")
    text = re.sub(r"TEMPLATE_(\w+)", lambda found: f"{{{{ toJson {expressions[found[1]]} }}}}", text)
    # A role's rules are its last key, so the optional ones can follow as further items.
    for rule in part.optional_rules:
        text = text.replace("rules: []", "rules:") + _if_wanted(rule, as_yaml([[rule.manifest]]).removeprefix("---\n"))
    return _if_wanted(part, text)


def _if_wanted(part: Part, text: str) -> str:
    conditions = [".Values.monitoring"] if part.is_monitoring else []
    if part.families:
        named = " ".join(f'(has "{each}" .Values.serve)' for each in part.families)
        conditions.append(f"(or (empty .Values.serve) {named})")
    if part.displaces:
        conditions.append(f'(not (has "{part.displaces}" .Values.beside))')
    if part.is_for_every_secret:
        conditions.append(_FOR_EVERY_SECRET)
    return f"{{{{ if and {' '.join(conditions)} -}}}}\n{text}{{{{ end -}}}}\n" if conditions else text


def _arguments() -> str:
    values = {flag: f".Values.{_camel(flag)}" for flag in _FLAGS}
    lists = (f'(and {value} (printf "--{flag}=%s" (join "," {value})))' for flag, value in values.items())
    return f"(concat (list {' '.join([*map(json.dumps, ARGUMENTS), *lists])}) .Values.extraArgs | compact)"


def _file_for(manifest: Json) -> str:
    if manifest["kind"] == DEFINITIONS.kind:
        return f"crds/{manifest['spec']['group']}"
    return "rbac" if manifest["apiVersion"].startswith("rbac.") else str(manifest["kind"]).lower()


def _schema(values: Json) -> Json:
    properties: Json = {name: {"type": _JSON_TYPES[type(value)]} for name, value in values.items()}
    for flag, item in _LISTS.items():
        properties[_camel(flag)]["items"] = item
    properties["secretNamespaces"] |= {"if": {"contains": {"enum": [NOWHERE, EVERYWHERE]}}, "then": {"maxItems": 1}}
    for name in ("monitoringLabels", "podAnnotations"):
        properties[name]["additionalProperties"] = {"type": "string"}
    # Helm adds `global` to the values of a subchart.
    return {"type": "object", "additionalProperties": False, "properties": properties | {"global": {"type": "object"}}}


def _camel(name: str) -> str:
    return re.sub(r"[_-](\w)", lambda found: found[1].upper(), name)
