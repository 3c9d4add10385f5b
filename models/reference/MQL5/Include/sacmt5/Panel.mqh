// The text in the chart's corner. A comment is cut at 2,045 characters, so what matters most is first.
#ifndef SACMT5_PANEL_MQH
#define SACMT5_PANEL_MQH

#include "Leg.mqh"

string SacDescribeDrawdown(const CSacRun &run, const CSacMemory &memory)
{
   const double drawdown = SacFall(memory.Get(SAC_LAST_EQUITY), memory.Get(SAC_PEAK_EQUITY));
   return StringFormat("Warning: drawdown is %.1f%%, and the test's worst was %.1f%%.",
                       100 * drawdown, 100 * run.tested_drawdown);
}

string SacDescribeVerdict(const CSacRun &run, const CSacLeg &legs[])
{
   for(int i = 0; i < ArraySize(legs); i++)
      if(legs[i].is_attached && legs[i].HasOtherSize())
         return "none, since the size of " + legs[i].symbol + " is not the one tested";
   return run.verdict + (run.simulated ? " (on a simulated market)" : "");
}

// Why a symbol isn't trading, besides the loss limits, or "".
string SacDescribeTrouble(const CSacLeg &leg)
{
   if(!leg.is_attached)
      return leg.refusal;
   if(SacAddHours(leg.tick.time, 1) < TimeCurrent())
      return leg.tick.time == 0 ? "No quotes."
             : "No quotes since " + TimeToString(leg.tick.time, TIME_DATE | TIME_MINUTES) + ".";
   if(leg.outcome == SAC_DRAWDOWN_LIMIT || leg.outcome == SAC_DAILY_LOSS_LIMIT)
      return "";
   return leg.outcome == SAC_DONE || leg.outcome == SAC_NO_DECISIONS ? leg.policy.problem : SacExplain(leg.outcome);
}

string SacDescribePosition(const CSacLeg &leg)
{
   return StringFormat("%s: target %g, held %g of %g lots", leg.symbol, leg.memory.Get(SAC_WANTED_LOTS),
                       leg.broker.book.ToLots(leg.HeldUnits()), leg.memory.Get(SAC_ALLOWED_LOTS)) +
          (leg.values == "" ? "" : ", Q values ") + leg.values;
}

void SacShowPanel(const CSacShared &shared, const CSacLeg &legs[], const string warning)
{
   if(MQLInfoInteger(MQL_TESTER) != 0 && MQLInfoInteger(MQL_VISUAL_MODE) == 0)
      return;
   string text = "sacmt5 " + shared.run.name + ", deployment " + SacDeploymentName(shared.options) + "\n";
   text += "Verdict: " + SacDescribeVerdict(shared.run, legs) + "\n";
   text += StringFormat("Model age: %d days\n", SacDay((datetime)((long)TimeCurrent() - (long)shared.run.learned_until)));
   if(warning != "")
      text += warning + "\n";
   if(shared.limits.LossRule() != SAC_DONE)
      text += SacExplain(shared.limits.LossRule()) + "\n";
   if(shared.limits.LossRule() == SAC_DRAWDOWN_LIMIT)
   {
      const datetime next_minute = (datetime)((long)TimeCurrent() + SAC_MINUTE_SECONDS);
      text += "To resume, set ResumeFrom to " + TimeToString(next_minute, TIME_DATE | TIME_MINUTES) + ".\n";
   }
   string positions = "";
   for(int i = 0; i < ArraySize(legs); i++)
   {
      const string trouble = SacDescribeTrouble(legs[i]);
      if(trouble != "")
         text += "Not trading " + legs[i].symbol + ": " + trouble + "\n";
      if(legs[i].is_attached)
         positions += SacDescribePosition(legs[i]) + "\n";
   }
   Comment(text + positions);
}

#endif
