"""The ways a request fails, sorted by what the caller should do next."""

from moorage.base.failure import Failure
from moorage.kube.objects import KubeObject


class KubeError(Failure):
    """The message is one line, fit for a log or a status, and holds no credential."""


class LoginError(KubeError):
    """There is no usable kubeconfig or credential."""


class Unavailable(KubeError):
    """No answer, or a server error. A write may have been applied, or may still be."""


class Untrusted(Unavailable):
    """The server's certificate does not match the authority, even after that was loaded again."""


class Refused(KubeError):
    """The server understood and said no. Asking again will not help until something changes."""


class UnknownKind(KubeError):
    """The cluster does not serve the kind, or not just now. That proves no object gone."""


class Undecodable(KubeError):
    """An object does not fit the type that it is read as. The others of its kind may."""

    def __init__(self, kind: str, metadata_only: KubeObject, cause: BaseException) -> None:
        super().__init__(f"{kind} {'/'.join(filter(None, metadata_only.object_key))} cannot be read: {cause}")
        self.object = metadata_only


class Expired(KubeError):
    """A list or watch cannot go on from where it was."""


class Stale(KubeError):
    """The request rested on an outdated view. Look again and decide again."""


class NotFound(Stale):
    pass


class Conflict(Stale):
    pass


class AlreadyExists(Conflict):
    pass
