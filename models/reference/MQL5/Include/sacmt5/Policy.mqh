// The policy: its models, their checks, and one decision for each bar.
#ifndef SACMT5_POLICY_MQH
#define SACMT5_POLICY_MQH

#include "Memory.mqh"
#include "Network.mqh"
#include "Others.mqh"
#include "Row.mqh"

struct SSacPolicyInputs
{
   bool   any_symbol;    // The user says that the chart's symbol is the run's market.
   string with_symbols;  // The broker's names for the run's other symbols.
   bool   every_tick;    // The EA asks again within the bar, so a wait costs it no decision.
   int    server_clock;
   int    server_utc_hours;
   bool   samples;
   int    seed;
};

class CSacPolicy
{
private:
   CSacNetwork m_actor;
   CSacNetwork m_critic1;
   CSacNetwork m_critic2;
   string      m_symbol;
   int         m_row_size;
   bool        m_is_daily;
   int         m_guarded_hours;
   datetime    m_bar;  // The one observed, on the server's clock.
   bool        m_every_tick;
   bool        m_samples;
   int         m_seed;

   bool Fail(const string why)
   {
      if(why != problem)
         Print("sacmt5: ", why);
      problem = why;
      return false;
   }

   // Runs the models on the row. The critics value the actor's own target.
   bool Answer(float &row[])
   {
      if(!m_actor.Run(row, output) || MathAbs(output[0]) > 1.0)
         return false;
      if(!has_critics)
         return true;
      ArrayResize(row, m_row_size + 1);
      row[m_row_size] = output[0];
      float value[];
      if(!m_critic1.Run(row, value))
         return false;
      q1 = value[0];
      if(!m_critic2.Run(row, value))
         return false;
      q2 = value[0];
      return true;
   }

   bool IsNear(const double found, const double expected) const
   {
      const double tolerance = 0.001;  // The terminal's onnxruntime is not the one export used.
      return MathAbs(found - expected) <= tolerance * (1.0 + MathAbs(expected));
   }

   bool PassesSelfTest(const CSacRun &run)
   {
      float row[];
      ArrayResize(row, m_row_size);
      for(int i = 0; i < m_row_size; i++)
         row[i] = (float)run.self_test_row[i];
      if(!Answer(row))
         return false;
      const int count = ArraySize(output);
      for(int i = 0; i < count; i++)
         if(!IsNear(output[i], run.self_test[i]))
            return false;
      return !has_critics || (IsNear(q1, run.self_test[count]) && IsNear(q2, run.self_test[count + 1]));
   }

   // Why some feed can't be read, or "". All of a kind are asked, so that they load side by side.
   string CopyFeeds(const datetime now, const bool of_others)
   {
      string first_why = "";
      for(int i = 0; i < ArraySize(question.feeds); i++)
      {
         const int other = question.feeds[i].other;
         if((other != SAC_TRADED) != of_others)
            continue;
         const string symbol = of_others ? others.names[other] : m_symbol;
         const int grid = question.feeds[i].grid_feed;
         string why = question.feeds[i].Copy(symbol, now, question.feeds[grid], clock);
         if(why != "")  // That request may itself have built a series that had been unloaded.
            why = question.feeds[i].Copy(symbol, now, question.feeds[grid], clock);
         first_why = first_why == "" ? why : first_why;
      }
      return first_why;
   }

   // A daily policy decides on the day's first bar whose bid has not dipped, as it does at the
   // rollover and after any break. Other policies keep that rule inside their models.
   bool IsDue(const CSacMemory &memory)
   {
      if(!m_is_daily)
         return true;
      const int hour = SacHour(clock.ToStandard(m_bar));
      const datetime last_bar = question.feeds[0].bars[question.feeds[0].size - 1].time;
      const bool follows_break = (SacHour(clock.ToStandard(last_bar)) + 1) % 24 != hour;
      const bool is_dipped = m_guarded_hours != 0 && (follows_break || ((m_guarded_hours >> hour) & 1) != 0);
      return !is_dipped && clock.IsTradingDay(question.opening) &&
             question.opening > memory.GetTime(SAC_DECIDED_DAY);
   }

public:
   CSacSchedule clock;
   CSacOthers   others;
   CSacQuestion question;
   bool         waits;     // The last decision was only to hold on, with no model run.
   float        output[];  // The target, -1..1, then the means, then the log deviations.
   bool         has_critics;
   double       q1;
   double       q2;
   string       problem;   // Why the last call failed, or "".

