"""Splits a file into documents as kubectl does, and parses each into YAML's events.

kubectl reads JSON values for as long as a file begins with them. It cuts the rest at each line that begins with `---`,
and reads the first YAML document of each piece.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from moorage.files.errors import Remark

_MOST_REMARKS = 10
_JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'
_PARSER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
_BEGINS_AS_JSON = re.compile(r"[\s\[]*+\{")
_SPACE = re.compile(r"\s*")
_JSON_TOKEN = re.compile(rf"{_JSON_STRING}|[\[\]{{}}]|[^\s,:\[\]{{}}]+")
_SEPARATOR = re.compile(r"^---[^\S\n]*+(?P<more>[^\s#])?[^\n]*\n?", re.MULTILINE)
_NO_CONTENT = re.compile(r"(?:\s++|\.\.\.|[#%][^\r\n]*+)*+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_COLON, _BACKSLASH = "\ufdd0", "\ufdd1"
"""Noncharacters. They stand for what kubectl's parser takes otherwise than libyaml, as in [fd00::] and "it\\'s"."""
_READ_OTHERWISE = re.compile(r"""\\\\|\\(?=['/])|:(?<=[^\s"'\]}]:)(?=[,\]}])""")


class Piece(NamedTuple):
    """The text of one document. The marks of its events count from its start."""

    text: str
    start: int
    line: int
    is_json: bool
    remarks: list[Remark]

    def events(self) -> Iterator[Any]:
        """Yield the events of the document's value, if it has one. What kubectl would not read goes into `remarks`."""
        return _json_events(self.text) if self.is_json else self._yaml_events()

    def remark(self, remark: Remark) -> None:
        """Note it, unless there are many of its sort already."""
        sort = remark.is_refused, bool(remark.lost_in)
        if sum((each.is_refused, bool(each.lost_in)) == sort for each in self.remarks) < _MOST_REMARKS:
            self.remarks.append(remark)

    def _yaml_events(self) -> Iterator[Any]:
        if _NO_CONTENT.fullmatch(self.text):
            return
        stand_ins = {":": _COLON, "\\": _BACKSLASH}
        text = _READ_OTHERWISE.sub(lambda each: stand_ins.get(each[0], each[0]), _SURROGATE.sub("\ufffd", self.text))
        events: Iterator[Any] = yaml.parse(text.removesuffix("\n") + "\n", _PARSER)  # kubectl ends the last line
        is_altered, in_flow = text != self.text, [False]
        for event in events:
            kind = type(event)
            if kind is yaml.ScalarEvent:
                if is_altered:
                    self._restore(event)
                if in_flow[-1] and not event.style and "?" in event.value:
                    self._refuse(event, "a ? within brackets or braces; put the value in quotes")
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                in_flow.append(event.flow_style)
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                in_flow.pop()
            elif kind is not yaml.AliasEvent:
                continue
            if len(in_flow) == 1:
                self._remark_on_rest(event)
                yield event
                return
            yield event

    def _restore(self, event: Any) -> None:
        if event.style == '"' and f"{_BACKSLASH}/" in event.value:
            self._refuse(event, "the escape \\/ in YAML; write / alone")
        event.value = event.value.replace(_COLON, ":").replace(_BACKSLASH, "" if event.style == '"' else "\\")

    def _refuse(self, event: Any, what: str) -> None:
        self.remark(Remark.refusal(self.line + event.start_mark.line, what))

    def _remark_on_rest(self, last: Any) -> None:
        end = _NO_CONTENT.match(self.text, last.end_mark.index)
        if end and end.end() < len(self.text):
            advice = "end lines with LF, not CR alone" if "\r---" in self.text else "put such a line between documents"
            said = f"kubectl ignores the text from here to the next line with ---; {advice}"
            line = self.line + self.text.count("\n", 0, end.end())
            self.remarks.append(Remark(line, said, lost_in=self.text[end.end() :]))


