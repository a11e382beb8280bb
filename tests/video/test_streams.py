"""Streams over TLS, from a server of our own."""

import ssl
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from glocal.video.container import UnreadableVideo
from glocal.video.playback import StreamUrl
from tests.video.encode import FRAMES, film, write
from tests.video.frames import read_frames


@pytest.fixture
def address(tmp_path, monkeypatch):
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    write(tmp_path / "film.ts", "mpegts", film())
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    files = ["-keyout", tmp_path / "key.pem", "-out", tmp_path / "certificate.pem"]
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield StreamUrl(f"https://localhost:{server.server_port}/film.ts")
        server.shutdown()


def test_a_server_is_believed_only_with_a_trusted_certificate(address, tmp_path, monkeypatch):
    with pytest.raises(UnreadableVideo, match="certificate"):
        list(read_frames(address))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
    assert len(list(read_frames(address))) == FRAMES
