import pickle
import shutil
import socket
import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from megc_bench.datasets.labels import Footage
from megc_bench.errors import FootageError, InputError
from megc_bench.vision.sources import open_footage, open_frames

TEXTURE = cv2.GaussianBlur(np.random.default_rng(0).integers(256, size=(96, 400), dtype=np.uint8), (3, 3), 0)


def picture(index):
    """A texture that slides, under a patch whose level tells the index."""
    image = TEXTURE[:, index : index + 128].copy()
    image[:32, :32] = 5 * index
    return image


def index_of(image):
    return round(image[2:6, 2:6].mean() / 5)


def folder_of(folder, pattern, numbers):
    folder.mkdir(exist_ok=True)
    for index, number in enumerate(numbers):
        name = pattern.format(number)
        cv2.imencode(name[name.rindex(".") :].lower(), picture(index))[1].tofile(folder / name)
    return folder


def video_of(path, codec="libx264", options=None, times=range(40), container=None):
    with av.open(str(path), "w", options=container or {}) as file:
        stream = file.add_stream(codec, 25, options={"g": "8", **(options or {})})
        coder = stream.codec_context
        coder.width, coder.height, coder.bit_rate = 128, 96, 2_000_000
        coder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for index, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(np.dstack([picture(index)] * 3), format="rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 25)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("pattern", "numbers"),
    [
        ("img{:03d}.jpg", range(997, 1003)),
        ("img_{}.JPG", range(1, 13)),
        ("reg_img{}.jpeg", range(96, 103)),
        ("006_1_{:04d}.jpg", range(9998, 10003)),
        ("S005_001_{:08d}.png", range(1, 4)),
        ("{}.bmp", range(11)),
    ],
)
def test_images_are_in_number_order_among_stray_files(tmp_path, pattern, numbers):
    folder = folder_of(tmp_path / "表情 é", pattern, numbers)
    for stray in (".DS_Store", "Thumbs.db", "._" + pattern.format(numbers[0])):
        (folder / stray).write_bytes(b"junk")
    frames = pickle.loads(pickle.dumps(open_frames(folder, 30)))
    assert [index_of(image) for image in frames] == list(range(len(numbers)))
    assert bool(frames.notes) == (numbers[0] > 1)


def test_a_clip_is_cut_by_number(tmp_path):
    folder = folder_of(tmp_path, "img{}.jpg", [3, 46, 47, 48, 49])
    assert [index_of(image) for image in open_footage(Footage(folder, numbers=(46, 48)))] == [1, 2, 3]
    with pytest.raises(FootageError, match=r"frame 5 is missing \(number 50, after img49.jpg"):
        open_footage(Footage(folder, numbers=(46, 50)))


@pytest.mark.parametrize(
    ("numbers", "message"),
    [([1, 2, 4], "frame 3 is missing"), ([0, 2], "frame 2 is missing"), ([3, 4], "frame 1 is missing")],
)
def test_a_gap_never_shifts_frames(tmp_path, numbers, message):
    with pytest.raises(FootageError, match=message):
        open_footage(Footage(folder_of(tmp_path, "img{}.jpg", numbers), 30), from_start=True)


def test_a_repeated_number_names_both_files(tmp_path):
    shutil.copy(folder_of(tmp_path, "img{}.jpg", [1, 2]) / "img2.jpg", tmp_path / "img002.jpg")
    with pytest.raises(FootageError, match=r"img002\.jpg and img2\.jpg"):
        open_frames(tmp_path, 30)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits"])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "I;16", "I;16B"])
def test_tiffs_as_programs_save_them(tmp_path, mode, compression):
    levels = np.random.default_rng(0).integers(256, size=(21, 33), dtype=np.uint8)
    deep = (levels.astype(np.uint16) * 256 + 100).astype(">u2" if mode == "I;16B" else "<u2")
    image = Image.fromarray(deep) if "16" in mode else Image.fromarray(levels).convert(mode)
    image.save(tmp_path / "img1.tif", compression=compression, dpi=(72, 72), software="a camera")
    assert np.array_equal(open_frames(tmp_path, 30)[0], levels)


