from dataclasses import replace

import pytest

from sacmt5.errors import UserError
from sacmt5.history.load import load_history
from sacmt5.steps.settings import Settings, load_settings
from tests.markets import EURUSD, experiment_of


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_override_beats_the_file_which_beats_the_preset(tmp_path, encoding):
    config = tmp_path / "mine.toml"
    config.write_text("seed = 3\r\n[sac]\r\nupdates = 50\r\ngamma = 0.5\r\n", encoding, newline="")
    settings = load_settings("quick", config, sac={"gamma": 0.7}, seed=None)
    assert (settings.seed, settings.sac.updates, settings.sac.gamma) == (3, 50, 0.7)
    assert settings.sac.batch_size == 128


def test_settings_survive_being_written_and_read(tmp_path):
    settings = load_settings(
        "article", symbol='EUR"\\é', to_date="2024-12-12", contract={"point": 1e-3}
    )
    (tmp_path / "config.toml").write_text(settings.to_toml(), "utf-8")
    assert load_settings(config=tmp_path / "config.toml") == settings


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"sac": {"gama": 0.5}}, r"no setting sac\.gama"),
        ({"sac": {"gamma": 1.5}}, r"sac\.gamma can't be 1\.5"),
        ({"rules": {"max_lots": float("nan")}}, r"rules\.max_lots"),
        ({"rules": {"max_lots": 1e300}}, r"rules\.max_lots can't be 1e\+300"),
        ({"rules": {"stop_pause_hours": 10**20}}, r"rules\.stop_pause_hours .* 1000000"),
        ({"costs": 3}, "costs can't be 3"),
        ({"seed": -1}, "seed can't be -1"),
    ],
)
def test_an_unknown_or_out_of_range_setting_is_refused_by_name(overrides, message):
    with pytest.raises(UserError, match=message):
        Settings().changed(**overrides)


def test_an_unknown_preset_or_broken_file_is_explained(tmp_path):
    with pytest.raises(UserError, match="Use article or prop or quick"):
        load_settings("fast")
    (tmp_path / "a.toml").write_text("seed = = 1")
    with pytest.raises(UserError, match="line 1"):
        load_settings(config=tmp_path / "a.toml")


def test_an_old_runs_config_does_not_pin_the_old_swap_or_hide_new_bars(
    trained_run, trained_bars_file
):
    pulled = EURUSD.model_copy(update={"swap_long_points_per_night": -9.0})
    history = replace(load_history(trained_bars_file), known_contract=pulled)
    settings = load_settings(config=trained_run.folder / "config.toml", to_date="2016-12-29")
    experiment = experiment_of(history, settings)
    assert experiment.markets[0].costs.swap_long_points_per_night == -9
    assert "The 24 bars after 2016-12-29 were left out." in experiment.notes
