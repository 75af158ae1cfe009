"""Files as text, in and out."""

from __future__ import annotations

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from causalith.errors import CausalithError

StrPath = str | os.PathLike[str]


def read_text(path: StrPath, error: type[CausalithError]) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, which may be gzipped."""
    from charset_normalizer import from_bytes

    try:
        with (gzip.open if _is_gzipped(path) else open)(path, "rb") as file:
            raw = file.read()
    except (OSError, EOFError, zlib.error) as cause:
        raise error(f"cannot read {path}: {getattr(cause, 'strerror', None) or cause}") from None
    text = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or "\0" in str(text):
        raise error(f"{path} is not a text file; save it as text in UTF-8")
    return str(text)


@contextmanager
def replacing(path: StrPath) -> Iterator[TextIO]:
    """A file that takes the place of `path` only once it is complete."""
    # A device or a pipe cannot be replaced, and holds nothing to lose.
    direct = Path(path).exists() and not Path(path).is_file()
    final = Path(path) if direct else Path(path).resolve()
    written = final if direct else final.with_name(f".{final.name}.{os.getpid()}.partial")
    try:
        opener = gzip.open if _is_gzipped(path) else open
        with opener(written, "wt", encoding="utf-8", newline="") as file:
            if not direct and final.exists():
                written.chmod(final.stat().st_mode)
            yield file
        if not direct:
            written.replace(final)
    except OSError as cause:
        raise CausalithError(f"cannot write {path}: {cause.strerror}") from None
    finally:
        if not direct and written.exists():
            written.unlink()


def _is_gzipped(path: StrPath) -> bool:
    return Path(path).suffix.lower() == ".gz"
