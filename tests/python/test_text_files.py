"""Every text format, as people save it: the clean file's result, or an error with the line."""

import json

import numpy as np
import pytest

import feedline as fl
import writers as w
from remote_support import contents
from support import write
from videos import write_video
from waveforms import stored, waveform

# In a text, | stands for the separator of its cells and > for that of its folders.
NAMES = ["été>a 1", "b"]
COCO = {
    "images": [{"id": 1, "file_name": "été>a 1.jpg", "height": 5, "width": 7}],
    "categories": [{"id": 1, "name": "café"}],
    "annotations": [
        {
            "image_id": 1,
            "category_id": 1,
            "bbox": [1, 1, 3, 2],
            "segmentation": [[1, 1, 5, 1, 3, 4]],
        }
    ],
}
FILES = {
    "list": ("a.txt", "{}.jpg|3\n{}.jpg|4\n".format(*NAMES), {}),
    "video list": ("a.txt", "{}.mp4|3|0.2\n{}.mp4|4\n".format(*NAMES), {"sequence_length": 2}),
    "array list": (None, "{}.npy\n{}.npy\n".format(*NAMES), {"format": "numpy"}),
    "csv": ("a.csv", "1.5|2\n-3|4e1\n", {}),
    "libsvm": ("a.svm", "1 1:0.5 3:2\n-1 2:1.5\n", {}),
    "manifest": (
        "a.json",
        "".join(f'{{"audio_filepath": "{name}.wav", "text": "déjà"}}\n' for name in NAMES),
        {},
    ),
    "coco": ("a.json", json.dumps(COCO, indent=1, ensure_ascii=False), {"instance_masks": True}),
}
WAYS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no last ending": str.rstrip,
    "tabs": lambda text: text.replace("|", "\t"),
    "semicolons": lambda text: text.replace("|", ";"),
    "a header": lambda text: "größe|label\n" + text if "|" in text else text,
    "Windows paths": lambda text: text.replace(">", "\\\\" if "{" in text else "\\"),
}


@pytest.fixture
def read(tmp_path):
    for i, name in enumerate(name.replace(">", "/") for name in NAMES):
        write_video(tmp_path / f"{name}.mp4", 9 + i, size=(16, 16))
        others = {"jpg": name.encode(), "npy": w.npy(i), "wav": stored(waveform(9, seed=i), 8000)}
        write(tmp_path, {f"{name}.{ending}": file for ending, file in others.items()})

    def read_text(kind, text):
        name, _, options = FILES[kind]
        path = tmp_path / (name or "list")
        path.write_bytes(text.replace("|", ",").replace(">", "/").encode())
        return contents(fl.open(path, **options) if name else fl.open(file_list=path, **options))

    return read_text


@pytest.mark.parametrize("way", [*WAYS, "all at once"])
@pytest.mark.parametrize("kind", FILES)
def test_gives_the_clean_files_result(kind, way, read):
    text = clean = FILES[kind][1]
    at_once = ["a header", "semicolons", "Windows paths", "blank lines", "CRLF", "byte-order mark"]
    for step in [way] if way in WAYS else at_once:
        text = WAYS[step](text)
    assert read(kind, text) == read(kind, clean) != []


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("list", "3|b.jpg\n", "line 1: .* put the name first"),
        ("list", "b.jpg;0,5\n", "line 1: .* a point for decimals"),
        ("list", "b.jpg|1\nTotal|1\n", "line 2: 'Total,1' is neither a file"),
        ("video list", "b.mp4|1\nb.mp4|1|2|1\n", "line 2: its start, 2, is not before its end"),
        ("csv", "a;b\n1,5;2\n", "line 2 .* holds '1,5', which is no number"),
        ("csv", "1|2\n3\n", "line 2 .* it has 1 cells"),
        ("libsvm", "1 1:1\n1 1:0,5\n", "line 2 .* '1:0,5' is no column:value pair"),
        ("manifest", '\n{"audio_filepath": "b.wav", "duration": NaN}', "line 2 .* not 'NaN'"),
        ("manifest", '{"audio_filepath": "C:\\\\b.wav"}', r"line 1 .* there is no C:\\b.wav"),
    ],
)
def test_what_is_ambiguous_is_named(kind, text, cause, read):
    with pytest.raises(fl.Error, match=cause):
        read(kind, text)


def test_a_name_may_start_with_a_number(tmp_path):
    write(tmp_path, {"1 a.jpg": b"a", "list.txt": b"1 a.jpg 7\n"})
    assert np.array_equal(fl.open(tmp_path / "list.txt").column("label"), [7])
