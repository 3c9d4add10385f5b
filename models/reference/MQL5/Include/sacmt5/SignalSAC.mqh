// The policy as a Standard Library signal. Each run has a subclass, which the MQL5 Wizard lists.
#ifndef SACMT5_SIGNAL_SAC_MQH
#define SACMT5_SIGNAL_SAC_MQH

#include <Expert\ExpertSignal.mqh>
#include "Policy.mqh"
#include "Watchdog.mqh"

// A signal doesn't know what the EA makes of its votes. So the policy is told that it holds its
// own last target, and votes with that target's size.
class CSignalSAC : public CExpertSignal
{
protected:
   CSacRun          m_run;
   CSacPolicy       m_policy;
   CSacMemory       m_memory;
   CSacAlerts       m_alerts;
   SSacPolicyInputs m_inputs;
   bool             m_allow_real_account;
   bool             m_flat_over_weekend;
   bool             m_is_loaded;
   bool             m_has_memory;
   bool             m_has_output;
   bool             m_is_refused;
   datetime         m_failed_bar;

   // Asked on every vote too, since the account may not have logged in at the start.
   bool IsRefused(void)
   {
      string refusal = SacAccountRefusal(m_run, m_allow_real_account);
      // The library reads the mode once. With the wrong one, each close opens another position.
      const bool hedges = AccountInfoInteger(ACCOUNT_MARGIN_MODE) == ACCOUNT_MARGIN_MODE_RETAIL_HEDGING;
      if(SacIsAccountKnown() && hedges != IsHedging())
         refusal = "This EA started before the login, and mistook the kind of account. Start it again.";
      if(refusal != "" && !m_is_refused)
         m_alerts.Raise(refusal);
      m_is_refused = refusal != "";
      return m_is_refused;
   }

   void TryToDecide(const datetime tick_time)
   {
      const datetime bar = m_policy.clock.BarOpen(tick_time);
      SacExpectDecision(bar, m_memory);
      m_has_output = false;
      if(bar == m_failed_bar || !m_policy.Observe(tick_time))
         return;
      m_has_output = m_policy.Decide(TargetSteps(), m_run.allowed_steps, m_memory);
      if(!m_has_output)
      {
         m_failed_bar = bar;
         return;
      }
      const bool is_flat = m_flat_over_weekend && SacIsWeekOver(m_policy.clock.ToStandard(bar));
      SacNoteDecision(m_memory);
      m_memory.Set(SAC_VIRTUAL_STEPS, is_flat ? 0 : m_policy.TargetSteps());
      m_memory.SetTime(SAC_DECIDED_BAR, bar);
      m_memory.Save();
   }

   bool HasTarget(const datetime tick_time)
   {
      if(!m_has_memory)
         m_memory.Open(SacAccountKey(m_run.name + m_symbol.Name() + IntegerToString((long)m_magic) +
                                     (m_inputs.samples ? "/" + IntegerToString(m_inputs.seed) : "")));
      m_has_memory = true;
      const datetime bar = m_policy.clock.BarOpen(tick_time);
      if(bar == m_memory.GetTime(SAC_DECIDED_BAR) || !m_policy.clock.IsTraded(bar))
         return true;
      TryToDecide(tick_time);
      const bool lacks_decisions = SacLacksDecisions(m_memory);
      m_alerts.Watch(SAC_NO_DECISIONS, lacks_decisions, m_policy.problem);
      if(lacks_decisions)
         m_memory.Set(SAC_VIRTUAL_STEPS, 0.0);
      return m_has_output || lacks_decisions;
   }

   // The size of the target on this side, 0..100. The smallest position still gets a vote.
   int Vote(const int side)
   {
      if(!Decide())
         return 0;
      return (int)MathCeil(100.0 * MathMax(side * TargetSteps(), 0) / m_run.allowed_steps);
   }

public:
   CSignalSAC(void) : m_allow_real_account(false), m_flat_over_weekend(false), m_is_loaded(false),
      m_has_memory(false), m_has_output(false), m_is_refused(false), m_failed_bar(0)
   {
      m_inputs.any_symbol = false;
      m_inputs.with_symbols = "";
      m_inputs.server_clock = SAC_CLOCK_OF_RUN;
      m_inputs.server_utc_hours = SAC_STANDARD_WINTER_UTC_HOURS;
      m_inputs.samples = false;
      m_inputs.seed = 0;
      m_alerts.Init();
   }

