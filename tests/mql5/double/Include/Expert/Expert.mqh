// A stand-in for the Standard Library's CExpert, written from its documented behaviour.
#include "ExpertMoney.mqh"

class CExpertTrailing : public CExpertBase {};

class CExpert : public CExpertBase
{
private:
   CExpertTrailing *m_trailing;
   CExpertMoney    *m_money;
   CIndicators      m_indicators;
   long             m_last_bar;
   ulong            m_position, m_order;
   int              m_held;
   double           m_held_lots;

   // Under exchange execution it asks for FOK, whatever the symbol allows.
   bool Deal(int side, double lots, ulong ticket, double sl = 0.0, double tp = 0.0) const
   {
      MqlTradeRequest request = {};
      request.action = TRADE_ACTION_DEAL;
      request.symbol = m_symbol.Name();
      request.magic = m_magic;
      request.position = ticket;
      request.type = side > 0 ? ORDER_TYPE_BUY : ORDER_TYPE_SELL;
      request.volume = lots;
      request.price = Price(side);
      request.sl = sl;
      request.tp = tp;
      const bool is_fok = (SymbolInfoInteger(request.symbol, SYMBOL_FILLING_MODE) & SYMBOL_FILLING_FOK) != 0 ||
                          SymbolInfoInteger(request.symbol, SYMBOL_TRADE_EXEMODE) == SYMBOL_TRADE_EXECUTION_EXCHANGE;
      request.type_filling = is_fok ? ORDER_FILLING_FOK : ORDER_FILLING_IOC;
      MqlTradeResult result = {};
      return OrderSend(request, result);
   }

   double Price(int side) const { return side > 0 ? m_symbol.Ask() : m_symbol.Bid(); }
   double Stop(int side) const { return m_signal.StopPrice(side, Price(side)); }
   double Take(int side) const { return m_signal.TakePrice(side, Price(side)); }

   // The side of the order at this index, which it selects, or 0 if it is in another symbol.
   int SelectOrder(int index)
   {
      m_order = OrderGetTicket(index);
      if(OrderGetString(ORDER_SYMBOL) != m_symbol.Name())
         return 0;
      return OrderGetInteger(ORDER_TYPE) == ORDER_TYPE_BUY_LIMIT ? 1 : -1;
   }

   bool Adopt(CExpertBase *part)
   {
      part.Magic(m_magic);
      part.EveryTick(m_every_tick);
      return part.Init(m_symbol, m_period, m_adjusted_point);
   }

protected:
   CExpertSignal *m_signal;

   // On a netting account, any position in the symbol.
   virtual bool SelectPosition(void)
   {
      for(int i = 0; i < PositionsTotal(); i++)
      {
         m_position = PositionGetTicket(i);
         m_held = PositionGetInteger(POSITION_TYPE) == POSITION_TYPE_BUY ? 1 : -1;
         m_held_lots = PositionGetDouble(POSITION_VOLUME);
         if(PositionGetString(POSITION_SYMBOL) == m_symbol.Name() &&
            (!IsHedging() || PositionGetInteger(POSITION_MAGIC) == (long)m_magic))
            return true;
      }
      return false;
   }

   virtual bool DeleteOrder(void)
   {
      MqlTradeRequest request = {};
      request.action = TRADE_ACTION_REMOVE;
      request.order = m_order;
      MqlTradeResult result = {};
      return OrderSend(request, result);
   }

   // Only on what it takes for a hedging account does it name the position.
   // It also deletes the pending orders on that side, whoever placed them.
   virtual bool CheckClose(void)
   {
      const bool loses = m_money.m_percent > 0.0 &&
                         -PositionGetDouble(POSITION_PROFIT) > AccountInfoDouble(ACCOUNT_BALANCE) * m_money.m_percent / 100;
      if(!(loses || m_signal.Closes(m_held)) || !Deal(-m_held, m_held_lots, IsHedging() ? m_position : 0))
         return false;
      for(int i = OrdersTotal() - 1; i >= 0; i--)
         if(SelectOrder(i) == m_held)
            DeleteOrder();
      return true;
   }

