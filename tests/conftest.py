from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test reads or writes the user's own ledger."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SACMT5_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def shared():
    """Real files that belong to others, and so are kept outside the project."""
    if not SHARED.is_dir():
        pytest.skip("the folder of real data is not beside this checkout")
    return SHARED


@pytest.fixture(scope="session")
def trained_bars_file(tmp_path_factory):
    from sacmt5.history.load import write_bars
    from sacmt5.market.simulated import simulate_bars

    path = tmp_path_factory.mktemp("bars") / "EURUSD_H1.csv"
    write_bars(simulate_bars(years=2, seed=1).bars, path)
    return path


@pytest.fixture(scope="session")
def longer_bars(trained_bars_file):
    """Those bars, and three months more."""
    from sacmt5.history.load import load_history
    from sacmt5.market.simulated import simulate_bars

    old, more = load_history(trained_bars_file).bars, simulate_bars(years=0.25, seed=2).bars
    level = old.close[-1] / more.open[0]
    later = {
        name: (getattr(more, name) * level).round(5) for name in ("open", "high", "low", "close")
    }
    later |= {"time": more.time + np.timedelta64(104, "W"), "spread_points": more.spread_points}
    return replace(old, **{name: np.r_[getattr(old, name), x] for name, x in later.items()})


@pytest.fixture(scope="session")
def trained_run(private_home, trained_bars_file, tmp_path_factory):
    """A run that trades, in two folds. Copy its folder before changing anything in it."""
    from sacmt5.steps.settings import load_settings
    from sacmt5.steps.train import train

    settings = load_settings("quick", walk_forward=2, agent={"shrink": False})
    return train(trained_bars_file, tmp_path_factory.mktemp("run"), settings)
