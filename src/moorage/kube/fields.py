"""A field of an object, and what is wrong with it. A message keeps its field, so that nobody has to parse it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Field:
    steps: tuple[str | int, ...]
    """The keys and list positions that lead to it."""
    words: str
    """How a message names it."""

    @classmethod
    def of_annotation(cls, key: str) -> "Field":
        return cls(("metadata", "annotations", key), f"annotation {key}")

    def __truediv__(self, step: str | int) -> "Field":
        """Return the field of this name, or the list's item at this position."""
        return Field((*self.steps, step), f"{self}[{step}]" if isinstance(step, int) else f"{self}.{step}")

    def at_key(self, key: str) -> "Field":
        """Return an entry of a mapping whose keys are the user's."""
        return Field((*self.steps, key), f"{self}[{key!r}]")

    def quoting(self, value: str) -> "Field":
        return Field(self.steps, f"{self}: {value!r}")

    def error(self, sentence: object) -> "FieldError":
        """Return an error whose message has the field's name, a colon and the sentence."""
        return FieldError(self, f"{self}: {sentence}")

    def which(self, predicate: str) -> "FieldError":
        """Return an error whose message has the field as its subject."""
        return FieldError(self, f"{self} {predicate}")

    def __str__(self) -> str:
        return self.words


@dataclass(frozen=True)
class FieldError:
    """An error or a warning."""

    field: Field
    message: str

    def __str__(self) -> str:
        return self.message


SPEC = Field(("spec",), "spec")
