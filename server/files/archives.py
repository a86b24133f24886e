"""Refusing packed files that are encrypted, or that unpack to far more than their size."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ...graph import BadInputError, TooLargeError

ENCRYPTED = "It is encrypted; save a copy without the password."

_GROWTH = 100
_ALWAYS_ALLOWED = 16_000_000
_OLE_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_FLAG = 1
_UPLOAD_BYTES = 500_000
_is_upload = ContextVar("is_upload", default=False)


@contextmanager
def upload_limits() -> Iterator[None]:
    """In this block, limits grow with a file's size only up to `_UPLOAD_BYTES`, since a server has other users."""
    token = _is_upload.set(True)
    try:
        yield
    finally:
        _is_upload.reset(token)


def counted_size(size: int) -> int:
    """Return the size that a file's limits follow."""
    return min(size, _UPLOAD_BYTES) if _is_upload.get() else size


def unpacked_limit(packed: int) -> int:
    return _ALWAYS_ALLOWED + _GROWTH * counted_size(packed)


def check_unpacked(size: int, packed: int) -> None:
    if size > (limit := unpacked_limit(packed)):
        raise TooLargeError(f"It unpacks to more than {limit:,} bytes, which is the limit for a file of its size.")


def gunzip(content: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)).read(unpacked_limit(len(content)) + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise BadInputError(f"It cannot be read as gzip: {error}.") from None
    check_unpacked(len(unpacked), len(content))
    return unpacked


def check_zip(content: bytes) -> None:
    """Check the sizes that a zip file declares. Anything else is left to its reader."""
    try:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return
    if any(member.flag_bits & _ENCRYPTED_FLAG for member in members):
        raise BadInputError(ENCRYPTED)
    check_unpacked(sum(member.file_size for member in members), len(content))


def check_office_file(content: bytes) -> None:
    """Check a .docx or an .xlsx file. Office keeps an encrypted one in the container of its old formats."""
    if content.startswith(_OLE_FILE):
        raise BadInputError("It is encrypted, or in the format of Office 2003; save a copy without a password.")
    check_zip(content)
