"""Reducing frames, ordering their times, and what a reader may and may not open."""

import io
import socket
import struct
import threading
import zlib
from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glocal.demo.footage import write_video
from glocal.video.clock import REORDER_FRAMES, in_order
from glocal.video.container import NotVideo, UnreadableVideo
from glocal.video.decode import Video
from glocal.video.facts import Facts, Orientation
from glocal.video.playback import StreamUrl
from glocal.video.reduce import Reducer, picture_shape
from tests.video.encode import film, remux, write
from tests.video.frames import read_frames


def area_average(picture, height, width):
    tall = picture.repeat(height, axis=0).reshape(height, len(picture), -1).mean(axis=1)
    return tall.repeat(width, axis=1).reshape(height, width, -1).mean(axis=2)


def reduced(picture):
    height, width = picture.shape
    facts = Facts(False, width, height, Orientation(), "", Fraction(25), None, [], None)
    thumbnail, make_picture = Reducer(facts)(av.VideoFrame.from_ndarray(picture, "gray"))
    return thumbnail, make_picture()


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(400, 700), st.integers(300, 420), st.integers(0, 99))
def test_reduction_is_an_area_average(width, height, seed):
    noise = np.random.default_rng(seed).integers(0, 256, (40, 50), np.uint8)
    source = cv2.resize(noise, (width, height), interpolation=cv2.INTER_NEAREST)
    thumbnail, picture = reduced(source)
    assert np.abs(picture - area_average(source, *picture.shape)).max() < 2
    assert np.abs(thumbnail - area_average(source, 18, 32)).mean() < 1


@pytest.mark.parametrize(
    "size", [(640, 360), (854, 480), (720, 576), (161, 121), (176, 144), (360, 640), (1920, 1080), (3840, 2160)]
)
def test_reduction_moves_nothing(size):
    def centre(picture):
        shares = [(np.arange(length) + 0.5) / length for length in picture.shape]
        return np.array([picture.sum(axis=1) @ shares[0], picture.sum(axis=0) @ shares[1]]) / picture.sum()

    down, across = ((np.arange(length) + 0.5) / length for length in size[::-1])
    spot = 250 * np.outer(np.exp(-(((down - 0.37) / 0.13) ** 2)), np.exp(-(((across - 0.61) / 0.13) ** 2)))
    for picture in reduced(np.rint(spot).astype(np.uint8)):
        assert np.abs(centre(picture.astype(float)) - (0.37, 0.61)).max() < 0.0007


@pytest.mark.parametrize("size", [(1, 1), (1, 700), (700, 1), (3, 2), (4000, 3)])
def test_a_picture_of_any_size_keeps_its_level(size):
    assert all((picture == 201).all() for picture in reduced(np.full(size, 201, np.uint8)))


def test_picture_shapes():
    assert picture_shape(16 / 9) == (180, 320)
    assert picture_shape(9 / 16) == (320, 180)
    assert picture_shape(1) == (240, 240)
    height, width = picture_shape(4 / 3)
    assert 16 / 9 / 1.16 < width / height < 4 / 3 * 1.16
    assert min(picture_shape(1000)) >= 96


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.integers(-500, 5000), max_size=40))
def test_any_stamps_give_every_frame_in_rising_time(stamps):
    timed = list(in_order(((stamp, 40, number) for number, stamp in enumerate(stamps)), 0, Fraction(1, 1000)))
    assert [number for _, _, number in timed] == list(range(len(stamps)))
    assert all(0 <= start < end for start, end, _ in timed)
    assert [end for _, end, _ in timed[:-1]] == [start for start, _, _ in timed[1:]]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.permutations(range(REORDER_FRAMES)), min_size=1, max_size=4))
def test_shuffled_stamps_are_sorted(groups):
    stamps = [3003 * (number * REORDER_FRAMES + place) for number, group in enumerate(groups) for place in group]
    timed = in_order(((stamp, 3003, None) for stamp in stamps), 0, Fraction(1, 90_000))
    assert [start for start, _, _ in timed] == [int(frame * 1001 / 30 + 0.5) for frame in range(len(stamps))]


