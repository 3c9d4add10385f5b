// The target-position EA: it decides once a bar, and trades to that target within the rules.
#ifndef SACMT5_TRADER_MQH
#define SACMT5_TRADER_MQH

#include "Broker.mqh"
#include "Lock.mqh"
#include "Panel.mqh"
#include "Replay.mqh"

#define SAC_LOADING_SECONDS 60  // How long the history is waited for, after a start.

struct SSacOptions
{
   string           deployment;
   bool             allow_real_account;
   bool             shadow;
   double           units_per_lot;
   double           starting_balance;
   string           resume_from;
   SSacPolicyInputs policy;
};

class CSacTrader
{
private:
   SSacOptions      m_options;
   SSacRules        m_rules;
   SSacPanel        m_panel;
   CSacPolicy       m_policy;
   CSacBroker       m_broker;
   CSacGuard        m_guard;
   CSacMemory       m_memory;
   CSacJournal      m_journal;
   CSacLock         m_lock;
   CSacAlerts       m_alerts;
   ENUM_SAC_OUTCOME m_last_outcome;
   datetime         m_first_tick;
   bool             m_is_attached;
   bool             m_has_caught_up;
   bool             m_has_warned;

   void WriteSettings(void)
   {
      m_journal.Write("start", TimeCurrent());
      m_journal.WriteSetting("sha256", run.sha256);
      m_journal.WriteSetting("symbol", _Symbol);
      m_journal.WriteSetting("currency", AccountInfoString(ACCOUNT_CURRENCY));
      m_journal.WriteNumber("point", m_broker.book.point);
      m_journal.WriteNumber("lot_step", m_broker.book.ToLots(m_broker.book.least_units));
      m_journal.WriteNumber("units_per_lot", SymbolInfoDouble(_Symbol, SYMBOL_TRADE_CONTRACT_SIZE));
      m_journal.WriteNumber("bar_seconds", m_policy.clock.bar_seconds);
      m_journal.WriteNumber("window_bars", run.feed_bars[0]);
      m_journal.WriteSetting("Deployment", m_options.deployment);
      m_journal.WriteFlag("AllowRealAccount", m_options.allow_real_account);
      m_journal.WriteFlag("Shadow", m_options.shadow);
      m_journal.WriteNumber("MaxLots", m_rules.max_lots);
      m_journal.WriteNumber("StopLossPercent", m_rules.stop_loss_percent);
      m_journal.WriteNumber("StopPauseHours", m_rules.stop_pause_hours);
      m_journal.WriteNumber("MaxSpreadBp", m_rules.max_spread_bp);
      m_journal.WriteNumber("DailyLossPercent", m_rules.daily_loss_percent);
      m_journal.WriteNumber("MaxDrawdownPercent", m_rules.max_drawdown_percent);
      m_journal.WriteNumber("MaxLossPercent", m_rules.max_loss_percent);
      m_journal.WriteNumber("DayStartHour", m_rules.day_start_hour);
      m_journal.WriteFlag("FlatOverWeekend", m_rules.flat_over_weekend);
      m_journal.WriteNumber("NewsPauseMinutes", m_rules.news_pause_minutes);
      m_journal.WriteNumber("StartingBalance", m_options.starting_balance);
      m_journal.WriteSetting("ResumeFrom", m_options.resume_from);
      m_journal.WriteSetting("WithSymbols", m_policy.others.List());
      m_journal.WriteNumber("ServerClock", m_options.policy.server_clock);
      m_journal.WriteNumber("ServerUtcHours", m_options.policy.server_utc_hours);
      m_journal.WriteFlag("Sample", m_options.policy.samples);
      m_journal.WriteNumber("Seed", m_options.policy.seed);
   }

   datetime ResumeTime(void) const
   {
      return StringLen(m_options.resume_from) == 0 ? (datetime)0 : StringToTime(m_options.resume_from);
   }

   // Why nothing may open on this account, or "".
   string AccountRefusal(void) const
   {
      return m_options.shadow ? "" : SacAccountRefusal(run, m_options.allow_real_account);
   }

   // The part of starting that needs the account.
   bool Attach(void)
   {
      if(AccountRefusal() != "")
         return SacRefuse(AccountRefusal());
      if(m_policy.others.Find() != "")
         return SacRefuse(m_policy.others.Find());
      // A shadow has its own name, so it can run beside the deployment that it may replace.
      m_panel.deployment = m_options.deployment + (m_options.shadow ? " (shadow)" : "");
      if(!m_broker.Init(m_panel.deployment, _Symbol, m_rules.max_lots, m_options.units_per_lot,
                        m_rules.news_pause_minutes) || !m_lock.Take(m_broker.key))
         return false;
      m_memory.Open(m_broker.key);
      m_guard.Init(m_rules, ResumeTime(), m_broker.book.point, m_policy.clock.bar_seconds);
      m_journal.Open(run.name, m_broker.key);
      WriteSettings();
      m_is_attached = true;
      Show(SAC_DONE);
      return true;
   }

