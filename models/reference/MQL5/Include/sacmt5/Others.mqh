// The symbols that are inputs, and whether their bars have arrived.
#ifndef SACMT5_OTHERS_MQH
#define SACMT5_OTHERS_MQH

#include "Names.mqh"
#include "Series.mqh"

#define SAC_IN_FLIGHT_SECONDS 2  // How long a tick of the bar that has just closed may take to come.
#define SAC_BUILDING_SECONDS 30  // How long a tick's bar is waited for. A quote with no trade may make none.

class CSacOthers
{
private:
   ENUM_TIMEFRAMES m_period;
   bool            m_are_found;
   datetime        m_first_try;  // In this bar.
   datetime        m_last_touch;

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

   void Init(const CSacRun &run)
   {
      ArrayResize(names, ArraySize(run.others));
      m_period = (ENUM_TIMEFRAMES)run.feed_periods[0];
      m_are_found = false;
      m_first_try = 0;
      m_last_touch = 0;
   }

   // It needs the login. Why it can't, or "".
   string Find(const CSacRun &run, const CSacNames &brokers)
   {
      for(int i = 0; i < ArraySize(names) && !m_are_found; i++)
      {
         names[i] = brokers.Other(run, i);
         if(names[i] == "")
            return StringFormat("This run also reads %s, and no one symbol here is known to be that. " +
                                "Give its name as number %d in WithSymbols.", run.others[i].symbol, i + 1);
         Print("sacmt5: reading ", names[i], " as the run's ", run.others[i].symbol, ".");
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

   void KeepLoaded(const datetime now)
   {
      if(!m_are_found || !SacIsMinuteOver(now, m_last_touch))
         return;
      for(int i = 0; i < ArraySize(names); i++)
         SacKeepLoaded(names[i], m_period);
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
