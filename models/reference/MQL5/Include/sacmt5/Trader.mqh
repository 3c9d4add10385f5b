// The target-position EA: one account, one journal and one set of loss limits, over all of a run's symbols.
#ifndef SACMT5_TRADER_MQH
#define SACMT5_TRADER_MQH

#include "Panel.mqh"
#include "Replay.mqh"

#define SAC_LOADING_SECONDS 60  // How long the history is waited for, after a start.
#define SAC_TIMER_SECONDS 1

class CSacTrader
{
private:
   CSacLeg    m_legs[];
   CSacStates m_states;
   datetime   m_first_tick;
   datetime   m_last_chores;
   bool       m_is_attached;
   bool       m_has_caught_up;
   bool       m_has_warned;

   datetime ResumeTime(void) const
   {
      return StringLen(shared.options.resume_from) == 0 ? (datetime)0 : StringToTime(shared.options.resume_from);
   }

   // The part of starting that needs the account. It goes on without a symbol that it can't trade.
   bool Attach(void)
   {
      string why = SacOpeningRefusal(shared.run, shared.options);
      if(why == "")
         why = shared.others.Find(shared.run, shared.names);
      int first = -1;
      for(int i = ArraySize(m_legs) - 1; i >= 0 && why == ""; i--)
      {
         if(m_legs[i].Attach(shared))
            first = i;
         else if(m_legs[i].refusal == SAC_LOCKED)
            why = m_legs[i].symbol + ": " + SAC_LOCKED;
      }
      if(why != "" || first < 0)
         return SacRefuse(why != "" ? why : m_legs[shared.names.charted].refusal);
      // The limits and the journal go by the first symbol, whichever the chart has.
      const string key = m_legs[first].broker.key;
      shared.limits.Init(shared.options.rules, ResumeTime(), m_legs[first].policy.clock.bar_seconds, key);
      shared.journal.Open(shared.run.name, key);
      SacWriteSettings(shared.run, shared.options, shared.others.List(), shared.journal);
      m_states.Init(ArraySize(m_legs) == 1 ? m_legs[0].symbol : shared.run.name);
      for(int i = 0; i < ArraySize(m_legs); i++)
         m_legs[i].Announce(shared);
      m_is_attached = true;
      SacShowPanel(shared, m_legs, "");
      return true;
   }

   // The time of the newest quote, or 0 if none is new.
   datetime ReadTicks(const bool has_charts_tick, bool &is_traded)
   {
      datetime now = 0;
      for(int i = 0; i < ArraySize(m_legs); i++)
      {
         if(m_legs[i].is_attached)
            m_legs[i].ReadTick(has_charts_tick && i == shared.names.charted);
         if(!m_legs[i].is_live)
            continue;
         now = m_legs[i].tick.time > now ? m_legs[i].tick.time : now;
         is_traded = is_traded || m_legs[i].policy.clock.IsTraded(m_legs[i].tick.time);
      }
      return now;
   }

   void DoChores(const datetime now)
   {
      shared.others.KeepLoaded(now);
      if(!SacIsMinuteOver(now, m_last_chores) || MQLInfoInteger(MQL_TESTER) != 0)
         return;
      for(int i = 0; i < ArraySize(m_legs); i++)
      {
         if(m_legs[i].is_attached && i != shared.names.charted)
            SacKeepLoaded(m_legs[i].symbol, (ENUM_TIMEFRAMES)shared.run.feed_periods[0]);
         if(!m_legs[i].is_attached && m_legs[i].Attach(shared))
            m_legs[i].Announce(shared);
      }
   }

   void Claim(SSacDeal &deals[], const datetime now)
   {
      SacMarkDealsRead(deals, now, shared.limits.memory);
      for(int i = 0; i < ArraySize(m_legs); i++)
         if(m_legs[i].is_attached)
            m_legs[i].Claim(deals);
   }

   // Brings the limits up to date from the account's history. False while that is still loading.
   bool CatchUp(const datetime now)
   {
      if(m_first_tick == 0)
         m_first_tick = now;
      SSacDeal deals[];
      CSacReplay replay;
      const bool has_deals = SacReadDeals(false, now, shared.limits.memory, deals);
      const bool is_loaded = replay.Load(deals, now, m_legs, shared.limits.memory) && has_deals;
      const bool may_wait = (long)now < (long)m_first_tick + SAC_LOADING_SECONDS;
      if(AccountInfoDouble(ACCOUNT_EQUITY) == 0.0 || (!is_loaded && may_wait))
         return false;
      const double given = shared.options.starting_balance;
      shared.limits.starting_balance = given > 0.0 ? given : SacStartingBalance(deals);
      const bool has_run_here = shared.limits.memory.Is(SAC_LAST_DEAL_TIME);
      Claim(deals, now);
      if(has_run_here)
         shared.journal.WriteOwnDeals(deals);
      replay.Play(deals, now, m_legs, shared.limits);
      shared.limits.memory.Save();
      return true;
   }