   // Brings the limits up to date from the account's history. False while that is still loading.
   bool CatchUp(const MqlTick &tick)
   {
      if(m_first_tick == 0)
         m_first_tick = tick.time;
      SSacDeal deals[];
      CSacReplay replay;
      const bool has_deals = SacReadDeals(false, tick.time, m_broker.book, m_memory, deals);
      const bool is_loaded = replay.Load(deals, tick, m_broker.book, m_memory) && has_deals;
      const bool may_wait = (long)tick.time < (long)m_first_tick + SAC_LOADING_SECONDS;
      if(AccountInfoDouble(ACCOUNT_EQUITY) == 0.0 || (!is_loaded && may_wait))
         return false;
      const double given = m_options.starting_balance;
      m_guard.starting_balance = given > 0.0 ? given : SacStartingBalance(deals);
      const bool has_run_here = m_memory.Is(SAC_LAST_DEAL_TIME);
      SacClaimDeals(deals, tick.time, m_memory);
      if(has_run_here)
         m_journal.WriteOwnDeals(deals);
      replay.Play(deals, tick.time, m_policy, m_guard, m_memory);
      m_memory.Save();
      return true;
   }

   // Reads the deals since the last tick, then the positions.
   void ReadAccount(const MqlTick &tick)
   {
      SSacDeal deals[];
      if(SacReadDeals(true, tick.time, m_broker.book, m_memory, deals))
         SacClaimDeals(deals, tick.time, m_memory);
      for(int i = 0; i < ArraySize(deals); i++)
         m_guard.NoteDeal(deals[i], m_policy.clock.StandardBarOpen(deals[i].time), m_memory);
      m_journal.WriteOwnDeals(deals);

      // A stopped position can vanish a moment before its deal reaches the history.
      const double stop = m_broker.book.stop_price;
      const bool is_past_stop = m_broker.book.units > 0 ? tick.bid <= stop : tick.ask >= stop;
      m_broker.book.Refresh((long)m_memory.Get(SAC_SHARED_POSITION));
      if(stop > 0.0 && is_past_stop && m_broker.book.units == 0)
         m_guard.NoteStop(m_policy.clock.StandardBarOpen(tick.time), m_memory);
   }

   int HeldUnits(void) const
   {
      if(m_options.shadow)
         return (int)m_memory.Get(SAC_VIRTUAL_STEPS) * m_broker.book.least_units;
      return m_broker.book.units;
   }

   // Applies the rules to what is left of this bar's decision, and trades.
   ENUM_SAC_OUTCOME Act(const MqlTick &tick)
   {
      const int held = HeldUnits();
      const bool is_pending = m_memory.Is(SAC_IS_PENDING);
      const int decided = is_pending ? m_broker.book.ToUnits(m_memory.Get(SAC_WANTED_LOTS)) : held;
      // A lowered MaxLots, or an order that filled very late, can leave either above the limit.
      const int target = MathMax(-m_broker.allowed_units, MathMin(decided, m_broker.allowed_units));
      const datetime standard_time = m_policy.clock.ToStandard(tick.time);
      int wanted = 0;
      ENUM_SAC_OUTCOME rule = m_guard.FlatRule(standard_time, m_memory);
      if(rule == SAC_DONE)
      {
         const int no_larger = MathMax(MathMin(held, 0), MathMin(target, MathMax(held, 0)));
         const bool is_refused = target != no_larger && AccountRefusal() != "";
         rule = is_refused ? SAC_REAL_ACCOUNT : m_guard.HoldRule(tick, standard_time, m_memory);
         wanted = rule == SAC_DONE ? target : no_larger;
      }
      SSacGoal goal;
      goal.units = wanted;
      goal.stop_price = m_guard.StopPrice(wanted > 0 ? 1 : -1, tick.bid);
      goal.take_price = 0.0;
      goal.loss_rule = m_guard.LossRule(m_memory);
      ENUM_SAC_OUTCOME outcome = SAC_DONE;
      if(m_options.shadow)
         m_memory.Set(SAC_VIRTUAL_STEPS, m_broker.book.ToSteps(wanted));
      else
         outcome = m_broker.MoveTo(goal, tick, m_memory, m_journal);
      if(is_pending)
         m_memory.Set(SAC_IS_UNFILLED, outcome == SAC_DONE ? 0.0 : 1.0);
      if(outcome != SAC_DONE)
         return outcome;
      if(wanted == target)
         m_memory.Set(SAC_IS_PENDING, 0.0);  // A position closed by hand then stays closed for the bar.
      return rule;
   }

