"""Reads the KIND of an argument KIND/NAME."""

from collections.abc import Iterable

from moorage.audit import kinds
from moorage.kube.objects import Kind

_SHORT_NAMES = {
    "ma": [kinds.MACHINE],
    "cl": [kinds.CLUSTER],
    "host": [kinds.HOST],
    "bmh": [kinds.HOST],
    "claim": list(kinds.CLAIMS.values()),
    "set": [kinds.SET],
}


def kinds_called(text: str, among: Iterable[Kind]) -> list[Kind]:
    """Return the kinds that the text names as kubectl takes it: short, in any case, in the plural, or with a group."""
    word = text.lower().partition(".")[0].removesuffix("s")
    return [kind for kind in among if kind.name.lower() == word or kind in _SHORT_NAMES.get(word, ())]
