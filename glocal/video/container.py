"""Opening a file or a stream so that it can reach nothing else, and choosing its video track."""

import errno
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import av
from av.container import InputContainer
from av.packet import Packet
from av.stream import Disposition
from av.video.stream import VideoStream

from glocal.errors import GlocalError

MAX_PIXELS = 128_000_000  # four times 8K video, and above the largest photographs in common use
READ_BYTES = 1 << 18
STREAM_TIMEOUT_S = 15.0

# Formats that name other files or addresses, capture devices, or draw text as pictures.
_REFUSED_FORMATS = {
    *("concat", "dash", "hls", "imf", "image2", "vobsub", "webm_dash_manifest", "rtp", "rtsp", "sap", "sdp"),
    *("lavfi", "avisynth", "vapoursynth", "tty", "bin", "xbin", "adf", "idf", "svg_pipe"),
}
_FILE_FORMATS = ",".join(sorted(av.formats_available - _REFUSED_FORMATS))
_STREAM_FORMATS = f"{_FILE_FORMATS},rtp,rtsp,sdp"
_STREAM_PROTOCOLS = "http,https,httpproxy,tcp,tls,udp,rtp,srtp,rtmp,rtmps"  # what a stream may use in its turn
_TLS_SCHEMES = ("https:", "rtmps:", "rtsps:")
_OPTIONS = {"merge_pmt_versions": "1"}  # follow a broadcast's picture when it moves to another PID
# An unreadable file with one of these suffixes has failed. Any other is taken for a sidecar.
_PICTURE_SUFFIX = re.compile(
    r"\.(3g[2p]|h?26[45]|asf|avi|divx|dv|f[4l]v|gif|gxf|hevc|jpe?g|m[124k]v|m2?ts|m2t|mov|mp4|mpe?g|mxf|ogv|png|qt"
    r"|rm(vb)?|tiff?|ts|vob|web[mp]|w[mt]v)$",
    re.IGNORECASE,
)
_NOT_THE_PICTURE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.dependent


class UnreadableVideo(GlocalError):
    """No frame can be had from this input. The message says why."""

    def verdict_on(self, path: str) -> tuple[str, str]:
        """The state and the reason of the file that gave this error."""
        return "failed", str(self)


class UnknownFormat(UnreadableVideo):
    """The input is in no known format, or its header is damaged."""

    def verdict_on(self, path: str) -> tuple[str, str]:
        is_resource_fork = path.rpartition("/")[2].startswith("._")  # macOS leaves one beside each file that it copies
        is_sidecar = is_resource_fork or not _PICTURE_SUFFIX.search(path)
        return ("skipped", "not a video or an image") if is_sidecar else super().verdict_on(path)


class NotVideo(UnreadableVideo):
    """The input is sound, but it is something other than a video or an image."""

    def verdict_on(self, path: str) -> tuple[str, str]:
        return "skipped", str(self)


