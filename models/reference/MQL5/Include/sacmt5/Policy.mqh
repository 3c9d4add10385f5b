// The policy on one symbol: what it reads, its size, and one decision for each bar.
#ifndef SACMT5_POLICY_MQH
#define SACMT5_POLICY_MQH

#include "Memory.mqh"
#include "Models.mqh"
#include "Others.mqh"
#include "Row.mqh"
#include "Sizing.mqh"

struct SSacPolicyInputs
{
   string     broker_symbols;  // The broker's names for the traded symbols,
   string     with_symbols;    // and for those that are inputs.
   bool       every_tick;      // The EA asks again within the bar, so a wait costs it no decision.
   int        server_clock;
   int        server_utc_hours;
   bool       samples;
   int        seed;
   SSacSizing sizing;
   double     units_per_lot;   // Of the chart's symbol, or 0 for the run's.
};

class CSacPolicy
{
private:
   SSacPolicyInputs m_inputs;
   string           m_symbol;
   bool             m_is_daily;
   bool             m_is_dipped;

   bool Fail(const string why)
   {
      if(why != problem)
         Print("sacmt5 ", m_symbol, ": ", why);
      problem = why;
      return false;
   }

   // Why some feed can't be read, or "". All of a kind are asked, so that they load side by side.
   string CopyFeeds(const datetime now, const CSacOthers &others, const bool of_others)
   {
      string first_why = "";
      for(int i = 0; i < ArraySize(question.feeds); i++)
      {
         const int other = question.feeds[i].other;
         if((other != SAC_TRADED) != of_others)
            continue;
         const string symbol = of_others ? others.names[other] : m_symbol;
         const string why = question.feeds[i].Copy(symbol, now, question.feeds[question.feeds[i].grid_feed], clock);
         first_why = first_why == "" ? why : first_why;
      }
      return first_why;
   }

   // The bid dips in the guarded hours, and after any break.
   bool IsDipped(const CSacRun &run, const datetime standard_bar)
   {
      const int hours = run.guarded_hours[SacInForce(run.guard_days, SacDay(standard_bar))];
      const datetime last_bar = clock.ToStandard(question.feeds[0].bars[question.feeds[0].size - 1].time);
      const bool follows_break = ((long)standard_bar - (long)last_bar - clock.bar_seconds) % SAC_DAY_SECONDS != 0;
      return hours != 0 && (follows_break || ((hours >> SacHour(standard_bar)) & 1) != 0);
   }

   // A daily policy decides on the day's first bar whose bid has not dipped. Other policies keep
   // that rule inside their models.
   bool IsDue(const CSacMemory &memory) const
   {
      return !m_is_daily || (!m_is_dipped && clock.IsTradingDay(question.opening) &&
                             question.opening > memory.GetTime(SAC_DECIDED_DAY));
   }

public:
   CSacSchedule clock;
   CSacQuestion question;
   CSacSizer    sizer;
   bool         waits;         // The last decision was only to hold on, with no model run.
   int          target_steps;
   string       problem;       // Why the last call failed, or "".

   bool Init(const CSacRun &run, const int index, const SSacPolicyInputs &inputs)
   {
      m_inputs = inputs;
      m_is_daily = run.is_daily;
      problem = "";
      question.now_fields = run.now_fields;
      question.symbol_index = index;
      ArrayResize(question.feeds, ArraySize(run.feed_periods));
      for(int i = 0; i < ArraySize(question.feeds); i++)
         question.feeds[i].Init(run, run.markets[index], i);
      clock.Follow(run, run.markets[index]);
      return clock.Init(run, inputs.server_clock, inputs.server_utc_hours);
   }

   // The part of starting that needs the login.
   void Attach(const CSacRun &run, const CSacNames &names, const string symbol)
   {
      const int index = question.symbol_index;
      m_symbol = symbol;
      sizer.Init(run, run.markets[index], symbol, m_inputs.sizing,
                 index == names.charted ? m_inputs.units_per_lot : 0.0);
      sizer.rate.Init(run, run.markets[index], names, m_inputs.server_clock, m_inputs.server_utc_hours);
   }

   // Reads the market for the bar that holds this tick. If it fails, try again on the next tick.
   bool Observe(const CSacRun &run, const MqlTick &tick, CSacOthers &others)
   {
      const int error_hours = clock.ErrorHours(tick.time);
      if(error_hours != 0)
         return Fail(StringFormat("The server's clock is %d h from the one expected. " +
                                  "Set ServerClock, or correct this computer's time.", error_hours));
      if(!clock.HasRunsBars(tick.time))
         return Fail("This server's H4 bars start at other hours than the run's. Train on its history.");
      const datetime bar = clock.BarOpen(tick.time);
      question.opening = m_is_daily ? clock.Today(bar) : clock.ToStandard(bar);
      if(m_inputs.every_tick && !others.AreSettled(tick.time))
         return false;  // For a few seconds, which is no fault.
      string why = CopyFeeds(tick.time, others, false);
      if(why == "")
         why = CopyFeeds(tick.time, others, true);
      // A run of release 0.1.0 has no days, and a fixed size.
      if(why == "")
         why = sizer.Update(run, run.markets[question.symbol_index],
                            question.feeds[MathMin(SAC_DAYS_FEED, ArraySize(question.feeds) - 1)], tick,
                            clock.Today(bar), SacDay(question.opening));
      if(why != "")
         return Fail(why);
      // A wrong clock pushes the same hours into every weekend. In the tester nothing else shows it.
      if(question.feeds[0].busy_weekends > 1 && MQLInfoInteger(MQL_TESTER) != 0)
         return Fail("Bars fall in the weekends, so the server has another clock. Set ServerClock.");
      m_is_dipped = IsDipped(run, clock.ToStandard(bar));
      return true;
   }

   // Follows Observe. If it fails, the target is not to be used.
   bool Decide(const int held_steps, const int allowed_steps, CSacModels &models, CSacMemory &memory)
   {
      question.sized_for = sizer.deviation;
      question.allowed_steps = MathMax(allowed_steps, 1);
      // More is held than is allowed once the size has fallen. Training never saw that.
      question.held_steps = SacClip(held_steps, question.allowed_steps);
      for(int slot = 0; slot < SAC_NOISE_SLOTS; slot++)
         question.noise[slot] = (float)(m_inputs.samples ? SacGaussian(m_inputs.seed, question.opening, slot) : 0.0);
      waits = !IsDue(memory);
      target_steps = question.held_steps;
      if(!waits)
      {
         float row[];
         ArrayResize(row, models.row_size, 1);  // The critics take one number more.
         SacFillRow(question, clock, row);
         if(!models.Answer(row))
            return Fail("The models gave no usable answer for this bar.");
         target_steps = (int)MathRound((double)models.output[0] * question.allowed_steps);
         if(m_is_daily)
            memory.SetTime(SAC_DECIDED_DAY, question.opening);
      }
      // Nothing trades on a dipped bid, so a size by risk that has fallen waits for a clean one.
      const bool holds_on = IsFrozen() && !sizer.IsFixed() && target_steps == question.held_steps;
      target_steps = holds_on ? held_steps : SacClip(target_steps, allowed_steps);
      problem = "";
      return true;
   }

   // Follows Decide.
   bool IsFrozen(void) const { return waits || m_is_dipped; }
};

#endif
