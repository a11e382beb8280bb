"""One small query, which leaves the kernels of indexing and search compiled."""

from glocal.search.archive import Archive
from glocal.search.query import answer_clips, list_clips, read_clips
from glocal.store.reader import Store


def rehearse_search(location: str, clip: str) -> None:
    store = Store.open(location)
    files, _ = list_clips([clip], location)
    list(answer_clips(Archive(store), read_clips(files, store)))
