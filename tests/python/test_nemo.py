"""The `nemo_asr` reader."""

import gzip
import json
import pickle
import shutil

import numpy as np
import pytest
import soundfile
import soxr

import feedline as fl
from support import valid_rows, write
from waveforms import manifest, reference, stored, waveform

pytestmark = pytest.mark.filterwarnings("ignore::feedline.DataWarning")

FILES = {
    "a.wav": stored(waveform(16000), 8000),
    "é b.flac": stored(waveform(66150, 2), 22050, "FLAC"),
    "c.mp3": stored(waveform(16000), 16000, "MP3"),
}
LINES = [
    {"audio_filepath": "a.wav", "duration": 2, "text": "one"},
    {"audio_filepath": "é b.flac", "offset": 0.5, "duration": 1.25, "text": 'zwei "Ü" 二'},
    {"audio_filepath": "é b.flac", "offset": 0.5, "text": ""},
    {"audio_filepath": "c.mp3", "duration": 9.0, "text": None, "more": {"text": [float("nan")]}},
]


@pytest.fixture
def path(tmp_path):
    return write(tmp_path, {**FILES, "train.json": manifest(*LINES)}) / "train.json"


def test_real_manifests_equal_soundfile(data):
    root = data / "nemo/an4"
    manifests = sorted(root.rglob("*.json"))
    ds = fl.open(manifests, root=root)
    lines = [json.loads(line) for path in manifests for line in path.read_text().splitlines()]
    assert len(lines) == 40
    for sample, line in zip(ds, lines, strict=True):
        samples, rate = soundfile.read(root / line["audio_filepath"], dtype="float32")
        assert np.array_equal(sample["audio"], samples[: round(line["duration"] * rate)])
        assert [sample[key] for key in ("sample_rate", "text", "duration")] == [
            rate,
            line["text"],
            line["duration"],
        ]


def test_fields(path):
    ds = pickle.loads(pickle.dumps(fl.open(path)))
    assert list(ds.schema) == ["audio", "sample_rate", "text", "duration"]
    assert ds.column("text") == ["one", 'zwei "Ü" 二', "", ""]
    assert ds.column("sample_rate").tolist() == [8000, 22050, 22050, 16000]
    assert ds.column("duration").tolist() == [2, 1.25, 2.5, 9]
    assert [len(samples) for samples in ds.column("audio")] == [16000, 27562, 55125, 16000]
    stereo = reference(FILES["é b.flac"])[11025 : 11025 + 27562]
    assert np.array_equal(ds[1]["audio"], stereo.mean(1))
    assert np.array_equal(fl.open(path, downmix=False, dtype="int16")[1]["audio"], stereo * 32768)
    assert ds.source(1).startswith(f"{path}: line 2")
    fewer = fl.open(path, read_text=False, read_sample_rate=False, read_idxs=True, min_duration=2.5)
    assert list(fewer.schema) == ["audio", "duration", "idx"]
    assert fewer.column("idx").tolist() == [2, 3]


def test_every_way_to_resample_agrees_and_restates_the_rate(path):
    own, op = fl.open(path), fl.audio.resample(16000)
    wanted = [soxr.resample(s["audio"], s["sample_rate"], 16000) for s in own]
    for ds in (
        fl.open(path, sample_rate=16000),
        own.map("audio", op),
        own.cache().map("audio", fl.array.slice(), op, fl.array.slice()),
        fl.open(path, sample_rate=16000.0).map("audio", op),
    ):
        assert ds.column("sample_rate").tolist() == [16000] * 4
        assert [len(sample["audio"]) for sample in ds] == [32000, 20000, 40000, 16000]
        for got, theirs in zip(ds.column("audio"), wanted, strict=True):
            np.testing.assert_allclose(got[: len(theirs)], theirs, 0, 2e-6)
    both = own.map("audio", op, to="wide")[0]
    assert (len(both["audio"]), both["sample_rate"], len(both["wide"])) == (16000, 8000, 32000)
    assert fl.open(path, sample_rate=8000).map("audio", op)[0]["sample_rate"] == 16000


def test_durations_and_buckets_need_no_audio(tmp_path):
    durations = np.random.default_rng(0).uniform(1, 20, 200).tolist()
    lines = [{"audio_filepath": "absent.wav", "duration": seconds} for seconds in durations]
    write(tmp_path, {"m.json": manifest(*lines)})
    ds = fl.open(tmp_path / "m.json", max_duration=15)
    assert ds.column("duration").tolist() == [seconds for seconds in durations if seconds <= 15]
    assert ds.metadata["lines_left_out"] == 200 - len(ds)
    buckets = fl.bucketed(ds.column("duration"), batch_size=8)
    batches = list(fl.Loader(ds.select("duration"), batch_sampler=buckets))
    assert sorted(valid_rows(batches)) == list(range(len(ds)))


