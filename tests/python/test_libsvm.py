"""The `libsvm` reader's columns and queries, against scikit-learn."""

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import feedline as fl
from support import write


def test_columns_count_from_one_unless_the_user_says_otherwise(tmp_path):
    write(tmp_path, {"train.svm": b"1 1:5 2:6\n# note\n0 0:7 2:8\n", "test.svm": b"1 1:5 2:6\n"})
    for paths in (tmp_path / "train.svm", [tmp_path / "test.svm", tmp_path / "train.svm"]):
        with pytest.raises(fl.DataError, match=r"train\.svm: line 3 .*column 0.*zero_based=True"):
            fl.open(paths)
    assert fl.open(tmp_path / "test.svm").column("data").tolist() == [[5, 6]]
    for name in ("train.svm", "test.svm"):
        assert fl.open(tmp_path / name, zero_based=True)[0]["data"].tolist() == [0, 5, 6]


def test_qid_is_a_field(tmp_path):
    path = str(tmp_path / "a.svm")
    dump_svmlight_file(np.eye(3), [2, 0, 1], path, zero_based=False, query_id=[7, 7, 2**40])
    matrix, labels, queries = load_svmlight_file(path, query_id=True)
    (batch,) = fl.Loader(fl.open(path), 3)
    np.testing.assert_equal(
        dict(batch), {"data": matrix.toarray(), "label": labels, "qid": queries}
    )


@pytest.mark.parametrize(("line", "cause"), [("0 1:1", "no qid"), ("0 qid:x 1:1", "no integer")])
def test_a_line_without_a_valid_qid_is_bad(tmp_path, line, cause):
    write(tmp_path, {"a.svm": f"1 qid:1 1:1\n{line}\n".encode()})
    with pytest.raises(fl.DataError, match=f"line 2 .*{cause}"):
        fl.open(tmp_path / "a.svm")[1]
