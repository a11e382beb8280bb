"""The settings that change how a run goes, never what it finds."""

from typing import Annotated

from msgspec import Meta

from glocal.settings.section import Section


class RunSettings(Section, frozen=True, kw_only=True):
    """How the work is run. Nothing here changes a result."""

    pass_gb: Annotated[
        float, Meta(gt=0, description="Shuffle per pass of the link stage, whose scratch disk is up to a third more.")
    ] = 16.0
    chunk_s: Annotated[
        float, Meta(ge=16, description="A long recording is split over the cores in chunks of about this length.")
    ] = 900.0
    decode_timeout_s: Annotated[
        float, Meta(gt=0, description="A decoder stuck for this long is stopped. The next run tries its file again.")
    ] = 120.0
    jars: Annotated[
        tuple[str, ...],
        Meta(description="Local copies of the two GraphFrames jars. Empty means fetch them from Maven Central once."),
    ] = ()
    keep_superseded_hours: Annotated[
        float, Meta(ge=0, le=1e5, description="How long a reader that opened older results can go on reading them.")
    ] = 24.0
    lease_s: Annotated[
        float, Meta(ge=1, le=3600, description="On S3, a writer that is silent for this long loses its lock.")
    ] = 30.0
