"""Writing that never leaves half a file."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from causalith.errors import CausalithError

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if no exception comes first."""
    final = Path(path)
    try:
        # A device or a pipe cannot be replaced, and holds nothing to lose.
        if final.exists() and not final.is_file():
            yield final
            return
        final = final.resolve()
        partial = final.with_name(f".{uuid.uuid4().hex}.partial")
        partial.touch(final.stat().st_mode if final.exists() else 0o666)
        try:
            yield partial
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as cause:
        raise CausalithError(f"cannot write {path}: {cause.strerror}") from None
