// Moves the account to a position in one symbol. It closes before it opens, so a refusal never blocks a close.
#ifndef SACMT5_BROKER_MQH
#define SACMT5_BROKER_MQH

#include "Journal.mqh"
#include "Memory.mqh"
#include "News.mqh"
#include "Stops.mqh"

#define SAC_QUICK_TRIES 5         // After these, a bar opens nothing more, and closes retry slowly.
#define SAC_QUICK_RETRY_SECONDS 2
#define SAC_SLOW_RETRY_SECONDS 60
#define SAC_CONFIRM_SECONDS 60    // How long an order of unknown outcome is waited for.
#define SAC_ORDERS_A_TICK 200
#define SAC_DEVIATION_BP 1.0      // How far from the quote an instant order may fill.

struct SSacGoal
{
   int              units;
   double           stop_price;  // For a position that has none yet. 0 is none.
   double           take_price;
   ENUM_SAC_OUTCOME loss_rule;   // The loss limit that demands this, or SAC_DONE.
};

class CSacBroker
{
private:
   CSacNews         m_news;
   int              m_failures;
   datetime         m_retry_at;
   datetime         m_protect_at;
   ENUM_SAC_OUTCOME m_last_failure;

   ENUM_ORDER_TYPE_FILLING Filling(void) const
   {
      const long allowed = SymbolInfoInteger(book.symbol, SYMBOL_FILLING_MODE);
      if((allowed & SYMBOL_FILLING_FOK) != 0)
         return ORDER_FILLING_FOK;
      if((allowed & SYMBOL_FILLING_IOC) != 0)
         return ORDER_FILLING_IOC;
      return ORDER_FILLING_RETURN;
   }

   // Quotes can start before trading does. A day with no listed session is left to the server.
   bool IsInSession(const datetime now) const
   {
      const ENUM_DAY_OF_WEEK day = (ENUM_DAY_OF_WEEK)((SacWeekday(now) + 1) % 7);
      const long second = (long)now % SAC_DAY_SECONDS;
      datetime from = 0;
      datetime to = 0;
      uint session = 0;
      for(; SymbolInfoSessionTrade(book.symbol, day, session, from, to); session++)
         if(second >= (long)from && second < (long)to)
            return true;
      return session == 0;
   }

   // What keeps any order from going out now.
   ENUM_SAC_OUTCOME Obstacle(const datetime now) const
   {
      if(MQLInfoInteger(MQL_TESTER) == 0)
      {
         if(TerminalInfoInteger(TERMINAL_CONNECTED) == 0)
            return SAC_OFFLINE;
         if(TerminalInfoInteger(TERMINAL_TRADE_ALLOWED) == 0 || MQLInfoInteger(MQL_TRADE_ALLOWED) == 0)
            return SAC_TRADING_OFF;
      }
      if(!IsInSession(now))
         return SAC_MARKET_CLOSED;
      if(book.HasWorkingOrder())
         return SAC_UNCONFIRMED;
      return now < m_retry_at ? m_last_failure : SAC_DONE;
   }

   // It is set when a position opens, and stays there while the size changes.
   double StopPrice(const int side, const SSacGoal &goal, const MqlTick &tick) const
   {
      return book.stop_price > 0.0 ? book.stop_price
                                   : SacAllowedLevel(goal.stop_price, book, side, -side, tick);
   }

   // The next order on the way to the wanted position, in units. The ticket is 0 if it opens.
   int NextOrder(const int wanted, ulong &ticket) const
   {
      const int side = book.oldest_units > 0 ? 1 : -1;
      const int excess = book.IsMixed() ? INT_MAX : side * book.units - MathMax(side * wanted, 0);
      const bool closes = book.oldest_ticket != 0 && excess > 0;
      ticket = closes ? book.oldest_ticket : (ulong)0;
      const int size = closes ? -side * MathMin(excess, side * book.oldest_units) : wanted - book.units;
      if(MathAbs(size) < book.least_units && size != -book.oldest_units)
         return 0;
      return SacClip(size, book.most_units);
   }

