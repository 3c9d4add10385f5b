"""What the stand-in MetaEditor and terminal do when they are started, faults included."""

import configparser
import fcntl
import json
import sys
import time
from pathlib import Path, PureWindowsPath

from tests.terminal.stand_in.report import report_html

OPEN_SECONDS = 120


def _begin(program, arguments):
    install = Path(program).parent
    with (install / "launches.jsonl").open("a") as launches:
        print(json.dumps([Path(program).name, *arguments]), file=launches)
    state = json.loads((install / "stand_in.json").read_text())
    data = Path(state["data"])
    # Under Wine an argument with a space or a quote is lost, and nothing says so.
    if any(mark in argument for argument in arguments for mark in ' "'):
        sys.exit(0)
    if arguments and ("/portable" in arguments) != (data == install):
        sys.exit(0)  # It would be looking in another data folder.
    switches = dict(argument[1:].partition(":")[::2] for argument in arguments)
    return state, data, {name: _path(value) for name, value in switches.items()}


def _path(text):
    return Path(PureWindowsPath(text).as_posix())


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\xff\xfe" + text.replace("\n", "\r\n").encode("utf-16-le"))


def editor(program, arguments):
    state, _, switches = _begin(program, arguments)
    fault, source = state.get("editor"), switches["compile"]
    binary, shown = source.with_suffix(".ex5"), PureWindowsPath(source)
    if fault == "hangs":
        time.sleep(OPEN_SECONDS)
    if fault == "silent" or not source.is_file():
        sys.exit(0)
    lines = ["", "", f"{shown} : information: compiling {shown}"]
    errors = 10 if fault == "errors" else 0
    lines += [f"{shown}({26 + n},4) : error 256: undeclared identifier" for n in range(errors)]
    warnings = int(fault == "warns")
    lines += [f"{shown}(9,11) : warning 43: possible loss of data"] * warnings
    if fault != "unfinished":
        lines.append(f"Result: {errors} errors, {warnings} warnings, 918 ms elapsed")
    _write(switches["log"], "\n".join(lines) + "\n")
    if not errors and fault != "writes elsewhere" and not binary.exists():
        binary.write_bytes(b"EX5" + source.read_bytes())
    sys.exit(0 if errors else 1)


def terminal(program, arguments):
    state, data, switches = _begin(program, arguments)
    lock = (data / "open.lock").open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(0)  # Two can't run from one folder: no test, no report, no log line.
    fault = state.get("tester")
    if "config" not in switches or fault == "hangs":
        print("open", flush=True)
        time.sleep(OPEN_SECONDS)
        return
    if fault == "no account":
        line = "Tester\ttester not started because the account is not specified\n"
        _write(data / "logs" / "20250101.log", line)
        return

    ini = configparser.ConfigParser(interpolation=None)
    ini.optionxform = str
    ini.read(switches["config"], encoding="utf-16")
    keys = dict(ini["Tester"]) | state.get("ini_overrides", {})
    expert = data / "MQL5" / "Experts" / _path(keys["Expert"]).with_suffix(".ex5")
    if not expert.is_file():
        return
    given = (data / "MQL5/Profiles/Tester" / keys["ExpertParameters"]).read_text(encoding="utf-16")
    given = dict(line.split("=", 1) for line in given.splitlines() if not line.startswith(";"))
    inputs = state.get("last_used_inputs", {}) | given | state.get("input_overrides", {})

    deals = state.get("deals", [])
    if state.get("market"):
        from tests.terminal.stand_in.trading import trade

        if (deals := trade(state, expert, keys, inputs)) is None:
            line = f"Tester\tsymbol {keys['Symbol']} not exist\n"
            _write(data / "logs" / "20250101.log", line)
            return
    page = report_html(expert.stem, keys, inputs, deals)
    folder = Path(program).parent if fault == "reports to install folder" else data
    _write(folder / f"{keys['Report']}.htm", page[: len(page) // 2] if fault == "cut" else page)
    (folder / f"{keys['Report']}.png").write_bytes(b"\x89PNG")
    if fault == "lingers" or keys.get("ShutdownTerminal") != "1":
        time.sleep(OPEN_SECONDS)
