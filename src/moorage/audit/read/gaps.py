"""Why a snapshot lacks a kind, or part of one."""

from dataclasses import dataclass

from moorage.kube.objects import Kind


@dataclass(frozen=True)
class Unlistable:
    """The account lacks the right to list the kind."""

    kind: Kind
    in_all_namespaces: bool
    """Whether it was only asked across namespaces, so that it may have the right in some."""

    def __str__(self) -> str:
        return f"this account may not list {self.kind}" + (" in all namespaces" if self.in_all_namespaces else "")


@dataclass(frozen=True)
class Unread:
    """The kind was not read for another reason, such as a broken file or a conversion webhook that is down."""

    cause: str

    def __str__(self) -> str:
        return self.cause


Gap = Unlistable | Unread
