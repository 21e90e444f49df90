"""Times jumps in a ten-minute 1080p video as Chromium shows them, with the command's memory."""

import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
FRAMES = 18_000
KEY_FRAME_GAP = 250  # x264's default. Cameras have 15 to 60, which makes jumps cheaper.
# Resolves with the milliseconds until any new picture, and until the exact one.
JUMP = """frame => new Promise(resolve => {
  const [stage, field] = ["#stage", "#frame"].map(id => document.querySelector(id));
  const started = performance.now();
  let glimpsed;
  const observer = new MutationObserver(() => {
    const now = performance.now() - started;
    if (stage.classList.contains("rough")) glimpsed ??= now;
    if (stage.ariaBusy === "true") return;
    observer.disconnect();
    resolve([glimpsed ?? now, now]);
  });
  observer.observe(stage, { attributes: true });
  field.value = frame;
  field.dispatchEvent(new Event("change"));
})"""


def make_video(demo: Path, video: Path) -> None:
    """The demo forwards and backwards with a sensor's noise, repeated without encoding it again."""
    filters = "split[a][b];[b]reverse[c];[a][c]concat,loop=-1:200,scale=-2:1080,noise=c0s=6:c0f=t"
    coding = f"-pix_fmt yuv420p -preset veryfast -b:v 5M -g {KEY_FRAME_GAP} -sc_threshold 0".split()
    images = ["-r", "30", "-i", str(demo / "img/%d.jpg"), "-frames", str(KEY_FRAME_GAP)]
    with tempfile.NamedTemporaryFile(suffix=".mp4") as part:
        subprocess.run([*FFMPEG, *images, "-vf", filters, *coding, part.name], check=True)
        loop = ["-stream_loop", str(FRAMES // KEY_FRAME_GAP - 1), "-i", part.name]
        subprocess.run([*FFMPEG, *loop, "-c", "copy", video], check=True)


def peak_megabytes(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def report_jumps(title: str, page: Page, frames: list[int], process: int) -> None:
    times = zip(*(page.evaluate(JUMP, frame) for frame in frames), strict=True)
    cells = (f"{statistics.median(each):.0f} | {max(each):.0f}" for each in times)
    print(f"| {title} | {' | '.join(cells)} | {peak_megabytes(process):.0f} |", flush=True)


def add_key(page: Page, target: int, frame: int, box: list[float]) -> None:
    edit = {"target": target, "put": [{"frame": frame, "box": box}]}
    url = page.url + "edit"
    headers = {"Content-Type": "application/json"}
    if not page.request.post(url, data=json.dumps(edit), headers=headers).ok:
        raise RuntimeError(f"the key on frame {frame} was refused")


def measure(page: Page, process: int, start: list[float], jumps: int) -> None:
    draws = random.Random(0)

    def places() -> list[int]:
        # The last is the dearest: the frame before a key frame.
        key_frame = draws.randrange(KEY_FRAME_GAP, FRAMES, KEY_FRAME_GAP)
        return [*draws.sample(range(1, FRAMES), jumps - 1), key_frame - 1]

    print("| | Picture, median ms | worst | Exact frame, median ms | worst | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    report_jumps("Jumps", page, places(), process)
    report_jumps("Steps back", page, [*range(9200, 9200 - jumps, -1)], process)
    # Each repeat starts with the same frame. These keys keep both of the trackers at work.
    for target, frame in ((0, 0), (1, 9000), (1, 9000 + KEY_FRAME_GAP), (2, 3000)):
        add_key(page, target, frame, start)
        time.sleep(1)
    report_jumps("Jumps while three targets are tracked", page, places(), process)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--jumps", type=int, default=30)
    arguments = parser.parse_args()
    demo, video = arguments.build / "demo", arguments.build / "ten-minutes.mp4"
    if not video.exists():
        make_video(demo, video)
    start = [
        3 * float(x) for x in (demo / "groundtruth_rect.txt").read_text().split()[0].split(",")
    ]
    chromium = shutil.which("chromium-headless-shell") or "/usr/bin/chromium"
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        flags = ["--device=cpu", "--no-browser", f"--keys={folder}/keys.csv"]
        started = time.perf_counter()
        command = [arguments.build / "faftrack", "ui", video, *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                page.goto(server.stdout.readline().strip())
                page.wait_for_selector("#stage[aria-busy=false]")
                print(f"The first frame shows after {time.perf_counter() - started:.2f} s.\n")
                measure(page, server.pid, start, arguments.jumps)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