   ENUM_SAC_OUTCOME Fail(const uint retcode, const datetime now)
   {
      PrintFormat("sacmt5 %s: the order failed with code %u.", book.symbol, retcode);
      m_last_failure = SAC_REJECTED;
      if(retcode == TRADE_RETCODE_NO_MONEY)
         m_last_failure = SAC_NO_MARGIN;
      if(retcode == TRADE_RETCODE_MARKET_CLOSED)
         m_last_failure = SAC_MARKET_CLOSED;
      else
         m_failures++;
      const bool is_slow = m_failures >= SAC_QUICK_TRIES || m_last_failure == SAC_MARKET_CLOSED;
      m_retry_at = (datetime)((long)now + (is_slow ? SAC_SLOW_RETRY_SECONDS : SAC_QUICK_RETRY_SECONDS));
      return m_last_failure;
   }

   // The last order's outcome is known.
   void Settle(CSacMemory &memory) const
   {
      if(memory.Get(SAC_OPENING_SENT_AT) == memory.Get(SAC_SENT_AT))
         memory.SetTime(SAC_OPENING_SENT_AT, 0);
      memory.SetTime(SAC_SENT_AT, 0);
      memory.Save();
   }

   // These answers don't say that the order failed: it may have filled, or may yet.
   bool MayHaveFilled(const uint retcode) const
   {
      return retcode == TRADE_RETCODE_DONE || retcode == TRADE_RETCODE_DONE_PARTIAL ||
             retcode == TRADE_RETCODE_PLACED || retcode == TRADE_RETCODE_TIMEOUT ||
             retcode == TRADE_RETCODE_CONNECTION || retcode == TRADE_RETCODE_ERROR || retcode == 0;
   }

   ENUM_SAC_OUTCOME Send(const int size, const ulong ticket, const SSacGoal &goal, CSacMemory &memory,
                         CSacJournal &journal)
   {
      const int side = size > 0 ? 1 : -1;
      const bool opens = ticket == 0;
      // The last guard, whatever has gone wrong before it.
      if(opens && book.gross_units + side * size > allowed_units)
         return SAC_EXPOSURE_LIMIT;
      MqlTick tick;
      if(!SymbolInfoTick(book.symbol, tick))
         return SAC_OFFLINE;
      // An addition carries the position's stop, which it may neither move nor drop.
      if(opens && book.stop_price > 0.0 && SacIsTooNear(book.stop_price, book, side, -side, tick))
         return SAC_NEAR_STOP;
      MqlTradeRequest request = {};
      request.action = TRADE_ACTION_DEAL;
      request.symbol = book.symbol;
      request.magic = (ulong)book.magic;
      request.position = ticket;
      request.type = size > 0 ? ORDER_TYPE_BUY : ORDER_TYPE_SELL;
      request.volume = book.ToLots(side * size);
      request.price = size > 0 ? tick.ask : tick.bid;
      request.sl = opens ? StopPrice(side, goal, tick) : 0.0;
      request.tp = opens ? SacAllowedLevel(goal.take_price, book, side, side, tick) : 0.0;
      request.deviation = (ulong)MathCeil(tick.bid * SAC_DEVIATION_BP / 10000 / book.point);
      request.type_filling = Filling();
      // The account's history keeps it, and so tells another terminal of the halt.
      request.comment = goal.loss_rule == SAC_DONE ? "sacmt5" : EnumToString(goal.loss_rule);

      MqlTradeCheckResult check = {};
      MqlTradeResult result = {};
      if(opens && !OrderCheck(request, check) && check.retcode == TRADE_RETCODE_NO_MONEY)
         result.retcode = check.retcode;
      else
      {
         // Stored first, so that even a crash during the call can't lead to a second order.
         memory.SetTime(SAC_SENT_AT, tick.time);
         if(opens)
            memory.SetTime(SAC_OPENING_SENT_AT, tick.time);
         memory.Set(SAC_EXPECTED_LOTS, book.ToLots(book.units + size));
         memory.Save();
         const bool is_accepted = OrderSend(request, result);
         if(is_accepted && result.retcode == TRADE_RETCODE_DONE_PARTIAL && result.volume > 0.0)
            memory.Set(SAC_EXPECTED_LOTS, book.ToLots(book.units + side * book.ToUnits(result.volume)));
      }
      journal.Put(SAC_CELL_LOTS, book.ToLots(size));
      journal.Put(SAC_CELL_RESULT, result.retcode);
      journal.Put(SAC_CELL_BID, tick.bid);
      journal.Put(SAC_CELL_SPREAD, book.SpreadPoints(tick));
      journal.Write("order", tick.time, book.symbol);
      if(MayHaveFilled(result.retcode))
         return SAC_DONE;
      Settle(memory);
      return Fail(result.retcode, tick.time);
   }