@pytest.mark.parametrize(
    ("shortest", "longest", "kept"),
    [(2, 0, [2, 2.5, 9]), (0, 2, [2, 1.25]), (2.5, 2.5, [2.5]), (10, 0, [])],
)
def test_filters_keep_their_bounds_and_measure_what_is_not_stated(path, shortest, longest, kept):
    ds = fl.open(path, min_duration=shortest, max_duration=longest)
    assert ds.column("duration").tolist() == kept


def test_padded_batches(path):
    (batch,) = fl.Loader(fl.open(path, sample_rate=8000), 4, pad={"audio": 0})
    assert batch["audio"].shape == (4, 20000)
    assert batch["audio_shape"].ravel().tolist() == [16000, 10000, 20000, 8000]


@pytest.mark.parametrize("rate", [16000, 44100])
def test_exact_times_are_rounded_to_the_nearest_sample(tmp_path, rate):
    file = stored(waveform(9 * rate), rate)
    spans = [(0, round(4.012 * rate)), *np.random.default_rng(0).integers(1, 4 * rate, (40, 2))]
    lines = [
        {"audio_filepath": "a.wav", "offset": first / rate, "duration": round(count / rate, 6)}
        for first, count in spans
    ]
    write(tmp_path, {"a.wav": file, "m.json": manifest(*lines)})
    whole = reference(file)[:, 0]
    for got, (first, count) in zip(
        fl.open(tmp_path / "m.json").column("audio"), spans, strict=True
    ):
        assert np.array_equal(got, whole[first : first + count])


def test_a_line_lacks_its_text_only_if_all_do(path):
    bare = {"audio_filepath": "a.wav"}
    folder = write(
        path.parent, {"some.json": manifest(bare, LINES[0]), "none.json": manifest(bare)}
    )
    for ds in (fl.open(folder / "some.json"), fl.open([folder / "none.json", path])):
        with pytest.raises(fl.DataError, match=r"\.json: line 1.*no text.*default_text="):
            ds[0]
        assert ds[1]["text"] == "one"
    assert fl.open(folder / "some.json", default_text="?").column("text") == ["?", "one"]
    assert fl.open(folder / "none.json").column("text") == [""]
    assert len(fl.open(folder / "some.json", read_text=False)[0]["audio"]) == 16000


@pytest.mark.parametrize(
    ("selector", "pick"),
    [
        (2, lambda all: all[:, [2]]),
        ([2, 0], lambda all: all[:, [2, 0]]),
        ("average", lambda all: all.mean(1, keepdims=True)),
        (None, lambda all: all),
    ],
)
def test_channel_selector(tmp_path, selector, pick):
    file = stored(waveform(800, 3), 8000)
    line = {"audio_filepath": "a.wav", "offset": 0.05, "channel_selector": selector}
    path = write(tmp_path, {"a.wav": file, "m.json": manifest(line)}) / "m.json"
    wanted = pick(reference(file)[400:])
    np.testing.assert_allclose(fl.open(path, downmix=False)[0]["audio"], wanted, 0, 1e-7)
    np.testing.assert_allclose(fl.open(path)[0]["audio"], wanted.mean(1), 0, 1e-7)
    resampled = fl.open(path, sample_rate=16000, downmix=False)[0]["audio"]
    np.testing.assert_allclose(resampled, soxr.resample(wanted, 8000, 16000), 0, 2e-6)


@pytest.mark.parametrize("missing", [0, 1])
def test_a_missing_file_is_not_taken_from_another_folder(tmp_path, monkeypatch, missing):
    names = ["0.wav", "1.wav"]
    write(tmp_path, {f"{at}/{name}": FILES["a.wav"] for at in ("set", "working") for name in names})
    write(tmp_path, {"set/m.json": manifest(*({"audio_filepath": name} for name in names))})
    (tmp_path / "set" / names[missing]).unlink()
    monkeypatch.chdir(tmp_path / "working")
    ds = fl.open("../set/m.json")
    with pytest.raises(FileNotFoundError, match=rf"line {missing + 1}.*no {missing}\.wav in .*set"):
        ds[missing]
    assert len(ds[1 - missing]["audio"]) == 16000


def test_a_manifest_at_a_url_names_only_its_own_server(tmp_path, url, monkeypatch):
    write(tmp_path, {"a.wav": FILES["a.wav"], "working/b.wav": FILES["a.wav"]})
    names = ["a.wav", f"{url}/a.wav", str(tmp_path / "a.wav")]
    write(tmp_path, {"m.json": manifest(*({"audio_filepath": name} for name in names))})
    ds = fl.open(f"{url}/m.json")
    assert len(ds[0]["audio"]) == len(ds[1]["audio"]) == 16000
    with pytest.raises(fl.DataError, match=r"line 3.*trust_paths=True"):
        ds[2]
    assert len(fl.open(f"{url}/m.json", trust_paths=True)[2]["audio"]) == 16000

    write(tmp_path, {"n.json": manifest({"audio_filepath": "b.wav"})})
    monkeypatch.chdir(tmp_path / "working")
    with pytest.raises(FileNotFoundError):
        fl.open(f"{url}/n.json")[0]


