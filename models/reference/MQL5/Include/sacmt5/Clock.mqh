// From the server's clock to the standard one (New York + 7 h), on which the models learned.
#ifndef SACMT5_CLOCK_MQH
#define SACMT5_CLOCK_MQH

#include "Alerts.mqh"
#include "Run.mqh"

#define SAC_MINUTE_SECONDS 60
#define SAC_HOUR_SECONDS 3600
#define SAC_DAY_SECONDS 86400
#define SAC_FRIDAY 4
#define SAC_STANDARD_WINTER_UTC_HOURS 2

enum ENUM_SAC_CLOCK
{
   SAC_CLOCK_OF_RUN = 0,    // As in the run's history
   SAC_CLOCK_STANDARD = 1,  // New York + 7 h (most brokers)
   SAC_CLOCK_UTC = 2,       // UTC
   SAC_CLOCK_EU_SUMMER = 3, // ServerUtcHours, with Europe's summer time
   SAC_CLOCK_US_SUMMER = 4, // ServerUtcHours, with US summer time
   SAC_CLOCK_FIXED = 5      // ServerUtcHours all year
};

datetime SacAddHours(const datetime time, const int hours)
{
   return (datetime)((long)time + (long)hours * SAC_HOUR_SECONDS);
}

datetime SacBarOpen(const datetime time, const int bar_seconds)
{
   return (datetime)((long)time - (long)time % bar_seconds);
}

int SacHour(const datetime time)
{
   return (int)((long)time % SAC_DAY_SECONDS / SAC_HOUR_SECONDS);
}

// Monday is 0, as in Python. The first day of 1970 was a Thursday.
int SacWeekday(const datetime time)
{
   return (int)(((long)time / SAC_DAY_SECONDS + 3) % 7);
}

int SacDay(const datetime time)
{
   return (int)((long)time / SAC_DAY_SECONDS);
}

// For a chore that is done once a minute. It moves `since` on.
bool SacIsMinuteOver(const datetime now, datetime &since)
{
   if((long)now < (long)since + SAC_MINUTE_SECONDS)
      return false;
   since = now;
   return true;
}

// From 22:00 on Friday to the end of the week.
bool SacIsWeekOver(const datetime standard_time)
{
   return SacWeekday(standard_time) * 24 + SacHour(standard_time) >= SAC_FRIDAY * 24 + 22;
}

// A table that export made from Python's clock: the hours to add to reach the standard one.
class CSacShifts
{
private:
   int m_from_hour[];
   int m_shift_hours[];
   int m_entry;  // The last one used, since times come nearly in order.

public:
   void Init(const int &from_hour[], const int &shift_hours[])
   {
      m_entry = 0;
      ArrayCopy(m_from_hour, from_hour);
      ArrayCopy(m_shift_hours, shift_hours);
   }

   int HoursAt(const datetime time)
   {
      const int hour = (int)((long)time / SAC_HOUR_SECONDS);
      while(m_entry + 1 < ArraySize(m_from_hour) && m_from_hour[m_entry + 1] <= hour)
         m_entry++;
      while(m_entry > 0 && m_from_hour[m_entry] > hour)
         m_entry--;
      return m_shift_hours[m_entry];
   }
};

class CSacClock
{
private:
   int        m_kind;
   int        m_winter_utc_hours;
   CSacShifts m_of_run;
   CSacShifts m_utc;
   CSacShifts m_europe;

public:
   bool Init(const CSacRun &run, const int kind, const int winter_utc_hours)
   {
      m_kind = kind;
      m_winter_utc_hours = winter_utc_hours;
      m_of_run.Init(run.clock_from_hour, run.clock_shift_hours);
      m_utc.Init(run.utc_from_hour, run.utc_shift_hours);
      m_europe.Init(run.europe_from_hour, run.europe_shift_hours);
      return SacCheckInput("ServerClock", kind, SAC_CLOCK_OF_RUN, SAC_CLOCK_FIXED + 1) &&
             SacCheckInput("ServerUtcHours", winter_utc_hours, -12, 15);
   }

   int RunsShiftHours(const datetime server_time) { return m_of_run.HoursAt(server_time); }

   int ShiftHours(const datetime server_time)
   {
      switch(m_kind)
      {
         case SAC_CLOCK_STANDARD:
            return 0;
         case SAC_CLOCK_UTC:
            return m_utc.HoursAt(server_time);
         case SAC_CLOCK_EU_SUMMER:
            return m_europe.HoursAt(server_time) - m_winter_utc_hours;
         case SAC_CLOCK_US_SUMMER:
            return SAC_STANDARD_WINTER_UTC_HOURS - m_winter_utc_hours;
         case SAC_CLOCK_FIXED:
            return m_utc.HoursAt(server_time) - m_winter_utc_hours;
         default:
            break;
      }
      return RunsShiftHours(server_time);
   }

   datetime ToStandard(const datetime server_time)
   {
      return SacAddHours(server_time, ShiftHours(server_time));
   }

   // How far this clock is from the truth, by the computer's own. The tester has no such witness.
   int ErrorHours(const datetime server_time)
   {
      if(MQLInfoInteger(MQL_TESTER) != 0)
         return 0;
      const datetime utc = TimeGMT();
      const datetime standard = SacAddHours(utc, m_utc.HoursAt(utc));
      const long error_seconds = (long)ToStandard(server_time) - (long)standard;
      return (int)MathRound((double)error_seconds / SAC_HOUR_SECONDS);
   }
};

#endif
