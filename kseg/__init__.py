"""Split a picture into colours or things. docs/library.md describes the interface."""

from typing import TYPE_CHECKING, Any

from kseg.counting.edits import Edit
from kseg.counting.rules import Rules
from kseg.measuring.likeness import likeness
from kseg.measuring.measure import Measurements, measure
from kseg.measuring.objects import Objects, objects
from kseg.output.cutout import cut_out
from kseg.picture.picture import Picture
from kseg.picture.scale import Scale
from kseg.reading.decoding import load
from kseg.reading.plane import plane
from kseg.reading.truth import load_truth
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.model_file import load_model, save_model
from kseg.segmentation.models.taught.teaching import held_out, teach
from kseg.segmentation.outlining import outline
from kseg.segmentation.palette import painted_in, palette
from kseg.segmentation.regions import regions
from kseg.segmentation.result import Result
from kseg.segmentation.scores import agreement
from kseg.segmentation.settings import Settings
from kseg.segmentation.verbs import apply, fit, segment
from kseg.studies.comparing import compare
from kseg.studies.summary import summarize
from kseg.support.errors import KsegError, ModelError, PictureError, WeightsError
from kseg.support.version import __version__ as __version__

if TYPE_CHECKING:
    from kseg.segmentation.estimator import Clusterer

__all__ = [
    "Clusterer",
    "Edit",
    "KsegError",
    "Measurements",
    "Model",
    "ModelError",
    "Objects",
    "Picture",
    "PictureError",
    "Result",
    "Rules",
    "Scale",
    "Settings",
    "WeightsError",
    "agreement",
    "apply",
    "compare",
    "cut_out",
    "fit",
    "held_out",
    "likeness",
    "load",
    "load_model",
    "load_truth",
    "measure",
    "objects",
    "outline",
    "painted_in",
    "palette",
    "plane",
    "regions",
    "save_model",
    "segment",
    "summarize",
    "teach",
]


def __getattr__(name: str) -> Any:
    """Import the estimator on first use, because it loads scikit-learn."""
    if name == "Clusterer":
        from kseg.segmentation.estimator import Clusterer

        return Clusterer
    raise AttributeError(f"module 'kseg' has no attribute {name!r}")
