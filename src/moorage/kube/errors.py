"""The ways a request fails, sorted by what the caller should do next."""

from moorage.failure import Failure


class KubeError(Failure):
    """The message is one line, fit for a log or a status, and holds no credential."""


class LoginError(KubeError):
    """There is no usable kubeconfig or credential."""


class Unavailable(KubeError):
    """No answer, or a server error. A write may have been applied, or may still be."""


class Refused(KubeError):
    """The server understood and said no. Asking again will not help until something changes."""


class UnknownKind(KubeError):
    """The cluster does not serve the kind, or not just now. That proves no object gone."""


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
