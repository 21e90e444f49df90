"""Times video input: beside decoding and tracking alone, from a late frame, live, and for long."""

import argparse
import json
import os
import re
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

import faftrack

CORES = sorted(os.sched_getaffinity(0))[:2]
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
# Height and megabits a second: a web camera, two streams, a phone, and a phone in 4K.
VIDEOS = ((360, 1), (720, 4), (1080, 5), (1080, 16), (2160, 48))
FRAMES = 300
ROUNDS = 3
STREAMED_FRAMES = 100_000
LIVE_RATE = 60
LIVE_TARGETS = 16  # Too many for that rate.


def encode(demo: Path, video: Path, height: int, megabits: int) -> list[float]:
    """The demo forwards and backwards, with a sensor's noise. Returns the start box."""
    filters = (
        f"split[a][b];[b]reverse[c];[a][c]concat,loop=-1:200,scale=-2:{height},noise=c0s=6:c0f=t"
    )
    flags = f"-frames {FRAMES} -pix_fmt yuv420p -preset veryfast -b:v {megabits}M".split()
    images = ["-r", "30", "-i", str(demo / "img/%d.jpg")]
    subprocess.run([*FFMPEG, *images, "-vf", filters, *flags, video], check=True)
    start = (demo / "groundtruth_rect.txt").read_text().split()[0]
    return [float(value) * height / 360 for value in start.split(",")]


def track_command(build: Path, video: Path | str, box: list[float]) -> list[str | Path]:
    return [build / "faftrack", "track", video, "--device=cpu", "--box=" + ",".join(map(str, box))]


def decoding_alone(video: Path) -> float:
    def seconds(frames: int) -> float:
        started = time.perf_counter()
        output = f"-frames {frames} -f null -".split()
        subprocess.run([*FFMPEG, "-threads", "1", "-i", video, *output], check=True)
        return time.perf_counter() - started

    return (seconds(FRAMES) - seconds(1)) / (FRAMES - 1)


