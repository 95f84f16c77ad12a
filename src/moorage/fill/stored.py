"""Compares an object that has placeholders with its stored version, so that no address in it changes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from moorage.api.placeholders import FillError, has_other_addresses, placeholders_in, replaced
from moorage.files.yaml_text import KeyPath
from moorage.fill.objects import ValueOf, strings_in


def texts_over_addresses(new: Any, old: Any) -> Iterator[tuple[KeyPath, str]]:
    """Yield each text whose placeholders stand where the stored content has addresses, with its path.

    An item of a list may have moved, so it is compared with each stored item that the new list lacks.
    """
    kept = {(_without_indexes(path), text) for path, text in strings_in(new)}
    dropped = defaultdict(list)
    for path, text in strings_in(old):
        if (_without_indexes(path), text) not in kept:
            dropped[_without_indexes(path)].append(text)
    for path, text in strings_in(new):
        if placeholders_in(text) and any(has_other_addresses(each, text) for each in dropped[_without_indexes(path)]):
            yield path, text


def require_same_addresses(new: Any, old: Any, value_of: ValueOf, subject: str) -> None:
    """Refuse to put another address where one is stored, as a set that was made anew would."""
    stored = {text for _, text in strings_in(old)}
    for path, text in texts_over_addresses(new, old):
        if replaced(text, value_of) not in stored:
            first = placeholders_in(text)[0]
            raise FillError(
                f"{first} stands for {value_of(first)}, but {subject}.{'.'.join(map(str, path))} has another address, "
                "which machines may be using. Write the address that you want in place of the placeholder"
            )


def without_repeats(new: Any, old: Any, value_of: ValueOf) -> Any:
    """Drop the placeholders that server-side apply has put beside their own addresses, in a list that is a set."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_repeats(each, old.get(key), value_of) for key, each in new.items()}
    if not (isinstance(new, list) and isinstance(old, list)):
        return new

    def is_repeat(item: Any) -> bool:
        value = replaced(item, value_of) if isinstance(item, str) else item
        return value != item and new.count(value) == old.count(value) == 1

    kept = [each for each in new if not is_repeat(each)]
    return [
        without_repeats(each, old[index], value_of) if index < len(old) else each for index, each in enumerate(kept)
    ]


def _without_indexes(path: KeyPath) -> KeyPath:
    return tuple(each for each in path if isinstance(each, str))
