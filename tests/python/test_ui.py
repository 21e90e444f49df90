"""faftrack ui: its server alone, and the page in Debian's Chromium."""

import base64
import csv
import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from support import FAFTRACK, encode, excerpt, overlaps, refusal, run, track, truth_of, wait_until

LENGTH = 24
HEADER = "frame,target,x,y,w,h"
MARKUP = '=<img src=x onerror="alert(1)">, é'


class Served:
    def __init__(self, address):
        self.address = address
        self.host, self.root = urlsplit(address)[1:3]

    def request(self, path, body=None, **headers):
        """A relative path is below the token."""
        connection = HTTPConnection(self.host)
        path = path if path.startswith("/") else self.root + path
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(method, path, text, {"Content-Type": "application/json"} | headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def ask(self, path, body=None):
        response = self.request(path, body)
        assert response.status == 200, response.body
        return json.loads(response.body)

    def put(self, target, frame, box):
        key = {"frame": frame, "box": None if box is None else [*map(float, box)]}
        return self.ask("edit", {"target": target, "put": [key]})["target"]

    def settled(self):
        wait_until(lambda: self.ask("state")["framesLeft"] == 0)
        return self.ask("state")

    def export(self, format_name):
        self.ask("export", {"format": format_name})
        wait_until(lambda: self.ask("state")["export"]["stage"] in ("written", "failed"))
        export = self.ask("state")["export"]
        assert export["stage"] == "written", export
        return Path(export["path"])


@contextmanager
def serving(*arguments, **variables):
    desktop = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    env = {name: value for name, value in os.environ.items() if name not in desktop} | variables
    command = [FAFTRACK, "ui", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            yield Served(process.stdout.readline().strip())
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


@pytest.fixture(scope="module")
def film(rendered, tmp_path_factory):
    sequence = excerpt(rendered, tmp_path_factory.mktemp("film"), LENGTH)
    encode(sequence, sequence / "clip.mp4", "-pix_fmt", "yuv420p", "-crf", "15", "-g", "8")
    return sequence


@pytest.fixture
def video(film, tmp_path):
    return Path(shutil.copy(film / "clip.mp4", tmp_path / "<b>a clip, é.mp4"))


def key_file_of(source):
    return Path(f"{source}.keys.csv")


def saved_keys(source):
    """Each box, or None for "gone", by target and frame."""
    with key_file_of(source).open() as file:
        return {
            (int(row["target"]), int(row["frame"])): [float(row[side]) for side in "xywh"]
            if row["w"]
            else None
            for row in csv.DictReader(file)
        }


def nearest_frame(jpeg, film):
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    frames = (cv2.imread(str(film / f"img/{n + 1}.jpg")) for n in range(LENGTH))
    return np.argmin([cv2.norm(picture, frame) for frame in frames])


def content_of(path):
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return {file.relative_to(path): file.read_bytes() for file in files if file.is_file()}


def test_only_the_printed_address_is_served(video):
    edit = {"target": None, "put": [{"frame": 0, "box": [10, 10, 50, 50]}]}
    with serving(video) as served:
        wrong = served.root[:-2] + "x/"
        for path in ("/", "/state", "/picture?frame=0", wrong, f"{wrong}state"):
            response = served.request(path)
            assert (response.status, served.root[1:-1].encode() in response.body) == (403, False)
        assert served.request("/edit", edit).status == 403
        assert served.request("state", Host="example.org").status == 403
        assert served.request("state", Host="localhost.example.org:80").status == 403
        for origin in ("http://example.org", "null", "http://127.0.0.1:1"):
            assert served.request("edit", edit, Origin=origin).status == 403
        assert served.request("../clip.mp4").status == 404
        assert not key_file_of(video).exists()

        assert served.request(served.root[:-1]).getheader("Location") == served.root
        assert "default-src 'self'" in served.request("").getheader("Content-Security-Policy")
        forwarded = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
        assert served.request("edit", edit, **forwarded).status == 200
        port = served.host.split(":")[1]
        assert f"port {port}: Address already in use" in refusal(
            FAFTRACK, "ui", video, "--port", port
        )


def test_the_browsers_command_line_has_a_ticket_that_works_once(video, tmp_path):
    opener, opened = tmp_path / "xdg-open", tmp_path / "opened"
    opener.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    opener.chmod(0o755)
    with serving(video, PATH=str(tmp_path), DISPLAY=":0") as served:
        wait_until(lambda: opened.exists() and opened.read_text().endswith("\n"))
        ticket = Served(opened.read_text().strip())
        assert ticket.root != served.root
        assert ticket.request("").getheader("Location") == served.root
        assert ticket.request("").status == 403


@pytest.mark.parametrize("name", ["clip.mp4", "img"])
def test_pictures_are_exact_in_any_order(film, name, tmp_path):
    with serving(film / name, "--keys", tmp_path / "keys.csv") as served:
        assert served.ask("input")["frames"] == LENGTH
        for frame in (13, 12, 11, 23, 0, 7, 8):
            assert nearest_frame(served.request(f"picture?frame={frame}").body, film) == frame
        glimpsed = nearest_frame(served.request("glimpse?frame=21").body, film)
        assert glimpsed == (21 if name == "img" else 16)
        assert (
            served.request(f"picture?frame={LENGTH}").body
            == b"there is no frame 24: the last is 23"
        )


def test_a_correction_tracks_only_the_stretches_beside_it_and_undo_tracks_nothing(video, film):
    truth = truth_of(film)
    with serving(video, "--model=histogram") as served:
        for frame in (0, 6, 18):
            served.put(0, frame, truth[frame])
        before = served.settled()
        boxes = [served.ask(f"boxes?frame={frame}")["results"] for frame in range(LENGTH)]
        served.put(0, 12, truth[12] + 3)
        runs = served.ask("state")["targets"][0]["runs"]
        assert all(
            6 < run["first"] < run["end"] <= 18 for run in runs if run["status"] == "pending"
        )
        served.settled()
        after = [served.ask(f"boxes?frame={frame}")["results"] for frame in range(LENGTH)]
        changed = {n for n in range(LENGTH) if after[n] != boxes[n]}
        assert {11, 12, 13} <= changed <= {*range(7, 18)}
        assert served.ask("undo", {}) == {"target": 0, "frame": 12}
        undone = served.ask("state")
        assert (undone["framesLeft"], undone["targets"]) == (0, before["targets"])


def test_every_export_equals_what_track_gives(video, film, tmp_path):
    truth, light = truth_of(film), "--model=histogram"
    with serving(video, light) as served:
        # No edit waits for the tracking of the one before.
        served.put(None, 0, truth[0])
        served.put(None, 3, [400, 150, 60, 60])
        served.put(1, 6, None)
        served.put(0, 9, truth[9])
        served.put(0, 11, None)
        served.ask("edit", {"target": 0, "label": MARKUP})
        formats = served.ask("input")["formats"]
        assert {"csv", "cvat", "mot", "yolo", "coco"} <= {*formats}
        for name in formats:
            exported = served.export(name)
            out = tmp_path / exported.name
            track(video, light, "--keys", key_file_of(video), "--format", name, "--out", out)
            assert content_of(exported) == content_of(out) != {}, name
        assert served.export(formats[0]).name.startswith(f"{formats[0]}-2")


def test_a_bad_edit_changes_nothing(video):
    with serving(video, "--model=histogram") as served:
        served.put(None, 0, [10, 10, 50, 50])
        saved = key_file_of(video).read_text()
        for edit, cause in (
            ({"put": [{"frame": LENGTH, "box": [1, 1, 9, 9]}]}, "the input has 24 frames"),
            ({"put": [{"frame": -1, "box": [1, 1, 9, 9]}]}, "'-1' is not a whole number"),
            ({"put": [{"frame": 1, "box": [1, 1, 0, 9]}]}, "has no area"),
            ({"label": "two\nlines"}, "is not a line of UTF-8 text"),
        ):
            response = served.request("edit", {"target": 0} | edit)
            assert response.status >= 400
            assert cause in response.body.decode()
        assert key_file_of(video).read_text() == saved
        assert served.ask("undo", {}) == {"target": 0, "frame": 0}
        assert served.ask("undo", {}) is None


def test_two_runs_and_an_editor_lose_none_of_each_others_keys(video):
    box = [10, 10, 50, 50]
    with serving(video, "--model=histogram") as one, serving(video, "--model=histogram") as other:
        assert [one.put(None, 20, box), other.put(None, 21, box), one.put(1, 23, None)] == [0, 1, 1]
        assert saved_keys(video) == {(0, 20): box, (1, 21): box, (1, 23): None}
        half_typed = key_file_of(video).read_text() + "22,2,10,10"
        key_file_of(video).write_text(half_typed)
        assert "line 5" in one.ask("state")["error"]
        assert one.request("edit", {"target": 0, "label": "cat"}).status >= 400
        assert key_file_of(video).read_text() == half_typed
        key_file_of(video).write_text(half_typed + ",50,50\n")
        assert [target["number"] for target in one.ask("state")["targets"]] == [0, 1, 2]


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER},note\n20,0,10,10,50,50,keep this\n",
        f"{HEADER}\n20,0,10,10,50,50\n# checked by Ann\n",
        f"{HEADER},label\n20,0,10,10,50,50,cat\n21,0,10,10,50,50,kitten\n",
    ],
    ids=["column", "comment", "label"],
)
def test_a_file_with_more_than_keys_is_never_saved_over(video, tmp_path, text):
    given = tmp_path / "mine.csv"
    given.write_text(text)
    for targets in (1, 2):
        with serving(video, "--model=histogram", "--keys", given) as served:
            assert served.put(None, 22, [10, 10, 50, 50]) == targets
    assert given.read_text() == text
    assert saved_keys(given).keys() - {(0, 21)} == {(0, 20), (1, 22), (2, 22)}
    os.utime(key_file_of(given), (0, 0))
    assert "mine.csv: it is newer than" in refusal(FAFTRACK, "ui", video, "--keys", given)


