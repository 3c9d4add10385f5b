"""The share of mechanical changes to the MQL5 that the other tests catch. `-s` shows each."""

import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.mql5.desk import Desk
from tests.mql5.mutants import SOURCES, mutants
from tests.mql5.source import CompileError

SEED, SAMPLE, FEWEST_CAUGHT = 0, 100, 90
HERE = Path(__file__).parent
LIKELIEST = {
    "orders": "Terms Book Broker Stops Wizard Deals Outcome",
    "safety": "Guard Limits Leg Options Trader Target Lock Memory Panel Run Outcome",
    "prop": "News Alerts Limits Deals",
    "migration": "Replay Deals Limits",
    "sizing": "Sizing FullLots",
    "basket": "Names Trader Leg Rate",
    "basket_parity": "Rate",
    "signal": "SignalSAC Wizard",
    "policy": "Models Policy Row Clock Network Run Watchdog",
    "other_symbols": "Others Feed Series",
    "timeframes": "Feed Series Schedule",
    "no_critics": "",
    "journal": "Journal Windows Options Leg",
    "format1": "Memory",
    "tree": "",
    "planted_faults": "",
    "trouble": "",
    "parity": "",
    "reconcile": "Journal",
}
"""Each file of tests, with the sources for which it goes first."""
BEHAVIOUR_ONLY = "not shipped_source and (last_guard or not planted_faults)"
"""The tests left out read the source's text, so they would catch a change that does nothing."""


def compiles(mutant, folder):
    """One that doesn't shows nothing about the tests. They find the build in the cache."""
    is_wizards = Path(mutant.file).stem in ("Wizard", "SignalSAC", "FullLots")
    try:
        Desk(folder, mutant).build("wizard" if is_wizards else "target")
    except CompileError:
        return False
    return True


def is_caught(mutant, folder):
    """The tests export from a copy of the sources, which comes first in the namespace package."""
    copy = shutil.copytree(SOURCES, folder / "sacmt5" / "expert", dirs_exist_ok=True)
    stem = ""
    if mutant:
        mutant.apply(copy / mutant.file)
        stem = Path(mutant.file).stem
    order = sorted(LIKELIEST, key=lambda name: stem not in LIKELIEST[name].split())
    options = ["-n0", "-xq", "-k", BEHAVIOUR_ONLY, f"--basetemp={folder / 'tmp'}"]
    endless_loop = ["-o", "faulthandler_timeout=120", "-o", "faulthandler_exit_on_timeout=true"]
    files = [HERE / f"test_{name}.py" for name in order]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *options, *endless_loop, *files],
        env=os.environ | {"PYTHONPATH": str(folder)},
        capture_output=True,
        check=False,
    )
    assert done.returncode <= 1, done.stdout  # Above that, pytest itself failed.
    return done.returncode != 0


@pytest.mark.slow
def test_nine_mutants_in_ten_are_caught(tmp_path):
    assert not is_caught(None, tmp_path)
    built = (mutant for mutant in mutants(SEED) if compiles(mutant, tmp_path / "desk"))
    survivors = []
    for mutant in itertools.islice(built, SAMPLE):
        caught = is_caught(mutant, tmp_path)
        print("caught  " if caught else "SURVIVED", mutant.line + 1, mutant, flush=True)
        survivors += [] if caught else [str(mutant)]
    assert SAMPLE - len(survivors) >= FEWEST_CAUGHT, "\n".join(survivors)
