"""From a block's arrays to what is stored of it."""

from glocal.features.model import Model
from glocal.footage import Block
from glocal.join.signatures import sign
from glocal.settings.method import ExtractSettings
from glocal.store.coding import encode_frames, encode_keyframes
from glocal.store.records import CodedBlock


def code_block(serial: int, block: Block, settings: ExtractSettings, model: Model) -> CodedBlock:
    frames, keyframes = block.frames, block.keyframes
    end_ms = int(frames.times_ms[-1]) if len(frames.thumbnails) else 0
    signatures = sign(serial, keyframes, model, settings)
    return CodedBlock(serial, block.number, encode_frames(frames), encode_keyframes(keyframes), signatures, end_ms)
