"""Streams over TLS, from servers of our own."""

import base64
import ssl
import subprocess
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from glocal.video.container import UnreadableVideo
from glocal.video.playback import StreamUrl
from tests.video.encode import FRAMES, X264, film, write
from tests.video.frames import read_frames


class Handler(SimpleHTTPRequestHandler):
    """Serves ranges, has moved one playlist, and keeps the folder `private` behind a password."""

    def do_GET(self):
        login = f"Basic {base64.b64encode(b'user:p@ss').decode()}"
        if self.path.startswith("/private/") and self.headers["Authorization"] != login:
            return self.reply(401, {"WWW-Authenticate": 'Basic realm="tv"'})
        if self.path == "/moved.m3u8":
            return self.reply(302, {"Location": "/live/list.m3u8"})
        if not self.path.endswith("list.ts"):
            return super().do_GET()
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        with open(self.translate_path(self.path), "rb") as file:
            return self.reply(206, {}, file.read()[first : last + 1])

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a server of the test's folder, with a certificate in NAME.pem, and gives its host and port."""
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.delenv(name, raising=False)
    write(tmp_path / "film.ts", "mpegts", film(), options=X264 | {"g": "25"})

    def start(name):
        subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
        files = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem"]
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files], check=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / f"{name}.pem", tmp_path / f"{name}.key")
        server = servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)))
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        servers.callback(server.shutdown)
        return f"localhost:{server.server_port}"

    with ExitStack() as servers:
        yield start


@pytest.fixture
def trusted(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted.pem"))
    return serve("trusted")


def frames_at(address):
    return len(list(read_frames(StreamUrl(f"https://{address}"))))


def cut_into_segments(folder, *options):
    folder.mkdir()
    cutting = ["-c", "copy", "-hls_time", "2", "-hls_playlist_type", "vod", *options, "list.m3u8"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", "../film.ts", *cutting], cwd=folder, check=True)


def test_a_server_is_believed_only_with_a_trusted_certificate(serve, trusted):
    assert frames_at(f"{trusted}/film.ts") == FRAMES
    with pytest.raises(UnreadableVideo, match="certificate"):
        frames_at(f"{serve('stranger')}/film.ts")


@pytest.mark.parametrize(
    "options", ["", "-hls_segment_type fmp4", "-hls_flags single_file", "-hls_enc 1 -hls_enc_key 0123456789abcdef"]
)
def test_hls_is_read_whole_behind_a_redirect(trusted, tmp_path, options):
    cut_into_segments(tmp_path / "live", *options.split())
    assert frames_at(f"{trusted}/moved.m3u8") == FRAMES


def test_hls_is_read_with_the_password_in_its_address(trusted, tmp_path):
    cut_into_segments(tmp_path / "private")
    assert frames_at(f"user:p%40ss@{trusted}/private/list.m3u8") == FRAMES


def test_hls_passes_over_a_segment_that_is_gone(trusted, tmp_path):
    cut_into_segments(tmp_path / "live")
    gone = len(list(read_frames(tmp_path / "live/list1.ts")))
    (tmp_path / "live/list1.ts").unlink()
    assert frames_at(f"{trusted}/live/list.m3u8") == FRAMES - gone


@pytest.mark.parametrize(("place", "cause"), [("https://{stranger}", "certificate"), ("file://{folder}", "opened")])
def test_a_trusted_playlist_vouches_for_no_other_server_and_no_file(serve, trusted, tmp_path, place, cause):
    segment = place.format(stranger=serve("stranger"), folder=tmp_path) + "/film.ts"
    (tmp_path / "list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{segment}\n#EXT-X-ENDLIST\n")
    with pytest.raises(UnreadableVideo, match=cause):
        frames_at(f"{trusted}/list.m3u8")
