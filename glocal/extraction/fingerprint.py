"""A hash of every byte of a file, taken while the decoder reads it, so that the file is fetched once."""

from typing import IO

import xxhash

from glocal.paths import open_file

READ_BYTES = 1 << 22
MAX_SKIP_BYTES = 1 << 23  # a demuxer skips the sound as it goes; a longer leap is to an index, and it will come back


class HashedFile:
    """A file that hashes what is read of it in order."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._hash, self._hashed = xxhash.xxh3_128(), 0
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int) -> bytes:
        position = self._file.tell()
        if 0 < position - self._hashed <= MAX_SKIP_BYTES:
            self._file.seek(self._hashed)
            self._take(self._file.read(position - self._hashed))
            self._file.seek(position)
        data = self._file.read(size)
        if position <= self._hashed < position + len(data):
            self._take(data[self._hashed - position :])
        return data

    def fingerprint(self) -> str:
        """Reads whatever has not been hashed yet."""
        position = self._file.tell()
        self._file.seek(self._hashed)
        while data := self._file.read(READ_BYTES):
            self._take(data)
        self._file.seek(position)
        return self._hash.hexdigest()

    def _take(self, data: bytes) -> None:
        self._hash.update(data)
        self._hashed += len(data)


def fingerprint(location: str) -> str:
    with open_file(location) as file:
        return HashedFile(file).fingerprint()