   void AllowRealAccount(const bool value) { m_allow_real_account = value; }
   void FlatOverWeekend(const bool value) { m_flat_over_weekend = value; }
   void AnySymbol(const bool value) { m_inputs.any_symbol = value; }
   void WithSymbols(const string value) { m_inputs.with_symbols = value; }
   void ServerClock(const int value) { m_inputs.server_clock = value; }
   void ServerUtcHours(const int value) { m_inputs.server_utc_hours = value; }
   void Sample(const bool value) { m_inputs.samples = value; }
   void Seed(const int value) { m_inputs.seed = value; }

   // The library calls this four times as it starts, and the models load only on the first.
   virtual bool ValidationSettings(void) override
   {
      if(!CExpertSignal::ValidationSettings() || IsRefused())
         return false;
      m_inputs.every_tick = m_every_tick;
      if(!m_is_loaded)
         m_is_loaded = m_policy.Init(m_run, m_symbol.Name(), m_inputs);
      if(m_is_loaded && SacIsAccountKnown() && m_policy.others.Find() != "")
         return SacRefuse(m_policy.others.Find());
      return m_is_loaded && (m_policy.PeriodRefusal(m_period) == "" || SacRefuse(m_policy.PeriodRefusal(m_period)));
   }

   // The policy copies its own bars, so it adds no indicator or series.
   virtual bool InitIndicators(CIndicators *indicators) override
   {
      return CExpertSignal::InitIndicators(indicators) && m_is_loaded;
   }

   virtual int LongCondition(void) override { return Vote(1); }
   virtual int ShortCondition(void) override { return Vote(-1); }

   // EMPTY_VALUE keeps the EA from opening or closing, whatever the other signals say. A vote of 0
   // would let them trade a refused account, and would close a position over a passing failure.
   virtual double Direction(void) override
   {
      return Decide() ? CExpertSignal::Direction() : EMPTY_VALUE;
   }

   // Runs the models, once a bar. False while this bar has no target. After a few such, it is 0.
   bool Decide(void)
   {
      MqlTick tick;
      if(!m_is_loaded || !SacIsAccountKnown() || !SymbolInfoTick(m_symbol.Name(), tick))
         return false;
      m_policy.others.KeepLoaded(tick.time);
      const bool has_target = !IsRefused() && HasTarget(tick.time);
      m_alerts.Push(tick.time);
      return has_target;
   }

   // The open of the policy's bar that holds this time.
   datetime BarOpen(const datetime time) const { return m_policy.clock.BarOpen(time); }

   // Follows Decide. Negative is short.
   int TargetSteps(void) const { return (int)m_memory.Get(SAC_VIRTUAL_STEPS); }

   // This bar's target (-1..1), the actor's means and log deviations, then any critics' values.
   bool GetOutput(double &values[])
   {
      if(!Decide() || !m_has_output || m_policy.waits)
         return false;
      const int count = ArraySize(m_policy.output);
      ArrayResize(values, m_policy.has_critics ? count + 2 : count);
      for(int i = 0; i < count; i++)
         values[i] = m_policy.output[i];
      if(m_policy.has_critics)
      {
         values[count] = m_policy.q1;
         values[count + 1] = m_policy.q2;
      }
      return true;
   }

   // For each action a = tanh(u) of this bar: log pi(a) = log N(u) - log(1 - tanh(u)^2).
   bool LogProbabilities(double &values[])
   {
      if(!Decide() || !m_has_output || m_policy.waits)
         return false;
      ArrayResize(values, m_run.actions);
      for(int i = 0; i < m_run.actions; i++)
      {
         const double noise = m_policy.question.noise[i];
         const double log_deviation = m_policy.output[1 + m_run.actions + i];
         const double size = MathAbs(m_policy.output[1 + i] + MathExp(log_deviation) * noise);
         const double log_normal = -0.5 * noise * noise - log_deviation - 0.5 * MathLog(2.0 * M_PI);
         // This form of the correction stays finite where tanh rounds to 1.
         values[i] = log_normal - 2.0 * (M_LN2 - size - MathLog(1.0 + MathExp(-2.0 * size)));
      }
      return true;
   }
};

#endif