def test_a_comment_that_is_added_while_the_page_is_open_stays(video):
    with serving(video, "--model=histogram") as served:
        served.ask("edit", {"target": served.put(None, 22, [10, 10, 50, 50]), "label": '=a, "b"'})
    with serving(video, "--model=histogram") as served:
        served.put(0, 23, None)
        assert [*saved_keys(video)] == [(0, 22), (0, 23)]
        text = key_file_of(video).read_text() + "# checked\n"
        key_file_of(video).write_text(text)
        served.put(0, 21, [10, 10, 50, 50])
    assert key_file_of(video).read_text() == text
    assert [*saved_keys(key_file_of(video))] == [(0, 21), (0, 22), (0, 23)]


def test_what_cannot_be_served_is_refused(video, tmp_path):
    assert "a video file or a folder" in refusal(FAFTRACK, "ui", "-")
    assert "none.mp4" in refusal(FAFTRACK, "ui", tmp_path / "none.mp4")
    assert "--keys" in refusal(FAFTRACK, "ui", video, "--keys", tmp_path / "none/keys.csv")
    key_file_of(video).write_text(f"{HEADER}\n99,0,10,10,50,50\n")
    assert "keys.csv: there is a key on frame 99" in refusal(FAFTRACK, "ui", video)


def test_track_points_to_the_page_which_costs_it_nothing(video):
    assert "faftrack ui" in refusal(FAFTRACK, "track", video)
    assert not re.search("httplib|libssl", run("ldd", FAFTRACK).stdout)