   // Some servers drop an order's stop, and a position can be taken over without one.
   void Protect(const SSacGoal &goal, const MqlTick &tick)
   {
      if(book.bare_ticket == 0 || goal.stop_price <= 0.0 || tick.time < m_protect_at)
         return;
      if(Obstacle(tick.time) != SAC_DONE || !PositionSelectByTicket(book.bare_ticket))
         return;
      MqlTradeRequest request = {};
      request.action = TRADE_ACTION_SLTP;
      request.symbol = book.symbol;
      request.magic = (ulong)book.magic;
      request.position = book.bare_ticket;
      request.sl = StopPrice(book.units > 0 ? 1 : -1, goal, tick);
      request.tp = PositionGetDouble(POSITION_TP);
      MqlTradeResult result = {};
      if(OrderSend(request, result) && result.retcode == TRADE_RETCODE_DONE)
         return;
      PrintFormat("sacmt5 %s: the position has no stop. Setting one failed with code %u.", book.symbol,
                  result.retcode);
      m_protect_at = (datetime)((long)tick.time + SAC_SLOW_RETRY_SECONDS);
   }

public:
   CSacBook book;
   int      allowed_units;
   string   key;  // Of this deployment and symbol, on this account.

   // Call once the account is known. Why it can't, or "".
   string Init(const string deployment, const string symbol, const int news_pause_minutes)
   {
      m_protect_at = 0;
      m_news.Init(symbol, news_pause_minutes);
      BeginBar();
      allowed_units = 0;
      book.magic = SacMagic(deployment, symbol);
      key = SacAccountKey(IntegerToString(book.magic));
      const string why = book.ReadTerms(symbol);
      if(why == "")
         book.Refresh(0);
      return why;
   }

   void BeginBar(void)
   {
      m_failures = 0;
      m_retry_at = 0;
      m_last_failure = SAC_DONE;
   }

   // Whether the last order may still change the position.
   bool IsWaiting(const datetime now, CSacMemory &memory) const
   {
      if(memory.Is(SAC_SENT_AT) && book.units == book.ToUnits(memory.Get(SAC_EXPECTED_LOTS)))
         Settle(memory);
      return (long)now < (long)memory.GetTime(SAC_SENT_AT) + SAC_CONFIRM_SECONDS;
   }

   // Goes as far as it can on this tick. Call it on each tick, with the book fresh.
   ENUM_SAC_OUTCOME MoveTo(const SSacGoal &goal, const MqlTick &tick, CSacMemory &memory,
                           CSacJournal &journal)
   {
      for(int sent = 0; sent < SAC_ORDERS_A_TICK; sent++)
      {
         if(book.has_foreign)
            return SAC_FOREIGN_POSITION;
         if(IsWaiting(tick.time, memory))
            return SAC_UNCONFIRMED;
         ulong ticket = 0;
         const int size = NextOrder(goal.units, ticket);
         if(size == 0)
         {
            Protect(goal, tick);
            return SAC_DONE;
         }
         // A close names its position, so a second one is harmless. A second opening is not.
         if(ticket == 0 && tick.time < SacAddHours(memory.GetTime(SAC_OPENING_SENT_AT), SAC_DOUBT_HOURS))
            return SAC_UNCONFIRMED;
         if(ticket == 0 && m_failures >= SAC_QUICK_TRIES)
            return m_last_failure;
         ENUM_SAC_OUTCOME outcome = Obstacle(tick.time);
         if(outcome == SAC_DONE && goal.loss_rule == SAC_DONE)
            outcome = m_news.Obstacle(tick.time, ticket == 0);
         if(outcome == SAC_DONE)
            outcome = Send(size, ticket, goal, memory, journal);
         if(outcome != SAC_DONE)
            return outcome;
         book.Refresh((long)memory.Get(SAC_SHARED_POSITION));
      }
      return SAC_UNCONFIRMED;
   }
};

#endif
