import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sacmt5.errors import UserError
from sacmt5.history.timeframes import D1, H1, M5
from sacmt5.inputs.language.parser import parse
from sacmt5.inputs.language.words import CALENDAR, FUNCTIONS, PRICES


def parsed(text, timeframe=H1):
    return parse(text, timeframe, traded="EURUSD.m", others=["XAUUSD", "BRK.B"])


@pytest.mark.parametrize(
    ("text", "windows"),
    [
        ("hour < 8", {}),
        # Seven hours are spare, to look past the rollover.
        ("lag(sma(close, 5 * 24), 3)", {(None, "H1"): 120 + 3 + 7}),
        ("EURUSD.close / sma(D1.close, 200)", {(None, "H1"): 8, (None, "D1"): 200}),
        ("GOLD.D1.close + BRK_B.H4.low", {("XAUUSD", "D1"): 1, ("BRK.B", "H4"): 1}),
        ("rsi(D1.close, 14)", {(None, "D1"): 141}),
        ("ema(D1.close, 200)", {(None, "D1"): 252}),
        ("move(D1.close, 5)", {(None, "D1"): 6}),
    ],
)
def test_windows_are_the_bars_that_it_reads(text, windows):
    assert parsed(text).windows == windows


def test_a_bare_price_is_of_the_decisions_timeframe():
    assert parsed("sma(close, 3)", D1).windows == {(None, "D1"): 3}
    assert parsed("sma(close, 3)", M5).windows == {(None, "M5"): 3 + 7 * 12}


@pytest.mark.parametrize(
    ("text", "place", "advice"),
    [
        ("1 + rsii(close, 14)", "rsii", "nearest is rsi(x, n)"),
        ("SMA(close, 14)", "SMA", "nearest is sma(x, n)"),
        ("sma(clsoe, 14)", "clsoe", "nearest is close"),
        ("sqrt(close)", "sqrt", "x ** 0.5"),
        ("volume", "volume", "only each bar's prices"),
        ("rsi(14)", "rsi(14)", "rsi(x, n)"),
        ("atr(close, 14)", "atr(close, 14)", "atr(n)"),
        ("sma + 1", "sma", "sma(x, n)"),
        ("sma(close, n=3)", "n=3", "without the arguments' names"),
        ("close.shift(1)", "close.shift", "lag(x, n)"),
        ("close[1]", "close[1]", "lag(x, n)"),
        ("lag(close, -1)", "-1", "closed bars only"),
        ("sma(close, 2.5)", "2.5", "whole number"),
        ("sma(close, 0)", "0", "whole number"),
        ("sma(close, hour)", "hour", "whole number"),
        ("sma(close, 1 / 0)", "1 / 0", "whole number"),
        ("sma(close, 10 ** 9)", "10 ** 9", "whole number"),
        ("sma(close, 4800)", "4800", "sma(D1.close, n)"),
        ("sma(D1.close, 300)", "300", "limit is 260"),
        ("lag(sma(D1.close, 200), 100)", "lag(sma(D1.close, 200), 100)", "300 D1 bars"),
        ("sma(day_of_month, 3)", "day_of_month", "outside sma"),
        ("DXY.close", "DXY", "--with"),
        ("XAUSD.close", "XAUSD", "nearest is XAUUSD"),
        ("W1.close", "W1", "H1, H4, D1"),
        ("M15.close", "M15", "--timeframe M15"),
        ("D1", "D1", "D1.close"),
        ("(hour > 1) & (hour < 5)", "(hour > 1) & (hour < 5)", "`and`"),
        ("sma(close, 3", "(", "never closed"),
        ("hour = 3", "=", "=="),
        ("close \N{MINUS SIGN} open", "?", "retype"),
        ("close # open", "#", "Remove"),
        ("1e999", "1e999", "at most"),
        ("'close'", "'close'", "can't be used"),
        ("print(close)", "print", "no function print"),
        ("close.__class__", "close.__class__", "no series __class__"),
        ("(lambda: 1)()", "(lambda: 1)()", "can't be used"),
        ("[x for x in close]", "[x for x in close]", "can't be used"),
    ],
)
def test_a_fault_is_pointed_at_and_has_its_fix(text, place, advice):
    with pytest.raises(UserError) as error:
        parsed(text)
    message, shown, carets = str(error.value).splitlines()
    assert advice in message
    assert shown[slice(*re.search(r"\^+", carets).span())] == place


def test_the_place_is_shown_in_a_long_text_of_several_lines():
    with pytest.raises(UserError, match="at character 401") as error:
        parsed("123456789 * close +\n  " * 20 + "clse")
    _, shown, carets = str(error.value).splitlines()
    assert shown[carets.index("^") :] == "clse"


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("", "empty"),
        ("1+" * 5000 + "1", "1,000"),
        ("-" * 990 + "1", "deep"),
        ("1+" * 400 + "1", "deep"),
        ("(" * 400 + "1" + ")" * 400, "nested"),
        ("sma(close, " + "-" * 900 + "1)", "whole number"),
        ("sma(close, " + "9" * 900 + ")", "limit"),
    ],
    ids=range(7),
)
def test_size_is_bounded(text, limit):
    with pytest.raises(UserError, match=limit):
        parsed(text)


PIECES = [*FUNCTIONS, *PRICES, *CALENDAR, *"(),.+-*/%<=[]:'\\ \0", "D1", "GOLD", "3", "if", "not"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_is_parsed_or_refused_in_words(text):
    try:
        assert parsed(text).text == " ".join(text.split())
    except UserError as error:
        assert str(error).startswith("The expression")


def test_parsing_needs_no_tensorflow():
    code = "import sys, sacmt5.inputs.language.parser; sys.exit('tensorflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
