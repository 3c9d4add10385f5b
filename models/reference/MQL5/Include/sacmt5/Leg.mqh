// One symbol's part in the target EA: it decides once a bar, and trades to that target within the rules.
#ifndef SACMT5_LEG_MQH
#define SACMT5_LEG_MQH

#include "Broker.mqh"
#include "Guard.mqh"
#include "Limits.mqh"
#include "Lock.mqh"
#include "Windows.mqh"

// What all of a basket's symbols have in common.
class CSacShared
{
public:
   CSacRun     run;
   SSacOptions options;
   CSacNames   names;
   CSacOthers  others;
   CSacModels  models;
   CSacLimits  limits;
   CSacJournal journal;
   CSacAlerts  alerts;
};

class CSacLeg
{
private:
   CSacGuard   m_guard;
   CSacWindows m_windows;
   CSacLock    m_lock;
   CSacStates  m_states;
   bool        m_is_shadow;
   bool        m_lacks_margin;  // Since the last target that it reached.

   // Fixed lots bind at once. A size by risk is the last decision's, and without one nothing is cut or added.
   int AllowedUnits(void) const
   {
      if(policy.sizer.IsFixed())
         return policy.sizer.steps * broker.book.least_units;
      return memory.Is(SAC_ALLOWED_LOTS) ? broker.book.ToUnits(memory.Get(SAC_ALLOWED_LOTS)) : MathAbs(HeldUnits());
   }

   // Applies the rules to what is left of this bar's decision, and trades.
   ENUM_SAC_OUTCOME Act(CSacShared &shared)
   {
      const int held = HeldUnits();
      const bool is_pending = memory.Is(SAC_IS_PENDING);
      broker.allowed_units = AllowedUnits();
      // A lowered size, or an order that filled very late, can leave either above the limit.
      const int target = SacClip(is_pending ? broker.book.ToUnits(memory.Get(SAC_WANTED_LOTS)) : held,
                                 broker.allowed_units);
      const datetime standard_time = policy.clock.ToStandard(tick.time);
      SSacGoal goal;
      goal.units = 0;
      goal.loss_rule = shared.limits.LossRule();
      ENUM_SAC_OUTCOME rule = goal.loss_rule == SAC_DONE ? m_guard.FlatRule(standard_time, memory) : goal.loss_rule;
      if(rule == SAC_DONE)
      {
         const int no_larger = MathMax(MathMin(held, 0), MathMin(target, MathMax(held, 0)));
         const bool is_refused = target != no_larger && SacOpeningRefusal(shared.run, shared.options) != "";
         rule = is_refused ? SAC_REAL_ACCOUNT : m_guard.HoldRule(tick, standard_time, memory);
         goal.units = rule == SAC_DONE ? target : no_larger;
      }
      goal.stop_price = m_guard.StopPrice(goal.units > 0 ? 1 : -1, tick.bid);
      goal.take_price = 0.0;
      ENUM_SAC_OUTCOME result = SAC_DONE;
      if(m_is_shadow)
         memory.Set(SAC_VIRTUAL_STEPS, broker.book.ToSteps(goal.units));
      else
         result = broker.MoveTo(goal, tick, memory, shared.journal);
      if(is_pending)
         memory.Set(SAC_IS_UNFILLED, result == SAC_DONE ? 0.0 : 1.0);
      if(result != SAC_DONE)
         return result;
      if(goal.units == target)
         memory.Set(SAC_IS_PENDING, 0.0);  // A position closed by hand then stays closed for the bar.
      return rule;
   }

   void WriteOutcome(const string kind, const int held, const ENUM_SAC_OUTCOME result, CSacJournal &journal) const
   {
      journal.Put(SAC_CELL_HELD, broker.book.ToSteps(held));
      journal.Put(SAC_CELL_HOLDING, broker.book.ToSteps(HeldUnits()));
      journal.Put(SAC_CELL_LOTS, broker.book.ToLots(HeldUnits() - held));
      journal.PutText(SAC_CELL_RESULT, EnumToString(result));
      journal.Put(SAC_CELL_BID, tick.bid);
      journal.Put(SAC_CELL_SPREAD, broker.book.SpreadPoints(tick));
      journal.Put(SAC_CELL_EQUITY, AccountInfoDouble(ACCOUNT_EQUITY));
      journal.Write(kind, tick.time, symbol);
   }

