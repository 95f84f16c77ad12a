"""Prints each result as it comes."""

import math
from statistics import median

PEER = "Peer"


def row(measure: str, figure: str, target: str = "", met: bool | None = None) -> None:
    if measure.startswith(PEER):
        target, met = "", None  # the targets are Moorage's
    verdict = {None: "", True: "met", False: "MISSED"}[met]
    print(f"{verdict:7}{measure}: {figure}" + (f" (target: {target})" if target else ""), flush=True)


def spread(figures: list[float], unit: str = "", digits: int = 1) -> str:
    low, middle, high = (f"{each:.{digits}f}" for each in (min(figures), median(figures), max(figures)))
    return f"{middle}{unit} [{low} to {high}]"


def ratio(measure: str, ours: list[float], base: list[float], unit: str, *, least: float = 0, most: float = 0) -> None:
    """Print the ratio of the medians, and whether it meets its target if it has one."""
    found = median(ours) / median(base)
    met: bool | None
    target, met = (f"at least {least:g}", found >= least) if least else (f"at most {most:g}", found <= most)
    if not (least or most):
        target, met = "", None
    figure = f"{found:.3g}, from {spread(ours, unit)} against {spread(base, unit)}"
    row(measure, figure if math.isfinite(found) else "not done before the run was cut short", target, met)
