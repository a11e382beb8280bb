"""File names as the store keeps them, and the files that they stand for.

A name is any bytes, but a table holds printable UTF-8. So a byte that is not UTF-8, a control character and a
backslash that could be mistaken for an escape are written `\\xNN`. Every other name is its own escaped form.
"""

import io
import os
import re
from functools import lru_cache
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote, urlsplit

from glocal.errors import UsageError

if TYPE_CHECKING:
    import pyarrow.fs

REMOTE_READ_BYTES = 1 << 22  # each request to an object store takes tens of milliseconds
# Arrow's own limits give up on a server that takes 3 s to answer, as one in front of a tape library may.
CONNECT_TIMEOUT_S, REQUEST_TIMEOUT_S, REQUEST_ATTEMPTS = 10, 120, 6
ADDRESS_OPTIONS = ("endpoint_override", "scheme", "region")

_UNSAFE = re.compile(r"[\x00-\x1f\x7f\udc80-\udcff]|\\(?=x[0-9a-f]{2})")
_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})")
_REMOTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


def escape(name: str | bytes) -> str:
    """The printable form of a name that the operating system gave."""
    text = os.fsencode(name).decode("utf-8", "surrogateescape")
    return _UNSAFE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text)


def unescape(path: str) -> str:
    """The name to give the operating system."""
    return os.fsdecode(_ESCAPE.sub(lambda found: bytes.fromhex(found[1].decode()), path.encode()))


def is_remote(location: str) -> bool:
    return _REMOTE.match(location) is not None


def without_file_scheme(location: str) -> str:
    """The path of a `file://` address. Anything else stays as it is."""
    return unquote(urlsplit(location).path) if location.lower().startswith("file://") else location


def check_address(address: str, whose: str) -> None:
    """An s3:// address goes into manifests and logs. The refusal repeats no part of it."""
    parts = urlsplit(address)
    # A secret key may hold a slash, which ends the host before the at sign comes.
    if ":" in parts.netloc or "@" in parts.netloc + unquote(parts.query):
        raise UsageError(f"{whose} address must hold a bucket and no credentials: give them to the standard AWS chain")
    if any(name not in ADDRESS_OPTIONS for name, _ in parse_qsl(parts.query, keep_blank_values=True)):
        raise UsageError(f"{whose} address must hold no credentials, and no options but {', '.join(ADDRESS_OPTIONS)}")


def locate(root: str, path: str) -> str:
    """Where a video is, from the archive's root and its path, both escaped. Only a catalogue gives absolute paths."""
    if is_remote(path) or os.path.isabs(path):
        return unescape(path)
    if not is_remote(root):
        return os.path.join(unescape(root), unescape(path))
    base, mark, options = root.partition("?")
    # The options stay beside the bucket, since the key that follows may hold a question mark of its own.
    scheme, _, rest = unescape(base).partition("://")
    bucket, _, folder = rest.partition("/")
    key = f"{folder.rstrip('/')}/{unescape(path)}" if folder else unescape(path)
    return f"{scheme}://{bucket}{mark}{options.replace('/', '%2F')}/{key}"


def remote_file(location: str) -> tuple["pyarrow.fs.FileSystem", str]:
    """The file system of `s3://bucket[?options]/key` and the path in it. The key is literal, not URL-encoded."""
    host, _, key = location.partition("://")[2].partition("/")
    bucket, _, options = host.partition("?")
    return _filesystem(bucket, options), f"{bucket}/{key}"


def s3_server(options: str) -> tuple[str | None, str | None]:
    """The endpoint's URL and the region, where an address's options or the environment name them."""
    named = dict(parse_qsl(options))
    endpoint = named.get("endpoint_override") or os.getenv("AWS_ENDPOINT_URL_S3") or os.getenv("AWS_ENDPOINT_URL")
    if endpoint and "://" not in endpoint:
        endpoint = f"{named.get('scheme', 'https')}://{endpoint}"
    return endpoint, named.get("region")


@lru_cache(maxsize=16)
def _filesystem(bucket: str, options: str) -> "pyarrow.fs.FileSystem":
    import pyarrow.fs

    endpoint, region = s3_server(options)
    return pyarrow.fs.S3FileSystem(
        endpoint_override=endpoint,
        region=region or (None if endpoint else pyarrow.fs.resolve_s3_region(bucket)),
        connect_timeout=CONNECT_TIMEOUT_S,
        request_timeout=REQUEST_TIMEOUT_S,
        retry_strategy=pyarrow.fs.AwsStandardS3RetryStrategy(REQUEST_ATTEMPTS),
    )


def open_file(location: str) -> IO[bytes]:
    """A seekable, read-only file for what `locate` gave."""
    if not is_remote(location):
        return open(location, "rb", buffering=0)
    filesystem, path = remote_file(location)
    return io.BufferedReader(_RemoteFile(filesystem.open_input_file(path)), REMOTE_READ_BYTES)


class _RemoteFile(io.RawIOBase):
    """An object that, like a local file, lets a reader seek past its end, as the index of a truncated video does."""

    def __init__(self, file: "pyarrow.NativeFile") -> None:
        self._file, self._size, self._position = file, file.size(), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self._size - self._position)
        data = self._file.read_at(wanted, self._position) if wanted > 0 else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def size_and_time(location: str) -> tuple[int, int]:
    """A file's size in bytes and its time of last change in nanoseconds."""
    if not is_remote(location):
        status = os.stat(location)
        return status.st_size, status.st_mtime_ns
    filesystem, path = remote_file(location)
    info = filesystem.get_file_info(path)
    if not info.is_file:
        raise FileNotFoundError("No such file")
    return info.size, whole_seconds(info.mtime_ns)


def whole_seconds(time_ns: int | None) -> int:
    """Object stores give milliseconds in a listing but seconds for one object, and the two must compare equal."""
    return (time_ns or 0) // 10**9 * 10**9
