"""Folders of images as people really have them."""

import io
import struct

import cv2
import numpy as np
import pytest
from PIL import Image

from support import FAFTRACK, excerpt, overlaps, parse_boxes, recode, refusal, track, truth_of


def resave(clip, convert, **options):
    for path in [*(clip / "img").iterdir()]:
        image = convert(Image.open(path))
        path.unlink()
        image.save(path.with_suffix(".png"), compress_level=1, **options)


def test_stray_files_and_the_style_of_names_change_nothing(clip, clean):
    for path in [*(clip / "img").iterdir()]:
        path.rename(path.with_name(f"Take7_{int(path.stem) - 1}.JPEG"))
    for stray in ("._Take7_1.JPEG", ".DS_Store", "Thumbs.db", "notes.txt", "cover.jpg"):
        (clip / "img" / stray).write_text("not a frame")
    assert track(clip) == clean


@pytest.mark.parametrize("extension", [".png", ".bmp", ".ppm"])
def test_lossless_copies_track_the_same(clip, extension):
    recode(clip, ".png")
    expected = track(clip)
    recode(clip, extension)
    assert track(clip) == expected
    assert overlaps(parse_boxes(expected), truth_of(clip)).min() > 0.75


def test_exif_orientation_is_applied(clip):
    """Frame n has orientation n. OpenCV's reading of it is the reference."""
    upright = excerpt(clip, clip / "upright", 8)
    turned = excerpt(clip, clip / "turned", 8)
    for number, path in enumerate(sorted((turned / "img").iterdir()), 1):
        order, mark = ("<", b"II") if number % 2 else (">", b"MM")
        tiff = mark + struct.pack(f"{order}HIHHHIHHI", 42, 8, 1, 0x112, 3, 1, number, 0, 0)
        segment = b"\xff\xe1" + struct.pack(">H", len(tiff) + 8) + b"Exif\0\0" + tiff
        image = cv2.imread(str(path))
        stored = image.transpose(1, 0, 2) if number >= 5 else image
        stored = stored[
            :: -1 if number in (3, 4, 6, 7) else 1, :: -1 if number in (2, 3, 7, 8) else 1
        ]
        jpeg = cv2.imencode(".jpg", stored)[1].tobytes()
        path.write_bytes(jpeg[:2] + segment + jpeg[2:])
        assert cv2.absdiff(cv2.imread(str(path)), image).mean() < 3
    assert overlaps(parse_boxes(track(turned)), parse_boxes(track(upright))).min() > 0.9


def test_names_that_are_times_track_in_their_order(clip, clean):
    for path in [*(clip / "img").iterdir()]:
        path.rename(path.with_stem(f"t{int(path.stem) / 8:g}"))
    assert track(clip) == clean


def test_a_hole_in_the_numbers_is_named(clip, clean):
    for number in range(12, 4, -1):
        (clip / f"img/{number}.jpg").rename(clip / f"img/{number + 1}.jpg")
    flags = clip / "img", "--box", clean.split()[0]
    assert "6.jpg: frames are missing between 4.jpg and it" in refusal(FAFTRACK, "track", *flags)
    assert track(*flags, "--accept-damage") == clean
    assert track(*flags, "--last=3").split() == clean.split()[:4]


@pytest.mark.parametrize(
    ("form", "white"), [(1, 1), (2, 15), (3, 255), (4, 1), (5, 15), (5, 1020), (6, 85)]
)
def test_a_pnm_tracks_as_its_png_does(tmp_path, form, white):
    levels = min(white, 255)
    shape = (12, 18, 3) if form % 3 == 0 else (12, 18)
    coarse = np.random.default_rng(1).integers(0, levels + 1, shape).astype(np.uint8)
    scene = cv2.resize(coarse, (90, 60))
    for name in ("pnm", "png"):
        (tmp_path / name).mkdir()
    for number in range(3):
        pixels = scene[:, 2 * number : 2 * number + 75]
        Image.fromarray(pixels * (255 // levels)).save(tmp_path / f"png/{number}.png")
        values = 1 - pixels if white == 1 else pixels.astype(int) * (white // levels)
        if form <= 3:
            data = " ".join(map(str, values.ravel())).encode()
        elif form == 4:
            data = np.packbits(values, 1).tobytes()
        else:
            data = values.astype(">u2" if white > 255 else "u1").tobytes()
        header = f"P{form}\n# a note\n75 60\n" + (f"{white}\n" if white > 1 else "")
        (tmp_path / f"pnm/{number}.pnm").write_bytes(header.encode() + data)
    flags = "--box=25,20,24,20", "--model=histogram", "--format=csv"
    assert track(tmp_path / "pnm", *flags) == track(tmp_path / "png", *flags)


def small_jpeg(**options):
    pixels = np.random.default_rng(1).integers(0, 256, (48, 64, 3), np.uint8)
    Image.fromarray(pixels).save(encoded := io.BytesIO(), "JPEG", **options)
    return encoded.getvalue()


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_needs_its_pixels_but_no_end_marker(tmp_path, options):
    whole, flags = small_jpeg(**options), ("--box=9,9,20,20", "--model=histogram", "--format=csv")
    for name in ("1.jpg", "2.jpg"):
        (tmp_path / name).write_bytes(whole)
    expected = track(tmp_path, *flags)
    (tmp_path / "2.jpg").write_bytes(whole[:-2])
    assert track(tmp_path, *flags) == expected
    last_part = max(whole.rindex(b"\xff\xda"), whole.rfind(b"\xff\xd1"))
    for end in (-4, last_part):
        (tmp_path / "2.jpg").write_bytes(whole[:end])
        assert "2.jpg: the file is cut short" in refusal(FAFTRACK, "track", tmp_path, *flags)


@pytest.mark.parametrize("count", [1, 40])
def test_stray_bytes_are_damage_only_before_a_restart_marker(tmp_path, count):
    whole, flags = small_jpeg(restart_marker_rows=1), ("--box=9,9,20,20", "--model=histogram")
    for marker in (b"\xff\xdb", b"\xff\xd9"):
        (tmp_path / "1.jpg").write_bytes(whole.replace(marker, b"U" * count + marker, 1))
        assert track(tmp_path, *flags) == "9,9,20,20\n"
    (tmp_path / "1.jpg").write_bytes(whole.replace(b"\xff\xd1", b"U" * count + b"\xff\xd1"))
    assert "1.jpg: the image is damaged" in refusal(FAFTRACK, "track", tmp_path, *flags)


def test_grey_progressive_jpegs_track(clip):
    flags = (cv2.IMWRITE_JPEG_PROGRESSIVE, 1)
    recode(clip, ".jpg", lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), flags)
    assert overlaps(parse_boxes(track(clip)), truth_of(clip)).min() > 0.7


@pytest.mark.parametrize("extension", [".jpg", ".png", ".bmp", ".ppm"])
@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 0.99])
def test_a_cut_frame_is_named_and_earlier_rows_are_kept(clip, tmp_path, extension, kept):
    recode(clip, extension)
    frame = clip / "img" / f"4{extension}"
    frame.write_bytes(frame.read_bytes()[: int(kept * frame.stat().st_size)])
    assert f"{frame}: " in refusal(
        FAFTRACK, "track", clip, "--out", tmp_path / "out", "--threads=4"
    )
    assert not (tmp_path / "out").exists()
    assert len((tmp_path / "out.partial").read_text().split()) == 3


