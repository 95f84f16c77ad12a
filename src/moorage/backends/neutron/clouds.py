"""Reads one cloud from a tenant's clouds.yaml.

The SDK's own reader would import modules, fetch URLs and open files that the text names. This one knows only
the fields below, and ignores the rest.
"""

from dataclasses import dataclass

import yaml

from moorage.backends.errors import Misconfigured

_LARGEST_FILE = 256 * 1024
_USER_FIELDS = ("username", "user_id", "user_domain_id", "user_domain_name")
_PASSWORD_FIELDS = (*_USER_FIELDS, "password", "project_id", "project_name", "project_domain_id", "project_domain_name")
_APPLICATION_FIELDS = tuple(f"application_credential_{part}" for part in ("id", "name", "secret"))
_OLDER_NAMES = {"tenant_id": "project_id", "tenant_name": "project_name"}
_NO = ("false", "no", "off")


@dataclass(frozen=True, repr=False)
class Cloud:
    auth_url: str
    auth: dict[str, str]
    region: str | None
    interface: str
    endpoint_override: str | None
    verify: bool

    @property
    def uses_password(self) -> bool:
        return "password" in self.auth

    @property
    def secret(self) -> str:
        return self.auth["password" if self.uses_password else "application_credential_secret"]


def read_cloud(text: str, name: str) -> Cloud:
    clouds = _part(_load(text), "clouds")
    if not (entry := _part(clouds, name)):
        raise Misconfigured(f"clouds.yaml has no cloud {name!r}; correct spec.identityRef.cloudName")
    settings, auth = _texts(entry), _texts(_part(entry, "auth"))
    auth = {new: auth[old] for old, new in _OLDER_NAMES.items() if old in auth} | auth
    for whose in ("user", "project"):
        if not {f"{whose}_domain_id", f"{whose}_domain_name"} & auth.keys():
            shared = {part: auth.get(f"domain_{part}") for part in ("id", "name")}
            shared["id"] = shared["id"] or (None if shared["name"] else auth.get("default_domain"))
            auth |= {f"{whose}_domain_{part}": value for part, value in shared.items() if value}

    implied = "v3applicationcredential" if "application_credential_secret" in auth else "password"
    auth_type = settings.get("auth_type", implied)
    fields: tuple[str, ...]
    if auth_type in ("password", "v3password"):
        fields, needed = _PASSWORD_FIELDS, ["password", "username|user_id", "project_name|project_id"]
    elif auth_type == "v3applicationcredential":
        fields = (*_APPLICATION_FIELDS, *(() if "application_credential_id" in auth else _USER_FIELDS))
        needed = ["application_credential_secret", "application_credential_id|application_credential_name"]
    else:
        raise Misconfigured(f"cloud {name!r}: auth_type must be password or v3applicationcredential")
    for choices in (each.split("|") for each in ("auth_url", *needed)):
        if auth.keys().isdisjoint(choices):
            raise Misconfigured(f"cloud {name!r} in clouds.yaml has no auth.{' or auth.'.join(choices)}")

    return Cloud(
        auth_url=auth["auth_url"].strip().rstrip("/").removesuffix("/v3") + "/v3",
        auth={field: auth[field] for field in fields if field in auth},
        region=settings.get("region_name"),
        interface=(settings.get("interface") or settings.get("endpoint_type") or "public").removesuffix("URL"),
        endpoint_override=settings.get("network_endpoint_override"),
        verify=settings.get("verify", "").lower() not in _NO,
    )


def _load(text: str) -> object:
    if len(text) > _LARGEST_FILE:
        raise Misconfigured(f"clouds.yaml is larger than {_LARGEST_FILE >> 10} KiB")
    try:
        # This loader makes only texts, lists and maps, so a password such as 0123 or no stays as written.
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        # Only the place is given: the parser's own message quotes the line.
        mark = getattr(error, "problem_mark", None)
        raise Misconfigured(f"clouds.yaml is not valid YAML{f' (line {mark.line + 1})' if mark else ''}") from None


def _part(whole: object, name: str) -> dict[str, object]:
    """A map within a map, with one level of YAML's `<<` merged in."""
    part = whole.get(name) if isinstance(whole, dict) else None
    if not isinstance(part, dict):
        return {}
    merged = part.get("<<", [])
    for base in merged[:10] if isinstance(merged, list) else [merged]:
        part = base | part if isinstance(base, dict) else part
    return part


def _texts(fields: dict[str, object]) -> dict[str, str]:
    return {name: value for name, value in fields.items() if isinstance(value, str) and value not in ("", "null", "~")}
