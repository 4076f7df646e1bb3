"""The separation methods. Each takes the scene and its recipe keys, and returns a Separation."""

from collections.abc import Callable

from chime_bss.stages.methods import cgmm, fastmnmf2, ilrma, iva, mnmf
from chime_bss.stages.scene import Separation

METHODS: dict[str, Callable[..., Separation]] = {
    "cgmm": cgmm.separate,
    "mnmf": mnmf.separate,
    "fastmnmf2": fastmnmf2.separate,
    "ilrma": ilrma.separate,
    "iva": iva.separate,
}