def test_where_files_are_looked_for(tmp_path, monkeypatch):
    places = {"root": 1, "lists": 2, "working": 3}
    write(tmp_path, {f"{name}/a.wav": stored(waveform(n), 8000) for name, n in places.items()})
    write(tmp_path, {"lists/m.json": manifest({"audio_filepath": "a.wav"})})
    monkeypatch.chdir(tmp_path / "working")
    ds = fl.open("../lists/m.json", root="../root")
    monkeypatch.chdir("/")
    for name, frames in places.items():
        assert len(ds[0]["audio"]) == frames
        (tmp_path / name / "a.wav").unlink()
    with pytest.raises(FileNotFoundError, match=r"line 1.*no a.wav in .*root or .*lists or.*root="):
        ds[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace(b": 2,", b': "2.0",').replace(b"0.5", b"5e-1"),
        lambda text: text.replace(b"\\u00e9", "é".encode()),
        gzip.compress,
    ],
)
def test_manifests_as_people_save_them(path, change):
    path.with_name("other").write_bytes(change(path.read_bytes()))
    for got, clean in zip(fl.open(path.with_name("other")), fl.open(path), strict=True):
        np.testing.assert_equal(got, clean)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"text": "x"}, "no audio_filepath"),
        ({"audio_filepath": 7}, "audio_filepath must be a string"),
        ({"audio_filepath": "a.wav\0"}, "NUL"),
        ({"audio_filepath": "a.wav", "duration": -2}, "duration must be a number"),
        ({"audio_filepath": "a.wav", "duration": "1,5"}, "duration must be a number.*1,5"),
        ({**LINES[0], "channel_selector": 1}, "picks channel 1, but it has 1"),
        ({**LINES[0], "channel_selector": "left"}, "channel_selector must be"),
        ({**LINES[0], "offset": 3}, r"a\.wav: the offset of 3 s lies past"),
        ({**LINES[0], "audio_filepath": "m.json"}, r"m\.json: not .*: it is text"),
        ('{"audio_filepath": "a.wav", "duration": NaN}', "duration must be a number.*NaN"),
        ('{"audio_filepath": "a.wav", "te', "not valid JSON"),
        ('{"audio_filepath": "a.wav"}{"audio_filepath": "a.wav"}', "one on each line"),
        ("a.wav,2.0", "no JSON object"),
    ],
)
def test_a_bad_line_is_named_and_can_be_skipped(path, line, cause):
    write(path.parent, {"m.json": manifest(LINES[0], "", line, LINES[0])})
    ds = fl.open(path.with_name("m.json"), max_duration=60)
    with pytest.raises(fl.DataError, match=rf"m\.json: line 3.*{cause}"):
        ds[1]
    assert valid_rows(fl.Loader(ds, 2, on_error="skip")) == [0, 2]


@pytest.mark.parametrize("text", [json.dumps(LINES), json.dumps(LINES[0], indent=2)])
def test_a_json_document_is_no_manifest(path, text):
    path.write_text(text)
    with pytest.raises(fl.DataError, match=r"train\.json: it is one JSON document"):
        fl.open(path)


def test_the_disk_cache_sees_changed_audio(path):
    assert len(fl.open(path).cache("disk")[0]["audio"]) == 16000
    write(path.parent, {"a.wav": stored(waveform(99), 8000)})
    assert len(fl.open(path).cache("disk")[0]["audio"]) == 99


def test_a_state_survives_a_move_but_not_another_filter(path, tmp_path_factory):
    state = fl.Loader(fl.open(path, min_duration=2.5), 1).state_dict()
    moved = shutil.copytree(path.parent, tmp_path_factory.mktemp("moved") / "set") / path.name
    fl.Loader(fl.open(moved, min_duration=2.5), 1).load_state_dict(state)
    with pytest.raises(fl.Error, match="dataset"):
        fl.Loader(fl.open(moved, max_duration=2), 1).load_state_dict(state)


def test_a_text_in_another_file_is_not_taken_for_none(tmp_path):
    line = {"audio_filepath": "a.wav", "text_filepath": "a.txt"}
    write(tmp_path, {"a.json": manifest(line), "a.wav": stored(waveform(80), 8000)})
    with pytest.raises(fl.DataError, match=r"line 1.*text_filepath is not read"):
        fl.open(tmp_path / "a.json")[0]
