"""`faftrack trax`, driven by the VOT toolkit and by hand."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import made_up
from support import FAFTRACK, ROOT, TOOLKITS, excerpt, parse_boxes, rows_of, run

FRAMES = 6
FAST = ["--preset", "fast", "--threads", "1"]
BOX, OTHER = "120,80,64,48", "300.5,200,40,50"
POLYGON = "130,70,190,90,175,135,115,115"


@pytest.fixture(scope="module")
def clip(rendered, tmp_path_factory):
    return excerpt(rendered, tmp_path_factory.mktemp("trax") / "clip", FRAMES) / "img"


def tracked(clip, box, *flags):
    """The boxes and scores of `faftrack track`."""
    rows = rows_of(clip, "--box", box, *FAST, *flags)
    return np.array([[*row["box"], row["score"]] for row in rows])


def frame(clip, number):
    return f'@@TRAX:frame "file://{clip}/{number + 1}.jpg"'


def talk(*lines, **options):
    return run(FAFTRACK, "trax", *FAST, input="\n".join(lines) + "\n", **options)


def states(text):
    hello, *lines = text.splitlines()
    assert hello.startswith("@@TRAX:hello ")
    found = [re.fullmatch(r'@@TRAX:state "(.*)" "confidence=(.*)"', line) for line in lines]
    return np.array([[*match[1].split(","), match[2]] for match in found], float)


def make_workspace(folder, clip, use_socket):
    truths = {
        "rectangle": {"": [BOX] * FRAMES},
        "polygon": {"": [POLYGON] * FRAMES},
        # 20 x 10 pixels at 130,92, in a patch of 30 x 12.
        "mask": {"": ["m125,90,30,12,65" + ",20,10" * 9 + ",20"] * FRAMES},
        "two": {"_a": [BOX] * FRAMES, "_b": ["0", "0"] + [OTHER] * (FRAMES - 2)},
    }
    for name, files in truths.items():
        sequence = folder / "sequences" / name
        shutil.copytree(clip, sequence / "color")
        (sequence / "sequence").write_text(f"channels.color=color/%d.jpg\nname={name}\n")
        for suffix, rows in files.items():
            (sequence / f"groundtruth{suffix}.txt").write_text("\n".join(rows) + "\n")
    (folder / "sequences/list.txt").write_text("\n".join(truths))
    # A stack that names no data set downloads nothing.
    (folder / "stack.yaml").write_text(
        "title: tiny\nexperiments:\n  baseline:\n    type: unsupervised\n    multiobject: true\n"
    )
    (folder / "config.yaml").write_text("registry:\n- trackers.ini\nstack: stack.yaml\n")
    documented = (ROOT / "docs/trax.md").read_text().split("```ini\n")[1].split("```")[0]
    (folder / "trackers.ini").write_text(
        documented.replace("faftrack trax", " ".join([f"'{FAFTRACK}'", "trax", *FAST]))
        + ("socket = true\n" if use_socket else "")
    )


@pytest.mark.parametrize("use_socket", [False, True])
def test_the_vot_toolkit_gets_the_boxes_of_track(clip, tmp_path, use_socket):
    workspace = tmp_path / 'a "work space" é\\=#'
    make_workspace(workspace, clip, use_socket)
    client = Path(__file__).with_name("vot_client.py")
    environment = os.environ | {"VOT_RESULTS_BINARY": "false"}
    output = run(TOOLKITS / "bin/python", client, workspace, "faftrack", env=environment).stdout

    for name, box, first in [
        ("rectangle/rectangle", BOX, 0),
        ("polygon/polygon", POLYGON, 0),
        ("mask/mask", "130,92,20,10", 0),
        ("two/two_a", BOX, 0),
        ("two/two_b", OTHER, 2),
    ]:
        stem = workspace / "results/faftrack/baseline" / name
        rows = Path(f"{stem}_001.txt").read_text().splitlines()[first + 1 :]
        scores = Path(f"{stem}_001_confidence.value").read_text().splitlines()[first + 1 :]
        got = np.column_stack([parse_boxes(" ".join(rows)), np.array(scores, float)])
        # The toolkit rounds what it writes.
        np.testing.assert_allclose(got, tracked(clip, box, "--first", first)[1:], atol=1e-3)
    reset = json.loads(output.splitlines()[-1])
    np.testing.assert_allclose(reset, tracked(clip, BOX, "--first", 2)[1:, :4], atol=1e-4)


def test_an_older_evaluator_resets_with_an_image_and_a_region(clip):
    done = talk(
        "a line of some log",
        f"@@TRAX:initialize file://{clip}/1.jpg {OTHER} some.key=1\r",
        frame(clip, 1),
        f'@@TRAX:Initialize "{clip}/3.jpg" "{BOX}" ',
        *(frame(clip, number) for number in range(3, FRAMES)),
        "@@TRAX:quit",
        frame(clip, 0),
    )
    expected = [*tracked(clip, OTHER, "--last", 1), *tracked(clip, BOX, "--first", 2)]
    assert np.array_equal(states(done.stdout), expected)
    assert done.stderr == ""


def test_targets_that_join_later_each_follow_their_own_path(clip):
    boxes = [BOX, OTHER, POLYGON]
    lines = [[f"@@TRAX:initialize {box}", frame(clip, i)] for i, box in enumerate(boxes)]
    last = states(talk(*np.ravel(lines), frame(clip, 3)).stdout)[-3:]
    alone = [tracked(clip, box, "--first", i, "--last", 3)[-1] for i, box in enumerate(boxes)]
    assert np.array_equal(last, alone)


def test_a_target_is_followed_through_a_change_of_size(tmp_path):
    for number, size in enumerate([(160, 120), (100, 80), (320, 200), (160, 120)]):
        image = Image.new("RGB", size, "grey")
        image.paste(Image.open(io.BytesIO(made_up.frame(20 + 3 * number))))
        image.save(tmp_path / f"{number + 1}.jpg")
    done = talk("@@TRAX:initialize 20,30,32,24", *(frame(tmp_path, i) for i in range(4)))
    expected = [[20 + 3 * number, 30, 32, 24] for number in range(4)]
    assert np.abs(states(done.stdout)[:, :4] - expected).max() < 5


def test_other_descriptors_any_path_and_any_polygon(clip, tmp_path):
    image = tmp_path / 'a\n"b" \\n=%20é.jpg'
    shutil.copyfile(clip / "1.jpg", image)
    escaped = str(image).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    (tmp_path / "in").write_text(f'@@TRAX:initialize "file://{escaped}" "10,20,39,25,15,59"')
    with (tmp_path / "in").open() as source, (tmp_path / "out").open("w") as sink:
        numbers = {"TRAX_IN": source.fileno(), "TRAX_OUT": sink.fileno()}
        environment = os.environ | {name: str(number) for name, number in numbers.items()}
        assert talk(env=environment, pass_fds=[*numbers.values()]).stdout == ""
    assert states((tmp_path / "out").read_text()).tolist() == [[10, 20, 30, 40, 1]]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (['@@TRAX:frame "open'], "inside a quote"),
        (['@@TRAX:frame "a""b"'], "no space after"),
        (["@@TRAX:dance"], "'dance' with 0 arguments"),
        (["@@TRAX:frame a b"], "'frame' with 2 arguments"),
        (["@@TRAX:frame CLIP/1.jpg"], "before any target"),
        (["@@TRAX:initialize 1,2,3"], "1,2,3"),
        (["@@TRAX:initialize CLIP/1.jpg 1,2,0,0"], "no area"),
        (["@@TRAX:initialize CLIP/1.jpg 900,2,9,9"], "outside"),
        ([f"@@TRAX:initialize CLIP/none.jpg {BOX}"], "none.jpg: No such file"),
        ([f"@@TRAX:initialize CLIP/1.jpg {BOX}", "@@TRAX:frame small.pgm"], "1 x 4"),
        ([f"@@TRAX:initialize {BOX}"] * 1025, "1024 targets"),
        (["x" * (2**24 + 1)], "limit of 16 MB"),
    ],
)
def test_bad_input_ends_with_quit_and_its_cause(clip, tmp_path, lines, cause):
    (tmp_path / "small.pgm").write_text("P5 1 4 255\nabcd")
    done = talk(*(line.replace("CLIP", str(clip)) for line in lines), check=False, cwd=tmp_path)
    assert done.returncode == 1
    assert re.fullmatch(f'@@TRAX:quit "trax.reason=.*{cause}.*"', done.stdout.splitlines()[-1])
    assert re.fullmatch(f"faftrack: .*{cause}.*\n", done.stderr)


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [("TRAX_SOCKET", "70000", "TRAX_SOCKET is '70000'"), ("TRAX_IN", "99", "99 is not open")],
)
def test_a_bad_variable_is_named(variable, value, cause):
    done = talk(env=os.environ | {variable: value}, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def test_a_signal_ends_the_wait_for_a_message():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([FAFTRACK, "trax", *FAST], **pipes) as tracker:
        tracker.stdout.readline()
        tracker.terminate()
        assert tracker.wait(20) == -signal.SIGTERM
