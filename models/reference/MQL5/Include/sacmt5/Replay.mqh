// Shows the limits the equity that they missed, worked out from the account's deals and the bars.
// So they hold after a time off, and on a hosted terminal, which has none of the variables.
#ifndef SACMT5_REPLAY_MQH
#define SACMT5_REPLAY_MQH

#include "Leg.mqh"

#define SAC_NEVER 32503680000  // The year 3000, where datetime ends.

// One symbol's position and price, as they were.
class CSacPast
{
private:
   MqlRates m_bars[];
   int      m_next_bar;
   double   m_money_per_price_per_lot;
   double   m_lots;
   double   m_cost;  // Of those lots, in money.

public:
   string symbol;    // "" for one that is left out.
   double price;

   void Init(const CSacLeg &leg)
   {
      symbol = leg.is_attached ? leg.symbol : "";
      price = leg.tick.bid;
      m_money_per_price_per_lot = leg.is_attached ? leg.broker.book.MoneyPerPricePerLot(price) : 0.0;
      m_next_bar = 0;
      BeginBooks();
   }

   void BeginBooks(void)
   {
      m_lots = 0.0;
      m_cost = 0.0;
   }

   double Floating(void) const { return m_lots * price * m_money_per_price_per_lot - m_cost; }

   // Whether it is a trade in this symbol.
   bool Book(const SSacDeal &deal)
   {
      if(deal.lots == 0.0 || deal.symbol != symbol)
         return false;
      m_lots = NormalizeDouble(m_lots + deal.lots, 8);
      m_cost += deal.lots * deal.price * m_money_per_price_per_lot + deal.profit;
      if(m_lots == 0.0)
         m_cost = 0.0;  // Or the error of using today's exchange rate would add up.
      return true;
   }

   // False if bars or a quote are missing. Those before `first_bar` give only the price that it starts at.
   bool Load(const datetime first_bar, const datetime now)
   {
      const int longest_break_hours = 14 * 24;
      ArraySetAsSeries(m_bars, false);
      if(CopyRates(symbol, PERIOD_H1, SacAddHours(first_bar, -longest_break_hours), now, m_bars) <= 0)
         ArrayResize(m_bars, 0);
      while(NextTime() < first_bar)
         price = m_bars[m_next_bar++].close;
      return m_money_per_price_per_lot > 0.0 && ArraySize(m_bars) > 0 &&
             SeriesInfoInteger(symbol, PERIOD_H1, SERIES_SYNCHRONIZED) != 0;
   }

   datetime NextTime(void) const
   {
      return m_next_bar < ArraySize(m_bars) ? m_bars[m_next_bar].time : (datetime)SAC_NEVER;
   }

   // Whether it has a bar that opens then. Without one it stays at its last close.
   bool Open(const datetime time)
   {
      const bool has_bar = NextTime() == time;
      if(has_bar)
         price = m_bars[m_next_bar++].open;
      else if(m_next_bar > 0)
         price = m_bars[m_next_bar - 1].close;
      return has_bar;
   }
};

class CSacReplay
{
private:
   CSacPast m_past[];
   datetime m_from;
   double   m_money;  // All of the equity but what floats in these symbols.

   double Equity(void) const
   {
      double equity = m_money;
      for(int i = 0; i < ArraySize(m_past); i++)
         equity += m_past[i].Floating();
      return equity;
   }

   // Which symbol it traded, or -1.
   int Book(const SSacDeal &deal)
   {
      m_money += SacMoney(deal);
      for(int i = 0; i < ArraySize(m_past); i++)
         if(m_past[i].Book(deal))
            return i;
      return -1;
   }

   datetime NextTime(void) const
   {
      datetime time = (datetime)SAC_NEVER;
      for(int i = 0; i < ArraySize(m_past); i++)
         if(m_past[i].NextTime() < time)
            time = m_past[i].NextTime();
      return time;
   }

   void PlayBars(const datetime until, CSacLeg &legs[], CSacLimits &limits)
   {
      for(datetime time = NextTime(); time <= until; time = NextTime())
      {
         bool is_traded = false;
         for(int i = 0; i < ArraySize(m_past); i++)
            if(m_past[i].Open(time) && legs[i].policy.clock.IsTraded(time))
               is_traded = true;
         limits.Watch(time, Equity(), 0.0, is_traded);
      }
   }

public:
   // `deals` is the whole history. False if a traded symbol's bars are missing, which Play can do without.
   bool Load(const SSacDeal &deals[], const datetime now, const CSacLeg &legs[], const CSacMemory &memory)
   {
      bool was_traded[];
      ArrayResize(was_traded, ArraySize(legs));
      ArrayResize(m_past, ArraySize(legs));
      for(int i = 0; i < ArraySize(legs); i++)
      {
         m_past[i].Init(legs[i]);
         was_traded[i] = false;
      }
      m_money = 0.0;
      datetime first_traded = now;
      for(int i = 0; i < ArraySize(deals); i++)
      {
         const int leg = Book(deals[i]);
         if(leg < 0)
            continue;
         was_traded[leg] = true;
         if(deals[i].magic == legs[leg].broker.book.magic && deals[i].time < first_traded)
            first_traded = deals[i].time;
      }
      // The books are made to end at today's equity, so other symbols' positions keep today's value.
      m_money = AccountInfoDouble(ACCOUNT_EQUITY) - Equity();

      const bool has_watched = memory.Is(SAC_WATCHED_BAR);
      m_from = SacBarOpen(has_watched ? memory.GetTime(SAC_WATCHED_BAR) : first_traded, SAC_HOUR_SECONDS);
      const datetime first_bar = has_watched ? SacAddHours(m_from, 1) : m_from;
      const bool has_missed_bars = first_bar < SacBarOpen(now, SAC_HOUR_SECONDS);
      bool is_loaded = true;
      for(int i = 0; i < ArraySize(legs); i++)
      {
         m_past[i].BeginBooks();
         if(has_missed_bars && legs[i].is_attached && !m_past[i].Load(first_bar, now) && was_traded[i])
            is_loaded = false;
      }
      return is_loaded;
   }

   // Follows Load, once the symbols have claimed their deals.
   void Play(const SSacDeal &deals[], const datetime now, CSacLeg &legs[], CSacLimits &limits)
   {
      for(int i = 0; i < ArraySize(deals); i++)
      {
         const datetime time = deals[i].time;
         PlayBars(time, legs, limits);
         const int leg = Book(deals[i]);
         if(!deals[i].is_new)
            continue;
         limits.NoteTransfer(deals[i]);
         if(time < m_from || leg < 0)
            continue;
         m_past[leg].price = deals[i].price;
         // Closes that go out together would each be seen beside the others' older prices.
         if(i + 1 == ArraySize(deals) || deals[i + 1].time != time)
            limits.Watch(time, Equity(), 0.0, legs[leg].policy.clock.IsTraded(time));
         limits.Recall(deals[i], Equity());
      }
      PlayBars(now, legs, limits);
   }
};

#endif
