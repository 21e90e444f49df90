"""Streams from servers on this machine: silence, loss, Ctrl-C and --live."""

import contextlib
import json
import re
import signal
import socket
import struct
import subprocess
import threading
import time

import pytest

from support import FAFTRACK, QUICK, ffmpeg, refusal, rows_of, wait_until

FRAMES, GROUP = 100, 10


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """At 25 frames a second, as a camera encodes them."""
    path = tmp_path_factory.mktemp("live") / "clip.ts"
    flags = ("-frames", FRAMES, "-g", GROUP, "-sc_threshold", "0", "-tune", "zerolatency")
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=96x64", "-c:v", "libx264", "-threads", 1, *flags, path)
    return path


@contextlib.contextmanager
def serving(*visits):
    """Each function gets a client in turn. The address refuses any more."""

    def serve():
        with server, contextlib.suppress(OSError):
            for visit in visits:
                with server.accept()[0] as client:
                    visit(client)

    server = socket.create_server(("127.0.0.1", 0))
    address = f"127.0.0.1:{server.getsockname()[1]}"
    threading.Thread(target=serve, daemon=True).start()
    with server:
        yield address


def send(data, then_wait=False):
    def visit(client):
        client.sendall(data)
        if then_wait:
            client.recv(1)

    return visit


