"""Every recipe key, with its range and its default."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from chime_bss import limits

Iterations = Annotated[int, Field(ge=0, le=limits.MAX_ITERATIONS)]
Bases = Annotated[int, Field(ge=1, le=limits.MAX_BASES)]
Sources = Annotated[int, Field(ge=2, le=limits.MAX_SOURCES)] | Literal["channels"]
Fraction = Annotated[float, Field(ge=0, le=1)]
Channel = Annotated[int, Field(ge=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Stft(Section):
    """In samples at 16 kHz; at other rates both keep their length in seconds."""

    size: int = Field(default=1024, ge=64, le=limits.MAX_WINDOW)
    hop: int = Field(default=256, ge=16)


class Blocks(Section):
    seconds: float = Field(default=30, ge=4, le=limits.MAX_BLOCK_SECONDS)
    overlap: float = Field(default=1, gt=0)


class Wpe(Section):
    taps: int = Field(default=5, ge=1, le=64)
    delay: int = Field(default=3, ge=1, le=64)
    iterations: int = Field(default=3, ge=1, le=100)


class Masks(Section):
    iterations: Iterations = 10


class Identity(Section):
    name: Literal["identity"] = "identity"


class FullRank(Section):
    name: Literal["full_rank"]


class Rank1(Section):
    name: Literal["rank1"]


class Division(Section):
    name: Literal["division"]
    divisions: int = Field(default=6, ge=1, le=100)
    gamma: float = Field(default=0.75, ge=0, lt=1)


class DirectPath(Section):
    name: Literal["direct_path"]
    crossover: float = Field(default=1000, ge=1, le=limits.MAX_RATE)


class Steering(Section):
    name: Literal["steering"]


class Inflated(Section):
    name: Literal["inflated"]
    extra: int = Field(default=2, ge=1, lt=limits.MAX_SOURCES - 1)
    noise: float = Field(default=0.1, gt=0, le=10)


class Noisy(Section):
    name: Literal["noisy"]


class DelaySum(Section):
    name: Literal["delay_sum"]


class Cgmm(Section):
    name: Literal["cgmm"]


class Relaxation(Section):
    alpha: float = Field(default=0.95, ge=0, lt=1)
    mu: Fraction = 0.1


class Iterative(Section):
    iterations: Iterations = 100
    tolerance: float = Field(default=0, ge=0, lt=1)


class Mnmf(Iterative):
    name: Literal["mnmf"] = "mnmf"
    sources: Sources = 2
    bases: Bases = 30
    relaxation: Relaxation | None = Relaxation()


class FastMnmf2(Iterative):
    name: Literal["fastmnmf2"]
    sources: Sources = 4
    bases: Bases = 8


class Clustering(Section):
    max_lag: int = Field(default=2, ge=0, le=100)
    normalise: bool = True
    pick: Literal["blind", 1, 2] = "blind"


class Demixing(Iterative):
    """With fewer sources than channels, `reduction` says what becomes of the rest."""

    sources: Sources = "channels"
    reduction: Literal["pca", "cluster"] = "pca"
    clustering: Clustering = Clustering()


class Ilrma(Demixing):
    name: Literal["ilrma"]
    bases: Bases = 30
    shared: bool = True


class Iva(Demixing):
    name: Literal["iva"]


class Filter(Section):
    name: Literal["wiener", "mvdr", "gev", "rank1_wiener"] = "wiener"
    floor: Fraction | None = None


Initializer = Identity | FullRank | Rank1 | Division | DirectPath | Steering | Inflated
Method = Noisy | DelaySum | Cgmm | Mnmf | FastMnmf2 | Ilrma | Iva


class Recipe(Section):
    description: str = ""
    input: str | None = None
    output: str | None = None
    pattern: str | None = None
    channels: tuple[Channel, ...] | Literal["all"] = "all"
    reference: Channel | Literal["auto"] = 1
    channel_check: bool = True
    turns: bool | Literal["long"] = True
    safeguard: bool = True
    rate: int | None = Field(default=None, ge=limits.MIN_RATE, le=limits.MAX_RATE)
    blocks: Blocks = Blocks()
    stft: Stft = Stft()
    wpe: Wpe | None = None
    masks: Masks = Masks()
    initializer: Initializer = Field(default=Identity(), discriminator="name")
    method: Method = Field(default=Mnmf(), discriminator="name")
    filter: Filter = Filter()
    seed: int = Field(default=0, ge=0)
