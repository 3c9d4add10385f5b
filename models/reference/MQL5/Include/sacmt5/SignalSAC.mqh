// The policy as a Standard Library signal, for the chart's symbol.
// Each run has a subclass, which the MQL5 Wizard lists.
#ifndef SACMT5_SIGNAL_SAC_MQH
#define SACMT5_SIGNAL_SAC_MQH

#include <Expert\ExpertSignal.mqh>
#include "FullLots.mqh"
#include "Policy.mqh"
#include "Watchdog.mqh"

// A signal doesn't know what the EA makes of its votes. So the policy is told that it holds its
// own last target, and votes with that target's size.
class CSignalSAC : public CExpertSignal
{
protected:
   CSacRun          m_run;
   CSacNames        m_names;
   CSacOthers       m_others;
   CSacModels       m_models;
   CSacPolicy       m_policy;
   CSacMemory       m_memory;
   CSacAlerts       m_alerts;
   CSacStates       m_states;
   SSacPolicyInputs m_inputs;
   int              m_symbol_number;
   bool             m_allow_real_account;
   bool             m_flat_over_weekend;
   bool             m_is_loaded;
   bool             m_is_attached;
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
      if(refusal == "" && m_is_loaded && SacIsAccountKnown())
         refusal = Attach();
      if(refusal != "" && !m_is_refused)
         m_alerts.Raise(m_symbol.Name(), refusal);
      m_is_refused = refusal != "";
      return m_is_refused;
   }

   bool Load(void)
   {
      m_inputs.every_tick = m_every_tick;
      m_states.Init(m_symbol.Name());
      if(!m_models.Load(m_run) || !SacCheckSizing(m_run, m_inputs.sizing) ||
         !SacCheckInput("SymbolNumber", m_symbol_number, 0, ArraySize(m_run.markets) + 1))
         return false;
      if(m_symbol_number > 0)
         m_inputs.broker_symbols = m_run.markets[m_symbol_number - 1].listing.symbol + "=" + m_symbol.Name();
      m_others.Init(m_run);
      return m_names.Init(m_run, m_symbol.Name(), m_inputs.broker_symbols, m_inputs.with_symbols) &&
             m_policy.Init(m_run, m_names.charted, m_inputs);
   }

   // The part of starting that needs the login. Why it can't, or "".
   string Attach(void)
   {
      const string why = m_others.Find(m_run, m_names);
      if(m_is_attached || why != "")
         return why;
      m_policy.Attach(m_run, m_names, m_symbol.Name());
      if(!m_policy.sizer.IsFixed() && m_policy.sizer.refusal != "")
         return m_policy.sizer.refusal;
      m_memory.Open(SacAccountKey(m_run.name + m_symbol.Name() + IntegerToString((long)m_magic) +
                                  (m_inputs.samples ? "/" + IntegerToString(m_inputs.seed) : "")));
      m_is_attached = true;
      return "";
   }

   // The steps that the policy chooses among. Where the lots are fixed, it is asked as in the test.
   int AllowedSteps(void) const
   {
      if(m_policy.sizer.IsFixed())
         return MathMax(m_run.markets[m_names.charted].tested_steps, 1);
      return (int)MathRound(m_memory.Get(SAC_ALLOWED_LOTS) / m_policy.sizer.terms.StepsToLots(1));
   }

   void TryToDecide(const MqlTick &tick)
   {
      const datetime bar = m_policy.clock.BarOpen(tick.time);
      SacExpectDecision(bar, m_memory);
      m_has_output = false;
      if(bar == m_failed_bar || !m_policy.Observe(m_run, tick, m_others))
         return;
      const int steps = m_policy.sizer.IsFixed() ? AllowedSteps() : m_policy.sizer.steps;
      m_has_output = m_policy.Decide(TargetSteps(), steps, m_models, m_memory);
      if(!m_has_output)
      {
         m_failed_bar = bar;
         return;
      }
      const bool is_flat = m_flat_over_weekend && SacIsWeekOver(m_policy.clock.ToStandard(bar));
      SacNoteDecision(m_memory);
      if(!m_policy.sizer.IsFixed() && (!m_policy.IsFrozen() || m_policy.target_steps != TargetSteps()))
      {
         m_memory.Set(SAC_ALLOWED_LOTS, m_policy.sizer.terms.StepsToLots(steps));
         m_memory.Set(SAC_WANTED_LOTS, m_policy.sizer.terms.StepsToLots(m_policy.sizer.direction_steps));
      }
      m_memory.Set(SAC_VIRTUAL_STEPS, is_flat ? 0 : m_policy.target_steps);
      m_states.Watch(SAC_OTHER_SIZE, steps == 0 && m_policy.sizer.warning != "", m_alerts, m_policy.sizer.warning);
      m_memory.SetTime(SAC_DECIDED_BAR, bar);
      m_memory.Save();
   }

   bool HasTarget(const MqlTick &tick)
   {
      const datetime bar = m_policy.clock.BarOpen(tick.time);
      if(bar == m_memory.GetTime(SAC_DECIDED_BAR) || !m_policy.clock.IsTraded(bar))
         return true;
      TryToDecide(tick);
      const bool lacks_decisions = SacLacksDecisions(m_memory);
      m_states.Watch(SAC_NO_DECISIONS, lacks_decisions, m_alerts, m_policy.problem);
      if(lacks_decisions)
         m_memory.Set(SAC_VIRTUAL_STEPS, 0.0);
      return m_has_output || lacks_decisions;
   }

   // The size of the target on this side, 0..100. The smallest position still gets a vote.
   int Vote(const int side)
   {
      if(!Decide() || side * TargetSteps() <= 0)
         return 0;
      return (int)MathCeil(100.0 * side * TargetSteps() / MathMax(AllowedSteps(), side * TargetSteps()));
   }

   // A subclass calls this once it has filled m_run.
   void SizeAsTested(void)
   {
      m_inputs.sizing = m_run.sizing;
      m_inputs.sizing.deposit = 0.0;
   }

