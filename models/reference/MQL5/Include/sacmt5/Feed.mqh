// A window of one symbol's closed bars of one timeframe, without those that training left out.
#ifndef SACMT5_FEED_MQH
#define SACMT5_FEED_MQH

#include "Series.mqh"

#define SAC_TRADED -1  // In place of another symbol's index.
#define SAC_DAYS_FEED 1

class CSacFeed
{
private:
   ENUM_TIMEFRAMES m_period;
   int             m_least_places;
   int             m_longest_silence_days;
   bool            m_is_first;
   bool            m_trades_weekends;
   bool            m_has_ticked;  // Its symbol's tick is what asks for it.
   int             m_read_days;
   datetime        m_copied_day;  // Closed days don't change, so they are read once a day.

   string Loading(const string symbol, const ENUM_TIMEFRAMES period) const
   {
      return "Waiting for the terminal to load the " + (other == SAC_TRADED ? "" : symbol + " ") +
             SacPeriodName(period) + " history.";
   }

   bool Read(const string symbol, const ENUM_TIMEFRAMES period, const int most, const datetime now,
             MqlRates &rates[]) const
   {
      return SacCopyClosed(symbol, period, most, now, m_has_ticked, rates);
   }

   // Takes the part of the list from `first` up to `end`. Why that fills too few places, or "".
   string Keep(const MqlRates &list[], const int first, const int end, const int places)
   {
      ArrayResize(bars, end - first);
      for(int i = first; i < end; i++)
         bars[i - first] = list[i];
      real_places = places;
      if(places >= m_least_places)
         return "";
      return StringFormat("Waiting for history: %d closed %s bars of the %d needed.", places, name,
                          m_least_places);
   }

   string KeepNewest(const MqlRates &list[], const int oldest, const int end)
   {
      const int count = MathMax(MathMin(end - oldest, size), 0);
      return Keep(list, end - count, end, count);
   }

   // Takes the bars that show at the grid's newest places, and those between them.
   string KeepShown(const MqlRates &list[], const int oldest, const int count, const CSacFeed &grid,
                    CSacClock &clock)
   {
      const int places = ArraySize(grid.bars);
      int place = MathMax(places - size, 0);
      while(place < places && (oldest >= count || grid.Opening(place, clock) < list[oldest].time))
         place++;
      if(place == places)
         return Keep(list, 0, 0, 0);
      newest_place = grid.Opening(places - 1, clock);
      int end = count;
      while(list[end - 1].time > newest_place)
         end--;
      int first = oldest;
      while(first + 1 < end && list[first + 1].time <= grid.Opening(place, clock))
         first++;
      // Training takes no history with such a hole, so the models never met one.
      if(SacAddHours(list[end - 1].time, 24 * m_longest_silence_days) < newest_place)
         return "There are no " + name + " bars since " + TimeToString(list[end - 1].time, TIME_DATE) +
                ". If that symbol has expired, name its successor in WithSymbols.";
      return Keep(list, first, end, places - place);
   }

   // The bars at whose opens the policy trades.
   string CopySteps(const string symbol, const datetime now, CSacSchedule &schedule)
   {
      const int with_weekends = size * 7 / 5 + 2 * SAC_DAY_SECONDS / schedule.bar_seconds;
      MqlRates rates[];
      if(!Read(symbol, m_period, with_weekends, now, rates))
         return Loading(symbol, m_period);
      const int stub_bars = MathMax(SAC_HOUR_SECONDS / schedule.bar_seconds, 1);
      ArrayResize(skipped_times, 0);
      busy_weekends = 0;
      int first = ArraySize(rates);
      int stray_bars = 0;
      while(first > 0 && ArraySize(rates) - first - ArraySize(skipped_times) < size)
      {
         first--;
         stray_bars = schedule.IsTraded(rates[first].time) ? 0 : stray_bars + 1;
         if(stray_bars == 0)
            continue;
         ArrayResize(skipped_times, ArraySize(skipped_times) + 1);
         skipped_times[ArraySize(skipped_times) - 1] = rates[first].time;
         if(stray_bars == stub_bars + 1)
            busy_weekends++;
      }
      int count = 0;
      for(int i = first; i < ArraySize(rates); i++)
         if(schedule.IsTraded(rates[i].time))
            rates[count++] = rates[i];
      return KeepNewest(rates, 0, count);
   }

   // Any other intraday bars. Longer ones than the policy's are built on the standard clock.
   string CopyBars(const string symbol, const datetime now, const CSacFeed &grid, CSacSchedule &schedule)
   {
      const int seconds = PeriodSeconds(m_period);
      const bool is_longer = seconds > schedule.bar_seconds;
      const ENUM_TIMEFRAMES source = is_longer && seconds > SAC_HOUR_SECONDS ? PERIOD_H1 : m_period;
      const datetime standard_now = schedule.ToStandard(now);
      long span_seconds = (long)size * seconds * 7 / 5;
      if(other != SAC_TRADED)
         span_seconds = (long)standard_now - (long)grid.Opening(MathMax(ArraySize(grid.bars) - size, 0), schedule);
      const long spare_seconds = 3 * SAC_DAY_SECONDS;  // To look past a weekend's stray bars.
      MqlRates rates[];
      if(!Read(symbol, source, (int)((span_seconds + spare_seconds) / PeriodSeconds(source)), now, rates))
         return Loading(symbol, source);
      MqlRates built[];
      ArrayResize(built, ArraySize(rates));
      int count = 0;
      for(int i = 0; i < ArraySize(rates); i++)
      {
         const datetime time = schedule.ToStandard(rates[i].time);
         const bool is_closed = !is_longer || time < SacBarOpen(standard_now, seconds);
         if(is_closed && schedule.Counts(rates[i].time, m_trades_weekends))
            SacMerge(rates[i], is_longer ? SacBarOpen(time, seconds) : time, built, count);
      }
      const int oldest = is_longer ? 1 : 0;  // The first may be a part.
      return other == SAC_TRADED ? KeepNewest(built, oldest, count)
             : KeepShown(built, oldest, count, grid, schedule);
   }