   void WriteOutcome(const string kind, const MqlTick &tick, const int held,
                     const ENUM_SAC_OUTCOME outcome)
   {
      m_journal.Put(SAC_CELL_HELD, m_broker.book.ToSteps(held));
      m_journal.Put(SAC_CELL_HOLDING, m_broker.book.ToSteps(HeldUnits()));
      m_journal.Put(SAC_CELL_LOTS, m_broker.book.ToLots(HeldUnits() - held));
      m_journal.PutText(SAC_CELL_RESULT, EnumToString(outcome));
      m_journal.Put(SAC_CELL_BID, tick.bid);
      m_journal.Put(SAC_CELL_SPREAD, m_broker.book.SpreadPoints(tick));
      m_journal.Put(SAC_CELL_EQUITY, AccountInfoDouble(ACCOUNT_EQUITY));
      m_journal.Write(kind, tick.time);
   }

   ENUM_SAC_OUTCOME DecideAndAct(const MqlTick &tick)
   {
      const int held = HeldUnits();
      const bool has_answer = m_policy.Decide(m_broker.book.ToSteps(held),
                                              m_broker.book.ToSteps(m_broker.allowed_units), m_memory);
      if(has_answer)
         SacNoteDecision(m_memory);
      const int target = has_answer ? m_policy.TargetSteps() * m_broker.book.least_units : held;
      m_memory.SetTime(SAC_DECIDED_BAR, m_policy.clock.BarOpen(tick.time));
      // A daily target lasts the day, so the hours after its own go on trying for it.
      if(!m_policy.waits || !m_memory.Is(SAC_IS_UNFILLED))
         m_memory.Set(SAC_WANTED_LOTS, m_broker.book.ToLots(target));
      m_memory.Set(SAC_IS_PENDING, has_answer ? 1.0 : 0.0);
      m_broker.BeginBar();
      const ENUM_SAC_OUTCOME outcome = Act(tick);
      m_memory.Save();

      if(!m_policy.waits && m_policy.has_critics)
         m_panel.values = has_answer ? StringFormat("%.4f and %.4f", m_policy.q1, m_policy.q2) : "none";
      m_journal.WriteWindow(m_policy);
      m_journal.Put(SAC_CELL_SHIFT, m_policy.clock.ShiftHours(tick.time));
      for(int slot = 0; slot < SAC_NOISE_SLOTS; slot++)
         m_journal.Put((ENUM_SAC_COLUMN)(SAC_CELL_NOISE1 + slot), m_policy.question.noise[slot]);
      if(has_answer)
         m_journal.Put(SAC_CELL_TARGET, m_policy.TargetSteps());
      if(m_policy.waits)
         m_journal.PutText(SAC_CELL_NOTE, "waits");
      else if(has_answer && m_policy.has_critics)
      {
         m_journal.Put(SAC_CELL_Q1, m_policy.q1);
         m_journal.Put(SAC_CELL_Q2, m_policy.q2);
      }
      WriteOutcome("decision", tick, held, has_answer ? outcome : SAC_NO_ANSWER);
      return outcome;
   }

   ENUM_SAC_OUTCOME Continue(const MqlTick &tick)
   {
      const int held = HeldUnits();
      const bool was_pending = m_memory.Is(SAC_IS_PENDING);
      const ENUM_SAC_OUTCOME outcome = Act(tick);
      const bool meets_news = outcome == SAC_NEWS_PAUSE && m_last_outcome != SAC_NEWS_PAUSE;
      if(was_pending && (HeldUnits() != held || !m_memory.Is(SAC_IS_PENDING) || meets_news))
         WriteOutcome("update", tick, held, outcome);
      return outcome;
   }

