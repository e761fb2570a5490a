"""File lists, video lists and MXNet's .lst: a line is data, a header that is used, or an error."""

import pandas as pd
import pytest

import feedline as fl
import writers as w
from support import write
from videos import write_video


@pytest.fixture
def listed(tmp_path):
    write(tmp_path, ["a.jpg", "my b, 2.jpg", "image/c", "d.dat"])

    def read(text):
        (tmp_path / "list.csv").write_text(text)
        dataset = fl.open(tmp_path / "list.csv", "file")
        return [(bytes(sample["image"]).decode(), sample["label"].tolist()) for sample in dataset]

    return read


FRAME = pd.DataFrame({"path": ["a.jpg", "my b, 2.jpg"], "label": [3, 4]})


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_csv(),
        FRAME.to_csv(sep="\t"),
        FRAME.reset_index(names="Unnamed: 0").to_csv(),
        FRAME[["label", "path"]].to_csv(index=False),
        FRAME.set_axis([0, 1], axis=1).to_csv(),
        FRAME.set_axis([0, 1], axis=1).to_csv(index=False),
        FRAME.assign(split="train", width=640).to_csv(index=False),
        'id,Bild,Klasse\n7,a.jpg,3\n8,"my b, 2.jpg",4\n',
        "Export 2024,,\n,,\nimage,label,\na.jpg,3,\nmy b, 2.jpg,4,\n",
        "image label\na.jpg 3\nmy b, 2.jpg 4\n",
        "sep=;\nLABEL;FILE\n3;a.jpg\n4;my b, 2.jpg\n",
        "# my photos\n# label;path\n3;a.jpg\n4;my b, 2.jpg\n",
        "# one\n# two\n# three\n# four\n# five\na.jpg\t\t3\nmy b, 2.jpg\t4\n",
    ],
)
def test_a_header_names_the_columns(listed, text, tmp_path):
    assert listed(text) == [("a.jpg", 3), ("my b, 2.jpg", 4)]
    assert fl.open(tmp_path / "list.csv").column("label").tolist() == [3, 4]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("file,young,smiling\na.jpg,1,-1\n", [("a.jpg", [1, -1])]),
        ("file labels\na.jpg 1 4 7\n", [("a.jpg", [1, 4, 7])]),
        ("filename\nimage/c\n", [("image/c", 0)]),
        ("ImageId\na.jpg\n", [("a.jpg", 0)]),
        ("Bild;Klasse\nmy b, 2.jpg;4;\n", [("my b, 2.jpg", 4)]),
        ("Bild Klasse\nmy b, 2.jpg 4\n", [("my b, 2.jpg", 4)]),
        ("file a b c\na.jpg 1 2 3\nmy b, 2.jpg 4\n", [("a.jpg", [1, 2, 3]), ("my b, 2.jpg", [4])]),
        (",path\n0,a.jpg\n", [("a.jpg", 0)]),
        ("d.dat 1\t2\na.jpg 3\t4\n", [("d.dat", [1, 2]), ("a.jpg", [3, 4])]),
    ],
)
def test_what_the_label_is(listed, text, expected):
    assert listed(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.jpg NA\na.jpg 1\n", "line 1: 'a.jpg NA' is neither a file"),
        ("d.dat x\nd.dat 1\n", "line 1: 'd.dat x' is neither a file"),
        ("image/c x\nimage/c 1\n", "line 1: 'image/c x' is neither a file"),
        ("gone.dat\nd.dat\n", "line 1: 'gone.dat' is neither a file"),
        ("My holiday photos\na.jpg 1\n", "line 1: .*a title needs '# '"),
        ("path,label\na.jpg,\n", "line 2: column 'label' holds ''"),
        ("path label\na.jpg\n", "line 2: 'a.jpg' does not end in a number"),
        ("a.jpg,\na.jpg,\n", "line 1: .* an empty cell"),
        ("a.jpg\t1\t\t3\n", "line 1: .* an empty cell"),
        ("label,path\n1,a.jpg\n1,Total\n", "line 3: 'Total' is no file"),
        ("path,class,split\na.jpg,1,train\n", "line 2: column 'split' holds 'train'.*'label'"),
        ("label,path\n1,a.jpg,2\n", "line 2: it has 3 cells"),
        ("left,right,label\na.jpg,a.jpg,1\n", "line 1: several of its columns hold files"),
    ],
)
def test_no_line_of_a_list_vanishes(listed, text, cause):
    with pytest.raises(fl.DataError, match=rf"list\.csv: {cause}"):
        listed(text)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    write_video(folder / "v0.mp4", 50, size=(16, 16))

    def read(text, **options):
        (folder / "list.csv").write_text(text)
        clips = fl.readers.video(folder / "list.csv", sequence_length=5, **options)
        return [(sample["label"].tolist(), sample["frames"].tobytes()) for sample in clips]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "path,start,end,label\nv0.mp4,0,1,2\n",
        "label,video,time_start,time_end,split\n2,v0.mp4,0,1,train\n",
        ",path,end,class\n0,v0.mp4,1,2\n",
        "path,label,start,end\nv0.mp4,2,,1\n",
        "# path start end label\nv0.mp4 0 1 2\n",
    ],
)
def test_a_video_lists_columns_go_by_name(videos, text):
    assert videos(text) == videos("v0.mp4 2 0 1") != videos("v0.mp4 2")


