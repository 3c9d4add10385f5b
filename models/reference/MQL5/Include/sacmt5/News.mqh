// The pause around high-impact events in a symbol's currencies, from the terminal's calendar.
#ifndef SACMT5_NEWS_MQH
#define SACMT5_NEWS_MQH

#include "Alerts.mqh"
#include "Clock.mqh"

#define SAC_LONGEST_NEWS_PAUSE_MINUTES 240

bool SacCheckNewsPause(const int minutes)
{
   if(minutes > 0 && MQLInfoInteger(MQL_TESTER) != 0)
      Print("sacmt5: the tester has no calendar, so there is no pause for news.");
   return SacCheckInput("NewsPauseMinutes", minutes, 0, SAC_LONGEST_NEWS_PAUSE_MINUTES + 1);
}

class CSacNews
{
private:
   string           m_symbol;
   int              m_pause_minutes;
   long             m_minute;  // The calendar is asked once a minute at most, since it can be slow.
   ENUM_SAC_OUTCOME m_answer;

   ENUM_SAC_OUTCOME LookUp(const ENUM_SYMBOL_INFO_STRING side) const
   {
      const string currency = SymbolInfoString(m_symbol, side);
      if(StringLen(currency) == 0)
         return SAC_DONE;  // To the calendar it would mean every currency.
      const datetime from = (datetime)((m_minute - m_pause_minutes) * SAC_MINUTE_SECONDS);
      const datetime to = (datetime)((m_minute + 1 + m_pause_minutes) * SAC_MINUTE_SECONDS);
      MqlCalendarValue values[];
      ResetLastError();
      CalendarValueHistory(values, from, to, NULL, currency);
      // The manual has given both a count and a flag as its result, so the error is what tells.
      if(GetLastError() != 0 && GetLastError() != ERR_CALENDAR_NO_DATA)
         return SAC_NO_CALENDAR;
      for(int i = 0; i < ArraySize(values); i++)
      {
         MqlCalendarEvent event;
         if(!CalendarEventById(values[i].event_id, event))
            return SAC_NO_CALENDAR;
         if(event.importance == CALENDAR_IMPORTANCE_HIGH)
            return SAC_NEWS_PAUSE;
      }
      return SAC_DONE;
   }

public:
   void Init(const string symbol, const int pause_minutes)
   {
      m_symbol = symbol;
      m_pause_minutes = MQLInfoInteger(MQL_TESTER) != 0 ? 0 : pause_minutes;
      m_minute = 0;
      m_answer = SAC_DONE;
   }

   // What holds an order back, or SAC_DONE. A calendar that fails must not trap a position.
   ENUM_SAC_OUTCOME Obstacle(const datetime now, const bool opens)
   {
      if(m_pause_minutes > 0 && (long)now / SAC_MINUTE_SECONDS != m_minute)
      {
         m_minute = (long)now / SAC_MINUTE_SECONDS;
         m_answer = LookUp(SYMBOL_CURRENCY_BASE);
         if(m_answer == SAC_DONE)
            m_answer = LookUp(SYMBOL_CURRENCY_PROFIT);
      }
      return (m_answer == SAC_NO_CALENDAR && !opens) ? SAC_DONE : m_answer;
   }
};

#endif
