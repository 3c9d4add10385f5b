"""Mechanical changes to the MQL5, one line at a time: an operator, a constant or a statement."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from sacmt5.export.expert import expert_path
from tests.mql5.source import TEXT

SOURCES = Path(__file__).parents[2] / "mql5" / "sacmt5" / "expert"
PAIRS = ("== !=", "< <=", "> >=", "&& ||", "+ -", "* /", "+= -=", "true false", "MathMax MathMin")
SWAPS = {a: b for pair in map(str.split, PAIRS) for a, b in (pair, pair[::-1])} | {"!": ""}
OPERATOR = re.compile(
    r"(?<= )(?:[=!<>+-]=|&&|\|\||[<>+*/-])(?= |$)|\b(?:true|false|MathMax|MathMin)\b|!(?=[\w(])"
)
NUMBER = re.compile(r"(?<![\w.-])\d+(?:\.\d+)?(?![\w.])")
STATEMENT = re.compile(r" +(?:[\w.\[\]+]+(?: [+-]?= .*|\(.*\)|\+\+|--)|return|continue|break);")
"""An assignment, a call or a jump that is all on one line."""


@dataclass(frozen=True)
class Mutant:
    file: str
    """Under `SOURCES`."""
    line: int
    right: str
    wrong: str

    def __str__(self):
        return f"{Path(self.file).stem}: {self.right.strip()} => {self.wrong.strip()}"

    def apply(self, path):
        lines = path.read_text("ascii").split("\n")
        lines[self.line] = self.wrong
        path.write_text("\n".join(lines), "ascii")

    def plant(self, tree, name):
        """In an exported tree, as a `Fault` is."""
        folder, file = self.file.split("/")
        expert = expert_path(name, "wizard" if file == "Wizard.mq5" else "target")
        self.apply(tree / (expert if folder == "Experts" else f"Include/sacmt5/{file}"))


def _changes(line):
    line = re.sub(r"\s*//.*", "", line)
    code = TEXT.sub(lambda text: "'" * len(text[0]), line)
    if code.startswith("#") and not code.startswith("#define"):
        return
    for found in OPERATOR.finditer(code):
        yield line, line[: found.start()] + SWAPS[found[0]] + line[found.end() :]
    for found in NUMBER.finditer(code):
        larger = float(found[0]) + 1 if "." in found[0] else int(found[0]) + 1
        yield line, line[: found.start()] + str(larger) + line[found.end() :]
    if STATEMENT.fullmatch(code) and code.count("(") == code.count(")"):
        yield line, "{}"


def mutants(seed):
    """All of them, shuffled by their text, so that an edit elsewhere leaves a sample as it is."""
    found = [
        Mutant(path.relative_to(SOURCES).as_posix(), number, right, wrong)
        for path in sorted(SOURCES.glob("[EI]*/*.mq[5h]"))
        for number, line in enumerate(path.read_text("ascii").split("\n"))
        for right, wrong in _changes(line)
    ]
    repeats = {}
    for mutant in found:
        repeats.setdefault(str(mutant), []).append(mutant)
    ranks = {
        mutant: hashlib.sha256(f"{seed} {count} {text}".encode()).digest()
        for text, alike in repeats.items()
        for count, mutant in enumerate(alike)
    }
    return sorted(found, key=ranks.get)
