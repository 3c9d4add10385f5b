// The models' one input. The features are inside the models, so this only copies numbers.
#ifndef SACMT5_ROW_MQH
#define SACMT5_ROW_MQH

#include "Feed.mqh"

#define SAC_NOISE_SLOTS 3
#define SAC_NO_BAR -1.0  // The weekday of the flat bars that fill a short feed.

// All that a decision depends on.
class CSacQuestion
{
public:
   CSacFeed feeds[];
   int      now_fields;
   datetime opening;  // On the standard clock, or a daily policy's date.
   int      symbol_index;
   double   sized_for;  // The daily deviation that set the size, or 0.
   int      held_steps;
   int      allowed_steps;
   float    noise[SAC_NOISE_SLOTS];
};

void SacPut(const double value, float &row[], int &next)
{
   row[next++] = (float)value;
}

double SacTimeOfDay(const datetime time)
{
   return (double)((long)time % SAC_DAY_SECONDS) / SAC_HOUR_SECONDS;
}

int SacDayOfMonth(const datetime time)
{
   MqlDateTime date;
   TimeToStruct(time, date);
   return date.day;
}

int SacDaysLeftInMonth(const datetime time)
{
   const int days_to_next_month = 32 - SacDayOfMonth(time);
   return days_to_next_month - SacDayOfMonth(SacAddHours(time, 24 * days_to_next_month));
}

void SacFlatten(const double price, MqlRates &bar)
{
   bar.open = price;
   bar.high = price;
   bar.low = price;
   bar.close = price;
}

// One bar for each of the grid's newest. Where the feed has none of that time, its last close stands in.
void SacPutFeed(const CSacFeed &feed, const CSacFeed &grid, CSacClock &clock, float &row[], int &next)
{
   const int first_real = ArraySize(grid.bars) - feed.real_places;
   int shown = 0;
   for(int place = ArraySize(grid.bars) - feed.size; place < ArraySize(grid.bars); place++)
   {
      const datetime time = grid.Opening(MathMax(place, first_real), clock);
      while(shown + 1 < ArraySize(feed.bars) && feed.Opening(shown + 1, clock) <= time)
         shown++;
      MqlRates bar;
      bar = feed.bars[shown];
      if(feed.Opening(shown, clock) != time)
         SacFlatten(bar.close, bar);
      if(place < first_real)
         SacFlatten(bar.open, bar);
      SacPut(bar.open, row, next);
      SacPut(SacHigh(bar), row, next);
      SacPut(SacLow(bar), row, next);
      SacPut(bar.close, row, next);
      SacPut(SacTimeOfDay(time), row, next);
      SacPut(place < first_real ? SAC_NO_BAR : (double)SacWeekday(time), row, next);
   }
}

// The row must have its size already.
void SacFillRow(const CSacQuestion &question, CSacClock &clock, float &row[])
{
   int next = 0;
   for(int i = 0; i < ArraySize(question.feeds); i++)
      SacPutFeed(question.feeds[i], question.feeds[question.feeds[i].grid_feed], clock, row, next);
   double now[7];
   now[0] = SacTimeOfDay(question.opening);
   now[1] = SacWeekday(question.opening);
   now[2] = SacDayOfMonth(question.opening);
   now[3] = SacDaysLeftInMonth(question.opening);
   now[4] = SacDay(question.opening);
   now[5] = question.symbol_index;
   now[6] = question.sized_for;
   for(int i = 0; i < question.now_fields; i++)
      SacPut(now[i], row, next);
   SacPut(question.held_steps, row, next);
   SacPut(question.allowed_steps, row, next);
   for(int slot = 0; slot < SAC_NOISE_SLOTS; slot++)
      SacPut(question.noise[slot], row, next);
}

// Spreads a number's bits. MathRand has 15 bits, and one state shared by every signal in the EA.
uint SacMix(const uint number)
{
   const uint multiplier = 0x45d9f3b;
   uint bits = (number ^ (number >> 16)) * multiplier;
   bits = (bits ^ (bits >> 16)) * multiplier;
   return bits ^ (bits >> 16);
}

// A standard normal draw (Box-Muller) that a seed, a bar and a slot fix, so a restart repeats it.
double SacGaussian(const int seed, const datetime bar, const int slot)
{
   const double uint_values = 4294967296.0;
   const uint minute = (uint)((long)bar % SAC_HOUR_SECONDS / SAC_MINUTE_SECONDS);
   const uint draw = (uint)((long)bar / SAC_HOUR_SECONDS * SAC_NOISE_SLOTS + slot) + (minute << 24);
   const uint first = SacMix(SacMix((uint)seed) + 2 * draw);
   const uint second = SacMix(SacMix((uint)seed) + 2 * draw + 1);
   const double radius = MathSqrt(-2.0 * MathLog(((double)first + 0.5) / uint_values));
   return radius * MathCos(2.0 * M_PI * (double)second / uint_values);
}

#endif
