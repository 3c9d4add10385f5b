// The text in the chart's corner.
#ifndef SACMT5_PANEL_MQH
#define SACMT5_PANEL_MQH

#include "Guard.mqh"

struct SSacPanel
{
   string deployment;
   double held_lots;
   string values;   // Both critics' values, or "" where the run has none.
   string warning;
   string trouble;  // Why it isn't trading, or "".
};

string SacDescribeDrawdown(const CSacRun &run, const CSacMemory &memory)
{
   const double drawdown = SacFall(memory.Get(SAC_LAST_EQUITY), memory.Get(SAC_PEAK_EQUITY));
   return StringFormat("Warning: drawdown is %.1f%%, and the test's worst was %.1f%%.",
                       100 * drawdown, 100 * run.tested_drawdown);
}

void SacShowPanel(const SSacPanel &panel, const CSacRun &run, const CSacMemory &memory)
{
   const int age_days = (int)(((long)TimeCurrent() - (long)run.learned_until) / SAC_DAY_SECONDS);
   string text = "sacmt5 " + run.name + ", deployment " + panel.deployment + "\n";
   text += "Verdict: " + run.verdict + (run.simulated ? " (on a simulated market)\n" : "\n");
   text += StringFormat("Model age: %d days\n", age_days);
   text += StringFormat("Target: %g lots, held: %g lots\n", memory.Get(SAC_WANTED_LOTS),
                        panel.held_lots);
   if(panel.values != "")
      text += "Q values: " + panel.values + "\n";
   if(panel.warning != "")
      text += panel.warning + "\n";
   if(panel.trouble != "")
      text += "Not trading: " + panel.trouble + "\n";
   if(memory.Is(SAC_DRAWDOWN_HALT))
   {
      const datetime next_minute = (datetime)((long)TimeCurrent() + SAC_MINUTE_SECONDS);
      text += "To resume, set ResumeFrom to " + TimeToString(next_minute, TIME_DATE | TIME_MINUTES) + ".\n";
   }
   Comment(text);
}

#endif
