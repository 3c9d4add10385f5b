"""The few mechanical changes that make MQL5 into C++ over `double/language.hpp`."""

import re
from functools import cache

from tests.mql5.source import RESOURCE, TEXT

ARRAY = re.compile(r"\b(?!return\b|else\b)(\w+)\s+(&?)(\w+)\[([^\]]*)\](?:\s*=\s*(\{[^}]*\}))?")
INPUT = re.compile(r"\binput\s+(\w+)\s+(\w+)\s*=([^;]*);")
ENUM = re.compile(r"\benum\s+(\w+)\s*\{([^}]*)\};")
POINTER = re.compile(r"\bC[A-Z]\w+\s*\*\s*(\w+)")
EVENTS = {
    "OnInit": "return OnInit();",
    "OnDeinit": "OnDeinit(argument);",
    "OnTick": "OnTick();",
    "OnTimer": "OnTimer();",
    "OnTester": "return OnTester();",
}


def _array(match):
    kind, reference, name, size, values = match.groups()
    if values:
        return f"Array<{kind}> {name}({values})"
    return f"Fixed<{kind}, {size}> {name}" if size else f"Array<{kind}> {reference}{name}"


def _enum(match):
    names = re.findall(r"(\w+)\s*(?:=[^,]*)?(?:,|$)", match[2].strip())
    cases = "".join(f'case {name}: return u"{name}";' for name in names)
    namer = f'string EnumToString({match[1]} e) {{ switch(e) {{ {cases} }} return u"?"; }}'
    return f"enum {match[1]} : int {{{match[2]}}}; {namer}"


@cache
def rewrite_piece(text, pointers):
    literals = []

    def hide(match):
        if match[0].startswith("/"):
            return "\n" * match[0].count("\n")
        # A C++ \x takes every hex digit that follows, and MQL5's takes four.
        wide = "u" + re.sub(r"(\\\\)|(\\x\w{4})", lambda m: m[1] or f'{m[2]}" u"', match[0])
        literals.append(f"string({wide})" if match[0].startswith('"') else wide)
        return f"@{len(literals) - 1}@"

    code = RESOURCE.sub(r"uchar \2_stored[]; const uchar &\2[] = \2_stored;", text)
    code = TEXT.sub(hide, re.sub(r"(?m)^#property.*", "", code))
    code = re.sub(r"\blong\b", "int64", code)
    code = re.sub(r"([/%])(?!=)", r"\1 Checked() \1", code)
    code = ARRAY.sub(_array, code)
    code = INPUT.sub(r"\1 \2_stored =\3; const \1 &\2 = \2_stored;", code)
    code = re.sub(
        r"\b(\w+)\.(?=\w)", lambda m: f"live({m[1]})." if m[1] in pointers else m[0], code
    )
    code = ENUM.sub(_enum, code)
    return re.sub(r"@(\d+)@", lambda match: literals[int(match[1])], code)


def to_cpp(source):
    """One translation unit, less the prelude. Its line numbers are the MQL5's."""
    whole = TEXT.sub("", "\n".join(text for _, _, text in source.pieces))
    pointers = frozenset(POINTER.findall(whole))
    parts = [
        f'#line {line} "{path.name}"\n{rewrite_piece(text, pointers)}'
        for path, line, text in source.pieces
    ]
    loads = [f'load_input(u"{name}", {name}_stored);' for _, name, _ in INPUT.findall(whole)]
    loads += [f'load_resource(u"{name}", {name}_stored);' for name in source.resources]
    events = {"load": " ".join(loads)}
    events |= {
        name: call for name, call in EVENTS.items() if re.search(rf"(?m)^\w+ {name}\(", whole)
    }
    parts += [f"EVENT({name}, {call})" for name, call in events.items()]
    return "\n".join(parts) + "\n"
