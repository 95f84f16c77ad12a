"""Random ways to write an object as a file. Many change its meaning or break it, and kubectl is the judge."""

import base64
import json
import re

_NEIGHBOUR = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: neighbour}\n"
_NEIGHBOUR_IN_JSON = '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "neighbour"}}'
_BEFORE = [
    *("---\n", "--- # a\n", "# a\n\n---\n---\n", "null\n---\n", "\n  \n", "--- ", "--- !!map\n", "%YAML 1.1\n---\n"),
    *(_NEIGHBOUR + between for between in ("", "---\n", "---#a\n", "---\t\n", "---\n\ufeff", "...\n", "...\n---\n")),
    *(_NEIGHBOUR_IN_JSON * times + between for times in (1, 2) for between in ("", "\n", "\n---\n", " null ")),
]
_AFTER = ["\n---", "\n---\n# a\n", "\n...\n", "\n...\n] a\n", "\n# é", f"\n---\n{_NEIGHBOUR}", "\n\n\n"]
_OVERRIDDEN = {str: "overridden", int: 7, dict: {"a": "b"}, list: []}


def random_file(random, each):
    """Return the bytes of a file with the object."""
    # kubectl judges the items of a list by itself: more strictly in a status, and less so in parts of the metadata.
    if random.random() < 0.2 and {*each, *each["metadata"]}.isdisjoint(
        ["status", "namespace", "labels", "annotations"]
    ):
        bare = {name: value for name, value in each.items() if name not in ("apiVersion", "kind")}
        typed = {"apiVersion": each["apiVersion"], "kind": f"{each['kind']}List", "metadata": {}}
        generic = {"apiVersion": "v1", "kind": "List", "items": [each]}
        wrapped = [generic, typed | {"items": [bare]}, typed | {"items": [each]}] * 3
        each = random.choice([*wrapped, [each], generic | {"items": [generic]}, generic | {"items": [None, each]}])
    writer = _Writer(random, random.choice([0, 0.03, 0.1]))
    text = writer.json(each) if (choice := random.random()) < 0.3 else writer.yaml(each, None if choice < 0.4 else "")
    before, after = (random.choice(ends) if random.random() < 0.25 else "" for ends in (_BEFORE, _AFTER))
    if text.lstrip().startswith(("{", "[")):  # kubectl would apply the object, and only then fail
        after = "" if "..." in after or before.startswith("{") else after
    text = (before + text.lstrip("\n") + after).replace("\n", random.choice(["\n", "\n", "\r\n"]))
    return text.encode(random.choice([*["utf-8"] * 5, "utf-8-sig", "utf-16", "cp1252"]), "replace")


class _Writer:
    def __init__(self, random, oddness):
        self._pick, self._anchors = random.choice, {}
        self._is_odd = lambda times=1: random.random() < oddness * times

    def json(self, value):
        if isinstance(value, dict):
            pairs = [f"{json.dumps(key)}{self._space()}:{self.json(child)}" for key, child in self._pairs(value)]
            return f"{{{self._space()}{','.join(pairs)}{',' * self._is_odd(0.2)}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(self.json, value))}{self._space()}]"
        if type(value) is int and abs(value) != 1 and self._is_odd(5):  # those may be in metadata, which takes no 1.0
            return self._pick([f"{value}.0", f"{value}e0", f"{value}0E-1"])
        text = json.dumps(value, ensure_ascii=self._pick([True, False]))
        return text.replace("/", "\\/") if self._is_odd() else text

    def yaml(self, value, indent):
        """Return what follows a key or a dash. With None for the indent, it is in flow style."""
        if (known := repr(value)) in self._anchors and self._is_odd(5):
            return f" *{self._anchors[known]} "
        text = self._collection(value, indent) if isinstance(value, (dict, list)) else f" {self._scalar(value, indent)}"
        if self._is_odd() and indent != "":
            self._anchors[known] = self._pick("abcdefg")
            return f" &{self._anchors[known]}{text}"
        return text

    def _collection(self, value, indent):
        indent = None if not value or self._is_odd(3) else indent
        deeper = None if indent is None else f"{indent}  "
        if isinstance(value, list):
            entries = [("" if indent is None else "-") + self.yaml(each, deeper) for each in value]
        else:
            entries = [self._entry(key, child, deeper) for key, child in self._pairs(value)]
        if indent is None:
            return (" [{}]" if isinstance(value, list) else " {{{}}}").format(", ".join(entries))
        return "".join(f"\n{indent}# a" * self._is_odd() + f"\n{indent}{each}" for each in entries)

    def _entry(self, key, value, indent):
        if self._is_odd(0.5):
            merged = self._collection({key: value}, None)
            return "<<:" + self._pick([merged, f" [{merged}, {{{json.dumps(key)}: 0}}]"])
        return f"{self._scalar(key, None)}:{self.yaml(value, indent)}"

    def _pairs(self, mapping):
        for key, value in mapping.items():
            if self._is_odd(0.5) and "time" not in key.lower():  # in JSON, kubectl parses both times
                yield key, self._pick([value, _OVERRIDDEN.get(type(value), value)])
            yield key, value

    def _space(self):
        return self._pick(["\n", "\t", "\n\t"]) if self._is_odd() else ""

    def _scalar(self, value, indent):
        if value is None:
            return self._pick(["null", "~", "Null", "!!null ''"])
        if isinstance(value, bool):
            word = self._pick(["true", "yes", "on", "y"] if value else ["false", "no", "off", "n"])
            return self._pick([word, word.title(), word.upper(), f"!!bool '{word}'"])
        if isinstance(value, str):
            return self._text(value, indent)
        if isinstance(value, int) and self._is_odd(8):
            forms = "{:#x} 0{:o} {:#o} {:#b} {:#X} +{} {}_ {}.0 {}. {}e0 {}0.0e-1 0{} 0:{} {}.5 !!int_'{}' !_{}"
            return self._pick(forms.split()).format(value).replace("_'", " '").replace("!_", "! ")
        return str(value).replace("inf", ".inf")

    def _text(self, text, indent):
        quoted = json.dumps(text, ensure_ascii=False).replace("\x7f", "\\x7f").replace("\x85", "\\N")
        if not self._is_odd(2):
            return text if re.fullmatch(r"[A-Za-z][\w./-]{4,}|[\d.]{7,}|[\d/.-]{10,}|fd00::", text) else quoted
        forms = [quoted, quoted.replace("'", "\\'"), f"!!binary '{base64.b64encode(text.encode()).decode()}'"]
        if text.isprintable():
            forms += ["'{}'".format(text.replace("'", "''")), text, text, f"!!str {text}", f"!custom {quoted}"]
        if indent:
            forms.append(f"{self._pick(['|-', '>-', '|'])}\n{indent}" + text.replace("\n", f"\n{indent}"))
        return self._pick(forms)
