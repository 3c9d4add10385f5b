import os

import pytest

from tests.command import sacmt5


def test_the_runs_config_repeats_it_in_another_process_without_noise(
    trained_run, trained_bars_file, tmp_path
):
    config = trained_run.folder / "config.toml"
    done = sacmt5("train", trained_bars_file, "--config", config, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    [folder] = (tmp_path / "models").iterdir()
    assert (folder / "positions.csv").read_bytes() == (config.parent / "positions.csv").read_bytes()
    assert trained_run.summary.models_sha256 in (folder / "summary.json").read_text("utf-8")
    for shown in ("Verdict", "Sharpe", "[1, 3012]", folder.name):
        assert shown in done.stdout
    assert all(line.endswith(" ...") for line in done.stderr.splitlines()), done.stderr
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "missing.csv"),
        (["{bars}", "--to", "2015-02-01"], "Widen --from and --to"),
        (["{bars}", "--max-lots", "-1"], "rules.max_lots"),
    ],
)
def test_a_mistake_gets_a_short_message_and_writes_nothing(
    trained_bars_file, tmp_path, arguments, message
):
    done = sacmt5("train", *(a.format(bars=trained_bars_file) for a in arguments), cwd=tmp_path)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "unwanted"), [(["--help"], "pandas"), (["inspect", "{bars}"], "tensorflow")]
)
def test_light_commands_stay_light(trained_bars_file, arguments, unwanted):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = sacmt5(*(a.format(bars=trained_bars_file) for a in arguments), env=environment)
    assert done.returncode == 0
    assert "typer" in done.stderr
    assert unwanted not in done.stderr
    assert "llvmlite" not in done.stderr  # Numba's compiler.
