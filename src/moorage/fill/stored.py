"""Compares an object that has placeholders with its stored version, so that no address in it changes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from moorage.api.clusters import Cluster
from moorage.api.placeholders import FillError, has_other_addresses, pattern_for, placeholders_in, replaced
from moorage.consumers import uses
from moorage.files.yaml_text import KeyPath
from moorage.fill.objects import ValueOf, kind_of, name_of, shapes_a_cluster, strings_in, text_at
from moorage.kube.objects import Json


def require_same_addresses(
    content: Any, old: Json, field: str, value_of: ValueOf, clusters: Mapping[str, Cluster]
) -> None:
    """Refuse to put another address where one is stored, as a set that was made anew would.

    An item of a list may have moved, so it is compared with each stored item that the filled list lacks.
    """
    before, after = _texts_by_place(old.get(field)), _texts_by_place(content)
    for path, text in strings_in(content):
        place, found = _place(path), placeholders_in(text)
        if not found or replaced(text, value_of) in before[place]:
            continue
        cluster = clusters.get(found[0].cluster)
        if _is_left_over(old, cluster):
            continue
        filled = {replaced(each, value_of) for each in after[place]}
        dropped = before[place] - filled
        # The text around the endpoint may have been edited too, as for a new version of kube-vip.
        endpoint = pattern_for([cluster.endpoint]).search if cluster and uses.uses_of(cluster) else None
        loses_the_endpoint = endpoint and any(map(endpoint, dropped)) and not any(map(endpoint, filled))
        if loses_the_endpoint or any(has_other_addresses(each, text) for each in dropped):
            raise FillError(
                f"{found[0]} stands for {value_of(found[0])}, but {field}.{'.'.join(map(str, path))} of the stored "
                f"{kind_of(old).name} {name_of(old)} has another address, which machines may be using. "
                "Restore the set if it was lost, or write the address that you want in place of the placeholder"
            )


def _is_left_over(old: Json, cluster: Cluster | None) -> bool:
    """Whether the object may have outlived an earlier cluster of that name, as a ConfigMap does."""
    born = text_at(old, "metadata", "creationTimestamp")
    return not shapes_a_cluster(old) and (cluster is None or born < (cluster.metadata.creation_timestamp or ""))


def _texts_by_place(content: Any) -> defaultdict[KeyPath, set[str]]:
    texts = defaultdict(set)
    for path, text in strings_in(content):
        texts[_place(path)].add(text)
    return texts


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


def _place(path: KeyPath) -> KeyPath:
    """Return the path without the indexes of lists."""
    return tuple(each for each in path if isinstance(each, str))