   bool Init(const CSacRun &run, const string symbol, const SSacPolicyInputs &inputs)
   {
      problem = "";
      if(run.format != SAC_LIBRARY_FORMAT)
         return SacRefuse("This run and Include\\sacmt5 are from different versions. Export it again.");
      if(!inputs.any_symbol && !SacIsListed(run.symbol, run.other_names, symbol))
         return SacRefuse("This run learned " + run.symbol + ". If " + symbol + " is the same market, " +
                          "set BrokerSymbol to " + symbol + ", or the signal's AnySymbol to true.");
      m_symbol = symbol;
      m_row_size = run.row_size;
      m_is_daily = run.is_daily;
      m_guarded_hours = run.guarded_hours;
      question.now_fields = run.now_fields;
      ArrayResize(question.feeds, ArraySize(run.feed_periods));
      for(int i = 0; i < ArraySize(question.feeds); i++)
         question.feeds[i].Init(run, i);
      others.Init(run, symbol, inputs.with_symbols);
      clock.Follow(run);
      m_every_tick = inputs.every_tick;
      m_samples = inputs.samples;
      m_seed = inputs.seed;
      if(!clock.Init(run, inputs.server_clock, inputs.server_utc_hours))
         return false;
      has_critics = ArraySize(run.critic1) > 0;
      if(!m_actor.Load(run.actor, m_row_size, run.outputs) ||
         (has_critics && !(m_critic1.Load(run.critic1, m_row_size + 1, 1) &&
                           m_critic2.Load(run.critic2, m_row_size + 1, 1))))
         return SacRefuse(StringFormat("The models did not load (error %d). Update the terminal.",
                                       GetLastError()));
      return PassesSelfTest(run) ||
             SacRefuse("Self-test failed: the models answer differently here. Export the run again.");
   }

   void Release(void)
   {
      m_actor.Release();
      m_critic1.Release();
      m_critic2.Release();
   }

   // Why a chart or a test of this period would miss some of the policy's bars, or "".
   string PeriodRefusal(const ENUM_TIMEFRAMES period) const
   {
      if(PeriodSeconds(period) <= clock.bar_seconds)
         return "";
      const string name = question.feeds[0].name;
      return "The policy needs every " + name + " bar. Use " + name + " or a shorter period.";
   }

   // Reads the market for the bar that holds this tick. If it fails, try again on the next tick.
   bool Observe(const datetime tick_time)
   {
      const int error_hours = clock.ErrorHours(tick_time);
      if(error_hours != 0)
         return Fail(StringFormat("The server's clock is %d h from the one expected. " +
                                  "Set ServerClock, or correct this computer's time.", error_hours));
      if(!clock.HasRunsBars(tick_time))
         return Fail("This server's H4 bars start at other hours than the run's. Train on its history.");
      m_bar = clock.BarOpen(tick_time);
      question.opening = m_is_daily ? clock.Today(m_bar) : clock.ToStandard(m_bar);
      if(others.Find() != "")
         return Fail(others.Find());
      if(m_every_tick && !others.AreSettled(tick_time))
         return false;  // For a few seconds, which is no fault.
      string why = CopyFeeds(tick_time, false);
      if(why == "")
         why = CopyFeeds(tick_time, true);
      if(why != "")
         return Fail(why);
      // A wrong clock pushes the same hours into every weekend. In the tester nothing else shows it.
      if(question.feeds[0].busy_weekends > 1 && MQLInfoInteger(MQL_TESTER) != 0)
         return Fail("Bars fall in the weekends, so the server has another clock. Set ServerClock.");
      return true;
   }

   // Follows Observe. If it fails, the target is not to be used.
   bool Decide(const int held_steps, const int allowed_steps, CSacMemory &memory)
   {
      // More is held than is allowed once the size has been lowered. Training never saw that.
      question.held_steps = MathMax(-allowed_steps, MathMin(held_steps, allowed_steps));
      question.allowed_steps = allowed_steps;
      for(int slot = 0; slot < SAC_NOISE_SLOTS; slot++)
         question.noise[slot] = (float)(m_samples ? SacGaussian(m_seed, question.opening, slot) : 0.0);
      waits = !IsDue(memory);
      if(!waits)
      {
         float row[];
         ArrayResize(row, m_row_size, 1);  // The critics take one number more.
         SacFillRow(question, clock, row);
         if(!Answer(row))
            return Fail("The models gave no usable answer for this bar.");
         if(m_is_daily)
            memory.SetTime(SAC_DECIDED_DAY, question.opening);
      }
      problem = "";
      return true;
   }

   int TargetSteps(void) const
   {
      return waits ? question.held_steps : (int)MathRound((double)output[0] * question.allowed_steps);
   }
};

#endif
