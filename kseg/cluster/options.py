"""What a start and a refinement need to know besides the points."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Options:
    """Radii and sigma are in units of 255 levels, and the tolerance is in levels."""

    init: Any  # a name in `methods.STARTS`, or given starts
    refine: str  # a name in `methods.REFINEMENTS`
    ra: float | str
    rb: float | str
    kernel: str
    sigma: float
    seed: int
    tolerance: float
    fuzziness: float
    hesitation: str
    yager: float
    sugeno: float

    @property
    def kernel_in_use(self) -> str:
        """The kernel's name; plain subtractive clustering is the linear kernel."""
        return "linear" if self.init == "subtractive" else self.kernel