def test_a_tiff_of_fractions_is_refused_and_not_read_as_black(tmp_path):
    Image.fromarray(np.full((8, 8), 0.5, np.float32)).save(tmp_path / "img1.tif")
    with pytest.raises(FootageError, match=r"img1\.tif.*8 or 16 bits"):
        list(open_frames(tmp_path, 30))


def test_a_tiff_with_a_wiped_strip_is_named(tmp_path):
    bad = folder_of(tmp_path, "img{}.tif", range(2)) / "img1.tif"
    data = bad.read_bytes()
    bad.write_bytes(data[:500] + bytes(1000) + data[1500:])
    with pytest.raises(FootageError, match=r"img1\.tif \(frame 2\) is truncated or corrupt"):
        list(open_frames(tmp_path, 30))


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("shrink", [1, 4])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a picture",
        lambda data: data[: len(data) * 3 // 4],
        lambda data: data[:2000] + data[3000:],
        lambda data: cv2.imencode(".jpg", picture(0)[:64])[1].tobytes(),
    ],
    ids=["empty", "text", "truncated", "hole", "resized"],
)
def test_a_bad_image_is_named_without_noise(tmp_path, capfd, suffix, shrink, damage):
    bad = folder_of(tmp_path, "img{}." + suffix, range(4)) / f"img2.{suffix}"
    bad.write_bytes(damage(bad.read_bytes()))
    with pytest.raises(FootageError, match=rf"img2\.{suffix} \(frame 3\)"):
        list(open_frames(tmp_path, 30).read(shrink=shrink))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("shrink", [1, 2, 4, 8])
def test_shrinking_averages_whole_blocks(tmp_path, suffix, shrink):
    image = cv2.resize(TEXTURE[:20, :30], (205, 131))
    cv2.imwrite(str(tmp_path / f"1.{suffix}"), np.dstack([image] * 3))
    height, width = 131 // shrink, 205 // shrink
    plain = image[: height * shrink, : width * shrink].reshape(height, shrink, width, shrink).mean((1, 3))
    assert np.abs(next(open_frames(tmp_path, 30).read(shrink=shrink)) - plain).mean() < 1.5


def test_the_fingerprint_follows_the_files(tmp_path):
    before = open_frames(folder_of(tmp_path, "{}.png", [1, 2]), 30).fingerprint()
    assert open_frames(tmp_path, 30).fingerprint() == before
    cv2.imwrite(str(tmp_path / "2.png"), picture(9))
    assert open_frames(tmp_path, 30).fingerprint() != before


def test_owners_landmarks_with_and_without_images(tmp_path):
    marks = tmp_path / "marks"
    marks.mkdir()
    for number in (1, 2, 3):
        (marks / f"S005_001_{number:08d}_landmarks.txt").write_text(f"   {number}.0e+00   5.0e+01\r\n" * 68)
    images = folder_of(tmp_path / "images", "S005_001_{:08d}.png", [1, 2, 3])
    for path in (images, None):
        frames = open_footage(Footage(path, landmarks=marks))
        assert len(frames) == 3
        assert frames.own_landmarks(2).tolist() == [[3, 50]] * 68
    with pytest.raises(FootageError, match="no images"):
        frames[0]
    (marks / "S005_001_00000002_landmarks.txt").write_text("1 2\n")
    with pytest.raises(FootageError, match=r"00000002_landmarks\.txt"):
        frames.own_landmarks(1)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("open.mp4", "libx264", {"x264-params": "open-gop=1:b-adapt=0"}),
        ("a.mkv", "libx264", {}),
        ("a.ts", "libx264", {}),
        ("h264.avi", "libx264", {}),
        ("é 表.avi", "mpeg4", {}),
        ("b.avi", "mpeg4", {"bf": "2"}),
        ("m.avi", "mjpeg", {}),
        ("a.mpg", "mpeg2video", {"bf": "2"}),
    ],
)
def test_every_start_is_frame_exact(tmp_path, capfd, name, codec, options):
    path = video_of(tmp_path / name, codec, options)
    capfd.readouterr()
    frames = pickle.loads(pickle.dumps(open_frames(path)))
    whole = list(frames)
    assert [index_of(image) for image in whole] == list(range(40))
    assert (len(frames), frames.fps) == (40, 25)
    assert frames.times() == pytest.approx(np.arange(40) / 25)
    assert all(np.array_equal(frames[index], whole[index]) for index in range(40))
    assert [index_of(image) for image in frames.read(11, 30, 7, shrink=2)] == [11, 18, 25]
    assert capfd.readouterr().err == ""


