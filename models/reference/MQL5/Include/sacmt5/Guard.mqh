// One symbol's safety rules. Python's simulator keeps the same ones, in the same order.
#ifndef SACMT5_GUARD_MQH
#define SACMT5_GUARD_MQH

#include "Deals.mqh"
#include "Options.mqh"
#include "Watchdog.mqh"

class CSacGuard
{
private:
   SSacRules m_rules;
   double    m_point;
   int       m_bar_seconds;
   datetime  m_bar;
   double    m_opening_bid;

public:
   void Init(const SSacRules &rules, const double point, const int bar_seconds)
   {
      m_rules = rules;
      m_point = point;
      m_bar_seconds = bar_seconds;
      m_bar = 0;
   }

   // Call on every tick. The spread limit is a share of the bar's first bid.
   void WatchPrice(const MqlTick &tick)
   {
      if(SacBarOpen(tick.time, m_bar_seconds) != m_bar)
         m_opening_bid = tick.bid;
      m_bar = SacBarOpen(tick.time, m_bar_seconds);
   }

   // The pause counts from the open of the stop's bar, and lasts whole bars, one at least.
   void NoteStop(const datetime standard_bar, CSacMemory &memory) const
   {
      const long seconds = (long)m_rules.stop_pause_hours * SAC_HOUR_SECONDS;
      const long bars = MathMax((seconds + m_bar_seconds - 1) / m_bar_seconds, (long)1);
      memory.SetTime(SAC_PAUSED_UNTIL, (datetime)((long)standard_bar + bars * m_bar_seconds));
      memory.Save();
   }

   // The stop for a position that opens at this bid, or 0 for none.
   double StopPrice(const int side, const double bid) const
   {
      if(m_rules.stop_loss_percent <= 0.0)
         return 0.0;
      return bid - side * MathFloor(bid * m_rules.stop_loss_percent / 100 / m_point + 0.5) * m_point;
   }

   // Besides the loss limits, the rule that demands no position at all, or SAC_DONE.
   ENUM_SAC_OUTCOME FlatRule(const datetime standard_time, const CSacMemory &memory) const
   {
      if(SacLacksDecisions(memory))
         return SAC_NO_DECISIONS;
      return m_rules.flat_over_weekend && SacIsWeekOver(standard_time) ? SAC_WEEKEND : SAC_DONE;
   }

   bool IsPaused(const datetime standard_time, const CSacMemory &memory) const
   {
      return standard_time < memory.GetTime(SAC_PAUSED_UNTIL);
   }

   // The rule that lets a position shrink but not grow, or SAC_DONE.
   ENUM_SAC_OUTCOME HoldRule(const MqlTick &tick, const datetime standard_time,
                             const CSacMemory &memory) const
   {
      if(IsPaused(standard_time, memory))
         return SAC_STOP_PAUSE;
      const double widest = m_rules.max_spread_bp / 10000 * m_opening_bid + m_point / 100;
      if(m_rules.max_spread_bp > 0.0 && tick.ask - tick.bid > widest)
         return SAC_WIDE_SPREAD;
      return SAC_DONE;
   }
};

#endif