   double LotOpenLong(double price, double sl) { return m_money.CheckOpenLong(price, sl); }
   double LotOpenShort(double price, double sl) { return m_money.CheckOpenShort(price, sl); }
   virtual bool OpenLong(double price, double sl, double tp) { return Deal(1, LotOpenLong(price, sl), 0, sl, tp); }
   virtual bool OpenShort(double price, double sl, double tp) { return Deal(-1, LotOpenShort(price, sl), 0, sl, tp); }

   virtual bool CheckOpen(void)
   {
      return (m_signal.Opens(1) && OpenLong(Price(1), Stop(1), Take(1))) ||
             (m_signal.Opens(-1) && OpenShort(Price(-1), Stop(-1), Take(-1)));
   }

   virtual bool Processing(void)
   {
      m_signal.SetDirection();
      if(SelectPosition())
      {
         const bool reverses = m_signal.Closes(m_held) && m_signal.Opens(-m_held) && !IsHedging();
         const double lots = m_held > 0 ? LotOpenShort(Price(-1), 0.0) : LotOpenLong(Price(1), 0.0);
         if(reverses && Deal(-m_held, m_held_lots + lots, 0, Stop(-m_held), Take(-m_held)))
            return true;
         if(!CheckClose())
            return false;
      }
      // Anyone's pending order ends the pass.
      for(int i = OrdersTotal() - 1; i >= 0; i--)
         if(SelectOrder(i) != 0)
            return m_signal.Closes(SelectOrder(i)) && DeleteOrder();
      return CheckOpen();
   }

public:
   CExpert(void) : m_trailing(NULL), m_money(NULL), m_last_bar(0), m_signal(NULL) {}

   bool Init(string symbol, ENUM_TIMEFRAMES period, bool every_tick, ulong magic = 0)
   {
      if(symbol != ::Symbol() || period != ::Period())
         return false;
      if(m_symbol == NULL)
         m_symbol = new CSymbolInfo;
      m_symbol.m_name = symbol;
      m_period = period;
      m_every_tick = every_tick;
      m_magic = magic;
      SetMarginMode();
      const long digits = SymbolInfoInteger(symbol, SYMBOL_DIGITS);
      m_adjusted_point = SymbolInfoDouble(symbol, SYMBOL_POINT) * (digits == 3 || digits == 5 ? 10 : 1);
      return InitSignal(new CExpertSignal) && InitTrailing(new CExpertTrailing) && InitMoney(new CExpertMoney);
   }

   bool InitSignal(CExpertSignal *signal) { delete m_signal; m_signal = signal; return Adopt(signal); }
   bool InitTrailing(CExpertTrailing *trailing) { delete m_trailing; m_trailing = trailing; return Adopt(trailing); }
   bool InitMoney(CExpertMoney *money) { delete m_money; m_money = money; return Adopt(money); }

   virtual bool ValidationSettings(void)
   {
      return CExpertBase::ValidationSettings() && m_signal.ValidationSettings() && m_money.ValidationSettings();
   }

   virtual bool InitIndicators(CIndicators *indicators = NULL)
   {
      return CExpertBase::InitIndicators(indicators) && m_signal.InitIndicators(&m_indicators);
   }

   void Deinit(void)
   {
      delete m_signal;
      delete m_trailing;
      delete m_money;
      delete m_symbol;
      m_signal = NULL;
      m_trailing = NULL;
      m_money = NULL;
      m_symbol = NULL;
   }

   // The bar is used up before trading, so a rejected order is not retried.
   void OnTick(void)
   {
      const long bar = TimeCurrent() / PeriodSeconds(m_period);
      if(!m_every_tick && bar == m_last_bar)
         return;
      m_last_bar = bar;
      Processing();
   }
};