def test_a_variable_frame_rate_gives_true_times(tmp_path):
    times = [*range(10), *range(10, 70, 3)]
    path = video_of(tmp_path / "a.mp4", times=times)
    assert open_frames(path).times() == pytest.approx(np.array(times) / 25)
    assert index_of(open_frames(path)[22]) == 22
    assert open_frames(path, 100).times()[-1] == pytest.approx(0.29)


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path):
    frames = open_frames(video_of(tmp_path / "a.mp4", times=range(-3, 37)))
    assert [index_of(image) for image in frames] == list(range(3, 40))


@pytest.mark.parametrize(("matrix", "turns"), [((0, 1, -1, 0), -1), ((-1, 0, 0, -1), 2), ((0, -1, 1, 0), 1)])
def test_a_rotation_tag_is_followed(tmp_path, matrix, turns):
    path = video_of(tmp_path / "a.mp4")
    stored, data = open_frames(path)[20], bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    assert np.array_equal(open_frames(path)[20], np.rot90(stored, turns))


@pytest.mark.parametrize("cut", [True, False], ids=["truncated", "overwritten"])
@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.avi", "mpeg4"), ("a.avi", "mjpeg")]
)
def test_a_damaged_video_is_reported(tmp_path, capfd, name, codec, cut):
    path = video_of(tmp_path / name, codec, container={"movflags": "faststart"} if "mp4" in name else None)
    data = path.read_bytes()
    half, lost = len(data) // 2, len(data) // 8
    path.write_bytes(data[:half] + (b"" if cut else bytes(lost) + data[half + lost :]))
    capfd.readouterr()
    with pytest.raises(FootageError, match=f"{name}.*truncated or corrupt"):
        list(open_frames(path))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["a.mp4", "a.txt", "a.avi"])
@pytest.mark.parametrize("contents", ["", "some words\n" * 500], ids=["empty", "text"])
def test_other_files_are_refused(tmp_path, name, contents):
    (tmp_path / name).write_text(contents)
    with pytest.raises(FootageError, match=name):
        open_frames(tmp_path / name)


def test_neither_an_address_nor_a_playlist_reaches_the_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = tmp_path / "a.m3u8"
        playlist.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n")
        for source in (address, playlist):
            with pytest.raises(FootageError):
                open_frames(source)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_real_videos_match_opencv(shared):
    path = sorted((shared / "videos").glob("*.avi"))[0]
    capture, frames = cv2.VideoCapture(str(path)), open_frames(path)
    for image in frames:
        assert cv2.absdiff(image, cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2GRAY)).mean() < 1
    assert not capture.grab()


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a,
        list,
        lambda a: a / 255,
        lambda a: a.astype(np.float32),
        lambda a: a.astype(np.uint16) * 257,
        lambda a: a[..., None],
        lambda a: np.stack([a] * 3, axis=-1),
        lambda a: np.stack([a] * 4, axis=-1),
    ],
)
def test_arrays_of_any_usual_kind(convert):
    array = np.stack([picture(index) for index in range(3)])
    assert np.array_equal(list(open_frames(convert(array), 30)), array)


@pytest.mark.parametrize(
    ("array", "fps", "message"),
    [
        (np.zeros((9, 9, 3)), 30, "shape"),
        (np.zeros((0, 9, 9)), 30, "shape"),
        (np.full((2, 9, 9), -1.0), 30, "Scale"),
        (np.full((2, 9, 9), np.nan), 30, "Scale"),
        (np.zeros((2, 9, 9)), None, "fps"),
        (np.zeros((2, 9, 9)), 0, "above 0"),
    ],
)
def test_bad_arrays(array, fps, message):
    with pytest.raises(InputError, match=message):
        open_frames(array, fps)
