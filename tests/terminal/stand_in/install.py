"""A stand-in MetaTrader 5 install in a Wine prefix, with a stand-in `wine` to start it."""

import json
import subprocess
import sys
from pathlib import Path, PureWindowsPath

ROOT = Path(__file__).parents[3]
PROGRAM = """import sys
sys.path.insert(0, {root!r})
from tests.terminal.stand_in import programs
programs.{name}(__file__, sys.argv[1:])
"""


def write_wine(folder):
    folder.mkdir()
    (folder / "wine").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (folder / "wine").chmod(0o755)


class Install:
    def __init__(self, prefix, name="MetaTrader 5", *, portable=False, parent="Program Files"):
        self.folder = prefix / "drive_c" / parent / name
        profile = prefix / "drive_c/users/Zoë Ng/AppData/Roaming/MetaQuotes/Terminal"
        self.data = self.folder if portable else profile / name.encode().hex().upper()[-32:]
        self.common_files = profile / "Common" / "Files"
        for folder in (self.folder, self.data / "MQL5" / "Experts", self.common_files):
            folder.mkdir(parents=True, exist_ok=True)
        if not portable:
            origin = str(PureWindowsPath("C:/", parent, name))
            (self.data / "origin.txt").write_text(origin, encoding="utf-16")
        for file, program in (("terminal64.exe", "terminal"), ("MetaEditor64.exe", "editor")):
            (self.folder / file).write_text(PROGRAM.format(root=str(ROOT), name=program))
        self.process, self._state = None, {}
        self.behave(data=str(self.data), common_files=str(self.common_files))

    def behave(self, **state):
        """Set `editor` or `tester` to the name of a fault in `programs`."""
        self._state |= state
        (self.folder / "stand_in.json").write_text(json.dumps(self._state))

    def keep_history_of(self, *symbols):
        for symbol in symbols:
            (self.data / "bases" / "Broker-Demo" / "history" / symbol).mkdir(parents=True)

    def open(self):
        """As the user does, or `initialize`."""
        command = [sys.executable, self.folder / "terminal64.exe"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE)
        with self.process.stdout as output:
            output.readline()

    def is_open(self):
        return self.process is not None and self.process.poll() is None

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def launches(self):
        """The arguments of each start of either program."""
        calls = self.folder / "launches.jsonl"
        return [json.loads(line) for line in calls.open()] if calls.exists() else []
