"""faftrack.ops against PyTorch's operators in double: on the CPU, the emulator and a GPU."""

import multiprocessing
import random
from itertools import product

import pytest
import torch
from torch.nn import functional

from faftrack import devices
from faftrack.nets import prroi as nets
from faftrack.nets.architecture import BackboneShape
from faftrack.nets.backbone import Backbone
from faftrack.nets.octave import use_kernels
from faftrack.ops import (
    OctaveConv2d,
    PrRoIPool2D,
    _calls,
    bench,
    composed,
    octave_conv2d,
    prroi_pool2d,
    vote_boxes,
)
from support import BUILD

LAYOUTS = torch.contiguous_format, torch.channels_last


class Emulator:
    """Stands in for the library. Its stream does nothing until it is waited for."""

    def __init__(self, module):
        self.module = module

    def __getattr__(self, name):
        def call(*arguments):
            result = getattr(self.module, name)(*arguments)
            self.module.wait()
            return result

        return call


@pytest.fixture(params=["cpu", "emulator", "cuda"])
def device(request, monkeypatch):
    torch.manual_seed(0)
    if request.param == "cuda" and not (torch.cuda.is_available() and "cuda:" in devices()[1]):
        pytest.skip("there is no GPU")
    if request.param != "emulator":
        return request.param
    monkeypatch.syspath_prepend(BUILD / "tests")
    import emulated_ops

    monkeypatch.setattr(_calls, "library", lambda: Emulator(emulated_ops))
    monkeypatch.setattr(_calls, "on_gpu", lambda tensor: True)
    monkeypatch.setattr(_calls, "place", lambda tensor: (0, 0))
    return "cpu"


def assert_near(actual, expected, tolerance):
    assert actual.shape == expected.shape
    error = (actual.detach().cpu().double() - expected.detach()).abs()
    assert not error.numel() or error.max() <= tolerance * expected.detach().abs().max()


def assert_agree(ours, reference, inputs, device, tolerance):
    """The outputs, and every input's gradient."""
    given = [x if x is None else x.detach().to(device).requires_grad_() for x in inputs]
    exact = [x if x is None else x.detach().double().requires_grad_() for x in inputs]
    outputs = [
        [y for y in f(*xs) if y is not None] for f, xs in ((ours, given), (reference, exact))
    ]
    upstream = [torch.randn(y.shape).to(y.dtype) for y in outputs[0]]
    for results in outputs:
        torch.autograd.backward(results, [u.to(y) for u, y in zip(upstream, results, strict=True)])
    for actual, expected in zip(*outputs, strict=True):
        assert_near(actual, expected, tolerance)
    for actual, expected in zip(given, exact, strict=True):
        if actual is not None:
            assert_near(actual.grad, expected.grad, tolerance)


def draw_rois(count, images, height, width, scale):
    """In no order, and some reaching past the map."""
    sides = torch.tensor([width, height])
    corner = sides * (torch.rand(count, 2) - 0.3)
    corners = torch.cat([corner, corner + 0.5 + sides * torch.rand(count, 2)], 1)
    return torch.cat([torch.randint(images, (count, 1)), corners / scale], 1)


def reference_pool(features, rois, down, across, scale):
    boxes = torch.cat([rois[:, 1:3], rois[:, 3:] - rois[:, 1:3]], 1)[:, None] * scale
    pooled = composed.prroi_pool(features[rois[:, 0].long()], boxes, down, across)
    return pooled[:, 0].permute(0, 3, 1, 2)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("shape", "count", "bins", "scale"),
    [
        ((3, 56, 9, 13), 5, (3, 5), 1 / 8),
        ((2, 8, 6, 5), 37, (2, 1), 0.3),
        ((1, 1, 1, 1), 2, (1, 1), 1),
        ((1, 3, 5, 21), 2, (20, 17), 2),
    ],
)
def test_pooling_and_both_gradients(device, layout, shape, count, bins, scale):
    features = torch.randn(shape).contiguous(memory_format=layout)
    rois = draw_rois(count, shape[0], *shape[2:], scale)
    last = layout == torch.channels_last
    assert_agree(
        lambda *inputs: [prroi_pool2d(*inputs, *bins, scale, channels_last=last)],
        lambda *inputs: [reference_pool(*inputs, *bins, scale)],
        [features, rois],
        device,
        1e-4,
    )


