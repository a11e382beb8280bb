"""Where a run starts from: the store as the last run left it, less what a change of settings has made void."""

import uuid
from collections.abc import Callable

import msgspec

from glocal.errors import UsageError
from glocal.features.model import load_model
from glocal.footage import EXTRACTOR_VERSION, THUMBNAIL_CODING_VERSION
from glocal.mining.changes import awaiting_extraction
from glocal.mining.summary import count_videos
from glocal.mining.work import Work
from glocal.progress import counted, length_of
from glocal.settings import Settings
from glocal.settings.section import Section
from glocal.store.manifest import Backlog, Snapshot
from glocal.store.writer import StoreWriter

LINK_TABLES = ("links", "stills")
KEYFRAME_LINK_TABLES = ("keyframe_links", "new_keyframe_links")

Say = Callable[[str], None]


def resume(writer: StoreWriter, settings: Settings, root: str, *, reextract: bool, say: Say) -> Work:
    """Nothing is committed here, so a refusal leaves the store as it was."""
    manifest = writer.manifest
    starts = [(manifest.unfinished.snapshot, manifest.unfinished.backlog)] if manifest.unfinished else []
    starts += [(manifest.results, Backlog())] if manifest.results else []
    if not starts:
        return Work(writer, _new_snapshot(writer, settings, root), Backlog(to_graph=True))
    for snapshot, backlog in starts:  # going back to the settings of the results abandons a re-extraction
        if not _extraction_changes(snapshot, settings, reextract):
            work = Work(writer, snapshot, backlog)
            _void_later_stages(work, settings, say)
            return work
    work = Work(writer, *starts[0])
    changes = _extraction_changes(work.snapshot, settings, reextract)
    _void_extraction(work, settings, changes, reextract, say)
    return work


def check_extractor(snapshot: Snapshot) -> None:
    """Called before a video is added, so that the signatures of two releases never meet."""
    if snapshot.is_of_other_extractor:
        raise UsageError("another release's extractor made this store: add --reextract, or name a new store")


def _new_snapshot(writer: StoreWriter, settings: Settings, root: str) -> Snapshot:
    model = load_model(settings.extract)
    name = f"models/{uuid.uuid4().hex}.model"
    writer.files.write_bytes(name, model.to_bytes())
    return Snapshot(
        root=root,
        settings=settings,
        model=name,
        model_digest=model.digest,
        extractor_version=EXTRACTOR_VERSION,
        thumbnail_coding_version=THUMBNAIL_CODING_VERSION,
    )


def _changes(name: str, old: Section, new: Section) -> list[str]:
    before, after = msgspec.structs.asdict(old), msgspec.structs.asdict(new)
    return [f"{name}.{key} ({before[key]} to {after[key]})" for key in after if before[key] != after[key]]


def _extraction_changes(snapshot: Snapshot, settings: Settings, reextract: bool) -> list[str]:
    """A store keeps its own copy of the model until a run names another, or is allowed to extract again."""
    old, new = snapshot.settings.extract, settings.extract
    changes = _changes("extract", msgspec.structs.replace(old, model=new.model), new)
    if not changes and (reextract or old.model != new.model) and load_model(new).digest != snapshot.model_digest:
        changes.append("the model")
    if reextract and snapshot.is_of_other_extractor:
        changes.append("the extractor")
    return changes


def _void_extraction(work: Work, settings: Settings, changes: list[str], allowed: bool, say: Say) -> None:
    kept = [row for row in (work.rows | work.aside).values() if row["serial"] is not None]
    if kept:
        _, hours = count_videos(kept)
        at_stake = f"{counted(len(kept), 'video')} ({length_of(hours)})"
        cost = f"the change of {', '.join(changes)} means decoding {at_stake} again"
        if missing := sum(row["state"] == "missing" for row in kept):
            cost += f", and losing the data of the {missing:,} that are missing"
        if not allowed:
            raise UsageError(f"{cost}. To go ahead add --reextract; or name a new store")
        say(f"Starting over: {cost}.")
    fresh = _new_snapshot(work.writer, settings, work.snapshot.root)
    dropped = ("footage", "signatures", *KEYFRAME_LINK_TABLES, *LINK_TABLES)
    fresh.where = work.snapshot.where
    fresh.tables = {name: names for name, names in work.snapshot.tables.items() if name not in dropped}
    work.snapshot = fresh
    work.rows = {video: awaiting_extraction(video, row["path"]) for video, row in (work.rows | work.aside).items()}
    work.aside = {}
    work.write_videos()
    work.backlog = Backlog(to_extract=list(work.rows), to_graph=True)


def _void_later_stages(work: Work, settings: Settings, say: Say) -> None:
    old, backlog, tables = work.settings, work.backlog, work.snapshot.tables
    work.snapshot.settings = settings
    if changes := _changes("link", old.link, settings.link):
        say(f"Linking all videos again, after the change of {', '.join(changes)}.")
        tables |= {name: [] for name in (*KEYFRAME_LINK_TABLES, *LINK_TABLES)}
        backlog.passes, backlog.withdrawn, backlog.to_relink, backlog.to_assemble = None, [], [], []
        backlog.to_link = sorted(work.serials())
    elif changes := _changes("assemble", old.assemble, settings.assemble):
        say(f"Assembling all links again, after the change of {', '.join(changes)}.")
        work.table("new_keyframe_links").extend(work.table("keyframe_links"))
        tables |= {name: [] for name in ("keyframe_links", *LINK_TABLES)}
        backlog.to_assemble = sorted(work.serials())
    elif changes := _changes("graph", old.graph, settings.graph):
        say(f"Building the graph again, after the change of {', '.join(changes)}.")
    backlog.to_graph |= bool(changes)
