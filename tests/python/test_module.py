"""The Python module."""

import ast
import ctypes
import mmap
import multiprocessing
import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

import faftrack
from faftrack.opencv import TrackerFAF
from support import BUILD, FAFTRACK, ROOT, TOOLKITS, excerpt, overlaps, parse_boxes, run, truth_of

LIGHT = {"preset": "fast", "device": "cpu", "threads": 1}


@pytest.fixture(scope="module")
def clip(rendered, tmp_path_factory):
    """Nothing here changes it, so all tests share one."""
    return excerpt(rendered, tmp_path_factory.mktemp("clip"), 6)


@pytest.fixture(scope="module")
def frames(clip):
    return [cv2.imread(str(clip / f"img/{n}.jpg"), cv2.IMREAD_COLOR_RGB) for n in range(1, 7)]


@pytest.fixture(scope="module")
def box(clip):
    return truth_of(clip)[0]


@pytest.fixture(scope="module")
def expected(frames, box):
    return follow(frames, box)


def started(frame, *boxes, **options):
    tracker = faftrack.Tracker(**LIGHT | options)
    for box in boxes:
        tracker.add(frame, box)
    return tracker


def path_of(tracker, frames, place=0):
    return [tracker.track(frame)[place].box for frame in frames]


def follow(frames, box, **options):
    return path_of(started(frames[0], box, **options), frames[1:])


def test_defaults_give_the_boxes_of_the_cpp_library(clip, frames, box):
    tracker = faftrack.Tracker(device="cpu")
    assert tracker.add(frames[0], box) == 0
    boxes = np.array(path_of(tracker, frames[1:]), np.float32)
    rows = run(BUILD / "time-calls", clip, "faf", 1, *box).stdout.splitlines()
    assert (boxes == np.loadtxt(rows, np.float32)[:, 1:]).all()
    assert overlaps(boxes.astype(float), truth_of(clip)[1:]).min() > 0.7


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"model": "histogram"}, "--model=histogram"),
        ({"model": ROOT / "weights/histogram.safetensors"}, "--model=histogram"),
        ({"preset": "fast", "seed": 3, "voting": False}, "--preset=fast --seed=3 --set=voting=0"),
        ({"preset": "fast", "exact": True}, "--preset=fast --exact"),
    ],
)
def test_options_mean_what_the_flags_do(clip, frames, box, options, flags):
    rows = parse_boxes(run(FAFTRACK, "track", clip, "--device=cpu", *flags.split()).stdout)
    assert np.allclose(follow(frames, box, **{"preset": None} | options), rows[1:], 0, 0.006)


def test_every_parameter_goes_by_its_name():
    wanted = faftrack.Tracker(**LIGHT).parameters
    assert wanted["crop_side"] == 160
    assert faftrack.Tracker(faftrack.Model(), device="cpu", **wanted).parameters == wanted


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"serch_factor": 4}, ValueError, "serch_factor"),
        ({"devise": "cpu"}, TypeError, "devise is 'cpu'"),
        ({"crop_side": 100}, ValueError, "crop_side is 100"),
        ({"preset": "quick"}, ValueError, "quick"),
        ({"preset": "histogram"}, ValueError, "needs the preset tuned"),
        ({"format": "yuv"}, ValueError, "'yuv' is not rgb"),
        ({"device": "gpu"}, ValueError, "'gpu' is not auto"),
        ({"max_targets": 0}, ValueError, "max_targets is 0"),
        ({"model": "absent.safetensors"}, RuntimeError, "absent.safetensors"),
    ],
)
def test_bad_options_are_named(options, error, words):
    with pytest.raises(error, match=words):
        faftrack.Tracker(**options)


def padded(frame, *widths):
    return np.pad(frame, widths, constant_values=77)


def read_only(frame):
    return np.frombuffer(frame.tobytes(), np.uint8).reshape(frame.shape)


def planar(frame):
    return torch.from_numpy(frame).permute(2, 0, 1).contiguous()


