"""A page's data, compressed. templates/unpack.js unpacks it."""

import base64
import json
import zlib
from typing import Any

import numpy as np


def _deflated(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 5)).decode()


def packed_json(value: object) -> dict[str, str]:
    return {"packed": "json", "content": _deflated(json.dumps(value, separators=(",", ":"), allow_nan=False).encode())}


def packed_array(values: Any, kind: str = "f8") -> dict[str, str]:
    return {"packed": kind, "content": _deflated(np.asarray(values, "<" + kind).tobytes())}
