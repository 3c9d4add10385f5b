// One symbol's bars and days, on this server's clock.
#ifndef SACMT5_SCHEDULE_MQH
#define SACMT5_SCHEDULE_MQH

#include "Clock.mqh"

string SacPeriodName(const ENUM_TIMEFRAMES period)
{
   return StringSubstr(EnumToString(period), StringLen("PERIOD_"));
}

// Why a chart or a test of this period would miss some of the policy's bars, or "".
string SacPeriodRefusal(const CSacRun &run, const ENUM_TIMEFRAMES period)
{
   const ENUM_TIMEFRAMES needed = (ENUM_TIMEFRAMES)run.feed_periods[0];
   if(PeriodSeconds(period) <= PeriodSeconds(needed))
      return "";
   const string name = SacPeriodName(needed);
   return "The policy needs every " + name + " bar. Use " + name + " or a shorter period.";
}

// A server on UTC has a short D1 bar each Sunday, which is no trading day.
bool SacIsTradingDay(const datetime day, const bool trades_weekends)
{
   return trades_weekends || SacWeekday(day) <= SAC_FRIDAY;
}

class CSacSchedule : public CSacClock
{
private:
   bool     m_trades_weekends;
   int      m_oldest_days;
   datetime m_first_day;

public:
   int      bar_seconds;
   bool     rebuilds_days;
   datetime rebuilt_from;

   void Follow(const CSacRun &run, const CSacMarket &market)
   {
      m_trades_weekends = market.listing.trades_weekends;
      m_oldest_days = run.oldest_days;
      m_first_day = (datetime)((long)market.first_day * SAC_DAY_SECONDS);
      bar_seconds = PeriodSeconds((ENUM_TIMEFRAMES)run.feed_periods[0]);
      rebuilds_days = market.rebuilds_days;
      rebuilt_from = (datetime)((long)market.rebuilt_from * SAC_DAY_SECONDS);
   }

   datetime BarOpen(const datetime server_time) const { return SacBarOpen(server_time, bar_seconds); }

   datetime StandardBarOpen(const datetime server_time) { return ToStandard(BarOpen(server_time)); }

   // Training drops the bars that lie wholly in a weekend, and the hour that repeats when summer
   // time ends. So they are neither read nor traded.
   bool Counts(const datetime server_time, const bool trades_weekends)
   {
      const datetime opening = StandardBarOpen(server_time);
      if(trades_weekends)
         return opening > ToStandard((datetime)((long)BarOpen(server_time) -
                                                MathMax(bar_seconds, SAC_HOUR_SECONDS)));
      const datetime last_second = (datetime)((long)opening + bar_seconds - 1);
      return SacWeekday(opening) <= SAC_FRIDAY || SacWeekday(last_second) <= SAC_FRIDAY;
   }

   bool IsTraded(const datetime server_time) { return Counts(server_time, m_trades_weekends); }

   // The day of the D1 feed that this time lies in.
   datetime Today(const datetime server_time)
   {
      return SacBarOpen(rebuilds_days ? ToStandard(server_time) : server_time, SAC_DAY_SECONDS);
   }

   // No further back than a year, nor than training could see.
   datetime OldestDay(const datetime today) const
   {
      const datetime year_ago = SacAddHours(today, -24 * m_oldest_days);
      return today >= m_first_day && m_first_day > year_ago ? m_first_day : year_ago;
   }

   bool IsTradingDay(const datetime day) const { return SacIsTradingDay(day, m_trades_weekends); }

   // H4 bars start at the server's midnight, so on another clock they are other bars.
   bool HasRunsBars(const datetime server_time)
   {
      return (ShiftHours(server_time) - RunsShiftHours(server_time)) * SAC_HOUR_SECONDS % bar_seconds == 0;
   }
};

#endif