   void RaiseAlerts(const datetime now)
   {
      // It warns again only after a real recovery, and not as the equity hovers at the level.
      const double recovered = 0.5;
      const double strain = m_guard.Strain(run.tested_drawdown, m_memory);
      m_panel.warning = strain >= 1.0 ? SacDescribeDrawdown(run, m_memory) : "";
      if(m_panel.warning != "" && !m_has_warned)
         m_alerts.Raise(m_panel.warning);
      m_has_warned = strain >= (m_has_warned ? recovered : 1.0);
      m_alerts.Watch(SAC_DRAWDOWN_LIMIT, m_memory.Is(SAC_DRAWDOWN_HALT));
      m_alerts.Watch(SAC_DAILY_LOSS_LIMIT, m_memory.Is(SAC_DAILY_HALT));
      m_alerts.Watch(SAC_STOP_PAUSE, m_guard.IsPaused(m_policy.clock.ToStandard(now), m_memory));
      m_alerts.Watch(SAC_NO_DECISIONS, SacLacksDecisions(m_memory), m_policy.problem);
      m_alerts.Push(now);
   }

   void Show(const ENUM_SAC_OUTCOME outcome)
   {
      if(outcome != SAC_DONE && outcome != m_last_outcome)
         Print("sacmt5: ", SacExplain(outcome));
      m_last_outcome = outcome;
      const bool is_undecided = outcome == SAC_DONE || outcome == SAC_NO_DECISIONS;
      m_panel.trouble = is_undecided ? m_policy.problem : SacExplain(outcome);
      m_panel.held_lots = m_broker.book.ToLots(HeldUnits());
      if(MQLInfoInteger(MQL_TESTER) == 0 || MQLInfoInteger(MQL_VISUAL_MODE) != 0)
         SacShowPanel(m_panel, run, m_memory);
   }

public:
   CSacRun run;

   // A change of chart period calls this again on the same object, so it assumes nothing.
   bool Start(const SSacOptions &options, const SSacRules &rules)
   {
      m_options = options;
      m_rules = rules;
      m_is_attached = false;
      m_has_caught_up = options.shadow;  // It has no loss limits, since the equity is not its own.
      m_has_warned = false;
      m_first_tick = 0;
      m_last_outcome = SAC_DONE;
      m_panel.warning = "";
      m_alerts.Init();
      if(!SacCheckRules(rules) || !SacCheckInput("StartingBalance", options.starting_balance, 0, 1e15))
         return false;
      // StringToTime makes some time of any text.
      if(StringLen(options.resume_from) > 0 &&
         options.resume_from != TimeToString(ResumeTime(), TIME_DATE | TIME_MINUTES))
         return SacRefuse("ResumeFrom must be empty, or a server time such as 2025.03.17 09:30.");
      if(!m_policy.Init(run, _Symbol, options.policy))
         return false;
      m_panel.values = m_policy.has_critics ? "none" : "";
      // On a live chart, ticks and bars come whatever its period.
      if(MQLInfoInteger(MQL_TESTER) != 0 && m_policy.PeriodRefusal(_Period) != "")
         return SacRefuse(m_policy.PeriodRefusal(_Period));
      return !SacIsAccountKnown() || Attach();
   }

   void Stop(void)
   {
      if(m_is_attached)
         m_memory.Save();
      m_is_attached = false;
      m_journal.Close();
      m_lock.Release();
      m_policy.Release();
      Comment("");
   }

   void Tick(void)
   {
      if(!m_is_attached && SacIsAccountKnown() && !Attach())
         ExpertRemove();
      MqlTick tick;
      if(!m_is_attached || !SymbolInfoTick(_Symbol, tick) || tick.bid <= 0.0)
         return;
      m_policy.others.KeepLoaded(tick.time);
      m_has_caught_up = m_has_caught_up || CatchUp(tick);
      if(!m_has_caught_up)
         return;
      ReadAccount(tick);
      const bool is_traded = m_policy.clock.IsTraded(tick.time);
      m_guard.WatchPrice(tick);
      if(!m_options.shadow)
         m_guard.WatchAccount(tick.time, is_traded, m_broker.book, m_memory);
      const bool is_undecided = m_policy.clock.BarOpen(tick.time) > m_memory.GetTime(SAC_DECIDED_BAR);
      if(is_undecided)
         m_memory.Set(SAC_IS_PENDING, 0.0);  // A decision ends with its bar.
      if(is_undecided && is_traded)
         SacExpectDecision(m_policy.clock.BarOpen(tick.time), m_memory);
      // The policy is told what is held, so it waits while an order may yet change that.
      const bool decides = is_undecided && is_traded && !m_broker.IsWaiting(tick.time, m_memory) &&
                           m_policy.Observe(tick.time);
      const ENUM_SAC_OUTCOME outcome = decides ? DecideAndAct(tick) : Continue(tick);
      RaiseAlerts(tick.time);
      Show(outcome);
   }
};

#endif