def tracking_alone(video: Path, height: int, box: list[float]) -> float:
    output = ["-pix_fmt", "nv12", "-f", "rawvideo", "-"]
    pixels = subprocess.check_output([*FFMPEG, "-i", video, *output])
    frames = np.frombuffer(pixels, np.uint8).reshape(FRAMES, height * 3 // 2, -1)
    tracker = faftrack.Tracker(device="cpu", threads=1, format="nv12")
    tracker.add(frames[0], box)
    started = time.perf_counter()
    for frame in frames[1:]:
        tracker.track(frame)
    return (time.perf_counter() - started) / (FRAMES - 1)


def both(command: list[str | Path]) -> float:
    summary = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return 1 / float(re.findall(r"([\d.]+) fps", summary)[0])


def compare(build: Path, video: Path, height: int, box: list[float]) -> str:
    rounds = []
    for _ in range(ROUNDS):
        os.sched_setaffinity(0, CORES[:1])
        alone = decoding_alone(video), tracking_alone(video, height, box)
        os.sched_setaffinity(0, CORES)
        rounds.append((*alone, both(track_command(build, video, box))))
    decode, track, whole = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
    return f"{decode:.2f} | {track:.2f} | {whole:.2f} | {whole / max(decode, track):.2f}"


def late_start(build: Path, video: Path, box: list[float]) -> None:
    """In ten minutes of video, on the last frame before a key frame, which takes longest."""
    long = video.with_name("long.mp4")
    subprocess.run([*FFMPEG, "-stream_loop", "59", "-i", video, "-c", "copy", long], check=True)
    print("\n| --first | To its row, s |\n|--:|--:|")
    for first in (0, 59 * FRAMES + 249):
        started = time.perf_counter()
        flags = [f"--first={first}", f"--last={first}"]
        subprocess.run([*track_command(build, long, box), *flags], capture_output=True, check=True)
        print(f"| {first:,} | {time.perf_counter() - started:.2f} |", flush=True)


def camera_frames(video: Path) -> list[bytes]:
    """As a camera sends them: MPEG-TS, and none out of order."""
    stream = video.with_suffix(".ts")
    flags = ["-preset", "veryfast", "-tune", "zerolatency"]
    subprocess.run([*FFMPEG, "-r", str(LIVE_RATE), "-i", video, *flags, stream], check=True)
    probe = ["ffprobe", "-v", "error", "-show_entries", "packet=pos", "-of", "json", str(stream)]
    starts = [
        int(packet["pos"]) for packet in json.loads(subprocess.check_output(probe))["packets"]
    ]
    data = stream.read_bytes()
    return [data[a:b] for a, b in zip([0, *starts[1:]], [*starts[1:], len(data)], strict=True)]


def live(build: Path, video: Path, box: list[float]) -> None:
    """The lag runs from a frame's sending to its rows."""
    frames = camera_frames(video)
    sent: list[float] = []

    def serve() -> None:
        with server.accept()[0] as client:
            start = time.perf_counter()
            for frame in frames:
                time.sleep(max(start + len(sent) / LIVE_RATE - time.perf_counter(), 0))
                sent.append(time.perf_counter())
                client.sendall(frame)

    print("\n| --live, targets | First row, s | A row every, ms | Median lag, ms | Longest, ms |")
    print("|--:|--:|--:|--:|--:|")
    for targets in (1, LIVE_TARGETS):
        sent.clear()
        with socket.create_server(("127.0.0.1", 0)) as server:
            threading.Thread(target=serve).start()
            command = track_command(build, f"tcp://127.0.0.1:{server.getsockname()[1]}", box)
            flags = ["--live", "--threads=1", "--format=jsonl", f"--last={FRAMES - 3}"]
            command += [*command[-1:] * (targets - 1), *flags]
            started = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE) as tracker:
                assert tracker.stdout is not None
                came = {json.loads(row)["frame"]: time.perf_counter() for row in tracker.stdout}
        first = came.pop(0) - started
        lags = [1000 * (moment - sent[frame]) for frame, moment in came.items()]
        each = 1000 * np.median(np.diff([*came.values()]))
        print(f"| {targets} | {first:.2f} | {each:.0f} | {np.median(lags):.0f} | {max(lags):.0f} |")


def resident_megabytes(process: int) -> float:
    pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def soak(build: Path, video: Path, box: list[float]) -> None:
    print("\n| Frames so far | ms a frame | Memory, MB |\n|--:|--:|--:|")
    source = [*FFMPEG, "-stream_loop", "-1", "-i", str(video), "-c", "copy", "-f", "mpegts", "-"]
    with (
        subprocess.Popen(source, stdout=subprocess.PIPE) as camera,
        subprocess.Popen(
            track_command(build, "-", box), stdin=camera.stdout, stdout=subprocess.PIPE
        ) as tracker,
    ):
        assert tracker.stdout is not None
        stretch = STREAMED_FRAMES // 5
        for done in range(stretch, STREAMED_FRAMES + 1, stretch):
            started = time.perf_counter()
            if not all(tracker.stdout.readline() for _ in range(stretch)):
                raise RuntimeError("the stream ended early")
            each = 1000 * (time.perf_counter() - started) / stretch
            memory = resident_megabytes(tracker.pid)
            print(f"| {done:,} | {each:.2f} | {memory:.1f} |", flush=True)
        tracker.kill()
        camera.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    build = parser.parse_args().build
    print("| H.264 | Decoding alone, ms | Tracking alone, ms | The command, ms | To the slower |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        clips = []
        for height, megabits in VIDEOS:
            video = Path(folder) / f"{megabits}.mp4"
            box = encode(build / "demo", video, height, megabits)
            print(
                f"| {height}p, {megabits} Mbit/s | {compare(build, video, height, box)} |",
                flush=True,
            )
            clips.append((video, box))
        late_start(build, *clips[2])
        live(build, *clips[0])
        soak(build, *clips[0])


if __name__ == "__main__":
    main()