   // Reads the deals since the last tick, then the positions, and shows the limits the equity.
   void ReadAccount(const datetime now, const bool is_traded)
   {
      SSacDeal deals[];
      if(SacReadDeals(true, now, shared.limits.memory, deals))
         Claim(deals, now);
      for(int i = 0; i < ArraySize(deals); i++)
         shared.limits.NoteTransfer(deals[i]);
      shared.journal.WriteOwnDeals(deals);

      double unseen_loss = 0.0;
      for(int i = 0; i < ArraySize(m_legs); i++)
      {
         if(m_legs[i].is_live)
            m_legs[i].ReadBook();
         if(m_legs[i].is_attached && shared.limits.IsNewDay(now))
            unseen_loss += m_legs[i].broker.book.LossSince(shared.limits.DayStart(now));
      }
      if(!shared.options.shadow)
         shared.limits.WatchAccount(now, MathMax(unseen_loss, 0.0), is_traded);
   }

   void Report(const datetime now)
   {
      // It warns again only after a real recovery, and not as the equity hovers at the level.
      const double recovered = 0.5;
      const double strain = shared.limits.Strain(shared.run.tested_drawdown);
      const string warning = strain >= 1.0 ? SacDescribeDrawdown(shared.run, shared.limits.memory) : "";
      if(warning != "" && !m_has_warned)
         shared.alerts.Raise(m_states.subject, warning);
      m_has_warned = strain >= (m_has_warned ? recovered : 1.0);
      m_states.Watch(SAC_DRAWDOWN_LIMIT, shared.limits.memory.Is(SAC_DRAWDOWN_HALT), shared.alerts);
      m_states.Watch(SAC_DAILY_LOSS_LIMIT, shared.limits.memory.Is(SAC_DAILY_HALT), shared.alerts);
      shared.alerts.Push(now);
      SacShowPanel(shared, m_legs, warning);
   }

public:
   CSacShared shared;

   // A change of chart period calls this again on the same object, so it assumes nothing.
   bool Start(const SSacOptions &options)
   {
      shared.options = options;
      shared.alerts.Init();
      m_is_attached = false;
      m_has_caught_up = options.shadow;  // It has no loss limits, since the equity is not its own.
      m_has_warned = false;
      m_first_tick = 0;
      m_last_chores = 0;
      if(!shared.models.Load(shared.run) || !SacCheckRules(options.rules) ||
         !SacCheckSizing(shared.run, options.policy.sizing) ||
         !SacCheckInput("StartingBalance", options.starting_balance, 0, 1e15) ||
         !shared.names.Init(shared.run, _Symbol, options.policy.broker_symbols, options.policy.with_symbols))
         return false;
      // StringToTime makes some time of any text.
      if(StringLen(options.resume_from) > 0 &&
         options.resume_from != TimeToString(ResumeTime(), TIME_DATE | TIME_MINUTES))
         return SacRefuse("ResumeFrom must be empty, or a server time such as 2025.03.17 09:30.");
      // On a live chart, ticks and bars come whatever its period.
      if(MQLInfoInteger(MQL_TESTER) != 0 && SacPeriodRefusal(shared.run, _Period) != "")
         return SacRefuse(SacPeriodRefusal(shared.run, _Period));
      shared.others.Init(shared.run);
      ArrayResize(m_legs, ArraySize(shared.run.markets));
      for(int i = 0; i < ArraySize(m_legs); i++)
         if(!m_legs[i].Init(shared, i))
            return false;
      // Only the chart's own ticks wake an EA, and its market may be shut while another is open.
      if(ArraySize(m_legs) > 1 && !EventSetTimer(SAC_TIMER_SECONDS))
         return SacRefuse(StringFormat("The timer did not start (error %d).", GetLastError()));
      return !SacIsAccountKnown() || Attach();
   }

   void Stop(void)
   {
      EventKillTimer();
      if(m_is_attached)
         shared.limits.memory.Save();
      m_is_attached = false;
      for(int i = 0; i < ArraySize(m_legs); i++)
         m_legs[i].Detach();
      ArrayResize(m_legs, 0);
      shared.journal.Close();
      shared.models.Release();
      Comment("");
   }

   // Call on the chart's tick, and on the timer. Each symbol acts on its own new quote.
   void Poll(const bool has_charts_tick)
   {
      if(!m_is_attached && SacIsAccountKnown() && !Attach())
         ExpertRemove();
      bool is_traded = false;
      const datetime now = m_is_attached ? ReadTicks(has_charts_tick, is_traded) : (datetime)0;
      if(now == 0)
         return;
      DoChores(now);
      m_has_caught_up = m_has_caught_up || CatchUp(now);
      if(!m_has_caught_up)
         return;
      ReadAccount(now, is_traded);
      bool has_decided = false;
      for(int i = 0; i < ArraySize(m_legs); i++)
      {
         if(m_legs[i].is_live)
            has_decided = m_legs[i].Step(shared) || has_decided;
         else if(m_legs[i].is_attached)
            m_legs[i].CloseIfHalted(now, shared);
      }
      if(has_decided)
         shared.limits.memory.Save();
      Report(now);
   }
};

#endif