public:
   CSignalSAC(void) : m_symbol_number(0), m_allow_real_account(false), m_flat_over_weekend(false),
      m_is_loaded(false), m_is_attached(false), m_has_output(false), m_is_refused(false), m_failed_bar(0)
   {
      m_inputs.broker_symbols = "";
      m_inputs.with_symbols = "";
      m_inputs.server_clock = SAC_CLOCK_OF_RUN;
      m_inputs.server_utc_hours = SAC_STANDARD_WINTER_UTC_HOURS;
      m_inputs.samples = false;
      m_inputs.seed = 0;
      m_inputs.units_per_lot = 0.0;
      m_alerts.Init();
   }

   void AllowRealAccount(const bool value) { m_allow_real_account = value; }
   void FlatOverWeekend(const bool value) { m_flat_over_weekend = value; }
   void RiskPercent(const double value) { m_inputs.sizing.risk_percent = value; }
   void Deposit(const double value) { m_inputs.sizing.deposit = value; }
   void MaxLeverage(const double value) { m_inputs.sizing.max_leverage = value; }
   void MaxLots(const double value) { m_inputs.sizing.max_lots = value; }
   void UnitsPerLot(const double value) { m_inputs.units_per_lot = value; }
   void AnySymbol(const bool value) { m_symbol_number = value && ArraySize(m_run.markets) == 1 ? 1 : 0; }
   void SymbolNumber(const int value) { m_symbol_number = value; }
   void BrokerSymbol(const string value) { m_inputs.broker_symbols = value; }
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
      if(!m_is_loaded)
         m_is_loaded = Load();
      if(!m_is_loaded)
         return false;
      string why = SacPeriodRefusal(m_run, m_period);
      if(why == "" && SacIsAccountKnown())
         why = Attach();
      return why == "" || SacRefuse(why);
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
      m_others.KeepLoaded(tick.time);
      const bool has_target = !IsRefused() && HasTarget(tick);
      SacOfferLots(tick.time, FullLots(), SizeRefusal());
      m_alerts.Push(tick.time);
      return has_target;
   }

   // Why the broker can't trade the size that is asked for, or "".
   string SizeRefusal(void) const { return m_is_attached ? m_policy.sizer.refusal : ""; }

   // Follows Decide. A size by risk changes only on a bar where the policy may trade.
   double FullLots(void) const
   {
      if(!m_is_attached || SizeRefusal() != "")
         return 0.0;
      return m_policy.sizer.IsFixed() ? m_policy.sizer.terms.StepsToLots(m_policy.sizer.steps)
                                      : m_memory.Get(SAC_WANTED_LOTS);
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
      const int count = ArraySize(m_models.output);
      ArrayResize(values, m_models.has_critics ? count + 2 : count);
      for(int i = 0; i < count; i++)
         values[i] = m_models.output[i];
      if(m_models.has_critics)
      {
         values[count] = m_models.q1;
         values[count + 1] = m_models.q2;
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
         const double log_deviation = m_models.output[1 + m_run.actions + i];
         const double size = MathAbs(m_models.output[1 + i] + MathExp(log_deviation) * noise);
         const double log_normal = -0.5 * noise * noise - log_deviation - 0.5 * MathLog(2.0 * M_PI);
         // This form of the correction stays finite where tanh rounds to 1.
         values[i] = log_normal - 2.0 * (M_LN2 - size - MathLog(1.0 + MathExp(-2.0 * size)));
      }
      return true;
   }
};

#endif
