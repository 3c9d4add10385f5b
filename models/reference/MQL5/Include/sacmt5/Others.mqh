// The symbols that are only inputs: their names at this broker, and whether their bars have arrived.
#ifndef SACMT5_OTHERS_MQH
#define SACMT5_OTHERS_MQH

#include "Series.mqh"

#define SAC_IN_FLIGHT_SECONDS 2  // How long a tick of the bar that has just closed may take to come.
#define SAC_BUILDING_SECONDS 30  // How long a tick's bar is waited for. A quote with no trade may make none.

class CSacOthers
{
private:
   SSacOther       m_listed[];
   string          m_given;
   string          m_runs_symbol;
   string          m_charts_symbol;
   ENUM_TIMEFRAMES m_period;
   bool            m_rebuilds_days;
   bool            m_are_found;
   datetime        m_first_try;  // In this bar.
   datetime        m_last_touch;

   // The broker's name for one of them, or "" where it has none or several.
   string NameHere(const SSacOther &other) const
   {
      // A broker may list each market several times, with an ending for each kind of account.
      const bool has_ending = StringFind(m_charts_symbol, m_runs_symbol) == 0;
      const string ended = other.symbol + (has_ending ? StringSubstr(m_charts_symbol, StringLen(m_runs_symbol)) : "");
      if(SacIsListed(other.symbol, other.other_names, ended) && SymbolSelect(ended, true))
         return ended;
      if(SymbolSelect(other.symbol, true))
         return other.symbol;
      string found = "";
      for(int i = 0; i < SymbolsTotal(false); i++)
      {
         const string name = SymbolName(i, false);
         if(!SacIsListed(other.symbol, other.other_names, name))
            continue;
         if(found != "")
            return "";
         found = name;
      }
      return found;
   }

   bool IsSettled(const string name, const datetime now) const
   {
      const int seconds = PeriodSeconds(m_period);
      const datetime opening = SacBarOpen(now, seconds);
      MqlTick tick;
      MqlRates newest[];
      if(!SymbolInfoTick(name, tick) || (long)tick.time < (long)opening - seconds)
         return true;  // It is shut.
      if(CopyRates(name, m_period, 0, 1, newest) == 1 && newest[0].time < SacBarOpen(tick.time, seconds))
         return (long)now >= (long)m_first_try + SAC_BUILDING_SECONDS;
      // After a minute's silence, nothing of the closed bar is on its way.
      const bool was_trading = (long)tick.time >= (long)opening - SAC_MINUTE_SECONDS;
      return tick.time >= opening || !was_trading || (long)now >= (long)opening + SAC_IN_FLIGHT_SECONDS;
   }

public:
   string names[];  // At this broker, once they are found.

   // `given` is the user's list of names, in the run's order. A blank one is looked for.
   void Init(const CSacRun &run, const string charts_symbol, const string given)
   {
      ArrayResize(m_listed, ArraySize(run.others));
      ArrayResize(names, ArraySize(run.others));
      for(int i = 0; i < ArraySize(m_listed); i++)
         m_listed[i] = run.others[i];
      m_given = given;
      m_runs_symbol = run.symbol;
      m_charts_symbol = charts_symbol;
      m_period = (ENUM_TIMEFRAMES)run.feed_periods[0];
      m_rebuilds_days = run.rebuilds_days;
      m_are_found = false;
      m_first_try = 0;
      m_last_touch = 0;
   }

   // Finds them and puts them in Market Watch, which needs the login. Why it can't, or "".
   string Find(void)
   {
      if(m_are_found)
         return "";
      string given[];
      const int count = StringSplit(m_given, ',', given);
      if(count > ArraySize(names))
         return StringFormat("WithSymbols has %d names, and this run reads %d.", count, ArraySize(names));
      for(int i = 0; i < ArraySize(names); i++)
      {
         names[i] = i < count ? given[i] : "";
         StringTrimLeft(names[i]);
         StringTrimRight(names[i]);
         if(StringLen(names[i]) == 0)
            names[i] = NameHere(m_listed[i]);
         if(names[i] == "" || !SymbolSelect(names[i], true))
            return StringFormat("This run also reads %s, and no one symbol here is known to be that. " +
                                "Give its name as number %d in WithSymbols.", m_listed[i].symbol, i + 1);
         Print("sacmt5: reading ", names[i], " as the run's ", m_listed[i].symbol, ".");
      }
      m_are_found = true;
      return "";
   }

   // With commas between them.
   string List(void) const
   {
      string list = "";
      for(int i = 0; i < ArraySize(names); i++)
         list += (i > 0 ? "," : "") + names[i];
      return list;
   }

   // The terminal unloads a series that is left for ten minutes, and each decision would wait for it.
   void KeepLoaded(const datetime now)
   {
      if(!m_are_found || MQLInfoInteger(MQL_TESTER) != 0 || (long)now < (long)m_last_touch + SAC_MINUTE_SECONDS)
         return;
      m_last_touch = now;
      MqlRates newest[];
      for(int i = 0; i < ArraySize(names); i++)
      {
         SymbolSelect(names[i], true);  // Someone may have hidden it.
         CopyRates(names[i], m_period, 0, 1, newest);
         CopyRates(names[i], m_rebuilds_days ? PERIOD_H1 : PERIOD_D1, 0, 1, newest);
      }
   }

   // False while a bar that has closed by the clock may still change. The tester's never do.
   bool AreSettled(const datetime now)
   {
      if(m_first_try < SacBarOpen(now, PeriodSeconds(m_period)))
         m_first_try = now;
      for(int i = 0; i < ArraySize(names) && MQLInfoInteger(MQL_TESTER) == 0; i++)
         if(!IsSettled(names[i], now))
            return false;
      return true;
   }
};

#endif
