from typing import Annotated

import typer
from rich.console import Console

from moorage.base.failure import Failure
from moorage.cli.common import run_until_interrupted
from moorage.cli.demo import address_sets, basics, cluster, doctor, metal3, mishaps, outside, pivot
from moorage.cli.demo.stage import Scenario, Stage

SCENARIOS = {
    scenario.name: scenario
    for module in (basics, mishaps, pivot, metal3, address_sets, cluster, doctor, outside)
    for scenario in module.SCENARIOS
}
TOUR = ("fill", "race", "cluster")

EXAMPLES = """
moorage demo
moorage demo doctor move
"""


def command(
    scenarios: Annotated[
        list[str] | None, typer.Argument(metavar="[SCENARIO]...", help=f"Default: {' '.join(TOUR)}.")
    ] = None,
    list_them: Annotated[bool, typer.Option("--list", help="Name the scenarios.")] = False,
) -> None:
    """Start a sandbox, play scenarios, check what happened, and stop."""
    if list_them:
        for scenario in SCENARIOS.values():
            print(f"{scenario.name:<16} {scenario.title}")
        return
    names = scenarios or TOUR
    if unknown := [name for name in names if name not in SCENARIOS]:
        raise Failure(f"no scenario is called {unknown[0]!r}; choose from {', '.join(SCENARIOS)}")
    passed = run_until_interrupted(_play([SCENARIOS[name] for name in dict.fromkeys(names)]))
    if not passed:
        raise typer.Exit(130 if passed is None else 1)


async def _play(scenarios: list[Scenario]) -> bool:
    console = Console(markup=False, highlight=False, soft_wrap=True)
    async with Stage.set_up(console) as stage:
        for scenario in scenarios:
            await stage.play(scenario)
        return stage.conclude()
