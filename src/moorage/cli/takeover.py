from typing import Annotated

import typer

from moorage.api.providers import PROVIDERS, Provider
from moorage.base.failure import Failure
from moorage.cli.common import Scope, default, duration_option, run_until_interrupted
from moorage.cli.output import Page, counted, progress
from moorage.kube.client import Client
from moorage.kube.login import Login
from moorage.pools.pool import NetworkScope
from moorage.takeover import Concern, Job, Level, Plan, Refusal, plan_takeover, plan_way_back

_STYLES = {Level.NOTE: "cyan", Level.RISK: "yellow", Level.STOP: "bold red"}
_RESUME = "run the same command again to go on"

EXAMPLES = """
moorage takeover in-cluster           # show what it would do
moorage takeover metal3 --apply
moorage takeover metal3 --back --apply
"""


def command(
    login: Login,
    provider: Annotated[str, typer.Argument(metavar="|".join(PROVIDERS), help="The provider to replace.")],
    apply: Annotated[
        bool, typer.Option("--apply", help="Make the changes. Without this, they are only shown.")
    ] = False,
    back: Annotated[bool, typer.Option("--back", help="Go back from Moorage to that provider.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Go on despite what is listed as a risk.")] = False,
    timeout: Annotated[float, duration_option("Give up after this long without progress.")] = default(Job.timeout),
    network_scope: Scope = NetworkScope.CLUSTER,
) -> None:
    """Show how a provider would be replaced, or with --apply do it."""
    if provider not in PROVIDERS:
        raise Failure(f"no provider is called {provider!r}; choose from {', '.join(PROVIDERS)}")
    page = Page()

    async def work(replaced: Provider) -> bool:
        async with Client.connect(login) as client:
            with progress() as doing:
                plan = await (plan_way_back if back else plan_takeover)(
                    Job(client, replaced, network_scope, timeout, doing)
                )
                _show(page, plan.concerns)
                obstacles = plan.obstacles(force)
                if obstacles or not (apply and plan.steps):
                    _show_plan(page, plan, obstacles, replaced, back)
                    return not obstacles
                return await _carry_out(page, plan, replaced, back)

    succeeded = run_until_interrupted(work(PROVIDERS[provider]))
    if succeeded is None:
        raise Failure(f"interrupted; {_RESUME}")
    raise typer.Exit(0 if succeeded else 1)


async def _carry_out(page: Page, plan: Plan, provider: Provider, back: bool) -> bool:
    for step in plan.steps:
        try:
            outcome = await step.take()
        except Refusal as refusal:
            page.line(("FAILED ", "bold red"), step.description)
            _show(page, refusal.concerns)
            return False
        except Failure as error:
            page.line(("FAILED ", "bold red"), step.description)
            raise Failure(f"{error}; {_RESUME}") from None
        page.line(("done   ", "green"), step.description, f": {outcome}" if outcome else "")
    if back:
        page.line((f"The {provider.family} provider has its kinds again.", "bold green"))
    else:
        page.line((f"Moorage serves the {provider.family} kinds.", "bold green"), " To undo this, add --back.")
    return True


def _show(page: Page, concerns: list[Concern]) -> None:
    for each in concerns:
        page.line((each.level.ljust(7), _STYLES[each.level]), each.message)
        if each.fix:
            page.line(("       Next: ", "dim"), each.fix)


def _show_plan(page: Page, plan: Plan, obstacles: list[Concern], provider: Provider, back: bool) -> None:
    for step in plan.steps:
        page.line(("would  ", "cyan"), step.description)
    if not plan.steps and back:
        page.line(f"The {provider.family} provider already has its kinds again.")
    elif not plan.steps:
        page.line(f"Moorage already serves the {provider.family} kinds.")
    elif not obstacles:
        page.line("Nothing was changed. Add --apply to do it.")
    else:
        forcible = all(each.level is Level.RISK for each in obstacles)
        advice = f"Mend {counted(len(obstacles), 'problem')} first{', or add --force' if forcible else ''}."
        page.line((f"Nothing was changed. {advice}", "bold"))
