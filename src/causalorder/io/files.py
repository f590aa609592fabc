"""Bytes in and out: size limits, decoding, atomic writes, and errors that name their file."""

import os
import shutil
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from mmap import mmap
from pathlib import Path

import numpy as np
import pyarrow as pa

from causalorder.errors import InputError

FilePath = str | os.PathLike[str]

MAX_DATA_MB = 4000  # reading takes a few times this in memory
MAX_TEXT_MB = 250  # holds the scores of the most variables

_NOT_TEXT = "This is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8, or give it the suffix of its format."


@contextmanager
def reading(path: FilePath, limit_mb: int = MAX_TEXT_MB) -> Iterator[Path]:
    """Check that a file exists and is within its limit, and put its name before any error in the block."""
    file = Path(path).expanduser()
    try:
        if not file.exists():
            raise InputError("There is no such file; check the name and the folder.")
        if file.is_dir():
            raise InputError("This is a folder; name a file in it.")
        check_size(file.stat().st_size, limit_mb)
        yield file
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a damaged file into our own error."""
    try:
        yield
    except InputError, ImportError, PermissionError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:160].rstrip(".") or type(error).__name__
        raise InputError(f"This cannot be read as {kind} ({reason}); save or export it again.") from None


def check_size(size: int, limit_mb: int) -> None:
    """Refuse more than `limit_mb` megabytes."""
    if size > limit_mb * 10**6:
        raise InputError(
            f"The file holds {size / 1e6:,.0f} MB and the limit for its kind is {limit_mb:,} MB; "
            "keep only the rows and columns that you need."
        )


def encoding_of(content: bytes) -> str:
    """The codec for text in UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    # With a sample of one byte, validity alone decides. Judged by looks, a short UTF-8 "±" is taken for "Â±".
    candidates = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
    match = from_bytes(content, 1, 1, threshold=100.0, cp_isolation=candidates, preemptive_behaviour=False).best()
    if match is None:
        raise InputError(_NOT_TEXT)
    return match.encoding


def decode(content: bytes) -> str:
    """The text, without its byte-order mark."""
    text = content.decode(encoding_of(content)).removeprefix("\ufeff")
    if "\0" in text:
        raise InputError(_NOT_TEXT)
    return text


def as_utf8(content: bytes | mmap) -> bytes | mmap:
    """Text as UTF-8, without its byte-order mark. Arrow checks what is so already, far sooner than it is decoded."""
    offsets = pa.py_buffer(np.array([0, len(content)], dtype=np.int64))
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(content)).validate(full=True)
    except pa.ArrowInvalid:
        return decode(bytes(content)).encode()
    if content.find(b"\0") >= 0:
        return decode(bytes(content)).encode()
    return content[len(BOM_UTF8) :] if content[: len(BOM_UTF8)] == BOM_UTF8 else content


def read_text(path: FilePath) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, without its byte-order mark."""
    with reading(path) as file:
        return decode(file.read_bytes())


def write_atomically(path: FilePath, content: str | bytes) -> None:
    """Write a file so that it holds either all the new content or what it held before. Text is saved as UTF-8."""
    check_outputs([path], [])
    data = content.encode() if isinstance(content, str) else content
    target = Path(path).expanduser()
    if target.exists() and not target.is_file():  # a pipe or a device must be written to, not replaced
        target.write_bytes(data)
        return
    target = target.resolve()
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None]) -> None:
    """Refuse an output that cannot be written, or that is also an input or another output. None is skipped."""
    taken = [(Path(path).expanduser(), "an input") for path in inputs if path is not None]
    for output in (Path(path).expanduser() for path in outputs if path is not None):
        folder = output.resolve().parent
        if output.is_dir():
            raise InputError(f"The output {output} is a folder; give a file name.")
        if output.exists() and not output.is_file():
            continue
        for other, role in taken:
            if output.resolve() == other.resolve() or (output.exists() and other.exists() and output.samefile(other)):
                raise InputError(f"The output {output} is also {role}, which would be lost; choose another name.")
        if not folder.is_dir():
            raise InputError(f"The folder of the output {output} does not exist; create it first.")
        if not os.access(folder, os.W_OK) or (output.exists() and not os.access(output, os.W_OK)):
            raise InputError(f"You have no permission to write {output}; choose another place.")
        taken.append((output, "another output"))
