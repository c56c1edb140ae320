"""Specifications as JSON. The names of these classes and their fields are the stored format."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from sqlnb.core import specs, structure
from sqlnb.core.options import Settings

_CLASSES = {
    name: value
    for name, value in {**vars(specs), **vars(structure), "Settings": Settings}.items()
    if isinstance(value, type) and is_dataclass(value)
}


def encode(value: Any) -> str:
    return json.dumps(value, default=_plain, ensure_ascii=False, separators=(",", ":"))


def decode(text: str) -> Any:
    return _restored(json.loads(text))


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    plain: dict[str, Any] = {"is": type(value).__name__}
    for field in fields(value):
        item = getattr(value, field.name)
        # A mapping has the user's own keys, which must not be mistaken for "is".
        plain[field.name] = {"mapping": dict(item)} if isinstance(item, Mapping) else item
    return plain


def _restored(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_restored, value))
    if not isinstance(value, dict):
        return value
    if "is" not in value:
        return value["mapping"]
    made = _CLASSES[value.pop("is")]
    arguments = {name: _restored(item) for name, item in value.items()}
    if made is specs.Tree:
        arguments["splits"] = tuple(specs.Split(*split) for split in arguments["splits"])
    return made(**arguments)
