"""The size on the ground of a GeoTIFF's pixels."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from kseg.reading.scale import StatedScale, from_pixel_size, untrusted
from kseg.support.arrays import Array

_PROJECTED, _GEOGRAPHIC, _USER_DEFINED = 1, 2, 32767
# GeoTIFF's codes for projections that are made to be true to size across their own area:
# transverse and oblique Mercator, Lambert's, Albers's, oblique stereographic and Cassini's.
_LOCAL_PROJECTIONS = 1, 3, 8, 9, 10, 11, 16, 18, 27
_UTM_ZONES = range(16001, 16161)
_WORLD_PROJECTIONS = "Mercator", "Popular Visualisation", "Equidistant Cylindrical"
_AREA_TOLERANCE, _LENGTH_TOLERANCE = 0.02, 0.03
_STRETCHED = "its map projection stretches the ground. Reproject it, to UTM for instance"


def ground_scale(keys: Mapping[str, Any], size: tuple[int, int]) -> StatedScale:
    """The scale on the ground, from a GeoTIFF's keys and its width and height.

    There is none if the projection stretches the ground at the middle of the picture.
    """
    from pyproj import CRS, Proj
    from pyproj.database import get_units_map
    from pyproj.exceptions import ProjError

    if keys.get("GTModelTypeGeoKey") == _GEOGRAPHIC:
        return untrusted("its pixels are measured in degrees")
    units = get_units_map("EPSG", "linear").values()
    unit_code = str(int(keys.get("ProjLinearUnitsGeoKey", 0)))
    metres = next((unit.conv_factor for unit in units if unit.code == unit_code), None)
    system, to_map = keys.get("ProjectedCSTypeGeoKey", _USER_DEFINED), _transform(keys)
    if system != _USER_DEFINED:
        try:
            crs = CRS.from_epsg(int(system))
            crs_metres = crs.axis_info[0].unit_conversion_factor
            metres = metres or crs_metres
            x, y = to_map @ (size[0] / 2, size[1] / 2, 1) * metres / crs_metres
            projection = Proj(crs)
            factors = projection.get_factors(*projection(x, y, inverse=True))
        except ProjError:
            return untrusted(f"its map projection, number {int(system)}, is not known")
        method = crs.coordinate_operation.method_name if crs.coordinate_operation else ""
        stretches = factors.tissot_semimajor, factors.tissot_semiminor
        is_true = (
            not method.startswith(_WORLD_PROJECTIONS)
            and abs(factors.areal_scale - 1) < _AREA_TOLERANCE
            and all(abs(stretch - 1) < _LENGTH_TOLERANCE for stretch in stretches)
        )
    elif keys.get("GTModelTypeGeoKey") == _PROJECTED and metres:
        is_utm = keys.get("ProjectionGeoKey") in _UTM_ZONES
        is_true = is_utm or keys.get("ProjCoordTransGeoKey") in _LOCAL_PROJECTIONS
    else:
        return untrusted("it names no map projection and unit")
    if not is_true:
        return untrusted(_STRETCHED)
    width, height = (metres * math.hypot(*to_map[:, axis]) for axis in (0, 1))
    if abs(np.linalg.det(to_map[:, :2])) * metres**2 < 0.99 * width * height:
        return untrusted("its pixels are slanted")
    return from_pixel_size(width, height, ("m", "m"), "the file's map projection", "m")


def _transform(keys: Mapping[str, Any]) -> Array:
    """2 x 3: from column, row and 1 to the map's x and y."""
    if matrix := keys.get("ModelTransformation"):
        return np.array(matrix)[:2, [0, 1, 3]]
    width, height = keys.get("ModelPixelScale", (0, 0))[:2]
    column, row, _, x, y, _ = np.ravel(keys.get("ModelTiepoint", np.zeros(6)))[:6]
    return np.array([[width, 0, x - column * width], [0, -height, y + row * height]])
