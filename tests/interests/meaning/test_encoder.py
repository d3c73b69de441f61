import shutil

import numpy as np
import pytest
from huggingface_hub import constants

from interest_tasks.errors import UserError
from interest_tasks.interests.meaning.encoder import load
from interest_tasks.settings.interests import DEFAULT_ENCODER
from interest_tasks.storage.workspace import Workspace


@pytest.fixture
def ws(tmp_path):
    return Workspace.create(tmp_path / "workspace")


@pytest.fixture
def offline(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty-cache"))


def test_texts_that_mean_the_same_are_close(encoder):
    dog, puppy, mortgage = encoder.encode(["dog", "puppy", "mortgage"])
    assert dog @ dog == pytest.approx(1)
    assert dog @ puppy > 0.7 > 0.4 > dog @ mortgage


def test_a_texts_vector_does_not_depend_on_the_others(encoder):
    texts = ["red shoes", "blue whale", "", "word " * 5000]
    assert np.array_equal(encoder.encode(texts), np.vstack([encoder.encode([text]) for text in texts]))
    assert encoder.encode([]).shape == (0, 384)


def test_it_does_not_know_foreign_or_made_up_words(encoder):
    words = ["tv", "gardening", "snowboarder", "gießkanne", "xqzvkj", "รองเท้า"]
    assert encoder.knows(words).tolist() == [True, True, True, False, False, False]


def test_a_folder_is_copied_once_and_then_needed_no_more(encoder, ws, tmp_path, offline):
    folder = shutil.copytree(encoder.model.parent, tmp_path / "mine")
    load(ws, str(folder))
    shutil.rmtree(folder)
    assert np.array_equal(load(ws, str(folder)).encode(["dog"]), encoder.encode(["dog"]))


def test_with_no_network_the_default_is_done_without_and_another_is_an_error(ws, offline, caplog):
    assert load(ws, DEFAULT_ENCODER) is None
    assert "could not be fetched" in caplog.text
    for name in ("someone/another-model", "/no/such/folder"):
        with pytest.raises(UserError, match="is not a folder, and could not be fetched"):
            load(ws, name)


def test_a_folder_with_no_model_or_a_broken_one_is_refused(encoder, ws, tmp_path):
    shutil.copy(encoder.tokenizer, tmp_path)
    with pytest.raises(UserError, match=r"has no .*model\.onnx"):
        load(ws, str(tmp_path))
    (tmp_path / "model.onnx").write_text("not a model")
    with pytest.raises(UserError, match="no sentence encoder"):
        load(ws, str(tmp_path))
    assert ws.manifests() == []
