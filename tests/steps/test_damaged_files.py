import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from sacmt5.errors import UserError
from sacmt5.files import new_folder, write_whole
from sacmt5.runs.weights import read_weights
from sacmt5.steps.run_folder import SUMMARY, WEIGHTS, Run, open_run
from sacmt5.steps.settings import load_settings

REFERENCE = Path(__file__).parents[2] / "models/reference"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("symbol", ["EURUSD€", "Café", "Золото"])
def test_a_config_is_utf_8(symbol, encoding, tmp_path):
    (tmp_path / "a.toml").write_text(f'symbol = "{symbol}"', encoding)
    assert load_settings(config=tmp_path / "a.toml").symbol == symbol


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('symbol = "EURUSD€"'.encode("cp1252"), "not UTF-8"),
        ("seed = 1".encode("utf-16"), "not UTF-8"),
        (b"seed = " + b"9" * 5000, "not valid TOML"),
        (b"seed = " + b"[" * 5000 + b"]" * 5000, "nests"),
        (b"seed = " + b"{a=" * 5000 + b"1" + b"}" * 5000, "nests"),
        (b"seed" + b".a" * 1100 + b" = 1", "nests"),
    ],
    ids=["cp1252", "utf-16", "long number", "lists", "tables", "dotted key"],
)
def test_a_config_that_cannot_be_read_is_refused(content, message, tmp_path):
    (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(UserError, match=message):
        load_settings(config=tmp_path / "a.toml")


@pytest.mark.parametrize("depth", [500, 100_000])
@pytest.mark.parametrize("key", ["format", "name", "symbols"])
def test_a_deeply_nested_summary_is_refused(key, depth, tmp_path):
    summary = json.dumps(json.loads((REFERENCE / SUMMARY).read_bytes()) | {key: "HERE"})
    (tmp_path / SUMMARY).write_text(summary.replace('"HERE"', "[" * depth + "]" * depth))
    with pytest.raises(UserError, match="damaged"):
        open_run(tmp_path)


def saved(save, *arrays, **named):
    content = io.BytesIO()
    save(content, *arrays, **named)
    return content.getvalue()


def damaged_weights():
    whole = (REFERENCE / WEIGHTS).read_bytes()
    with np.load(REFERENCE / WEIGHTS) as stored:
        arrays = dict(stored)
    yield from (b"", b"text", whole[:100], whole[:-1], saved(np.save, arrays["size"]))
    directory = whole.index(b"PK\1\2")
    # The first file's packed bytes, and its zip version, password flag and method.
    for at in (70, directory + 6, directory + 8, directory + 10):
        yield whole[:at] + b"\xff" + whole[at + 1 :]
    for header in (
        b"{'descr': '<f4', (",
        b"{'descr':'<f4','fortran_order':False,'shape':(2**60,)}",
    ):
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("size.npy", b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header)
        yield content.getvalue()
    rows, answers = arrays["check_rows"], arrays["check_answers"]
    for change in (
        {"size": [1, 2]},
        {"kind": "other"},
        {"actor/0": 1},
        {"actor/0": np.array([None])},
        {"check_rows": rows[:, :5]},
        {"check_rows": rows.astype(str)},
        {"check_rows": rows[:0], "check_answers": answers[:0], "size": 0.01},
        {"check_rows": rows * np.nan, "check_answers": answers * np.nan},
    ):
        yield saved(np.savez, **arrays | change)


def test_damaged_weights_are_refused(tmp_path):
    run = Run(tmp_path, open_run(REFERENCE).summary)
    shutil.copy(REFERENCE / WEIGHTS, tmp_path)
    read_weights(run)
    for content in damaged_weights():
        (tmp_path / WEIGHTS).write_bytes(content)
        with pytest.raises(UserError, match="damaged"):
            read_weights(run)


WRITING = """
import os, pathlib, sys
from sacmt5.files import new_folder, write_whole

os.fsync = lambda _: (print(flush=True), input())
with new_folder(pathlib.Path(sys.argv[1], "first")):
    write_whole(pathlib.Path(sys.argv[1], "file"), b"")
"""


def test_a_rerun_clears_the_drafts_of_a_killed_command_but_not_of_a_running_one(tmp_path):
    (tmp_path / ".mine.draft").touch()
    command = [sys.executable, "-c", WRITING, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        drafts = set(tmp_path.glob(".*.*.draft"))
        write_whole(tmp_path / "file", b"")
        assert len(drafts) == 2
        assert set(tmp_path.glob(".*.*.draft")) == drafts
        other.kill()
    with new_folder(tmp_path / "second"):
        pass
    assert {path.name for path in tmp_path.iterdir()} == {".mine.draft", "file", "second"}
