"""Where a method's spatial model starts. Each takes the scene and the spectrum to be separated."""

from collections.abc import Callable

from chime_bss.stages.initializers import covariances, direct_path, steering
from chime_bss.stages.scene import Start

INITIALIZERS: dict[str, Callable[..., Start]] = {
    "identity": covariances.identity,
    "full_rank": covariances.full_rank,
    "rank1": covariances.rank1,
    "division": covariances.division,
    "direct_path": direct_path.direct_path,
    "steering": steering.steering,
    "inflated": steering.inflated,
}
