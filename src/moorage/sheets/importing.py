"""From files to manifests, or to all that is wrong with them."""

from dataclasses import dataclass, field
from pathlib import Path

from moorage.files import Unreadable
from moorage.sheets import infoblox, tables
from moorage.sheets.columns import Flags
from moorage.sheets.manifests import manifests, name_for
from moorage.sheets.model import Findings
from moorage.sheets.reading import sheets_in

_MOST_LISTED = 5


@dataclass
class Imported:
    text: str = ""
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def import_files(paths: list[Path], network: str, flags: Flags) -> Imported:
    """Return the reservations for every host in the files. With any error, there are none."""
    result = Imported()
    files: dict[str, tuple[Path, Findings]] = {}
    for path in dict.fromkeys(paths):
        findings = _read(path, flags)
        result.errors += findings.errors
        result.warnings += _warnings(path, network, findings)
        if (other := files.setdefault(name_for(path.name, network), (path, findings))[0]) != path:
            result.errors.append(f"{path}: its reservations would replace those of {other}; rename one of the files")
    given = [("--address-column", each) for each in flags.addresses] + [("--name-column", flags.name)]
    missing = [(flag, each) for flag, each in given if each is not None and each not in flags.found]
    result.errors += [f"{flag}: no sheet has the column {each!r}; give its title or number" for flag, each in missing]
    if not result.errors:
        result.text = "".join(each for name in sorted(files) for each in manifests(name, network, files[name][1].hosts))
    return result


def _read(path: Path, flags: Flags) -> Findings:
    findings = Findings()
    try:
        for sheet in sheets_in(path, findings):
            (infoblox if infoblox.is_export(sheet) else tables).read(sheet, flags, findings)
    except Unreadable as error:
        findings.errors.append(str(error))
    if not (findings.hosts or findings.errors):
        findings.errors.append(f"{path}: no row has a host's address")
    return findings


def _warnings(path: Path, network: str, findings: Findings) -> list[str]:
    warnings = [f"skipped {_some(places)}: {reason}" for reason, places in findings.skipped.items()]
    if len(findings.vrfs) > 1:
        warnings.append(
            f"{path}: the hosts of the VRFs or network views {_some(sorted(findings.vrfs))} are all reserved in the "
            f"network {network}; to keep them apart, export each by itself and give --network"
        )
    if findings.hosts and not any(host.name or host.description for host in findings.hosts):
        warnings.append(f"{path}: no names were found; if a column has them, give --name-column")
    return warnings


def _some(texts: list[str]) -> str:
    more = f" and {len(texts) - _MOST_LISTED:,} more" if len(texts) > _MOST_LISTED else ""
    return ", ".join(texts[:_MOST_LISTED]) + more
