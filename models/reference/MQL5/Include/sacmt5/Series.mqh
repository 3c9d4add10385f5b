// The terminal's bars: reading the closed ones, and building longer ones of them.
#ifndef SACMT5_SERIES_MQH
#define SACMT5_SERIES_MQH

#include "Schedule.mqh"

// The bars that had closed by `now`. Of a symbol that has just ticked, the bar that is forming is
// proof that the history is up to date. Another symbol may be shut, or yet to tick in this bar.
bool SacCopyClosed(const string symbol, const ENUM_TIMEFRAMES period, const int most, const datetime now,
                   const bool has_ticked, MqlRates &rates[])
{
   // A request for more than there is may fail, and the tester can have as little as a year.
   const int available = (int)SeriesInfoInteger(symbol, period, SERIES_BARS_COUNT);
   ArraySetAsSeries(rates, false);
   const int copied = CopyRates(symbol, period, 0, MathMax(MathMin(most + 1, available), 1), rates);
   const bool synchronized = MQLInfoInteger(MQL_TESTER) != 0 ||
                             SeriesInfoInteger(symbol, period, SERIES_SYNCHRONIZED) != 0;
   // A series that nobody has used lately counts no bars, until a request has built it again.
   const bool is_built = SeriesInfoInteger(symbol, period, SERIES_BARS_COUNT) == available;
   const datetime forming = SacBarOpen(now, PeriodSeconds(period));
   if(copied < 1 || (has_ticked && rates[copied - 1].time != forming) || !synchronized || !is_built)
      return false;
   int closed = copied;
   while(closed > 0 && rates[closed - 1].time >= forming)
      closed--;
   ArrayResize(rates, closed);
   return true;
}

// The terminal unloads a series that is left for ten minutes, and each decision would wait for it.
void SacKeepLoaded(const string symbol, const ENUM_TIMEFRAMES period)
{
   if(MQLInfoInteger(MQL_TESTER) != 0)
      return;
   SymbolSelect(symbol, true);  // Someone may have hidden it.
   MqlRates newest[];
   CopyRates(symbol, period, 0, 1, newest);
   CopyRates(symbol, PERIOD_H1, 0, 1, newest);
   CopyRates(symbol, PERIOD_D1, 0, 1, newest);
}

// Some servers' bars open or close outside their own range. Training widens it too.
double SacHigh(const MqlRates &bar)
{
   return MathMax(bar.high, MathMax(bar.open, bar.close));
}

double SacLow(const MqlRates &bar)
{
   return MathMin(bar.low, MathMin(bar.open, bar.close));
}

// Adds a bar to the one that opens at `opening`, among the first `count` of a list with room for it.
void SacMerge(const MqlRates &bar, const datetime opening, MqlRates &list[], int &count)
{
   if(count == 0 || list[count - 1].time != opening)
      list[count++] = bar;
   const int last = count - 1;
   list[last].time = opening;
   list[last].high = MathMax(list[last].high, SacHigh(bar));
   list[last].low = MathMin(list[last].low, SacLow(bar));
   list[last].close = bar.close;
}

#endif
