"""The writer's lock on S3: a lease that is renewed while the writer lives, and a manifest written conditionally.

No clock is trusted. A lease has lapsed when another writer has watched it go unrenewed for its whole term. Safety
does not rest on the lease at all: a commit succeeds only if the manifest is still the one that this writer last saw.
"""

import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import boto3
import msgspec
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from glocal.errors import GlocalError
from glocal.paths import s3_server
from glocal.store.files import StoreFiles
from glocal.store.lock import LOCK, Lock, StoreBusyError, describe_holder
from glocal.store.manifest import MANIFEST

RENEWALS_PER_TERM = 6
CONFLICTS = {"PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"}
CONFLICT_WAITS_S = (0, 0.1, 0.5, 1, 2)  # S3 refuses a write that meets another, even if that one fails too
# The usual time-outs of a minute would outlast the lease.
CLIENT = Config(
    connect_timeout=5,
    read_timeout=10,
    retries={"mode": "standard", "total_max_attempts": 6},
    request_checksum_calculation="when_required",
)
NO_ETAG = f'"{0:032}"'


class Lease(msgspec.Struct):
    holder: str
    term_s: float  # 0 once released
    nonce: str = msgspec.field(default_factory=lambda: uuid.uuid4().hex)  # so that each renewal has a new ETag


class GuardedObject:
    """An S3 object that is replaced only if it is still as it was last read or written here."""

    def __init__(self, files: StoreFiles, name: str) -> None:
        endpoint, region = s3_server(urlsplit(files.location).query)
        self._client = boto3.Session().client("s3", region, endpoint_url=endpoint, config=CLIENT)
        bucket, _, key = files.path(name).partition("/")
        self._address = {"Bucket": bucket, "Key": key}
        self._etag: str | None = None
        self._unconfirmed: set[bytes] = set()  # sent since the last success: any of them may have been stored

    def read(self) -> bytes | None:
        content, self._etag = self._get()
        return content

    def replace(self, content: bytes) -> bool:
        """False if someone else has written it meanwhile."""
        self._unconfirmed.add(content)
        for wait_s in CONFLICT_WAITS_S:
            time.sleep(wait_s)
            if not self._put(content, {"IfMatch": self._etag} if self._etag else {"IfNoneMatch": "*"}):
                # A write whose reply was lost conflicts with its own retry, and with the next write.
                stored, etag = self._get()
                if etag != self._etag and stored not in self._unconfirmed:
                    return False
                self._etag = etag
                if stored != content:
                    continue
            self._unconfirmed.clear()
            return True
        return False

    def is_guarded(self, content: bytes) -> bool:
        """Whether the server refuses to replace this existing object on false conditions. Some ignore them."""
        return not any(self._put(content, condition) for condition in ({"IfNoneMatch": "*"}, {"IfMatch": NO_ETAG}))

    def _put(self, content: bytes, condition: dict[str, str]) -> bool:
        try:
            self._etag = self._client.put_object(Body=content, **self._address, **condition)["ETag"]
        except ClientError as error:
            if error.response["Error"]["Code"] not in CONFLICTS:
                raise
            return False
        return True

    def _get(self) -> tuple[bytes | None, str | None]:
        try:
            reply = self._client.get_object(**self._address)
        except self._client.exceptions.NoSuchKey:
            return None, None
        return reply["Body"].read(), reply["ETag"]


class LeaseLock:
    def __init__(self, files: StoreFiles) -> None:
        self._location = files.location
        self._manifest = GuardedObject(files, MANIFEST)

    def read_manifest(self) -> bytes | None:
        return self._manifest.read()

    def replace_manifest(self, content: bytes, new_files: Iterable[str]) -> None:
        if not self._manifest.replace(content):
            raise GlocalError(f"another run has taken over {self._location}, so this one has stopped")


@contextmanager
def lease_lock(files: StoreFiles, term_s: float) -> Iterator[Lock]:
    try:
        with _held(GuardedObject(files, LOCK), files.location, term_s):
            yield LeaseLock(files)
    except (BotoCoreError, ClientError) as error:
        raise GlocalError(f"{files.location}: {error}") from error


@contextmanager
def _held(lease: GuardedObject, location: str, term_s: float) -> Iterator[None]:
    holder = describe_holder()
    ended = threading.Event()

    def write(term_s: float) -> bool:
        return lease.replace(msgspec.json.encode(Lease(holder, term_s)))

    def renew() -> None:
        while not ended.wait(term_s / RENEWALS_PER_TERM):
            with suppress(BotoCoreError, ClientError):  # the next renewal may get through
                if not write(term_s):
                    return

    _await_lapse(lease, location)
    if not write(term_s):
        raise StoreBusyError(location, "")
    if not lease.is_guarded(msgspec.json.encode(Lease(holder, 0))):
        raise GlocalError(f"the server of {location} ignores conditional writes, so two runs could damage the store")
    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        ended.set()
        renewer.join()
        with suppress(BotoCoreError, ClientError):  # it lapses by itself
            write(0)


def _await_lapse(lease: GuardedObject, location: str) -> None:
    first = lease.read()
    if first is None:
        return
    seen = msgspec.json.decode(first, type=Lease)
    deadline = time.monotonic() + seen.term_s
    while time.monotonic() < deadline:
        time.sleep(seen.term_s / RENEWALS_PER_TERM / 2)
        latest = lease.read()
        if latest is None or msgspec.json.decode(latest, type=Lease).term_s == 0:
            return
        if latest != first:
            raise StoreBusyError(location, seen.holder)
