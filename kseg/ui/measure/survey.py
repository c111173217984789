"""Every picture's measurement, made once and remembered."""

from collections.abc import Callable
from dataclasses import replace

from kseg.measuring.items import Item
from kseg.measuring.measurement import Measurement
from kseg.measuring.spec import MeasureSpec
from kseg.support.caching import Key
from kseg.ui import cache
from kseg.ui.measure.images import BatchImages


def measurements(
    owner: str, images: BatchImages, spec: MeasureSpec, report: Callable[[float], object]
) -> dict[str, Measurement]:
    """By title. An interrupted run keeps what it has done."""
    spec_key = spec.cache_key

    def key(item: Item) -> Key:
        return owner, item.cache_key, Measurement, spec_key, spec.objects and item.edits

    known = {item.name: cache.STORE.peek(key(item)) for item in images.items}
    if wanted := [item for item in images.items if not known[item.name]]:
        measured = zip(wanted, images.batch(wanted).measure(spec), strict=True)
        for done, (item, measurement) in enumerate(measured, start=1):
            known[item.name] = measurement
            cache.STORE.put(key(item), measurement)
            report(done / len(wanted))
    return {title: replace(measurement, name=title) for title, measurement in known.items()}