def test_a_slide_stays_on_screen_until_the_next(tmp_path):
    write(tmp_path / "slides.mkv", "matroska", film()[:4], [0, 500, 525, 5000])
    assert [frame.time_ms for frame in read_frames(tmp_path / "slides.mkv")] == [0, 20_000, 21_000, 200_000]


def test_a_clock_that_stands_still_is_replaced(tmp_path):
    def stop_the_clock(_, packet):
        packet.pts = packet.dts = 0

    write_video(tmp_path / "good.mkv", film()[:50])
    remux(tmp_path / "good.mkv", tmp_path / "stuck.mkv", "matroska", stop_the_clock)
    frames = list(read_frames(tmp_path / "stuck.mkv"))
    assert len(frames) == 50
    assert 1900 <= frames[-1].end_ms <= 2000


def test_facts(tmp_path):
    pictures = (cv2.resize(frame, (144, 120)) for frame in film()[:5])
    tags = {"timecode": "10:00:00;02"}
    write_video(tmp_path / "a.mov", pictures, Fraction(30000, 1001), pixel_aspect=Fraction(3, 2), metadata=tags)
    with Video(tmp_path / "a.mov") as video:
        columns = video.facts.columns()
    assert [track["kind"] for track in columns.pop("tracks")] == ["video", "data"]
    assert columns == {
        "still": False,
        "width": 216,
        "height": 120,
        "codec": "h264",
        "rate_numerator": 30000,
        "rate_denominator": 1001,
        "start_timecode": "10:00:00;02",
        "drop_frame": True,
    }


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "bmp", "gif"])
def test_an_image_is_one_frame(suffix):
    image = io.BytesIO(cv2.imencode(f".{suffix}", film()[0][..., ::-1])[1].tobytes())
    with Video(image) as video:
        (frame,) = video.frames()
    assert (video.facts.still, frame.time_ms, frame.end_ms) == (True, 0, 40)
    assert np.corrcoef(frame.picture().ravel(), cv2.cvtColor(film()[0], cv2.COLOR_RGB2GRAY).ravel())[0, 1] > 0.93


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_turned_as_its_exif_says(orientation):
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x0112, 3, 1, orientation, 0, 0)
    jpeg = cv2.imencode(".jpg", film()[0])[1].tobytes()
    jpeg = jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]
    (frame,) = read_frames(io.BytesIO(jpeg))
    upright = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert np.abs(frame.picture() - upright.astype(int)).max() <= 2


def huge_png(side):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    header = struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(bytes(99))) + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_a_picture_past_the_limit_is_refused(side):
    with pytest.raises(UnreadableVideo, match="128 megapixels"):
        Video(io.BytesIO(huge_png(side)))


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{folder}/real.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://127.0.0.1:{port}/real.ts\n#EXT-X-ENDLIST\n",
        "v=0\nc=IN IP4 127.0.0.1\nm=video {port} RTP/AVP 33\n",
    ],
)
def test_a_playlist_in_disguise_opens_nothing(playlist, tmp_path, listener, monkeypatch):
    write_video(tmp_path / "real.ts", film()[:10])
    (tmp_path / "trap.mp4").write_text(playlist.format(folder=tmp_path, port=listener.getsockname()[1]))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UnreadableVideo):
        Video("trap.mp4")
    listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_text_is_not_drawn_as_video():
    with pytest.raises(NotVideo):
        Video(io.BytesIO(b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"></svg>\n'))


def test_a_pipe_and_a_stream_give_the_frames_of_the_file(tmp_path, listener):
    write_video(tmp_path / "a.ts", film()[:40])
    content = (tmp_path / "a.ts").read_bytes()

    def send():
        with listener.accept()[0] as connection:
            connection.sendall(content)

    sender = threading.Thread(target=send)
    sender.start()
    expected = [(frame.time_ms, frame.thumbnail.tobytes()) for frame in read_frames(tmp_path / "a.ts")]
    pipe = SimpleNamespace(read=io.BytesIO(content).read)
    for source in (StreamUrl(f"tcp://127.0.0.1:{listener.getsockname()[1]}"), pipe):
        assert [(frame.time_ms, frame.thumbnail.tobytes()) for frame in read_frames(source)] == expected
    sender.join()
