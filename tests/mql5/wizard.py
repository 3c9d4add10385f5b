"""Assembles an EA from signals' description blocks, in the way that the MQL5 Wizard does."""

import re
from pathlib import Path

from tests.mql5.tester import build

TEMPLATE = r"""
#include <Expert\Expert.mqh>
#include <Expert\Money\Money{money}.mqh>
{includes}
input int Signal_ThresholdOpen = 10;
input int Signal_ThresholdClose = 10;
input int Stock_Vote = 0;
{inputs}

class CSignalStock : public CExpertSignal
{{
public:
   virtual int LongCondition(void) override {{ return Stock_Vote; }}
}};

CExpert ExtExpert;
CExpertSignal *g_root;
CSignalSAC *g_last;

int OnInit()
{{
   if(!ExtExpert.Init(Symbol(), Period(), false, 12345))
      return INIT_FAILED;
   g_root = new CExpertSignal;
   ExtExpert.InitSignal(g_root);
   g_root.ThresholdOpen(Signal_ThresholdOpen);
   g_root.ThresholdClose(Signal_ThresholdClose);
   if(Stock_Vote != 0)
      g_root.AddFilter(new CSignalStock);
{filters}
   ExtExpert.InitMoney(new CMoney{money});
   const bool is_ready = ExtExpert.ValidationSettings() && ExtExpert.InitIndicators();
   return is_ready ? INIT_SUCCEEDED : INIT_FAILED;
}}

void OnDeinit(const int reason) {{ ExtExpert.Deinit(); }}

// The panel is for the tests: the mean vote, the last signal's outputs, and its log probability.
void OnTick()
{{
   ExtExpert.OnTick();
   double values[];
   double log_pi[];
   if(g_last.GetOutput(values) && g_last.LogProbabilities(log_pi))
      Comment(g_root.Direction(), " ", values[1], " ", values[2], " ", values[4], " ", log_pi[0]);
}}
"""


def descriptions(tree):
    """Each listed signal's file, its keys, and its parameters."""
    for path in sorted((tree / "Include" / "Expert" / "Signal").glob("*.mqh")):
        pattern = r"// wizard description start\n(.*)\n// wizard description end\nclass (\w+)"
        block, class_below = re.search(pattern, path.read_text("ascii"), re.DOTALL).groups()
        rows = re.findall(r"//\| (\w+)=(.*?) *\|$", block, re.MULTILINE)
        keys = dict(rows)
        assert (keys["Type"], keys["Class"], keys["Page"]) == ("SignalAdvanced", class_below, "")
        assert keys["Title"] and keys["Name"]
        yield path, keys, [value.split(",") for key, value in rows if key == "Parameter"]


def assemble(tree, *, calls_setters=True, money="FixedLot"):
    """An EA with every listed signal as a filter, and a stock signal if `Stock_Vote` is set."""
    includes, inputs, filters = [], [], []
    for index, (path, keys, parameters) in enumerate(descriptions(tree)):
        includes.append(rf"#include <Expert\Signal\{path.name}>")
        filters.append(f"{keys['Class']} *filter{index} = new {keys['Class']};")
        filters.append(f"g_root.AddFilter(filter{index}); g_last = filter{index};")
        for setter, kind, default, label in parameters if calls_setters else ():
            name = f"Signal_{keys['ShortName']}_{setter}"
            inputs.append(f"input {kind} {name} = {default}; // {keys['Name']} {label}")
            filters.append(f"filter{index}.{setter}({name});")
    parts = {"includes": includes, "inputs": inputs, "filters": filters, "money": [money]}
    source = TEMPLATE.format(**{name: "\n".join(lines) for name, lines in parts.items()})
    path = Path("Experts", "Assembled.mq5")
    (tree / path).write_text(source, "ascii")
    return build(tree, path)
