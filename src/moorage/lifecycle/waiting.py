"""Why a claim waits."""

from moorage.api.claims import Explanation


class Waiting(Exception):
    """Nothing more can be done for the claim until something else changes."""

    def __init__(self, reason: str, message: str, *, failure: bool = True, brief: bool = False) -> None:
        super().__init__(message)
        self.explanation = Explanation(reason, message, failure)
        self.brief = brief
        """The wait usually ends within moments, so it is explained only if it lasts."""
