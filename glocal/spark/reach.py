"""A path on the driver's own disk is not there on a cluster's other machines."""

import os
import socket

from glocal.errors import GlocalError
from glocal.paths import is_remote, unescape
from glocal.store.files import StoreFiles


def check_reach(root: str, files: StoreFiles) -> None:
    """Called on an executor. Otherwise every video would fail by itself, or be written to the executor's own disk."""
    for folder in (unescape(root), files.location):
        if not is_remote(folder) and not os.path.isdir(folder):
            raise GlocalError(
                f"an executor on {socket.gethostname()} has no folder {folder}: "
                "mount it at that path on every machine, or use an s3:// address"
            )
