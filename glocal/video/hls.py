"""Fetching an HLS stream's playlists, keys and segments. FFmpeg would fetch them without checking any certificate."""

import base64
import io
import re
from http.client import HTTPException
from urllib import request
from urllib.parse import unquote, urljoin, urlsplit

import av

MAX_PIECE_BYTES = 1 << 28  # ten seconds at 200 Mbit/s
ENCRYPTED = "crypto+"
_ADDRESS = re.compile(r'^[^#\s][^\r\n]*|(?<=URI=")[^"]+', re.MULTILINE)


class Fetcher:
    """PyAV's `io_open`. A piece that cannot be had is empty, which the demuxer passes over, and `failure` says why."""

    def __init__(self, timeout_s: float) -> None:
        self.failure: str | None = None
        self._timeout_s, self._passwords = timeout_s, request.HTTPPasswordMgrWithDefaultRealm()
        self._opener = request.OpenerDirector()  # the usual one would also open files
        for handler in (
            *(request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler(), request.UnknownHandler()),
            *(request.HTTPRedirectHandler(), request.HTTPErrorProcessor(), request.HTTPDefaultErrorHandler()),
            *(request.HTTPBasicAuthHandler(self._passwords), request.HTTPDigestAuthHandler(self._passwords)),
            request.HTTPCookieProcessor(),
        ):
            self._opener.add_handler(handler)
        self._opener.addheaders = [("User-Agent", "glocal")]

    def __call__(self, url: str, _flags: int, options: dict[str, str]) -> io.BytesIO:
        try:
            piece = self._fetch(url.removeprefix(ENCRYPTED), options)
            return io.BytesIO(_decrypted(piece, options) if url.startswith(ENCRYPTED) else piece)
        except (OSError, HTTPException, ValueError, av.FFmpegError) as error:
            self.failure = str(getattr(error, "reason", type(error).__name__))  # its text may repeat the address
            return io.BytesIO()

    def _fetch(self, url: str, options: dict[str, str]) -> bytes:
        parts = urlsplit(url)
        host = parts.netloc.rpartition("@")[2]
        if parts.username:
            login = unquote(parts.username), unquote(parts.password or "")
            self._passwords.add_password(None, f"{parts.scheme}://{host}/", *login)
        wanted = request.Request(parts._replace(netloc=host).geturl())
        if "end_offset" in options:
            wanted.add_header("Range", f"bytes={options['offset']}-{int(options['end_offset']) - 1}")
        with self._opener.open(wanted, timeout=self._timeout_s) as reply:
            piece: bytes = reply.read(MAX_PIECE_BYTES)
        if piece.startswith(b"#EXTM3U"):  # the demuxer cannot know where a redirect has led
            return _ADDRESS.sub(lambda found: urljoin(reply.url, found[0]), piece.decode(errors="replace")).encode()
        return piece


def _decrypted(piece: bytes, options: dict[str, str]) -> bytes:
    """By FFmpeg, from memory."""
    cipher = {"key": options["key"], "iv": options["iv"], "protocol_whitelist": "crypto,data"}
    with av.open(f"crypto:data:video/mp2t;base64,{base64.b64encode(piece).decode()}", "r", "data", cipher) as plain:
        return b"".join(map(bytes, plain.demux()))
