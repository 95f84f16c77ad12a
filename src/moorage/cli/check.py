from pathlib import Path
from typing import Annotated

import msgspec
import typer

from moorage.base.failure import Failure
from moorage.cli.common import Scope
from moorage.cli.output import Format, Output, Page, counted, large, print_data, progress
from moorage.files import Document, OverLimit, Unreadable, losses_in, manifests_in, sources
from moorage.kube.objects import Json
from moorage.pools.pool import NetworkScope
from moorage.validation import Fault, ValidationResult, is_for_us, validate_all

EXAMPLES = """
moorage check pools.yaml
kustomize build . | moorage check -
"""


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, folders, or - for standard input.")],
    network_scope: Scope = NetworkScope.CLUSTER,
    output: Output = Format.TABLE,
) -> None:
    """Validate the manifests of pools, pool groups, SharedRanges, address sets and templates, with no cluster."""
    documents: list[tuple[str, Document]] = []
    broken: list[ValidationResult] = []
    skipped: list[str] = []
    with progress() as doing:
        for source in sources(files):
            doing(f"Reading {source.name}")
            try:
                found = manifests_in(source)
            except Unreadable as error:
                if not (source.is_stopped_by(error) or is_for_us(source)):
                    skipped.append(str(error))
                elif isinstance(error, OverLimit):
                    raise
                else:
                    fault = Fault(error.line or 1, error.cause)
                    broken.append(ValidationResult(source.name, Document("", "", None), errors=[fault]))
            else:
                documents += [(source.name, each) for each in found]
                skipped += [f"{source.name}:{each.line}: {each.message}" for each in losses_in(found)]
        if not (documents or broken):
            raise Failure("; ".join(["there are no Kubernetes objects in the input", *skipped[:1]]))
        results = broken + validate_all(documents, network_scope)
    if output is Format.TABLE:
        _show(Page(), results, skipped)
    else:
        print_data({"manifests": [_as_data(each) for each in results], "skipped": skipped}, output)
    raise typer.Exit(1 if any(each.errors for each in results) else 0)


def _show(page: Page, results: list[ValidationResult], skipped: list[str]) -> None:
    for each in results:
        subject = f"{each.document.kind} {each.name}".strip()
        opening = f"{subject}: " if subject else ""
        for word, style, faults in (("error", "bold red", each.errors), ("warning", "yellow", each.warnings)):
            for fault in faults:
                page.line(f"{each.file}:{fault.line}: ", (word, style), f": {opening}{fault.message}")
        if not each.errors:
            page.line(f"{each.file}:{each.line}: ", ("ok", "green"), f": {subject}{_summary(each)}")
    page.skipped(skipped)
    errors, warnings = sum(len(each.errors) for each in results), sum(len(each.warnings) for each in results)
    tally = f"{counted(len(results), 'manifest')}, {counted(errors, 'error')}, {counted(warnings, 'warning')}."
    page.line((tally if results else "There is no pool, address set or template in the input.", "bold"))


def _summary(result: ValidationResult) -> str:
    if result.size is None or result.pool is None or result.pool.layout is None:
        return ""
    layout = result.pool.layout
    noun = counted(result.size, "prefix" if layout.host_bits else "address").partition(" ")[2]
    kept = f", {len(layout.preallocations)} pre-allocated" if layout.preallocations else ""
    first = f"; first {', '.join(result.first_addresses)}" if result.first_addresses else ""
    return f": {large(result.size)} {noun}{kept}{', given at random' if layout.random else first}"


def _as_data(result: ValidationResult) -> Json:
    return {
        "file": result.file,
        "line": result.line,
        "kind": result.document.kind,
        "namespace": result.namespace,
        "name": result.name,
        "errors": msgspec.to_builtins(result.errors),
        "warnings": msgspec.to_builtins(result.warnings),
        "size": result.size,
        "first": result.first_addresses,
    }