class Window:
    """The page, as a user with a mouse and a keyboard sees it."""

    def __init__(self, browser, address):
        self.page = browser.new_page(viewport={"width": 900, "height": 640})
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        self.page.on("request", lambda r: r.url.startswith(address) or self.faults.append(r.url))
        self.page.goto(address)
        self.expect_frame(0)

    def __call__(self, selector):
        return self.page.locator(selector)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def expect_frame(self, frame):
        expect(self("#frame")).to_have_value(str(frame))
        expect(self("#stage")).to_have_attribute("aria-busy", "false")

    def expect_work(self, text):
        expect(self("#work")).to_have_text(text)

    def drag(self, start, end):
        """Between two points of the picture."""
        picture = self("#picture").bounding_box()
        for point, action in ((start, self.page.mouse.down), (end, self.page.mouse.up)):
            x, y = np.multiply(point, picture["width"] / 640)
            self.page.mouse.move(picture["x"] + x, picture["y"] + y)
            action()

    def draw(self, box):
        self.drag(box[:2], np.add(box[:2], box[2:]))

    def box_of(self, target):
        picture = self("#picture").bounding_box()
        box = self(f".box[data-target='{target}']").bounding_box()
        sides = [box["x"] - picture["x"], box["y"] - picture["y"], box["width"], box["height"]]
        return np.divide(sides, picture["width"] / 640)


@pytest.fixture
def browser():
    expect.set_options(timeout=120_000)
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    assert program, "make test installs Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


