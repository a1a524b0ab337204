"""Choosing the device, and waiting for it."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec

import torch

from rdfkge.errors import InputError


class FullGpu(InputError):
    pass


def choose_device(name: str) -> torch.device:
    name = name.lower()
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if not (match := re.fullmatch(r"cpu|cuda(?::(\d+))?", name)):
        raise InputError(f"unknown device {name!r}; choose auto, cpu, cuda or cuda:N")
    if name != "cpu" and int(match[1] or 0) >= torch.cuda.device_count():
        raise InputError(f"--device {name}: torch finds no such GPU; use --device cpu, or a CUDA build of torch")
    return torch.device(name)


@cache
def has_triton() -> bool:
    """It comes with torch's CUDA build on Linux, and needs a C compiler."""
    return bool(find_spec("triton") and (shutil.which("gcc") or shutil.which("clang")))


@contextmanager
def explaining_full_gpu() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise FullGpu("the GPU has too little free memory; use a smaller --dimension, or --device cpu") from None


def wait_for(device: torch.device) -> None:
    """A GPU works through its queue while Python runs ahead."""
    if device.type == "cuda":
        torch.cuda.synchronize(device)
