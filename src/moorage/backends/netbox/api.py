"""NetBox's REST API. pynetbox would follow links and redirects, and cannot tell a 404 from a wrong URL."""

import re
from collections.abc import Iterator
from typing import Any

import requests

from moorage.backends.errors import Misconfigured, Refused, Unavailable

Row = dict[str, Any]

PAGE_SIZE = 1000


class Invalid(Refused):
    """A 400, which names the fields at fault."""

    def __init__(self, faults: Row) -> None:
        self._said = "; ".join(f"{field}: {_words(text)}" for field, text in faults.items())
        super().__init__(f"NetBox answers 400: {self._said}")
        self.fields = set(faults)

    @property
    def may_be_about_the_address(self) -> bool:
        return self.fields <= {"address", "__all__", "non_field_errors"} and "custom field" not in self._said.lower()

    def names(self, custom_field: str) -> bool:
        """Whether it is about this custom field. NetBox quotes the name, in whichever language it answers."""
        return re.search(rf"[^\w\s]\s?{re.escape(custom_field)}\s?[^\w\s]", self._said) is not None


class Missing(Refused):
    """NetBox's own 404: the object is gone, or hidden from this token."""


class Forbidden(Misconfigured):
    """NetBox's own 401 or 403: the API token is not valid, or may not do this."""


class Api:
    def __init__(self, url: str, token: str, http: requests.Session) -> None:
        if not (token.isascii() and token.isprintable()):
            raise Misconfigured("the Secret's key 'token' has characters that no NetBox token has")
        self._url = url.rstrip("/").removesuffix("/api") + "/api/ipam/"
        self._http = http
        bare = token.split()[-1]  # it is often pasted with its keyword
        keyword = "Bearer" if bare.startswith("nbt_") else "Token"
        self._headers = {"Authorization": f"{keyword} {bare}", "Accept": "application/json"}

    def rows(self, path: str, **query: str) -> Iterator[Row]:
        """Yield every row of a list. Callers must check what they filter by: NetBox ignores an unknown filter."""
        last_id = 0
        while True:
            # Paged by id, since an offset skips a row when another is deleted meanwhile.
            paging = {"limit": str(PAGE_SIZE), "ordering": "id", "id__gt": str(last_id)}
            page = self.call("GET", path, None, **query, **paging)
            yield from page["results"]
            if not page["next"]:
                return
            last_id = page["results"][-1]["id"]

    def page(self, path: str, offset: int, **query: str | list[str]) -> Row:
        """Return one page of a list, in NetBox's own order. It may be shorter than was asked for."""
        page: Row = self.call("GET", path, None, **query, limit=str(PAGE_SIZE), offset=str(offset))
        return page

    def call(self, method: str, path: str, body: Row | None = None, **query: str | list[str]) -> Any:
        response = self._http.request(method, f"{self._url}{path}/", params=query, json=body, headers=self._headers)
        status = response.status_code
        if status == 204:
            return None
        if status >= 500 or status in (408, 429):
            raise Unavailable(f"NetBox answers {status}")
        try:
            answer = response.json()
        except ValueError:
            raise Misconfigured(f"the answer ({status}) is not from NetBox's API; check the Secret's 'url'") from None
        if status < 300:
            return answer
        faults = answer if isinstance(answer, dict) else {"detail": answer}
        if status == 400:
            raise Invalid(faults)
        cause = f"NetBox answers {status}: {_words(faults.get('detail', ''))}"
        if status in (401, 403):
            raise Forbidden(f"{cause.rstrip('.')}; check that the token is valid and may {method} {path}")
        raise Missing(cause) if status == 404 else Refused(cause)


def _words(said: object) -> str:
    if isinstance(said, (dict, list)):
        return " ".join(map(_words, said.values() if isinstance(said, dict) else said))
    return str(said)