@pytest.mark.filterwarnings("ignore:Input #")
def test_pooling_passes_gradcheck(device):
    features = torch.randn(2, 2, 3, 4, device=device, requires_grad=True)
    corners = torch.tensor([[0.7, 0.5, 5.1, 3.3], [-1.3, 1.1, 2.9, 7.3]], device=device)
    images = torch.tensor([[1.0], [0]], device=device)
    assert torch.autograd.gradcheck(
        lambda x, box: PrRoIPool2D(1, 2, 0.5)(x, torch.cat([images, box], 1)),
        (features, corners.requires_grad_()),
        eps=1e-2,
        atol=2e-3,
    )


def test_pooling_keeps_precise_roi_poolings_conventions(device):
    """Cells sit on whole coordinates, there is nothing past the map, and results can be viewed."""
    features = torch.randn(2, 3, 8, 9, device=device).to(memory_format=torch.channels_last)
    rois = [[1, 4, 2, 12, 8], [0, 6, 6, 6, 9], [0, 9, 9, 2, 2], [0, 18, 0, 30, 9]]
    rois = torch.tensor(rois, dtype=torch.float32, device=device, requires_grad=True)
    pooled = PrRoIPool2D(3, 4, 0.5)(features, rois)
    assert pooled.is_contiguous()
    torch.testing.assert_close(pooled[0], functional.avg_pool2d(features, 2, 1)[1, :, 1:4, 2:6])
    assert not pooled[1:].any()
    pooled.sum().backward()
    assert rois.grad[0, 1:].all()
    assert not rois.grad[1:].any()


def test_pooling_without_rois_gives_a_zero_gradient(device):
    features = torch.randn(2, 3, 4, 4, device=device, requires_grad=True)
    pooled = prroi_pool2d(features, torch.empty(0, 5, device=device), 2, 2, 1)
    assert pooled.shape == (0, 3, 2, 2)
    pooled.sum().backward()
    assert not features.grad.any()


@pytest.mark.parametrize("index", [2, -1, float("nan")])
def test_a_roi_on_no_image_is_never_read(device, index):
    features = torch.ones(2, 3, 4, 4, device=device)
    rois = torch.tensor([[0, 0, 0, 2, 2], [index, 0, 0, 2, 2.0]], device=device)
    if _calls.on_gpu(features):
        assert prroi_pool2d(features, rois, 1, 1, 1).isnan().sum((1, 2, 3)).tolist() == [0, 3]
    else:
        with pytest.raises(ValueError, match=f"roi 1 has the batch index {index}, but .* is 2"):
            prroi_pool2d(features, rois, 1, 1, 1)


def test_pooling_takes_a_detectors_map_and_views_of_it():
    features = torch.randn(1, 256, 200, 304)
    rois = draw_rois(2, 1, 200, 304, 0.25)
    pooled = prroi_pool2d(features, rois, 7, 7, 0.25)
    for part in (slice(0, 3), slice(250, None, 2)):
        expected = reference_pool(features[:, part].double(), rois.double(), 7, 7, 0.25)
        assert_near(pooled[:, part], expected, 1e-4)
        assert_near(prroi_pool2d(features[:, part], rois, 7, 7, 0.25), expected, 1e-4)


def test_the_networks_pool_alike_on_and_off_the_cpu():
    features, boxes = torch.randn(2, 5, 6, 7), 4 + 20 * torch.rand(2, 3, 4)
    expected = composed.prroi_pool(features, boxes / 8, 3, 3)
    assert_near(nets.prroi_pool(features, boxes, 3, 8), expected, 1e-5)
    assert nets.prroi_pool(features.to("meta"), boxes.to("meta"), 3, 8).shape == expected.shape


def draw_layer(images, height, width, inputs, outputs, size, layout, dtype=torch.float32):
    """high, low, hh, hl, lh, ll and the bias."""

    def draw(*shape):
        return torch.randn(shape).to(dtype, memory_format=layout) if all(shape[1:]) else None

    maps = [draw(images, inputs[f], height >> f, width >> f) for f in (0, 1)]
    weights = [draw(o, i, size, size) if o else None for i, o in product(inputs, outputs)]
    return [*maps, *weights, torch.randn(sum(outputs)).to(dtype)]