# Each holds the same picture as an RGB frame.
LAYOUTS = {
    "bgr": ("bgr", lambda f: f[..., ::-1].copy()),
    "bgr view": ("bgr", lambda f: f[..., ::-1]),
    "rgb view": ("rgb", lambda f: f[..., ::-1].copy()[..., ::-1]),
    "rgba": ("rgb", lambda f: cv2.cvtColor(f, cv2.COLOR_RGB2RGBA)),
    "bgra": ("bgr", lambda f: cv2.cvtColor(f, cv2.COLOR_RGB2BGRA)),
    "three of rgba": ("rgb", lambda f: cv2.cvtColor(f, cv2.COLOR_RGB2RGBA)[..., :3]),
    "three of bgra": ("rgb", lambda f: cv2.cvtColor(f, cv2.COLOR_RGB2BGRA)[..., 2::-1]),
    "three of argb": ("rgb", lambda f: padded(f, (0, 0), (0, 0), (1, 0))[..., 1:]),
    "reversed abgr": ("rgb", lambda f: padded(f[..., ::-1], (0, 0), (0, 0), (1, 0))[..., ::-1]),
    "crop": ("rgb", lambda f: padded(f, (3, 2), (5, 6), (0, 0))[3:-2, 5:-6]),
    "read-only": ("rgb", read_only),
    "upside down": ("rgb", lambda f: f[::-1].copy()[::-1]),
    "mirrored": ("rgb", lambda f: f[:, ::-1].copy()[:, ::-1]),
    "every other": ("rgb", lambda f: f.repeat(2, 0).repeat(2, 1)[::2, ::2]),
    "fortran": ("rgb", np.asfortranarray),
    "memoryview": ("rgb", memoryview),
    "tensor": ("rgb", torch.from_numpy),
    "permuted tensor": ("rgb", lambda f: planar(f).permute(1, 2, 0)),
}


@pytest.mark.parametrize(("order", "lay_out"), LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout_gives_the_same_boxes(frames, box, expected, order, lay_out):
    assert follow([*map(lay_out, frames[:3])], box, format=order) == expected[:2]


def test_grey_is_three_equal_channels(frames, box):
    grey = [frame[..., 1].copy() for frame in frames[:3]]
    wanted = follow([np.dstack([g] * 3) for g in grey], box)
    assert follow(grey, box) == wanted
    assert follow([frame[..., 1:2] for frame in frames[:3]], box) == wanted
    assert follow([np.broadcast_to(g[..., None], (*g.shape, 3)) for g in grey], box) == wanted


def nv12(frame):
    planes = cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_I420)
    chroma = planes[len(frame) :].reshape(2, -1).T.reshape(-1, frame.shape[1])
    return np.vstack([planes[: len(frame)], chroma])


def test_nv12(frames, box, expected):
    images = [*map(nv12, frames)]
    boxes = follow(images, box, format="nv12")
    assert overlaps(np.array(boxes), np.array(expected)).min() > 0.93
    pitched = [padded(image, (0, 0), (0, 64))[:, :-64] for image in images]
    assert follow(pitched, box, format="nv12") == boxes
    assert follow([*map(np.asfortranarray, images)], box, format="nv12") == boxes
    assert follow(images, box, format="nv12_bt709") != boxes
    with pytest.raises(ValueError, match="NV12's must be"):
        follow(frames, box, format="nv12")