def start(*arguments, **options):
    command = [FAFTRACK, "track", *map(str, arguments), *QUICK, "--format=jsonl"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def numbers_in(text):
    return [json.loads(row)["frame"] for row in text.splitlines()]


def only_sound_goes_on(path):
    """A second of video, and then over a minute of sound at its own pace."""
    sources = ("-f", "lavfi", "-i", "testsrc2=s=96x64:d=1", "-f", "lavfi", "-i", "sine=d=90")
    ffmpeg(*sources, "-c:a", "mp2", "-b:a", "32k", path)
    data = path.read_bytes()

    def visit(client):
        head, piece = len(data) // 5, len(data) // 900
        client.sendall(data[:head])
        for at in range(head, len(data), piece):
            client.sendall(data[at : at + piece])
            time.sleep(0.1)

    return visit


@pytest.fixture(scope="module", autouse=True)
def abandoned(clip):
    """Runs on streams that go silent. They wait beside the other tests."""
    data = clip.read_bytes()
    with (
        serving(send(data, then_wait=True)) as stalled,
        serving(send(b"", then_wait=True)) as mute,
        serving(send(data)) as gone,
        serving(only_sound_goes_on(clip.with_name("sound.ts"))) as blind,
    ):
        runs = [start(f"tcp://{stalled}"), start(f"tcp://{mute}"), start(f"tcp://{gone}", "--live")]
        runs.append(start(f"tcp://{blind}", "--render", clip.with_name("blind.mp4")))
        yield runs
        for process in runs:
            process.kill()


def test_ctrl_c_is_a_streams_normal_end(clip, tmp_path):
    out, preview = tmp_path / "out.jsonl", tmp_path / "preview.mp4"
    partial = tmp_path / "out.jsonl.partial"
    with serving(send(clip.read_bytes(), then_wait=True)) as address:
        process = start(f"tcp://{address}", "--out", out, "--render", preview)
        wait_until(lambda: partial.exists() and partial.read_text().count("\n") > 20)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert sorted(tmp_path.iterdir()) == [out, preview]
    assert numbers_in(out.read_text())[:20] == [*range(20)]


def test_live_takes_the_newest_frame_and_counts_the_dropped(clip):
    """The frames all come at once, far faster than they are tracked."""
    with subprocess.Popen(["cat", clip], stdout=subprocess.PIPE) as cat:
        command = [FAFTRACK, "track", "-", "--live", "--box=9,9,30,30", "--format=jsonl"]
        result = subprocess.run(command, stdin=cat.stdout, capture_output=True, text=True)
    rows = [json.loads(row) for row in result.stdout.splitlines()]
    assert (rows[0]["frame"], rows[-1]["frame"]) == (0, FRAMES - 1)
    assert len(rows) < FRAMES
    assert [row["time"] for row in rows] == pytest.approx([row["frame"] / 25 for row in rows])
    assert f"Dropped {FRAMES - len(rows)} frames" in result.stderr


def test_live_connects_again_and_counts_on(clip):
    data = clip.read_bytes()
    with serving(send(data[: len(data) // 2]), send(data, then_wait=True)) as address:
        process = start(f"tcp://{address}", "--live")
        rows = []
        while not rows or rows[-1]["frame"] < FRAMES + 20:
            rows.append(json.loads(process.stdout.readline()))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    for name in ("frame", "time"):
        assert [row[name] for row in rows] == sorted({row[name] for row in rows})


def test_a_download_of_known_size_has_an_end(clip, tmp_path):
    data, out = clip.read_bytes(), tmp_path / "out.jsonl"

    def download(body):
        def visit(client):
            client.recv(4096)
            head = f"HTTP/1.1 200 OK\r\nContent-Length: {len(data)}\r\n\r\n"
            send(head.encode() + body, then_wait=True)(client)

        return visit

    with serving(download(data)) as address:
        assert rows_of(f"http://{address}/a.ts", *QUICK, "--live")[-1]["frame"] == FRAMES - 1
    with serving(download(data[:-999])) as address:
        process = start(f"http://{address}/a.ts", "--out", out)
        partial = tmp_path / "out.jsonl.partial"
        wait_until(lambda: partial.exists() and partial.read_text().count("\n") > 20)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert not out.exists()


def test_live_is_refused_where_it_would_lose_frames(clip, rendered):
    for path in (clip, rendered):
        assert "--live" in refusal(FAFTRACK, "track", path, *QUICK, "--live")


def camera(clip, lost_frames=()):
    """An RTSP server, with RFC 6184's packets of one NAL unit in the same connection."""
    ffmpeg("-i", clip, "-c", "copy", clip.with_suffix(".h264"))
    units = re.split(b"\0?\0\0\1", clip.with_suffix(".h264").read_bytes())[1:]
    media = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"

    def visit(client):
        requests, method = client.makefile(), ""
        while method != "PLAY":
            request = "".join(iter(requests.readline, "\n"))
            method, body = request.split()[0], media * request.startswith("DESCRIBE")
            headers = (
                "RTSP/1.0 200 OK",
                re.findall(r"CSeq: \d+", request)[0],
                "Session: 1",
                "Transport: RTP/AVP/TCP;unicast;interleaved=0-1",
                f"Content-Length: {len(body)}",
            )
            client.sendall("\r\n".join([*headers, "", body]).encode())
        frame = 0
        for count, unit in enumerate(units, 1):
            is_picture = unit[0] & 31 <= 5
            header = struct.pack(">BBHII", 128, 96 | is_picture << 7, count, 3600 * (frame + 1), 1)
            if frame not in lost_frames:
                client.sendall(struct.pack(">cBH", b"$", 0, 12 + len(unit)) + header + unit)
            frame += is_picture
            time.sleep(0.002)
        requests.readline()

    return visit


def test_a_cameras_frames_all_come_and_a_lost_one_is_named(clip):
    with serving(camera(clip)) as address:
        assert rows_of(f"rtsp://{address}/", *QUICK, "--last=60") == rows_of(
            clip, *QUICK, "--last=60"
        )
    with serving(camera(clip, lost_frames=[33])) as address:
        assert "damaged" in refusal(FAFTRACK, "track", f"rtsp://{address}/", *QUICK, "--last=60")


def test_live_drops_what_a_loss_has_spoilt(clip):
    with serving(camera(clip, lost_frames=[33])) as address:
        rows = rows_of(f"rtsp://{address}/", *QUICK, "--live", "--last=90")
    frames = [round(row["time"] * 25) for row in rows]
    assert not [frame for frame in frames if 33 <= frame < 4 * GROUP]
    assert [row["frame"] for row in rows] == frames
    assert frames[-1] > 4 * GROUP


def test_silence_ends_a_run_with_a_message(abandoned):
    (rows, stalled), (_, mute), (_, gone), (_, blind) = (
        run.communicate(timeout=60) for run in abandoned
    )
    assert [run.returncode for run in abandoned] == [1, 1, 1, 1]
    assert "it sent no video for 15 s" in stalled
    assert "it sent no video for 15 s" in mute
    assert "it sent no video for 15 s" in blind
    assert "lost after frame 99, and did not return in 15 s" in gone
    assert len(numbers_in(rows)) >= FRAMES - 2