   // A year's closed days: rebuilt from H1 where the run's were, and else the server's own.
   string CopyDays(const string symbol, const datetime now, const CSacFeed &grid, CSacSchedule &schedule)
   {
      const datetime today = schedule.Today(now);
      const datetime oldest = schedule.OldestDay(today);
      if(today == m_copied_day)
         return "";
      datetime first_rebuilt = today;
      MqlRates hours[];
      if(schedule.rebuilds_days && !Read(symbol, PERIOD_H1, 24 * m_read_days, now, hours))
         return Loading(symbol, PERIOD_H1);
      if(ArraySize(hours) > 0)
      {
         const datetime first_whole = SacAddHours(schedule.Today(hours[0].time), 24);
         first_rebuilt = first_whole > schedule.rebuilt_from ? first_whole : schedule.rebuilt_from;
      }
      MqlRates rates[];
      if(oldest < first_rebuilt && !Read(symbol, PERIOD_D1, m_read_days, now, rates))
         return Loading(symbol, PERIOD_D1);
      MqlRates days[];
      ArrayResize(days, ArraySize(rates) + ArraySize(hours));
      int count = 0;
      for(int i = 0; i < ArraySize(rates); i++)
         if(rates[i].time >= oldest && rates[i].time < first_rebuilt && rates[i].time < today &&
            SacIsTradingDay(rates[i].time, m_trades_weekends))
            days[count++] = rates[i];
      for(int i = 0; i < ArraySize(hours); i++)
      {
         const datetime day = schedule.Today(hours[i].time);
         if(day >= oldest && day >= first_rebuilt && day < today &&
            schedule.Counts(hours[i].time, m_trades_weekends))
            SacMerge(hours[i], day, days, count);
      }
      const string why = other == SAC_TRADED ? KeepNewest(days, 0, count)
                         : KeepShown(days, 0, count, grid, schedule);
      m_copied_day = why == "" ? today : (datetime)0;
      return why;
   }

   string TryToCopy(const string symbol, const datetime now, const CSacFeed &grid, CSacSchedule &schedule)
   {
      if(m_is_first)
         return CopySteps(symbol, now, schedule);
      return m_period == PERIOD_D1 ? CopyDays(symbol, now, grid, schedule) : CopyBars(symbol, now, grid, schedule);
   }

public:
   string   name;             // Such as H1, or EURUSD H1 for another symbol's.
   int      other;            // Which of the run's other symbols, or SAC_TRADED.
   int      grid_feed;        // The traded symbol's feed of this period. Its bars are the places in the row.
   int      size;             // In places.
   int      real_places;      // The newest so many have history behind them.
   datetime newest_place;     // Of another symbol's feed, whose own newest bar may be older.
   MqlRates bars[];           // Oldest first. The first feed has the server's times, and days their dates.
   datetime skipped_times[];  // Of the first feed's weekend bars, newest first.
   int      busy_weekends;    // Those with over an hour of such bars.

   void Init(const CSacRun &run, const CSacMarket &market, const int index)
   {
      const int year_days = 370;
      m_read_days = year_days;
      m_period = (ENUM_TIMEFRAMES)run.feed_periods[index];
      m_least_places = run.feed_least_bars[index];
      m_longest_silence_days = run.longest_silence_days;
      m_is_first = index == 0;
      m_copied_day = 0;
      other = run.feed_others[index];
      m_has_ticked = other == SAC_TRADED;
      m_trades_weekends = m_has_ticked ? market.listing.trades_weekends : run.others[other].trades_weekends;
      name = (other == SAC_TRADED ? "" : run.others[other].symbol + " ") + SacPeriodName(m_period);
      grid_feed = 0;
      while(run.feed_periods[grid_feed] != run.feed_periods[index])
         grid_feed++;
      size = run.feed_bars[index];
      newest_place = 0;
   }

   // Only the last day of a symbol's D1 feed, for an exchange rate. That symbol may be shut.
   void InitAsLastDay(const CSacRun &run, const CSacMarket &market)
   {
      const int with_a_weekend = 5;
      Init(run, market, SAC_DAYS_FEED);
      m_read_days = with_a_weekend;
      m_has_ticked = false;
      m_least_places = 1;
      size = 1;
   }

   // On the standard clock, or a day's date.
   datetime Opening(const int index, CSacClock &clock) const
   {
      return m_is_first ? clock.ToStandard(bars[index].time) : bars[index].time;
   }

   // Reads the bars that closed by `now`, after the grid has. Why it can't, or "".
   string Copy(const string symbol, const datetime now, const CSacFeed &grid, CSacSchedule &schedule)
   {
      // A request that fails may itself have built a series that had been unloaded.
      return TryToCopy(symbol, now, grid, schedule) == "" ? "" : TryToCopy(symbol, now, grid, schedule);
   }
};

#endif
