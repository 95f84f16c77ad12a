"""The keys and reasons that programs match on are still there."""

from moorage.api import keys, reasons
from tests.compatibility.stored import FORMATS
from tests.compatibility.surface import assert_still_offered, released


def constants_of(module):
    return {value for name, value in vars(module).items() if name.isupper() and isinstance(value, str)}


def test_every_label_annotation_and_finalizer_keeps_its_key():
    assert_still_offered("keys", (f"{each}: key" for each in constants_of(keys) | set(keys.ADDRESS_REQUESTS)))


def test_every_released_key_of_ours_is_in_a_fixture():
    in_a_release = {line.partition(": ")[0] for lines in released("keys").values() for line in lines}
    ours = {each for each in constants_of(keys) & in_a_release if each.startswith(f"{keys.GROUP}/")}
    fixtures = "".join(path.read_text() for folder in FORMATS for path in folder.iterdir())
    ours -= {keys.RELEASE_ENTRIES, keys.FILL, keys.ALLOWED_NAMESPACES, keys.MAX_PER_NAMESPACE}  # only users write these
    assert sorted(each for each in (*ours, keys.CONVERSION_DATA) if f" {each}: " not in fixtures) == []


def test_the_ready_conditions_keep_their_reasons():
    assert_still_offered("reasons", (f"{each}: reason" for each in constants_of(reasons)))
