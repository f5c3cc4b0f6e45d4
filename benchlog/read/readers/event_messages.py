"""The messages of a TensorBoard event file, as far as they hold scalars.

They are described here, since the packages that bring TensorFlow's own description import torch or install a server.
"""

import struct
from collections.abc import Iterator
from functools import cache
from typing import IO, Any

from benchlog.files import open_file
from benchlog.read.text.log import LogText

# A TFRecord has its length and that length's checksum, its data, and their checksum.
_HEADER_BYTES, _CHECKSUM_BYTES = 12, 4
_LARGEST_SCALAR_EVENT = 1 << 16  # far beyond any batch of scalars
_PACKING_BY_TYPE = {1: "<f", 2: "<d"}  # TensorFlow's numbers for float and double
# Each field's number and type. `simple_value` is a list here, which tells a value of 0 from none.
_FIELDS = {
    "Event": {"wall_time": (1, "double"), "step": (2, "int64"), "summary": (5, "Summary")},
    "Summary": {"value": (1, "Value[]")},
    "Value": {"tag": (1, "string"), "simple_value": (2, "float[]"), "tensor": (8, "Tensor")},
    "Tensor": {
        "dtype": (1, "int32"),
        "tensor_shape": (2, "Shape"),
        "tensor_content": (4, "bytes"),
        "float_val": (5, "float[]"),
        "double_val": (6, "double[]"),
    },
    "Shape": {"dim": (2, "bytes[]")},
}


@cache
def _event_class() -> Any:
    from google.protobuf import descriptor_pb2, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="event", syntax="proto3")
    for message_name, fields in _FIELDS.items():
        message = file.message_type.add(name=message_name)
        for name, (number, spelled) in fields.items():
            kind = spelled.removesuffix("[]")
            label = "LABEL_OPTIONAL" if kind == spelled else "LABEL_REPEATED"
            typed = {"type": "TYPE_MESSAGE", "type_name": kind} if kind in _FIELDS else {"type": f"TYPE_{kind.upper()}"}
            message.field.add(name=name, number=number, label=label, **typed)
    return message_factory.GetMessages([file])["Event"]


def _messages(file: IO[bytes]) -> Iterator[bytes]:
    """The file's messages, each behind its length. A file that is still being written ends inside one."""
    while len(header := file.read(_HEADER_BYTES)) == _HEADER_BYTES:
        (length,) = struct.unpack_from("<Q", header)
        if length > _LARGEST_SCALAR_EVENT:  # a picture or a graph
            file.seek(length + _CHECKSUM_BYTES, 1)
        elif len(message := file.read(length + _CHECKSUM_BYTES)) == length + _CHECKSUM_BYTES:
            yield message[:length]


def scalar_of(value: Any) -> float | None:
    if value.simple_value:
        return float(value.simple_value[-1])
    tensor = value.tensor
    packing = _PACKING_BY_TYPE.get(tensor.dtype)
    if not packing or tensor.tensor_shape.dim:
        return None
    if len(tensor.tensor_content) == struct.calcsize(packing):
        return float(struct.unpack(packing, tensor.tensor_content)[0])
    return next(iter([*tensor.float_val, *tensor.double_val]), None)


def events_in(log: LogText) -> Iterator[Any]:
    parse = _event_class().FromString
    with log.access.reading(), open_file(log.location, "rb") as file:
        yield from map(parse, _messages(file))