def share_read(lay_out, channels):
    """A page of new shared memory becomes resident when it is first read."""
    memory = mmap.mmap(-1, 4096 * 1024 * channels)
    frame = np.frombuffer(memory, np.uint8).reshape(4096, 1024, channels)
    started(lay_out(frame), (100, 100, 20, 20), max_sweeps=0).track(lay_out(frame))
    pages = np.zeros(len(memory) // mmap.PAGESIZE, np.uint8)
    address, size = ctypes.c_void_p(frame.ctypes.data), ctypes.c_size_t(len(memory))
    assert ctypes.CDLL(None).mincore(address, size, pages.ctypes) == 0
    return (pages & 1).mean()


def test_frames_are_read_in_place():
    assert share_read(np.copy, 3) == 1
    for lay_out, channels in [
        (lambda f: f, 1),
        (lambda f: f, 3),
        (lambda f: f, 4),
        (lambda f: f[5:, 7:-7], 3),
        (lambda f: f[..., ::-1], 3),
        (lambda f: f[..., 2::-1], 4),
        (lambda f: np.broadcast_to(f, f.shape), 3),
        (torch.from_numpy, 3),
    ]:
        assert share_read(lay_out, channels) < 0.5


@pytest.mark.parametrize(
    ("spoil", "error", "words"),
    [
        (lambda f: f / 255, TypeError, "dtype is float64, but must be uint8"),
        (lambda f: f.astype(np.int8), TypeError, "dtype is int8"),
        (lambda f: f.astype(">u2"), TypeError, "dtype is >u2"),
        (lambda f: f > 0, TypeError, "dtype is bool"),
        (lambda f: torch.ones(8, 8, 3, requires_grad=True), TypeError, "dtype is torch.float32"),
        (planar, ValueError, r"\(3, 360, 640\), but the channels must come last"),
        (lambda f: f[None], ValueError, r"\(1, 360, 640, 3\), but must be"),
        (lambda f: f[..., :2], ValueError, r"\(360, 640, 2\)"),
        (lambda f: f[:0], ValueError, "sides must be from 2"),
        (lambda f: np.broadcast_to(f[0, 0, 0], (2**32 + 8, 8)), ValueError, "to 16384"),
        (lambda f: f.tobytes(), ValueError, "must be .height, width"),
        (lambda f: None, TypeError, "NoneType"),
        (lambda f: "1.jpg", TypeError, "is a str"),
        (Image.fromarray, TypeError, "Image, but must be a uint8 array"),
    ],
)
def test_a_bad_image_is_explained_and_changes_nothing(frames, box, expected, spoil, error, words):
    tracker = started(frames[0], box)
    with pytest.raises(error, match=words):
        tracker.track(spoil(frames[1]))
    assert tracker.track(frames[1])[0].box == expected[0]


class Elsewhere:
    """Host pixels in a DLPack capsule that names another device."""

    def __init__(self, frame, device):
        self.frame, self.device, self.streams = frame, device, []

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, *, stream=-1):
        self.streams.append(stream)
        capsule = self.frame.__dlpack__()
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_int32.from_address(tensor + ctypes.sizeof(ctypes.c_void_p)).value = self.device
        return capsule


def test_a_cuda_tensor_is_ordered_with_the_default_stream_and_never_read_by_the_cpu(frames, box):
    cuda, pinned, rocm = 2, 3, 10
    tensor = Elsewhere(frames[0], cuda)
    with pytest.raises(ValueError, match="in GPU memory, but the tracker runs on the CPU"):
        started(tensor, box)
    assert tensor.streams == [1]
    with pytest.raises(ValueError, match="contiguous"):
        started(Elsewhere(frames[0][:, ::2], cuda), box)
    with pytest.raises(ValueError, match="neither in host memory"):
        started(Elsewhere(frames[0], rocm), box)
    assert started(Elsewhere(frames[0], pinned), box).targets == [0]


@pytest.mark.parametrize("fails", [False, True])
def test_pytorch_exports_with_the_tensors_own_gpu_current(frames, box, monkeypatch, fails):
    cuda, current = 2, [0]

    @contextmanager
    def device(index):
        current.append(index)
        yield
        current.pop()

    class OnSecondGpu(torch.Tensor):
        def __dlpack_device__(self):
            return cuda, 1

        def __dlpack__(self, *, stream):
            if fails or current[-1] != 1:
                raise BufferError(f"cuda:{current[-1]} is current")
            return Elsewhere(frames[0], cuda).__dlpack__(stream=stream)

    monkeypatch.setattr(torch.cuda, "device", device)
    outcome = "cuda:1 is current" if fails else "in GPU memory, but the tracker runs on the CPU"
    with pytest.raises((BufferError, ValueError), match=outcome):
        started(torch.empty(0).as_subclass(OnSecondGpu), box)
    assert current == [0]


def test_a_box_is_any_four_numbers(frames, box):
    whole = [int(value) for value in box]
    wanted = follow(frames[:2], whole)
    for same in (tuple(whole), np.int32(whole), np.float32(whole), torch.tensor(whole)):
        assert follow(frames[:2], same) == wanted
    for bad in (5, "1234", b"1234", whole[:3], [*whole, 1], set(whole), [whole], np.eye(4)):
        with pytest.raises(TypeError, match="four numbers"):
            started(frames[0], bad)
    with pytest.raises(ValueError, match="outside"):
        started(frames[0], (700, 0, 9, 9))