def draw_track_and_correct(window, video, truth):
    window.draw(truth[0])
    window.expect_frame(LENGTH - 1)
    window.expect_work("1 target · 1 key")
    assert saved_keys(video) == {(0, 0): pytest.approx(truth[0], abs=1)}
    assert overlaps(window.box_of(0)[None], truth[-1:]) > 0.6

    # The two directions cannot agree with a key on the grass.
    window.draw([520, 280, 70, 70])
    window.expect_work("1 target · 2 keys")
    expect(window("#doubts")).not_to_be_empty()
    window.press("Home", "j")
    expect(window(".box .state")).to_have_text(re.compile("uncertain|lost"))
    window.press("Control+z")
    window.expect_work("1 target · 1 key")
    window.expect_frame(LENGTH - 1)
    expect(window("#doubts")).to_be_empty()
    assert [*saved_keys(video)] == [(0, 0)]

    # A corner is dragged while zoomed in, and then the whole box.
    window.press("`", "3", "Enter", "v", "v", "c", "d", "d", "f", "+")
    window.expect_frame(12)
    x, y, w, h = window.box_of(0)
    window.drag([x + w, y + h], [x + w + 8, y + h + 5])
    window.expect_work("1 target · 2 keys")
    assert saved_keys(video)[0, 12] == pytest.approx([x, y, w + 8, h + 5], abs=1)
    window.drag([x + 20, y + 20], [x + 16, y + 17])
    wait_until(
        lambda: saved_keys(video)[0, 12] == pytest.approx([x - 4, y - 3, w + 8, h + 5], abs=1)
    )
    window.press("0", "e")
    window.expect_frame(0)
    window.press("r")
    window.expect_frame(12)


def add_name_and_end_a_target(window, video):
    window("#follow").click()
    window.press("n")
    window.draw([420, 60, 50, 40])
    window.expect_work("2 targets · 3 keys")
    window.press("F2")
    window.page.keyboard.insert_text(MARKUP)
    window.press("Enter", "f", "f", "k", "f", "f", "o")
    window.expect_work("2 targets · 5 keys")
    window.expect_frame(16)
    expect(window(".box")).to_have_count(1)
    assert [box is None for (target, _), box in saved_keys(video).items() if target] == [0, 0, 1]
    window.press("Delete")
    window.expect_work("1 target · 2 keys")
    window.press("Control+z", "Control+Shift+z", "Control+z")
    expect(window("#saved")).to_contain_text("Saved")
    window.expect_work("2 targets · 5 keys")
    window.expect_frame(12)
    expect(window(".box.selected .name")).to_have_text(MARKUP)


def test_a_user_labels_a_video_in_the_browser(browser, video, film):
    with serving(video, "--threads=1") as served:
        window = Window(browser, served.address)
        expect(window("h1")).to_have_text(video.name)
        draw_track_and_correct(window, video, truth_of(film))
        add_name_and_end_a_target(window, video)

        ruler = window("#ruler canvas").bounding_box()
        window.page.mouse.move(ruler["x"] + 15, ruler["y"] + 10)
        window.page.mouse.down()
        window.page.mouse.move(ruler["x"] + ruler["width"] * 0.85, ruler["y"] + 10, steps=3)
        window.page.mouse.up()
        window.expect_frame(20)
        shown = window("#picture").evaluate("canvas => canvas.toDataURL('image/jpeg')")
        assert nearest_frame(base64.b64decode(shown.split(",")[1]), film) == 20

        window.page.reload()
        window.expect_frame(20)
        window.expect_work("2 targets · 5 keys")
        window.page.get_by_role("button", name="Export").click()
        window.page.get_by_role("button", name="Write").click()
        with window.page.expect_download() as download:
            window("#download").click()
        expected = track(video, "--keys", key_file_of(video), "--format=csv")
        assert download.value.path().read_text() == expected
        window.press("Escape")

        # A second window's change shows in the first, though it closed in the middle of a name.
        second = Window(browser, served.address)
        second.press("F2", *"ball")
        expect(second("#saved")).to_contain_text("Saved")
        second.page.close()
        expect(window(".box .name")).to_have_text("ball")
        window.press("Control+z")
        expect(window(".box .name")).to_have_text("target 0")
        window.press("Control+y")
        expect(window(".box .name")).to_have_text("ball")
        assert window.faults == second.faults == []

        stranger = browser.new_page()
        assert stranger.goto(f"http://{served.host}/").status == 403
        expect(stranger.locator("body")).to_contain_text("with its token")
    expect(window("#notice")).to_contain_text("faftrack has stopped")

    with serving(video, "--model=histogram") as served:
        assert [target["label"] for target in served.ask("state")["targets"]] == ["ball", MARKUP]
