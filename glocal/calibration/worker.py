"""The decoding process of a sample: it visits the stretches that its parent names, one at a time."""

from functools import partial

from glocal.calibration.stretch import Stretch, warm_up
from glocal.isolation import serve

_is_warm = False


def _prepare(visit: partial[Stretch]) -> None:
    global _is_warm
    if not _is_warm:
        warm_up(**visit.keywords)
        _is_warm = True


if __name__ == "__main__":
    serve(_prepare, lambda visit, send: send(visit()))