def test_targets_come_and_go_without_changing_each_other(frames, box, expected):
    tracker = started(frames[0], box + 9, box)
    tracker.track(frames[1])
    assert tracker.add(frames[1], box - 9) == 2
    three = tracker.save()
    tracker.remove(0)
    assert tracker.restore(three) == [0, 3, 4]
    assert tracker.targets == [0, 1, 2, 3, 4]
    for frame, wanted in zip(frames[2:], expected[1:], strict=True):
        results = tracker.track(frame)
        assert [result.target for result in results] == tracker.targets
        assert results[1].box == results[3].box == wanted
    with pytest.raises(ValueError, match="no target 7"):
        tracker.remove(7)
    with pytest.raises(ValueError, match="max_targets"):
        started(frames[0], box, box, max_targets=1)


def test_restart_and_correct(frames, box, expected):
    tracker = started(frames[3], (400, 200, 50, 50))
    tracker.track(frames[4])
    tracker.restart(0, frames[0], box)
    assert path_of(tracker, frames[1:3]) == expected[:2]
    tracker.correct(0, frames[2], np.array(expected[1]) * [1, 1, 1.3, 1.3])
    assert tracker.track(frames[3])[0].box[2] > 1.1 * expected[2][2]


def test_a_resumed_run_equals_an_unbroken_one(frames, box, expected, tmp_path):
    tracker = started(frames[0], box + 9, box)
    path_of(tracker, frames[1:3])
    state = tracker.save([1], note="Zoë")
    state.write(tmp_path / "state")
    for copy in (
        faftrack.State.load(tmp_path / "state"),
        faftrack.State.from_bytes(bytes(state)),
        pickle.loads(pickle.dumps(state)),
    ):
        assert (copy.count, copy.note, copy.parameters) == (1, "Zoë", tracker.parameters)
        resumed = faftrack.Tracker(preset=copy, device="cpu")
        assert resumed.restore(copy) == [0]
        assert path_of(resumed, frames[3:]) == expected[2:]
    with pytest.raises(RuntimeError, match="cut"):
        faftrack.State.from_bytes(bytes(state)[:-9])


def test_a_state_of_the_earlier_built_in_model_resumes_without_naming_it(
    clip, frames, box, tmp_path
):
    earlier = ROOT / "weights/faf-0.1.safetensors"
    unbroken = faftrack.Tracker(earlier, device="cpu", crop_side=160, search_factor=3)
    unbroken.add(frames[0], box)
    state = unbroken.save()
    wanted = unbroken.track(frames[1])
    for resumed in (
        faftrack.Tracker(device="cpu"),
        faftrack.Tracker("faf", preset=state, device="cpu"),
    ):
        resumed.restore(state)
        assert resumed.model.fingerprint == "fc5569fe"
        assert resumed.track(frames[1])[0].box == wanted[0].box

    track = (FAFTRACK, "track", clip, "--device=cpu")
    whole = run(*track, "--model", earlier, "--last=5").stdout
    first = run(*track, "--model", earlier, "--last=2", "--save-state", tmp_path / "s").stdout
    assert (
        first + run(*track, "--model=faf", "--resume", tmp_path / "s", "--last=5").stdout == whole
    )


def test_results_are_plain_values(frames, box):
    tracker = started(frames[0], box)
    (result,) = tracker.track(frames[1])
    assert result.status is faftrack.Status.TRACKED
    assert result.status == f"{result.status}" == "tracked"
    assert {pickle.loads(pickle.dumps(result))} == {result}
    assert result not in (None, tracker.track(frames[2])[0])
    assert repr(result).startswith(f"Result(target=0, box=({result.box[0]:.2f}, ")
    assert repr(tracker) == f"<Tracker: targets [0], on {tracker.device}>"
    assert faftrack.__version__ == run(FAFTRACK, "--version").stdout.strip()


def test_the_stubs_have_the_names_of_the_module():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    def defined_in(parent):
        return {node.name: node for node in parent.body if hasattr(node, "name")}

    stubs = defined_in(ast.parse((ROOT / "tools/python/faftrack/_native.pyi").read_text()))
    assert set(stubs) == public(dir(faftrack._native)) >= public(dir(faftrack))
    for name in ("Model", "Result", "State", "Tracker"):
        assert public(defined_in(stubs[name])) == public(dir(getattr(faftrack, name)))


