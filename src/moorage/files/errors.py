"""What can be wrong with an input."""

from typing import NamedTuple

from moorage.base.failure import Failure


class Unreadable(Failure):
    """An input cannot be read. The message names the place and the cause, and never quotes a credential."""

    def __init__(self, source: str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{source}:{line}: {cause}" if line else f"{source}: {cause}")
        self.cause, self.line = cause, line


class OverLimit(Unreadable):
    pass


class Remark(NamedTuple):
    """Something in a readable document that kubectl refuses, or else reads otherwise than its author may think."""

    line: int
    message: str
    is_refused: bool = False
    lost_in: str = ""
    """The text in which kubectl may pass over whole objects."""

    @classmethod
    def refusal(cls, line: int, what: str) -> "Remark":
        return cls(line, f"kubectl cannot read {what}", is_refused=True)
