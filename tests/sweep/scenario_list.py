from tests.sweep import outside_scenarios as outside
from tests.sweep import scenarios

SCENARIOS = {
    "bind": scenarios.Bind(),
    "bind-contended": scenarios.BindContended(),
    "release": scenarios.Release(),
    "release-with-rest": scenarios.ReleaseWithRest(),
    "adopt": scenarios.Adopt(),
    "sweep-orphan": scenarios.SweepOrphan(),
    "sweep-stranded": scenarios.SweepStranded(),
    "sweep-while-lagging": scenarios.SweepWhileLagging(),
    "change-network": scenarios.ChangeNetwork(),
    "move-source": scenarios.MoveSource(),
    "move-target": scenarios.MoveTarget(),
    "move-global-source": scenarios.MoveGlobalSource(),
    "move-paused-source": scenarios.MovePausedSource(),
    "move-paused-target": scenarios.MovePausedTarget(),
    "outside-bind": outside.Bind(),
    "outside-release": outside.Release(),
    "outside-orphan": outside.Orphan(),
    "outside-move-source": outside.MoveSource(),
    "outside-move-target": outside.MoveTarget(),
    "outside-attach": outside.Attach(),
    "outside-lend": outside.Lend(),
    "outside-take-back": outside.TakeBack(),
    "outside-retain": outside.Retain(),
    "outside-surplus": outside.Surplus(),
}
