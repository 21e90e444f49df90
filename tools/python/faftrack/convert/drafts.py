"""Files that are either complete or left as they were."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def draft_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.partial")


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Gives a file to write, which then takes the path's place."""
    try:
        yield draft_of(path)
        draft_of(path).replace(path)
    finally:
        draft_of(path).unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with drafting(path) as draft:
        draft.write_bytes(content)
