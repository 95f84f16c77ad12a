"""What a YAML scalar means to kubectl. That is YAML 1.1, with Go's numbers, no base 60, and times as text."""

import base64
import math
import re

import yaml

Scalar = str | int | float | bool | None

TAG = "tag:yaml.org,2002:"
_TYPES = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
_MEANINGS: dict[Scalar, str] = {
    None: "~ null",
    True: "true yes y on",
    False: "false no n off",
    math.inf: ".inf +.inf",
    -math.inf: "-.inf",
}
_WORDS: dict[str, Scalar] = {"": None, ".nan": math.nan, ".NaN": math.nan, ".NAN": math.nan} | {
    spelling: meaning
    for meaning, words in _MEANINGS.items()
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_WHOLE = re.compile(r"[-+]?(?:0x[0-9a-f]+|0b[01]+|0o[0-7]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})", re.IGNORECASE)
_FRACTION = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}\b|[0-9-]{8,10}[Tt]")


def value_of(event: yaml.ScalarEvent) -> Scalar:
    """Return the scalar's value. Raise ValueError if it does not fit its tag."""
    text: str = event.value
    if event.tag is None:
        return text if event.style else plain(text)
    tag = event.tag.removeprefix(TAG)
    if tag == "binary":
        return base64.b64decode(re.sub("[\r\n]", "", text), validate=True).decode(errors="replace")
    if (tag in _TYPES and type(plain(text)) not in _TYPES[tag]) or (tag == "timestamp" and not _DATE.match(text)):
        raise ValueError
    return plain(text) if tag in _TYPES else text


def plain(text: str) -> Scalar:
    """Return the value of a scalar with no quotes. A number such as 24.0 is whole, since kubectl sends it as 24."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-." or text.startswith("._"):
        return text
    digits = text.replace("_", "")
    if whole := _WHOLE.fullmatch(digits):
        number = int(digits, 8 if whole["octal"] else 0)
        if -(1 << 63) <= number < 1 << 64:
            return number if number < 1 << 63 else float(number)
    if _FRACTION.fullmatch(digits) and math.isfinite(fraction := float(digits)):
        return int(fraction) if fraction.is_integer() and abs(fraction) < 1 << 63 else fraction
    return text


def key_of(value: Scalar) -> str:
    """Return the text that a value becomes as the key of a mapping."""
    return value if isinstance(value, str) else str(value).lower()