def reference_layer(high, low, hh, hl, lh, ll, bias, stride):
    outputs = composed.octave_conv2d(high, low, hh, hl, lh, ll, stride=stride)
    biases = bias[:, None, None].tensor_split([len(hh)])
    return [y if y is None else y + b for y, b in zip(outputs, biases, strict=True)]


def check_layer(tensors, stride, device="cpu"):
    rounds = _calls.on_gpu(tensors[0].to(device)) or tensors[0].dtype != torch.float32
    assert_agree(
        lambda *inputs: octave_conv2d(*inputs, stride),
        lambda *inputs: reference_layer(*inputs, stride),
        tensors,
        device,
        3e-3 if rounds else 1e-5,
    )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("shape", "stride"),
    [
        ((2, 10, 6, (56, 8), (56, 8), 3), 1),
        ((1, 8, 12, (5, 17), (3, 1), 3), 2),
        ((1, 4, 6, (3, 0), (9, 35), 1), 1),
        ((1, 6, 10, (4, 2), (7, 0), 5), 2),
        ((3, 7, 5, (3, 0), (2, 0), 3), 2),
    ],
)
def test_the_layer_and_all_its_gradients(device, layout, shape, stride):
    check_layer(draw_layer(*shape, layout), stride, device)


@pytest.mark.parametrize("channels", [(16, 32), (6, 2)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layer_in_halves(device, layout, channels):
    check_layer(draw_layer(2, 4, 6, channels, channels, 3, layout, torch.float16), 1, device)


@pytest.mark.parametrize("gain", [1e-12, 1e12])
def test_floats_keep_their_range(device, gain):
    high, low, *weights, bias = draw_layer(1, 4, 4, (3, 2), (2, 2), 3, LAYOUTS[0])
    check_layer([high * gain, low * gain, *weights, bias * gain], 1, device)
    check_layer([high, low, *(weight * gain for weight in weights), bias * gain], 1, device)


def test_layers_of_random_shapes_on_the_cpu():
    choose = random.Random(1)
    torch.manual_seed(1)
    for _ in range(25):
        inputs, outputs = (
            (choose.randint(1, 80), choose.choice([0, choose.randint(1, 80)])) for _ in range(2)
        )
        stride, unit = choose.randint(1, 2), 4 if inputs[1] + outputs[1] else 1
        sides = [unit * choose.randint(1, 12 // unit) for _ in range(2)]
        shape = choose.randint(1, 3), *sides, inputs, outputs, choose.choice([1, 3, 3, 5])
        check_layer(draw_layer(*shape, choose.choice(LAYOUTS)), stride)


@pytest.mark.parametrize(
    "shape",
    [
        (1, 200, 304, (3, 2), (2, 3), 3),
        (1, 2, 600, (2, 1), (2, 1), 1),
        (80, 4, 4, (2, 1), (2, 1), 3),
        (1, 8, 8, (2048, 2048), (1, 1), 5),
    ],
)
def test_layers_that_take_many_tasks(shape):
    check_layer(draw_layer(*shape, LAYOUTS[0]), 1)


def test_a_layer_takes_a_detectors_rows(device):
    check_layer(draw_layer(1, 2, 304, (128, 8), (8, 2), 3, LAYOUTS[0]), 1, device)


def test_the_module_follows_its_input_and_autocast():
    first = OctaveConv2d(3, 64, 3, alpha_in=0, alpha_out=0.125)
    last = OctaveConv2d(64, 5, 1, alpha_in=0.125, alpha_out=0, bias=False)
    assert [name for name, _ in last.named_parameters()] == ["hh", "lh"]
    high, low = first(torch.randn(2, 3, 8, 6).to(memory_format=torch.channels_last))
    assert (high.shape, low.shape) == ((2, 56, 8, 6), (2, 8, 4, 3))
    assert high.is_contiguous(memory_format=torch.channels_last)
    with torch.autocast("cpu", torch.bfloat16):
        out, nothing = last((high, low))
    assert (out.dtype, nothing) == (torch.bfloat16, None)
    assert_near(out, last((high, low))[0], 0.02)
    out.sum().backward()
    assert all(weight.grad.any() for weight in first.parameters())
    assert first(torch.empty(0, 3, 8, 6))[1].shape == (0, 8, 4, 3)


def test_a_network_learns_alike_on_the_kernels(monkeypatch):
    torch.manual_seed(3)
    net, image = (
        Backbone(BackboneShape(stem=16, blocks=(1, 1, 1))).eval(),
        torch.randn(1, 3, 64, 64),
    )

    def gradient():
        return torch.autograd.grad(net(image).f16.square().sum(), net.stem.paths["hh"].weight)[0]

    with monkeypatch.context() as patch:
        patch.delattr(_calls, "library")  # Until it is asked, a network is PyTorch's alone.
        expected = gradient()
    use_kernels(net)
    assert not torch.equal(gradient(), expected)
    assert_near(gradient(), expected, 1e-4)


def both_operators():
    torch.manual_seed(2)
    tensors = draw_layer(1, 12, 12, (40, 8), (40, 8), 3, LAYOUTS[0])
    high, rois = tensors[0].requires_grad_(), draw_rois(9, 1, 12, 12, 1).requires_grad_()
    pooled = prroi_pool2d(high, rois, 2, 2, 1)
    gradients = torch.autograd.grad(pooled.square().sum(), (high, rois))
    return [x.tolist() for x in (*octave_conv2d(*tensors), pooled, *gradients)]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_a_fork_change_no_bit(monkeypatch):
    alone = both_operators()
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    assert both_operators() == alone
    monkeypatch.undo()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(both_operators).get(120) == alone


def test_voting(device):
    boxes = torch.tensor([[10.0, 10, 40, 40], [14, 10, 40, 40], [90, 90, 40, 40]], device=device)
    boxes = torch.stack([boxes, boxes + 1, boxes])
    nan = float("nan")
    predictions = torch.tensor([[0.8, 0.8, 0.2], [0.1, 0.1, 0.9], [nan] * 3], device=device)
    expected = torch.tensor([[12.0, 10, 40, 40], [91, 91, 41, 41], [0, 0, 0, 0]])
    assert_near(vote_boxes(boxes, predictions), expected, 1e-6)
    assert_near(vote_boxes(boxes, predictions, "best_three")[:2], boxes[:2].mean(1).cpu(), 1e-6)
    assert not vote_boxes(boxes, predictions, max_aspect=1).any()
    # The first box's centre scores a third of the second's, and the other object's peak is higher.
    scores = torch.ones(3, 40, 40, device=device)
    scores[0, 31, 35], scores[1, 0, 0] = 3, 1000
    expected[0, 0] = 13
    assert_near(vote_boxes(boxes, predictions, scores=scores), expected, 1e-6)
    learned = functional.pad(predictions[..., None], (0, 8))
    learned[0, :, 1] = 1  # Moves x1 by a tenth of the width.
    expected[0] = torch.tensor([16, 10, 36, 40])
    assert_near(vote_boxes(boxes, learned, "learned_gaussians"), expected, 1e-6)


def test_torch_compile_traces_through_the_operators():
    layer = OctaveConv2d(6, 4, 3, alpha_in=0)

    def model(x, rois):
        high, _ = layer(x)
        winner = vote_boxes(rois[None, :, 1:], rois[None, :, 0])
        return prroi_pool2d(high, rois, 2, 3, 0.5).square().sum() + winner.sum()

    compiled = torch.compile(model, backend="aot_eager", fullgraph=True, dynamic=True)
    for count, side in ((3, 8), (5, 10)):
        inputs = torch.randn(2, 6, side, side), draw_rois(count, 2, side, side, 0.5)
        leaves = [*(x.requires_grad_() for x in inputs), *layer.parameters()]
        results = [f(*inputs) for f in (compiled, model)]
        torch.testing.assert_close(*([y, *torch.autograd.grad(y, leaves)] for y in results))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_tracing_sees_the_real_shapes_and_strides(layout):
    tensors = draw_layer(2, 4, 4, (3, 2), (3, 2), 3, layout, torch.bfloat16)
    rois, by_pooled = draw_rois(2, 2, 4, 4, 1), torch.randn(2, 3, 2, 2)
    for name, arguments in {
        "octave_conv2d": (*tensors, 1),
        "prroi_pool2d": (tensors[0], rois, 2, 2, 1.0, layout == torch.channels_last),
        "prroi_gradients": (tensors[0], rois, 1.0, by_pooled, True, True),
    }.items():
        operator = getattr(torch.ops.faftrack, name)
        torch.library.opcheck(operator, arguments, test_utils=("test_schema", "test_faketensor"))


def z(*shape):
    return torch.zeros(shape)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: prroi_pool2d(z(3, 4, 4), z(1, 5), 2, 2, 1), r"features has the shape \(3, 4, 4\)"),
        (lambda: prroi_pool2d(z(1, 3, 4, 4), z(2, 4), 2, 2, 1), r"\(2, 4\), but must have \(R, 5"),
        (lambda: prroi_pool2d(z(1, 3, 4, 4), z(2, 5), 2, 0, 1), "not 2 x 0"),
        (lambda: prroi_pool2d(z(1, 3, 4, 4), z(2, 5), 2, 2, -1), "the scale is -1"),
        (lambda: prroi_pool2d(z(1, 3, 4, 4).double(), z(2, 5), 2, 2, 1), "is torch.float64"),
        (lambda: prroi_pool2d(z(1, 3, 4, 4), z(2, 5).to("meta"), 2, 2, 1), "rois is on meta"),
        (lambda: prroi_pool2d(z(1).expand(1, 1, 2**16, 2**16), z(1, 5), 1, 1, 1), "2.1e9"),
        (lambda: OctaveConv2d(4, 4, 3, alpha_in=0)(z(1, 4, 25, 38)), "25 x 38, .* multiples of 2"),
        (lambda: OctaveConv2d(4, 4, 3, 2, alpha_in=0)(z(1, 4, 6, 8)), "multiples of 4"),
        (lambda: OctaveConv2d(4, 4, 3, 3, alpha_in=0)(z(1, 4, 6, 6)), "the stride is 3"),
        (lambda: OctaveConv2d(4, 4, 2, alpha_in=0)(z(1, 4, 6, 6)), "size is 2"),
        (lambda: OctaveConv2d(4, 4, 3, alpha_in=0)(z(1, 5, 6, 6)), r"hh has the shape \(2, 4, 3"),
        (lambda: OctaveConv2d(4, 4, 3)(z(1, 2, 6, 6)), r"low input .* must have \(1, 2, 3, 3\)"),
        (lambda: OctaveConv2d(4, 4, 3)((z(1, 2, 6, 6), z(1, 2, 6, 6))), r"input .* \(1, 2, 6, 6"),
        (lambda: OctaveConv2d(2049, 1, 1, alpha_in=0)(z(1, 2049, 1, 1)), r"2049 \+ 0 to 1"),
        (lambda: OctaveConv2d(4, 4, 3, alpha_in=1), "an alpha is 1"),
        (lambda: octave_conv2d(z(1, 1, 2, 2), None, z(2, 1, 1, 1), bias=z(3)), r"bias .* \(3,\)"),
        (lambda: vote_boxes(z(1, 33, 4), z(1, 33)), "from 1 to 32, not 33"),
        (lambda: vote_boxes(z(1, 3, 4), z(1, 3), "learned_gaussians"), r"have \(1, 3, 9\)"),
        (lambda: vote_boxes(z(1, 3, 4), z(1, 3), scores=z(1, 4, 5)), r"scores .* \(1, 4, 5\)"),
        (lambda: vote_boxes(z(1, 3, 4), z(1, 3), "mean"), "the rule is 'mean'"),
    ],
)
def test_what_cannot_work_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize(
    "line", ["prroi 2 5 9 8 --bins 2 3 --channels-last", "octave 1 6 8 8 --outputs 9 --stride 2"]
)
def test_the_benchmark_times_equal_work(line, capsys):
    bench.main([*line.split(), "--seconds=0", "--device=cpu"])
    report = capsys.readouterr().out
    assert "times as fast" in report
    assert float(report.split()[-1]) < 1e-4