def test_a_change_of_size_is_named(clip):
    (clip / "img/2.jpg").write_bytes(
        cv2.imencode(".jpg", np.zeros((20, 30), np.uint8))[1].tobytes()
    )
    assert "2.jpg: it is 30 x 20 pixels, but the first" in refusal(FAFTRACK, "track", clip)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA"])
def test_a_png_tracks_as_its_colours_do(clip, mode):
    resave(clip, lambda image: image.convert(mode, dither=Image.Dither.NONE))
    boxes = track(clip)
    assert overlaps(parse_boxes(boxes), truth_of(clip)).min() > 0.7
    resave(clip, lambda image: image.convert("RGB"))
    assert track(clip) == boxes


def test_a_png_is_turned_unless_that_is_switched_off(clip):
    resave(clip, lambda image: image.copy())
    upright = track(clip)
    exif = Image.Exif()
    exif[0x112] = 6
    resave(clip, lambda image: image.transpose(Image.Transpose.ROTATE_90), exif=exif)
    assert track(clip) == upright
    assert "360 x 640" in refusal(FAFTRACK, "track", clip, "--no-rotate", "--box=400,9,9,9")


@pytest.mark.parametrize("extension", [".png", ".ppm"])
def test_16_bits_that_are_all_used_are_only_scaled(clip, clean, extension):
    recode(clip, extension, lambda image: image.astype(np.uint16) * 257)
    assert track(clip) == clean


@pytest.mark.parametrize("extension", [".png", ".pgm"])
@pytest.mark.parametrize(("base", "gain"), [(7400, 1), (29990, 0.3), (0, 16)])
def test_thermal_frames_track_like_grey_ones(clip, extension, base, gain):
    def thermal(image):
        counts = (base + gain * image[..., 0].astype(float)).astype(np.uint16)
        counts[5, 5], counts[:, -8:] = 65535, 0  # A stuck pixel, and a border.
        counts[-2:] = np.random.default_rng(1).integers(0, 65536, (2, 640))  # Telemetry.
        counts[10:70, 500:560] = 50000  # Something hot.
        return counts

    recode(clip, ".bmp", lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
    grey = parse_boxes(track(clip))
    recode(clip, extension, thermal)
    agreement = overlaps(parse_boxes(track(clip)), grey)
    assert agreement.mean() > 0.92
    assert agreement.min() > 0.84


def test_a_huge_header_is_refused(tmp_path):
    (tmp_path / "1.ppm").write_bytes(b"P6 20000 20000 255 abc")
    assert "1.ppm: it is 20000 x 20000" in refusal(FAFTRACK, "track", tmp_path, "--box=1,1,4,4")


@pytest.mark.parametrize("twin", ["mask_3.png", "3 (1).jpg", "3 copy.jpg"])
def test_a_second_image_for_one_frame_is_named(clip, twin):
    (clip / "img" / twin).write_bytes((clip / "img/3.jpg").read_bytes())
    message = refusal(FAFTRACK, "track", clip)
    assert twin in message
    assert "same frame number" in message


def test_a_series_as_a_file_manager_names_it(clip, clean):
    for path in [*(clip / "img").iterdir()]:
        path.rename(path.with_stem(f"shot ({path.stem})".removesuffix(" (1)")))
    assert track(clip) == clean
