import errno
import os
import subprocess
import sys

import pytest

from sacmt5.errors import UserError
from sacmt5.files import new_folder, write_whole
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train

# Dies with no clean-up, as a kill would, at the nth call of one function.
DYING = """
import os, pkgutil, sys
from unittest import mock
from sacmt5.cli.main import main
from sacmt5.sac import checkpoint

checkpoint.SECONDS_BETWEEN_SAVES = 0
target, nth = sys.argv.pop(1), int(sys.argv.pop(1))
real, calls = pkgutil.resolve_name(target), []

def dying(*args, **kwargs):
    calls.append(1)
    return os._exit(9) if len(calls) == nth else real(*args, **kwargs)

mock.patch(target, dying).start()
main()
"""


@pytest.mark.parametrize(
    ("moment", "nth", "calls_left"),
    [
        ("sacmt5.sac.learner.Learner.learn", 2, 3),
        pytest.param("sacmt5.sac.learner.Learner.learn", 4, 1, marks=pytest.mark.slow),
        pytest.param("os.fsync", 2, 3, marks=pytest.mark.slow),
        pytest.param("sacmt5.export.convert.require_agreement", 2, 0, marks=pytest.mark.slow),
        ("sacmt5.runs.results.write_report", 1, 0),
    ],
)
def test_a_killed_training_leaves_no_run_and_resumes_to_the_same_result(
    trained_run, trained_bars_file, tmp_path, monkeypatch, moment, nth, calls_left
):
    monkeypatch.setenv("SACMT5_HOME", str(tmp_path / "home"))
    config, out = trained_run.folder / "config.toml", tmp_path / "runs" / "run"
    arguments = [moment, str(nth), "train", trained_bars_file, "--config", config, "--out", out]
    assert subprocess.run([sys.executable, "-c", DYING, *arguments], check=False).returncode == 9
    assert not out.exists()
    assert not list(tmp_path.rglob("summary.json"))

    calls = []
    progress = lambda stage, done=0, total=None: total and "Fold" in stage and calls.append(done)  # noqa: E731
    resumed = train(trained_bars_file, out, load_settings(config=config), progress=progress)
    assert len(calls) == calls_left  # Of two for the first fold, and one for each later.
    assert resumed.summary.models_sha256 == trained_run.summary.models_sha256
    assert resumed.summary.test == trained_run.summary.test
    assert not list((tmp_path / "home").rglob("*.npz"))


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_ctrl_c_or_a_full_disk_leaves_nothing_behind(tmp_path, fault):
    def fail(_):
        raise fault

    write_whole(tmp_path / "old", b"old")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        with pytest.raises(type(fault)):
            write_whole(tmp_path / "old", b"new")
        with pytest.raises(type(fault)), new_folder(tmp_path / "run") as draft:
            write_whole(draft / "summary.json", b"{}")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("old", b"old")]


def test_of_two_commands_with_one_folder_the_first_to_finish_keeps_it(tmp_path):
    with pytest.raises(UserError, match="already exists"), new_folder(tmp_path / "run") as slow:
        (slow / "who").write_text("slow")
        with new_folder(tmp_path / "run") as fast:
            (fast / "who").write_text("fast")
    assert [path.read_text() for path in tmp_path.rglob("who")] == ["fast"]
