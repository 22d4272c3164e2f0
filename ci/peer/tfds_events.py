"""Reads the events of a TFDS directory without any of Partikern's code."""

from collections.abc import Iterator
from pathlib import Path

import torch
from array_record.python.array_record_module import ArrayRecordReader
from torch import Tensor


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    """The value, and where it ends."""
    value = shift = 0
    while True:
        byte = data[at]
        value, shift, at = value | (byte & 0x7F) << shift, shift + 7, at + 1
        if byte < 0x80:
            return value, at


def fields(message: bytes) -> Iterator[bytes]:
    """The fields of a protobuf message. In a tf.train.Example of floats, each has a one-byte tag and a length."""
    at = 0
    while at < len(message):
        length, at = read_varint(message, at + 1)
        yield message[at : at + length]
        at += length


def read_floats(feature: bytes) -> Tensor:
    (float_list,) = fields(feature)
    return torch.frombuffer(bytearray().join(fields(float_list)), dtype=torch.float32)


def read_events(folder: Path, split: str, input_dim: int) -> Iterator[tuple[Tensor, Tensor]]:
    """The raw elements and targets of each event, in the order of the files."""
    for shard in sorted(folder.glob(f"*-{split}.array_record-*")):
        reader = ArrayRecordReader(str(shard))
        records = reader.read_all()
        reader.close()
        for record in records:
            (entries,) = fields(record)
            features = {key.decode(): feature for key, feature in map(fields, fields(entries))}
            x = read_floats(features["X"]).view(-1, input_dim)
            yield x, read_floats(features["ytarget"]).view(len(x), -1)
