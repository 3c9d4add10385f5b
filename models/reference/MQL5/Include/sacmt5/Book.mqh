// A deployment's own positions in one symbol.
#ifndef SACMT5_BOOK_MQH
#define SACMT5_BOOK_MQH

#include "Terms.mqh"

class CSacBook : public CSacTerms
{
private:
   // Of the selected position. Its identifier is the ticket of the order that opened it.
   bool IsOwn(const long shared_position) const
   {
      const long identifier = PositionGetInteger(POSITION_IDENTIFIER);
      const bool has_magic = PositionGetInteger(POSITION_MAGIC) == magic;
      if(is_netting)
         return has_magic && identifier != shared_position;
      // Closing a part by hand may cost a position its magic number.
      return has_magic || (HistoryOrderSelect((ulong)identifier) &&
                           HistoryOrderGetInteger((ulong)identifier, ORDER_MAGIC) == magic);
   }

public:
   long   magic;
   bool   is_netting;
   int    units;         // The net position. Negative is short.
   int    gross_units;   // Longs and shorts added up.
   double stop_price;    // 0 where there is none.
   ulong  oldest_ticket; // The first to close, which also suits brokers that demand FIFO.
   int    oldest_units;
   ulong  bare_ticket;   // A position without a stop, or 0.
   bool   has_foreign;   // A netting account's one position isn't wholly this deployment's.

   void Refresh(const long shared_position)
   {
      is_netting = AccountInfoInteger(ACCOUNT_MARGIN_MODE) != ACCOUNT_MARGIN_MODE_RETAIL_HEDGING;
      units = 0;
      gross_units = 0;
      stop_price = 0.0;
      oldest_ticket = 0;
      oldest_units = 0;
      bare_ticket = 0;
      has_foreign = false;
      for(int i = PositionsTotal() - 1; i >= 0; i--)
      {
         const ulong ticket = PositionGetTicket(i);
         if(ticket == 0 || PositionGetString(POSITION_SYMBOL) != symbol)
            continue;
         if(!IsOwn(shared_position))
         {
            has_foreign = is_netting;
            continue;
         }
         const int side = PositionGetInteger(POSITION_TYPE) == POSITION_TYPE_BUY ? 1 : -1;
         const int size = side * ToUnits(PositionGetDouble(POSITION_VOLUME));
         units += size;
         gross_units += side * size;
         const double stop = PositionGetDouble(POSITION_SL);
         if(stop > 0.0)
            stop_price = stop;
         else
            bare_ticket = ticket;
         if(oldest_ticket == 0 || ticket < oldest_ticket)
         {
            oldest_ticket = ticket;
            oldest_units = size;
         }
      }
   }

   // Long and short at once, which only a late fill can cause.
   bool IsMixed(void) const { return gross_units > MathAbs(units); }

   // What the position has lost from the first open at or after this time to the present bar's.
   double LossSince(const datetime time) const
   {
      const int bars_a_day = 24;
      MqlRates rates[];
      const int last = units == 0 ? 0 : CopyRates(symbol, PERIOD_H1, 0, bars_a_day, rates) - 1;
      int first = 0;
      while(first < last && rates[first].time < time)
         first++;
      if(first >= last)
         return 0.0;
      const double fall = rates[first].open - rates[last].open;
      return ToLots(units) * fall * MoneyPerPricePerLot(rates[last].open);
   }

   // Whether the server is still working on one of this deployment's orders.
   bool HasWorkingOrder(void) const
   {
      for(int i = OrdersTotal() - 1; i >= 0; i--)
         if(OrderGetTicket(i) != 0 && OrderGetInteger(ORDER_MAGIC) == magic &&
            OrderGetString(ORDER_SYMBOL) == symbol)
            return true;
      return false;
   }
};

#endif