   void PutDecision(const bool has_answer, const CSacModels &models, CSacJournal &journal)
   {
      journal.Put(SAC_CELL_SHIFT, policy.clock.ShiftHours(tick.time));
      journal.Put(SAC_CELL_ALLOWED, policy.sizer.steps);
      if(policy.sizer.worth > 0.0)
         journal.Put(SAC_CELL_WORTH, policy.sizer.worth);
      if(!policy.sizer.IsFixed())
         journal.Put(SAC_CELL_DEPOSIT, policy.sizer.sizing.deposit);
      for(int slot = 0; slot < SAC_NOISE_SLOTS; slot++)
         journal.Put((ENUM_SAC_COLUMN)(SAC_CELL_NOISE1 + slot), policy.question.noise[slot]);
      if(has_answer)
         journal.Put(SAC_CELL_TARGET, policy.target_steps);
      if(policy.waits)
         journal.PutText(SAC_CELL_NOTE, "waits");
      else if(has_answer && models.has_critics)
      {
         journal.Put(SAC_CELL_Q1, models.q1);
         journal.Put(SAC_CELL_Q2, models.q2);
      }
   }

   ENUM_SAC_OUTCOME DecideAndAct(CSacShared &shared)
   {
      const int held = HeldUnits();
      const bool has_answer = policy.Decide(broker.book.ToSteps(held), policy.sizer.steps, shared.models, memory);
      if(has_answer)
         SacNoteDecision(memory);
      const int target = has_answer ? policy.target_steps * broker.book.least_units : held;
      memory.SetTime(SAC_DECIDED_BAR, policy.clock.BarOpen(tick.time));
      memory.Set(SAC_ALLOWED_LOTS, MathMax(broker.book.StepsToLots(policy.sizer.steps),
                                           broker.book.ToLots(MathAbs(target))));
      memory.Set(SAC_HAS_OTHER_SIZE, policy.sizer.warning == "" ? 0.0 : 1.0);
      // A daily target lasts the day, so the hours after its own go on trying for it.
      if(!policy.waits || !memory.Is(SAC_IS_UNFILLED))
         memory.Set(SAC_WANTED_LOTS, broker.book.ToLots(target));
      memory.Set(SAC_IS_PENDING, has_answer ? 1.0 : 0.0);
      broker.BeginBar();
      const ENUM_SAC_OUTCOME result = Act(shared);
      memory.Save();

      if(!policy.waits && shared.models.has_critics)
         values = has_answer ? StringFormat("%.4f and %.4f", shared.models.q1, shared.models.q2) : "";
      m_windows.Write(policy, shared.journal);
      PutDecision(has_answer, shared.models, shared.journal);
      WriteOutcome("decision", held, has_answer ? result : SAC_NO_ANSWER, shared.journal);
      return result;
   }

   ENUM_SAC_OUTCOME Continue(CSacShared &shared)
   {
      const int held = HeldUnits();
      const bool was_pending = memory.Is(SAC_IS_PENDING);
      const ENUM_SAC_OUTCOME result = Act(shared);
      const bool meets_news = result == SAC_NEWS_PAUSE && outcome != SAC_NEWS_PAUSE;
      if(was_pending && (HeldUnits() != held || !memory.Is(SAC_IS_PENDING) || meets_news))
         WriteOutcome("update", held, result, shared.journal);
      return result;
   }

   void Report(const ENUM_SAC_OUTCOME result, CSacAlerts &alerts)
   {
      if(result != SAC_DONE && result != outcome)
         Print("sacmt5 ", symbol, ": ", SacExplain(result));
      outcome = result;
      m_lacks_margin = result == SAC_NO_MARGIN || (m_lacks_margin && memory.Is(SAC_IS_UNFILLED));
      m_states.Watch(SAC_NO_MARGIN, m_lacks_margin, alerts);
      m_states.Watch(SAC_STOP_PAUSE, m_guard.IsPaused(policy.clock.ToStandard(tick.time), memory), alerts);
      m_states.Watch(SAC_NO_DECISIONS, SacLacksDecisions(memory), alerts, policy.problem);
      m_states.Watch(SAC_OTHER_SIZE, policy.sizer.warning != "", alerts, policy.sizer.warning);
   }

   // Why it can't, or "".
   string TryToAttach(const CSacShared &shared)
   {
      const string found = shared.names.Traded(policy.question.symbol_index);
      if(found == "")
         return "No one symbol here is known to be " + symbol + ". Add " + symbol + "=ITS_NAME to BrokerSymbol.";
      policy.Attach(shared.run, shared.names, found);
      const string why = broker.Init(SacDeploymentName(shared.options), found, shared.options.rules.news_pause_minutes);
      if(why != "" || policy.sizer.refusal != "")
         return why != "" ? why : policy.sizer.refusal;
      if(!m_lock.Take(broker.key))
         return SAC_LOCKED;
      symbol = found;
      m_states.subject = symbol;
      memory.Open(broker.key, SAC_DECIDED_BAR, SAC_LAST_DEAL);
      m_guard.Init(shared.options.rules, broker.book.point, policy.clock.bar_seconds);
      m_windows.Init(symbol);
      ReadTick(false);
      return "";
   }

public:
   string           symbol;   // The broker's name once it is attached, and the run's until then.
   CSacPolicy       policy;
   CSacBroker       broker;
   CSacMemory       memory;
   MqlTick          tick;     // Its last.
   bool             is_attached;
   bool             is_live;  // That tick is new.
   string           refusal;  // Why it is not attached.
   ENUM_SAC_OUTCOME outcome;
   string           values;   // Both critics' last, or "".

