"""`faftrack-ray` on a real Ray cluster of one machine, which stays on loopback."""

import glob
import json
import os
import signal
import subprocess
import sys
import tempfile

import pytest

from support import BUILD, FAFTRACK, encode, excerpt, ffmpeg, run, wait_until

FLAGS = ["--preset", "fast", "--device", "cpu"]
BOX = "120,80,64,48"
RUNNER = [sys.executable, "-c", "import faftrack.cluster as c; raise SystemExit(c.main())"]

# Even with the dashboard and usage statistics off, Ray's API server may ask clouds' metadata
# services where it is. So it is not started.
HEAD = """
import sys, unittest.mock, ray
with unittest.mock.patch("ray._private.node.Node.start_api_server"):
    head = ray.init("local", num_cpus=2, num_gpus=0, object_store_memory=80 << 20,
                    include_dashboard=False, log_to_driver=False, _temp_dir=sys.argv[1])
print(head.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def cluster():
    """Its head's process number. The environment leads the runner to it."""
    # Ray's sockets need a short path.
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("HOME", folder)
        patch.setenv("PATH", str(BUILD), prepend=os.pathsep)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Loopback only, on any system.
        patch.setenv("RAY_process_group_cleanup_enabled", "0")  # Or Ray would hide an orphan.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", HEAD, folder], **pipes) as head:
            address = head.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            patch.setenv("RAY_ADDRESS", address)
            yield head.pid


def results(folder):
    return {path.relative_to(folder): path.read_text() for path in folder.rglob("*.txt")}


def parents():
    """Of each process that has not ended."""
    rows = map(str.split, run("ps", "-e", "-o", "pid=,ppid=,stat=").stdout.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def descendants(ancestor, tree):
    children = [pid for pid, parent in tree.items() if parent == ancestor]
    return children + [pid for child in children for pid in descendants(child, tree)]


def has_open(pid, file):
    return str(file) in map(os.path.realpath, glob.glob(f"/proc/{pid}/fd/*"))  # noqa: PTH207


def test_a_killed_workers_video_is_redone(cluster, clip, tmp_path):
    short = encode(clip, tmp_path / "short.mp4")
    ffmpeg("-stream_loop", 30, "-i", short, "-c", "copy", tmp_path / "long.mp4")
    (tmp_path / "list.csv").write_text(f"long.mp4,{BOX}\nshort.mp4,{BOX}\n")
    batch = ["batch", "list.csv", *FLAGS, "--out"]
    run(FAFTRACK, *batch, "alone", cwd=tmp_path)

    options = {"cwd": tmp_path, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*RUNNER, *batch, "out"], **options) as runner:
        rows = tmp_path / "out/long.mp4.txt.partial"
        wait_until(lambda: rows.exists() or runner.poll() is not None)
        tree = parents()
        [tracker] = [pid for pid in descendants(cluster, tree) if has_open(pid, rows)]
        os.kill(tree[tracker], signal.SIGKILL)
        wait_until(lambda: not parents().keys() & {tracker, *descendants(tracker, tree)})
        assert not (tmp_path / "out/long.mp4.txt").exists(), "an orphan went on to the end"
        output, messages = runner.communicate()
    assert (runner.returncode, output) == (0, ""), messages
    assert "long.mp4 lost its worker" in messages
    assert results(tmp_path / "out") == results(tmp_path / "alone")
    assert len(results(tmp_path / "out")) == 2

    # A bad video is tried three times, and the finished ones not at all.
    dates = {path: path.stat().st_mtime_ns for path in (tmp_path / "out").glob("*.txt")}
    (tmp_path / "list.csv").write_text(f"long.mp4,{BOX}\nnone.mp4,{BOX}\nshort.mp4,{BOX}\n")
    done = run(*RUNNER, *batch, "out", check=False, cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.count("none.mp4 failed") == 3
    assert "1 of 1 jobs failed" in done.stderr
    assert dates == {path: path.stat().st_mtime_ns for path in dates}


def test_an_evaluation_is_scored_at_the_end(cluster, rendered, tmp_path):
    for frames in (4, 5, 6):
        excerpt(rendered, tmp_path / f"otb/Ball{frames}", frames)
    evaluation = ["eval", tmp_path / "otb", *FLAGS, "--json", "--out"]
    [alone] = json.loads(run(FAFTRACK, *evaluation, tmp_path / "alone").stdout)
    [spread] = json.loads(run(*RUNNER, *evaluation, tmp_path / "out").stdout)
    assert spread["auc"] == alone["auc"] > 0
    assert (tmp_path / "out/report.html").exists()
    for name in ("Ball4.txt", "Ball5.txt", "Ball6.txt"):
        assert (tmp_path / "out" / name).read_text() == (tmp_path / "alone" / name).read_text()
