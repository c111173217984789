"""Run every method over a Berkeley folder, and print its mean error, agreement and time."""

import pandas as pd

import kseg
from berkeley import parser, pictures
from kseg.studies.experiments import METHODS, REGIONS, SIX
from kseg.studies.published import SETTINGS


def main() -> None:
    radii = {"ra": SETTINGS.ra, "rb": SETTINGS.rb}
    tables = []
    for picture, truths in pictures(parser(__doc__).parse_args()):
        tables.append(kseg.compare(picture, methods=[*METHODS, REGIONS], truth=truths))
        as_published = kseg.compare(picture, methods=SIX[-2:], truth=truths, **radii)
        tables.append(as_published.assign(method=as_published.method + ", published radii"))
    print(pd.concat(tables).groupby("method", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