   CSacLeg(void) : is_attached(false) {}

   bool Init(const CSacShared &shared, const int index)
   {
      symbol = shared.run.markets[index].listing.symbol;
      m_states.Init(symbol);
      m_is_shadow = shared.options.shadow;
      m_lacks_margin = false;
      tick.time = 0;
      tick.bid = 0.0;
      tick.ask = 0.0;
      is_live = false;
      refusal = "";
      outcome = SAC_DONE;
      values = "";
      return policy.Init(shared.run, index, shared.options.policy);
   }

   // The part of starting that needs the account.
   bool Attach(const CSacShared &shared)
   {
      refusal = TryToAttach(shared);
      is_attached = refusal == "";
      return is_attached;
   }

   // Follows Attach, once the journal is open.
   void Announce(CSacShared &shared)
   {
      m_states.Watch(SAC_LEFT_OUT, !is_attached, shared.alerts, refusal);
      if(!is_attached)
         return;
      shared.journal.WriteSetting("symbol", symbol, symbol);
      shared.journal.WriteNumber("symbol_index", policy.question.symbol_index, symbol);
      shared.journal.WriteNumber("point", broker.book.point, symbol);
      shared.journal.WriteNumber("lot_step", broker.book.StepsToLots(1), symbol);
      shared.journal.WriteNumber("units_per_lot", broker.book.contract_size, symbol);
   }

   void Detach(void)
   {
      if(is_attached)
         memory.Save();
      is_attached = false;
      m_lock.Release();
   }

   int HeldUnits(void) const
   {
      return m_is_shadow ? (int)memory.Get(SAC_VIRTUAL_STEPS) * broker.book.least_units : broker.book.units;
   }

   bool HasOtherSize(void) const
   {
      return policy.sizer.IsFixed() ? policy.sizer.warning != "" : memory.Is(SAC_HAS_OTHER_SIZE);
   }

   // Only the chart's symbol has events. Another's quote is new once it has changed, and is no older
   // than a minute. So nothing is decided or opened on the last price of a market that has stopped.
   void ReadTick(const bool has_event)
   {
      MqlTick last;
      last = tick;
      MqlTick next;
      is_live = false;
      if(!SymbolInfoTick(symbol, next) || next.bid <= 0.0)
         return;
      tick = next;
      const bool has_changed = last.time != 0 && (tick.time != last.time || tick.bid != last.bid || tick.ask != last.ask);
      is_live = has_event || (has_changed && (long)tick.time + SAC_MINUTE_SECONDS >= (long)TimeCurrent());
   }

   // Takes its own among the account's new deals.
   void Claim(SSacDeal &deals[])
   {
      SacClaimDeals(deals, broker.book, memory);
      for(int i = 0; i < ArraySize(deals); i++)
         if(deals[i].is_own && deals[i].symbol == symbol && SacIsStop(deals[i]))
            m_guard.NoteStop(policy.clock.StandardBarOpen(deals[i].time), memory);
   }

   void ReadBook(void)
   {
      // A stopped position can vanish a moment before its deal reaches the history.
      const double stop = broker.book.stop_price;
      const bool is_past_stop = broker.book.units > 0 ? tick.bid <= stop : tick.ask >= stop;
      broker.book.Refresh((long)memory.Get(SAC_SHARED_POSITION));
      if(stop > 0.0 && is_past_stop && broker.book.units == 0)
         m_guard.NoteStop(policy.clock.StandardBarOpen(tick.time), memory);
   }

   // On a new tick, after ReadBook. Whether it decided a bar.
   bool Step(CSacShared &shared)
   {
      m_guard.WatchPrice(tick);
      const bool is_traded = policy.clock.IsTraded(tick.time);
      const bool is_undecided = policy.clock.BarOpen(tick.time) > memory.GetTime(SAC_DECIDED_BAR);
      if(is_undecided)
         memory.Set(SAC_IS_PENDING, 0.0);  // A decision ends with its bar.
      if(is_undecided && is_traded)
         SacExpectDecision(policy.clock.BarOpen(tick.time), memory);
      // The policy is told what is held, so it waits while an order may yet change that.
      const bool decides = is_undecided && is_traded && !broker.IsWaiting(tick.time, memory) &&
                           policy.Observe(shared.run, tick, shared.others);
      Report(decides ? DecideAndAct(shared) : Continue(shared), shared.alerts);
      return decides;
   }

   // A loss limit doesn't wait for the next tick of a symbol that has quoted in this bar.
   void CloseIfHalted(const datetime now, CSacShared &shared)
   {
      if(shared.limits.LossRule() == SAC_DONE || broker.book.gross_units == 0 || tick.time < shared.limits.BarOpen(now))
         return;
      ReadBook();
      Report(Continue(shared), shared.alerts);
   }
};

#endif