def test_a_column_of_frames_is_not_taken_for_seconds(videos):
    text = "path,label,start_frame,end_frame\nv0.mp4,2,0,25\n"
    assert videos(text, file_list_frame_num=True) == videos("v0.mp4 2 0 1")
    with pytest.raises(fl.DataError, match="line 1: what the column 'start_frame' means"):
        videos(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("v0.mp4 NA\nv0.mp4 1\n", "line 1: 'v0.mp4 NA' is neither a file"),
        ("path,label,t0,t1\nv0.mp4,2,0,1\n", "line 1: .*'t0'.*one of label, start, end"),
        ("path,duration,label\nv0.mp4,2,1\n", "line 1: .*'duration'"),
        ("v0.mp4\t\t0\t1\n", "line 1: .* an empty cell"),
    ],
)
def test_bad_video_lists(videos, text, cause):
    with pytest.raises(fl.DataError, match=cause):
        videos(text)


@pytest.mark.parametrize(("format", "name"), [("file", "a.jpg"), ("video", "v.mp4")])
def test_a_list_at_a_url_names_only_its_own_server(tmp_path, url, format, name):
    write(tmp_path, ["a.jpg"])
    write_video(tmp_path / "v.mp4", 16, size=(16, 16))
    (tmp_path / "own.txt").write_text(f"{name} 1\n{url}/{name} 2\n")
    assert fl.open(f"{url}/own.txt", format).column("label").tolist() == [1, 2]
    for text in (f"{tmp_path / name} 3\n", f"label,path\n3,{tmp_path / name}\n"):
        (tmp_path / "local.txt").write_text(text)
        with pytest.raises(fl.DataError, match=r"local\.txt: line \d: .*trust_paths=True"):
            fl.open(f"{url}/local.txt", format)
        assert fl.open(f"{url}/local.txt", format, trust_paths=True)[0]["label"] == 3
        assert fl.open(tmp_path / "local.txt", format)[0]["label"] == 3


@pytest.fixture
def relabelled(tmp_path):
    def read(text):
        write(tmp_path, {"a.rec": w.recordio([w.image_record(1, b"x")]), "a.lst": text.encode()})
        return fl.open(tmp_path / "a.rec", list_path=tmp_path / "a.lst")[0]["label"].tolist()

    return read


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("0\t7\t2019 trip/a.jpg\n", 7),
        ("0\t7.000000\t8\t5 1 a.jpg\t\r\n", [7, 8]),
        ("\ufeff# made today\nid\tlabel\tpath\n0\t7\ta.jpg\n", 7),
        ("0 7 my trip/a.jpg\n", 7),
    ],
)
def test_lst(relabelled, text, label):
    assert relabelled(text) == label


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0\t7\ta.jpg\n0\t8\tb.jpg\n", "line 2: an earlier line has the id 0"),
        ("0\t\t2019 trip/a.jpg\n", "line 1: its label '' is no number"),
        ("0\t7\t\t9\ta.jpg\n", "line 1: its label '' is no number"),
        ("0\t7\tNA\ta.jpg\n", "line 1: its label 'NA' is no number"),
        ("0\ta.jpg\n", "line 1: it has no label"),
        ("x\t7\ta.jpg\n0\t7\ta.jpg\n", "line 1: its id, 'x', is no integer"),
    ],
)
def test_bad_lst(relabelled, text, cause):
    with pytest.raises(fl.DataError, match=rf"a\.lst: {cause}"):
        relabelled(text)
