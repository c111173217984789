"""Where the dashboard's files are, and the pictures that come with it."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).parents[1]
# A wheel carries app.py, pages/ and assets/ inside the package; a checkout has them beside it.
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP_FOLDER / "assets"
WEB_FOLDER = _PACKAGE / "ui" / "web"


@cache
def web_file(name: str) -> str:
    """The text of a style sheet or a script."""
    return (WEB_FOLDER / name).read_text(encoding="utf-8")


class Sample(NamedTuple):
    title: str
    credit: str


SAMPLES = {
    "fig": Sample("Fig in a bowl", "“Picture 0B” by Trevor “Freespace”, CC BY 4.0, resized"),
    "meadow": Sample("Mountain meadow", "“aitzgorri” by Aitzol Berasategi, CC BY 4.0, resized"),
    "brushes": Sample("Paint brushes", "“Picture 1A” by Trevor “Freespace”, CC BY 4.0, resized"),
    "coffee": Sample("Coffee", "By Rachel Michetti, CC0"),
    "tissue": Sample(
        "Stained tissue",
        "Center for Microscopy and Molecular Imaging, no known copyright restrictions",
    ),
}