def pieces_of(text: str) -> Iterator[Piece]:
    """Yield the text of each document. Raise RecursionError for JSON that is nested too deeply."""
    position, line, count = 0, 1, 0

    def piece(start: int, end: int, is_json: bool, refusals: list[str]) -> Piece:
        nonlocal position, line
        start += text.startswith("\ufeff", start)
        position, line = start, line + text.count("\n", position, start)
        return Piece(text[start:end], start, line, is_json, [Remark.refusal(line, what) for what in refusals])

    start = 0
    for first, start in _json_values(text):
        count += 1
        yield piece(first, start, True, [])
    start = _after_space(text, start) if count else 0
    refusals = ["YAML after several JSON values"] if count > 1 and start < len(text) else []
    for separator in _SEPARATOR.finditer(text, start):
        if separator.start() > start:
            before = text[start : separator.start()]
            if re.search("^%", before, re.MULTILINE) and _NO_CONTENT.fullmatch(before):
                refusals.append("a directive such as %YAML; take that line out")
                continue
            yield piece(start, separator.start(), False, refusals)
            refusals = refusals if count > 1 else []
        if not separator["more"]:
            start = separator.end()
        else:
            start, refusals = separator.start(), [*refusals, "text on the line of ---; move it to the next line"]
    if start < len(text):
        yield piece(start, len(text), False, refusals)


def as_yaml(text: str) -> str:
    """Return the text so that it means the same after a line with `---`, where kubectl reads no JSON as such."""

    def respelt(token: re.Match[str]) -> str:
        is_safe = token[1].isprintable() and not re.search(r"\\(?:/|u[dD])", token[1])
        return (token[1] if is_safe else quoted(_string(token[1]))) + token[2].strip()

    spans = list(_json_values(text))
    values = [re.sub(rf"({_JSON_STRING})((?:\s*:)?)", respelt, text[start:end]) for start, end in spans]
    rest = text[_after_space(text, spans[-1][1]) :] if spans else text
    return "\n---\n".join(filter(None, [*values, rest]))


def quoted(text: str) -> str:
    """Return a string that JSON and YAML read alike."""
    written = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda each: f"\\u{ord(each[0]):04x}", written)


def json_fault(text: str) -> json.JSONDecodeError | None:
    """Return why a text that begins as JSON is not a series of JSON values."""
    end = max((end for _, end in _json_values(text)), default=0)
    try:
        _DECODER.raw_decode(text, _after_space(text, end))
    except json.JSONDecodeError as error:
        return error
    return None


def _no_constant(word: str) -> None:
    raise json.JSONDecodeError(f"{word} is no value", word, 0)


_DECODER = json.JSONDecoder(parse_int=len, parse_constant=_no_constant, object_pairs_hook=len)
"""It only finds where a value ends."""


def _json_values(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while end or _BEGINS_AS_JSON.match(text):
        start = _after_space(text, end)
        try:
            end = _DECODER.raw_decode(text, start)[1]
        except json.JSONDecodeError:
            return
        yield start, end


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _string(written: str) -> str:
    return _SURROGATE.sub("\ufffd", json.loads(written))


def _json_events(text: str) -> Iterator[Any]:
    """Yield the events of valid JSON. A YAML parser would refuse some of its escapes and characters."""
    line = position = 0
    for token in _JSON_TOKEN.finditer(text):
        word, line, position = token[0], line + text.count("\n", position, token.start()), token.start()
        start, end = (yaml.Mark("", index, line, 0, None, 0) for index in token.span())
        if word in "{[":
            yield (yaml.MappingStartEvent if word == "{" else yaml.SequenceStartEvent)(
                None, None, True, start, end, True
            )
        elif word in "}]":
            yield (yaml.MappingEndEvent if word == "}" else yaml.SequenceEndEvent)(start, end)
        elif word[0] == '"':
            yield yaml.ScalarEvent(None, None, (False, True), _string(word), start, end, '"')
        else:
            yield yaml.ScalarEvent(None, None, (True, False), word, start, end)
