"""Split a picture into colour regions. docs/library.md describes the interface."""

from kseg.decoding import load
from kseg.errors import KsegError, ModelError, PictureError
from kseg.experiments import compare
from kseg.merging import regions
from kseg.metrics import agreement
from kseg.model import Model
from kseg.model_file import load_model, save_model
from kseg.picture import Picture
from kseg.segmentation import Result, apply, fit, segment
from kseg.settings import Settings
from kseg.truth import load_truth

__version__ = "0.1.0"
__all__ = [
    "KsegError",
    "Model",
    "ModelError",
    "Picture",
    "PictureError",
    "Result",
    "Settings",
    "agreement",
    "apply",
    "compare",
    "fit",
    "load",
    "load_model",
    "load_truth",
    "regions",
    "save_model",
    "segment",
]
