// The loss limits, on the whole account's equity. Python's market/limits.py is their twin.
#ifndef SACMT5_LIMITS_MQH
#define SACMT5_LIMITS_MQH

#include "Deals.mqh"
#include "Options.mqh"

// The share of `from` that has been lost, or 0 where that level isn't set.
double SacFall(const double equity, const double from)
{
   return from > 0.0 ? 1.0 - equity / from : 0.0;
}

class CSacLimits
{
private:
   SSacRules m_rules;
   datetime  m_resume_from;
   int       m_bar_seconds;

   bool HasFallen(const double equity, const double from, const double percent) const
   {
      const double rounding = 1e-6;
      return percent > 0.0 && from > 0.0 && equity <= from * (1.0 - percent / 100) + rounding;
   }

   long DayOf(const datetime time) const
   {
      return (long)SacAddHours(time, -m_rules.day_start_hour) / SAC_DAY_SECONDS;
   }

   // The levels move only here, so the bar on which a limit trips doesn't depend on its ticks.
   void BeginBar(const datetime bar, const double equity, const double unseen_loss)
   {
      const bool is_policys_bar = SacBarOpen(bar, m_bar_seconds) > memory.GetTime(SAC_WATCHED_BAR);
      memory.SetTime(SAC_WATCHED_BAR, bar);
      if(IsNewDay(bar))
      {
         // What was lost in a gap, or while no ticks came, counts toward the new day.
         memory.Set(SAC_DAY_EQUITY, MathMax(equity + unseen_loss, memory.Get(SAC_LAST_EQUITY)));
         memory.Set(SAC_DAY, (double)DayOf(bar));
         memory.Set(SAC_DAILY_HALT, 0.0);
      }
      if(is_policys_bar && !memory.Is(SAC_DRAWDOWN_HALT))
         memory.Set(SAC_PEAK_EQUITY, MathMax(equity, memory.Get(SAC_PEAK_EQUITY)));
   }

   void Halt(const datetime time)
   {
      if(!memory.Is(SAC_DRAWDOWN_HALT))
         memory.SetTime(SAC_DRAWDOWN_HALT, time);
      memory.Set(SAC_PEAK_EQUITY, 0.0);
   }

   // Lifts a drawdown halt that began before this time. Drawdown then counts from a new peak.
   void Resume(const datetime time, const double equity)
   {
      if(!memory.Is(SAC_DRAWDOWN_HALT) || memory.GetTime(SAC_DRAWDOWN_HALT) >= time)
         return;
      memory.Set(SAC_DRAWDOWN_HALT, 0.0);
      memory.Set(SAC_PEAK_EQUITY, equity);
   }

   void MoveLevel(const ENUM_SAC_FACT level, const double money)
   {
      if(memory.Is(level))
         memory.Set(level, memory.Get(level) + money);
   }

   double ShareUsed(const double fall, const double limit) const
   {
      return limit > 0.0 ? fall / limit : 0.0;
   }

public:
   CSacMemory memory;
   double     starting_balance;

   void Init(const SSacRules &rules, const datetime resume_from, const int bar_seconds, const string key)
   {
      m_rules = rules;
      m_resume_from = resume_from;
      m_bar_seconds = bar_seconds;
      starting_balance = 0.0;
      memory.Open(key, SAC_LAST_DEAL, SAC_FACT_COUNT);
   }

   // At least hourly, since the day may start inside a long bar.
   datetime BarOpen(const datetime time) const { return SacBarOpen(time, MathMin(m_bar_seconds, SAC_HOUR_SECONDS)); }

   bool IsNewDay(const datetime now) const { return DayOf(now) > (long)memory.Get(SAC_DAY); }

   datetime DayStart(const datetime now) const
   {
      return SacAddHours((datetime)(DayOf(now) * SAC_DAY_SECONDS), m_rules.day_start_hour);
   }

   // The equity at some time. A bar that every symbol skips can trip a limit, but moves no level.
   void Watch(const datetime time, const double equity, const double unseen_loss, const bool is_traded)
   {
      if(time >= m_resume_from)
         Resume(m_resume_from, equity);
      const datetime bar = BarOpen(time);
      if(is_traded && bar > memory.GetTime(SAC_WATCHED_BAR))
         BeginBar(bar, equity, unseen_loss);
      if(is_traded)
         memory.Set(SAC_LAST_EQUITY, equity);
      if(HasFallen(equity, memory.Get(SAC_PEAK_EQUITY), m_rules.max_drawdown_percent) ||
         HasFallen(equity, starting_balance, m_rules.max_loss_percent))
         Halt(time);
      if(HasFallen(equity, memory.Get(SAC_DAY_EQUITY), m_rules.daily_loss_percent))
         memory.Set(SAC_DAILY_HALT, 1.0);
   }

   // The account's equity now.
   void WatchAccount(const datetime now, const double unseen_loss, const bool is_traded)
   {
      const double equity = AccountInfoDouble(ACCOUNT_EQUITY);
      if(equity == 0.0)
         return;  // The terminal doesn't have the account's figures.
      const ENUM_SAC_OUTCOME before = LossRule();
      Watch(now, equity, unseen_loss, is_traded);
      if(LossRule() != before)
         memory.Save();
   }

   // What an old deal says of the halts, where the equity worked out for it is only an estimate.
   void Recall(const SSacDeal &deal, const double equity)
   {
      if(!deal.is_own)
         return;
      if(deal.comment == EnumToString(SAC_DRAWDOWN_LIMIT))
         Halt(deal.time);
      if(deal.comment == EnumToString(SAC_DAILY_LOSS_LIMIT))
         memory.Set(SAC_DAILY_HALT, 1.0);
      if(deal.opens)  // Unless it is a late fill, the EA was no longer halted.
         Resume(SacAddHours(deal.time, -SAC_DOUBT_HOURS), equity);
   }

   void NoteTransfer(const SSacDeal &deal)
   {
      if(deal.type != DEAL_TYPE_BALANCE && deal.type != DEAL_TYPE_CREDIT)
         return;
      // A withdrawal is not a loss, and a deposit doesn't hide one.
      MoveLevel(SAC_DAY_EQUITY, deal.profit);
      MoveLevel(SAC_LAST_EQUITY, deal.profit);
      MoveLevel(SAC_PEAK_EQUITY, deal.profit);
   }

   // It reaches 1 at the test's worst drawdown, or sooner at three quarters of the way to a halt.
   double Strain(const double tested_drawdown) const
   {
      const double warned_share = 0.75;
      if(!memory.Is(SAC_PEAK_EQUITY))
         return 0.0;
      const double drawdown = SacFall(memory.Get(SAC_LAST_EQUITY), memory.Get(SAC_PEAK_EQUITY));
      const double loss = SacFall(memory.Get(SAC_LAST_EQUITY), starting_balance);
      const double used = MathMax(ShareUsed(drawdown, m_rules.max_drawdown_percent / 100),
                                  ShareUsed(loss, m_rules.max_loss_percent / 100));
      return MathMax(ShareUsed(drawdown, tested_drawdown), used / warned_share);
   }

   // The loss limit in force, or SAC_DONE.
   ENUM_SAC_OUTCOME LossRule(void) const
   {
      if(memory.Is(SAC_DRAWDOWN_HALT))
         return SAC_DRAWDOWN_LIMIT;
      return memory.Is(SAC_DAILY_HALT) ? SAC_DAILY_LOSS_LIMIT : SAC_DONE;
   }
};

#endif