class _Nameless:
    """A file without its name, so that the content alone decides how it is read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.read = file, file.read

    def seekable(self) -> bool:
        return hasattr(self._file, "seekable") and self._file.seekable()

    def tell(self) -> int:
        return self._file.tell()

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            return -errno.EINVAL  # a damaged index named an impossible place: that is for the demuxer to deal with


def open_container(file: IO[bytes], read_bytes: int = READ_BYTES) -> InputContainer:
    """The container in a file object, which may be a pipe. Closing the container leaves the file open."""
    source: Any = _Nameless(file)
    options = _OPTIONS | {"protocol_whitelist": "none", "format_whitelist": _FILE_FORMATS}
    try:
        return av.open(source, "r", container_options=options, metadata_errors="replace", buffer_size=read_bytes)
    except av.ArgumentError as error:
        raise NotVideo("a playlist or another format that is not read") from error
    except av.FFmpegError as error:
        raise UnknownFormat("not a known video format, or its header is damaged or not yet written") from error


def open_url(url: str) -> InputContainer:
    """The container at an address that the user named. Never call this with text that was found in a file."""
    import ssl

    # FFmpeg checks no certificate unless asked to, and an address may hold a password.
    options = _OPTIONS | {
        "protocol_whitelist": _STREAM_PROTOCOLS,
        "format_whitelist": _STREAM_FORMATS,
        "tls_verify": "1",
    }
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    try:
        return av.open(url, "r", container_options=options, metadata_errors="replace", timeout=STREAM_TIMEOUT_S)
    except av.FFmpegError as error:  # its own message would repeat the address, which may hold a password
        if isinstance(error, av.ArgumentError) and url.lower().startswith(("http:", "https:")):  # a refused format
            return _open_playlist(url)
        may_be_tls = error.errno == errno.EIO and url.lower().startswith(_TLS_SCHEMES)  # FFmpeg says no more than that
        raise _unopened(error.strerror, may_be_tls) from None


def _open_playlist(url: str) -> InputContainer:
    from glocal.video.hls import Fetcher

    fetcher = Fetcher(STREAM_TIMEOUT_S)
    options = _OPTIONS | {"protocol_whitelist": "none", "http_persistent": "0", "http_multiple": "0"}
    try:
        return av.open(url, "r", "hls", options, metadata_errors="replace", timeout=STREAM_TIMEOUT_S, io_open=fetcher)
    except av.FFmpegError as error:
        raise _unopened(fetcher.failure or error.strerror, "certificate" in (fetcher.failure or "")) from None


def _unopened(cause: str | None, may_be_tls: bool) -> UnreadableVideo:
    hint = ". If its certificate is one of your own, name it in SSL_CERT_FILE" if may_be_tls else ""
    return UnreadableVideo(f"the stream cannot be opened: {cause}{hint}")


def picture_tracks(container: InputContainer) -> list[VideoStream]:
    tracks = (stream for stream in container.streams.video if not stream.disposition & _NOT_THE_PICTURE)
    # In a spliced capture one PID may carry first picture and then sound.
    return [stream for stream in tracks if stream.codec_context is None or stream.codec_context.type == "video"]


def main_video(container: InputContainer) -> VideoStream:
    """The track that a player would show."""
    videos = picture_tracks(container)
    if not videos:
        raise NotVideo(_what_else(container))
    decodable = [stream for stream in videos if stream.codec_context is not None]
    if not decodable:
        raise UnreadableVideo("there is no decoder for its video codec")
    stream = max(decodable, key=lambda stream: (stream.frames != 1, stream.width * stream.height))
    if stream.width * stream.height > MAX_PIXELS:
        raise UnreadableVideo(
            f"its {stream.width}x{stream.height} picture is past the limit of {MAX_PIXELS // 10**6} megapixels"
        )
    return stream


def packets_of(container: InputContainer, *streams: VideoStream) -> Iterator[Packet]:
    with suppress(IndexError):  # PyAV's, after the last packet of a file in which a track appeared part-way
        yield from container.demux(*streams)


def reaches(container: InputContainer, duration_ms: int) -> bool:
    """Whether any track of a newly opened container lasts this long."""
    start_s = (container.start_time or 0) / av.time_base
    if "mp4" not in container.format.name:  # the others may count their duration from zero, wherever they start
        start_s = min(start_s, 0)
    with suppress(av.FFmpegError):  # only to save reading it all
        container.seek(int((start_s + duration_ms / 1000) * av.time_base))
    try:
        ends = ((p.pts + (p.duration or 0)) * p.time_base for p in packets_of(container) if p.pts is not None)
        return any(end_s >= start_s + duration_ms / 1000 for end_s in ends)
    except av.FFmpegError:
        return False


def _what_else(container: InputContainer) -> str:
    streams = container.streams
    if streams.audio:
        return "audio with cover art" if streams.video else "audio only"
    if streams.video:
        return "only cover art, thumbnails or the tiles of an image"
    return "subtitles only" if streams.subtitles else "no video track"
