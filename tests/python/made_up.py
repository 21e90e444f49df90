"""Tiny sequences and results, and the calls of `faftrack eval` and `faftrack score` on them."""

import io
import json
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from support import FAFTRACK, TOOLKITS, run

SIZE = 160, 120
QUICK = "--model=histogram", "--device=cpu"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def write_rows(path, rows, separator=","):
    return write(path, "".join(separator.join(map(str, row)) + "\n" for row in rows))


def box_at(place):
    return [20 + 2 * min(place % 40, -place % 40), 30, 32, 24]


def truth(count):
    return [box_at(place) for place in range(count)]


@cache
def frame(x):
    """A patterned card on grey."""
    image = Image.new("RGB", SIZE, "grey")
    card = np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8)
    image.paste(Image.fromarray(card).resize((32, 24), Image.Resampling.NEAREST), (x, 30))
    image.save(encoded := io.BytesIO(), "JPEG", quality=90)
    return encoded.getvalue()


def write_frames(folder, count, digits=4, first=1, unlabelled=()):
    """The unlabelled ones cannot be decoded, so a run that takes one fails."""
    for place in range(count):
        write(folder / f"{first + place:0{digits}}.jpg", frame(box_at(place)[0]))
    for number in unlabelled:
        write(folder / f"{number:0{digits}}.jpg", "")


def otb_sequence(folder, count=6, **frames):
    write_frames(folder / "img", count, **frames)
    write_rows(folder / "groundtruth_rect.txt", truth(count))
    return folder


def got10k_labels(folder, rows, covers):
    write_rows(folder / "groundtruth.txt", rows)
    for name in ("cover", "absence", "cut_by_image"):
        write_rows(folder / f"{name}.label", [[c if name == "cover" else 0] for c in covers])
    write(
        folder / "meta_info.ini",
        f"[METAINFO]\nurl: none\nbegin: 00:00:11\nobject_class: toy car\nresolution: {SIZE}\n",
    )


def write_list(folder):
    names = sorted(path.name for path in folder.iterdir() if path.is_dir())
    write(folder / "list.txt", "\n".join(names) + "\n")


def evaluate(dataset, out, *flags, **options):
    return run(FAFTRACK, "eval", dataset, "--out", out, *QUICK, *flags, **options)


def score(*arguments):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(run(FAFTRACK, "score", *arguments, "--json").stdout, parse_constant=refuse)


def ask_toolkits(*questions):
    """Each is the name of a function in toolkit_scores.py, and its arguments."""
    script = Path(__file__).with_name("toolkit_scores.py")
    answers = run(TOOLKITS / "bin/python", script, json.dumps(questions, default=str)).stdout
    return json.loads(answers)
