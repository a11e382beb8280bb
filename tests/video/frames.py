from glocal.video.decode import Video


def read_frames(source, start_ms=0, stop_ms=None):
    with Video(source) as video:
        if start_ms > 0:
            video.seek(start_ms)
        yield from video.frames(start_ms, stop_ms)
