import numpy as np
import pytest
import tf2onnx
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from sacmt5.backend import ops, tf
from sacmt5.errors import UserError
from sacmt5.export.checks import OPERATORS, OPSET
from sacmt5.export.probes import probe_rows
from sacmt5.export.runtime import Model
from sacmt5.history.timeframes import H1
from sacmt5.inputs.language import words
from sacmt5.inputs.language.scope import Scope
from sacmt5.inputs.measures import windows_of
from sacmt5.inputs.spec import InputSpec
from sacmt5.market.dips import ROLLOVER_HOURS
from tests.inputs.values import BARS, GOLD, parsed, values
from tests.markets import changed_from

FEEDS = st.sampled_from(["", "", "", "D1.", "H4.", "GOLD.", "GOLD.D1."])
N = st.sampled_from([1, 2, 3, 5, 14])
LEAVES = st.one_of(
    st.builds("{}{}".format, FEEDS, st.sampled_from(words.PRICES)),
    st.builds("{}atr({})".format, FEEDS, N),
    st.sampled_from([*words.CALENDAR, "0", "1", "-2", "0.5", "1e30", "1e-30"]),
)
BINARY = [name for name in words.OPERATORS.values() if name != "not"]


def grown(inner):
    calls = [
        st.tuples(*(N if one == "n" else inner for one in parameters)).map(
            lambda arguments, name=name: f"{name}({', '.join(map(str, arguments))})"
        )
        for name, parameters in words.FUNCTIONS.items()
    ]
    operations = st.builds("({} {} {})".format, inner, st.sampled_from(BINARY), inner)
    return st.one_of(operations, st.one_of(calls).map(str), inner.map("(not {})".format))


def is_accepted(text):
    try:
        return bool(parsed(text))
    except UserError:
        return False


TEXTS = grown(st.recursive(LEAVES, grown, max_leaves=5)).filter(is_accepted)
EVERY_WORD = [
    *(f"close {name} D1.close" for name in BINARY),
    *(
        f"lag({name}({', '.join('3' if one == 'n' else 'low / D1.low' for one in parameters)}), 1)"
        for name, parameters in words.FUNCTIONS.items()
    ),
    *("not hour", "move(GOLD.open, 3)", "sma(weekday, 2) + sma(1, 2)", "1"),
]


def check_keras_against_onnxruntime(texts):
    """On ordinary rows, flat ones and gapped ones. Keras takes them all at once."""
    expressions, spec = [parsed(text) for text in texts], InputSpec.of(H1)
    for expression in expressions:
        spec = spec.extended(["XAUUSD"], expression.windows)
    usual = np.linspace(5e-4, 2e-3, 24, dtype=np.float32)

    def graph(rows):
        parts = spec.split(rows)
        windows = windows_of(spec, parts.feeds)
        scope = Scope(windows, parts.now, H1, guarded_hours=ROLLOVER_HOURS, usual=usual)
        return ops.concatenate([scope(expression) for expression in expressions], axis=1)

    signature = [tf.TensorSpec((1, spec.row_size + 1), tf.float32)]
    traced = tf.function(graph, signature, autograph=False)
    proto, _ = tf2onnx.convert.from_function(traced, signature, opset=OPSET)
    assert {node.op_type for node in proto.graph.node} <= OPERATORS
    rows, model = probe_rows(spec), Model(proto.SerializeToString())
    in_keras, in_onnx = graph(tf.constant(rows)).numpy(), np.stack([model(r[None]) for r in rows])
    assert np.isfinite(in_keras).all()
    for text, found, expected in zip(texts, in_onnx.T, in_keras.T, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-9, err_msg=text)
    return proto


def test_every_word_converts_to_portable_onnx():
    check_keras_against_onnxruntime(EVERY_WORD)


@settings(max_examples=2, phases=[Phase.generate])  # Shrinking would take minutes.
@given(st.lists(TEXTS, min_size=8, max_size=8, unique=True))
def test_keras_and_onnxruntime_agree_on_finite_values(texts):
    check_keras_against_onnxruntime(texts)


@pytest.mark.slow
@settings(max_examples=30, phases=[Phase.generate])
@given(st.lists(TEXTS, min_size=10, max_size=10, unique=True))
def test_keras_and_onnxruntime_agree_on_many_more(texts):
    check_keras_against_onnxruntime(texts)


@settings(max_examples=20)
@given(TEXTS, st.integers(len(BARS) - 100, len(BARS) - 2))
def test_no_later_bar_changes_an_earlier_value(text, bar):
    at, guard = np.arange(bar - 30, bar + 1), {"guarded_hours": ROLLOVER_HOURS}
    before, after = (
        values(text, *(changed_from(bars, bar, factor) for bars in (BARS, GOLD)), at, **guard)
        for factor in (1, 1.05)
    )
    assert np.isfinite(before).all()
    np.testing.assert_array_equal(before, after)