def lets_another_thread_run(call, tries):
    """With so long a switch interval, the other thread gets the GIL only if it is given up."""
    gate, ran = threading.Lock(), []
    gate.acquire()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other = threading.Thread(target=lambda: ran.append(gate.acquire()))
        other.start()
        gate.release()
        while not ran and (tries := tries - 1):
            call()
        return bool(ran)
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_calls_release_the_gil(frames, box):
    tracker = started(frames[0], box)
    result = tracker.track(frames[1])[0]
    assert not lets_another_thread_run(lambda: result.score, 1000)
    assert lets_another_thread_run(lambda: tracker.track(frames[1]), 1000)
    assert lets_another_thread_run(lambda: tracker.restart(0, frames[0], box), 100)
    assert lets_another_thread_run(lambda: tracker.add(frames[0], box), 100)


def test_threads_take_turns_on_one_tracker(frames, box):
    shared = started(frames[0], box, threads=2)

    def call(number):
        if number % 8 == 7:
            shared.remove(shared.add(frames[0], box + 5))
        return shared.track(frames[1])[0].box

    with ThreadPoolExecutor(4) as pool:
        boxes = [*pool.map(call, range(32))]
    assert sorted(boxes) == sorted(follow([frames[0]] + 32 * [frames[1]], box))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_is_refused_instead_of_hanging(frames, box):
    held = [started(frames[0], box, threads=2)]

    def child():
        with pytest.raises(RuntimeError, match="fork"):
            held[0].track(frames[1])
        held.clear()
        follow(frames[:2], box, threads=2)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == 0


def test_a_child_forked_during_the_first_use_makes_its_own_tracker():
    script = """import os, signal, threading, faftrack
threading.Thread(target=lambda: faftrack.Tracker(device="cpu")).start()
if os.fork() == 0:
    signal.alarm(60)
    faftrack.Tracker(device="cpu")
    os._exit(0)
print(os.wait()[1])"""
    assert run(sys.executable, "-c", script).stdout == "0\n"


def test_the_opencv_adapter(frames, box, expected):
    images = [frame[..., ::-1].copy() for frame in frames]
    tracker = TrackerFAF.create(**LIGHT)
    with pytest.raises(RuntimeError, match="init"):
        tracker.update(images[0])
    tracker.init(images[3], (400, 200, 50, 50))
    assert tracker.init(images[0], box) is None
    for image, wanted in zip(images[1:], expected, strict=True):
        ok, rectangle = tracker.update(image)
        assert (ok, rectangle) == (True, tuple(map(round, wanted)))
        cv2.rectangle(image, rectangle, (0, 0, 0))
    assert tracker.getTrackingScore() > 0.5
    assert tracker.update(np.zeros_like(images[0]))[0] is False
    assert tracker.getTrackingScore() < 0.5


def test_the_got10k_toolkit_drives_its_adapter(clip, expected, tmp_path):
    names = ["first", "second"]
    for name in names:
        folder = tmp_path / "data/val" / name
        folder.mkdir(parents=True)
        (folder / "groundtruth.txt").symlink_to(clip / "groundtruth_rect.txt")
        for image in (clip / "img").iterdir():
            (folder / image.name).symlink_to(image)
    (tmp_path / "data/val/list.txt").write_text("\n".join(names))
    program = f"""
from got10k.experiments import ExperimentGOT10k
from faftrack.got10k import TrackerFAF
ExperimentGOT10k("data", subset="val").run(TrackerFAF(**{LIGHT}))
"""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tools/python")}
    run(TOOLKITS / "bin/python", "-c", program, cwd=tmp_path, env=environment)
    for name in names:
        rows = parse_boxes((tmp_path / f"results/GOT-10k/FAF/{name}/{name}_001.txt").read_text())
        assert np.allclose(rows[1:], expected, 0, 0.001)


def test_python_can_exit_while_a_daemon_thread_tracks():
    script = """import faftrack, numpy, threading
image, started = numpy.zeros((90, 160, 3), "u1"), threading.Event()
tracker = faftrack.Tracker("histogram", threads=1)
tracker.add(image, (40, 40, 20, 20))
def follow():
    while tracker.track(image):
        started.set()
threading.Thread(target=follow, daemon=True).start()
started.wait()"""
    assert run(sys.executable, "-c", script).stderr == ""
