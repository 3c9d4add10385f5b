// A stand-in for the Standard Library's signal classes, written from their documented behaviour.
class CIndicators {};

class CSymbolInfo
{
public:
   string m_name;
   virtual ~CSymbolInfo(void) {}
   string Name(void) const { return m_name; }
   double Bid(void) const { return SymbolInfoDouble(m_name, SYMBOL_BID); }
   double Ask(void) const { return SymbolInfoDouble(m_name, SYMBOL_ASK); }
};

class CExpertBase
{
protected:
   CSymbolInfo    *m_symbol;
   ENUM_TIMEFRAMES m_period;
   ulong           m_magic;
   bool            m_every_tick;
   bool            m_is_validated;
   double          m_adjusted_point;
   long            m_margin_mode;

   // As the account read when Init ran, which can be before it has logged in.
   bool IsHedging(void) const { return m_margin_mode == ACCOUNT_MARGIN_MODE_RETAIL_HEDGING; }

public:
   CExpertBase(void) : m_symbol(NULL), m_period(PERIOD_CURRENT), m_magic(0), m_every_tick(false), m_is_validated(false) {}
   virtual ~CExpertBase(void) {}

   virtual bool Init(CSymbolInfo *symbol, ENUM_TIMEFRAMES period, double point)
   {
      if(m_symbol != NULL)
         return false;
      m_symbol = symbol;
      m_period = period;
      m_adjusted_point = point;
      SetMarginMode();
      return true;
   }
   virtual bool ValidationSettings(void) { m_is_validated = m_symbol != NULL; return m_is_validated; }
   virtual bool InitIndicators(CIndicators *indicators = NULL) { return ValidationSettings() && m_is_validated; }
   void EveryTick(bool value) { m_every_tick = value; }
   void Magic(ulong value) { m_magic = value; }
   void SetMarginMode(void) { m_margin_mode = AccountInfoInteger(ACCOUNT_MARGIN_MODE); }

   // In the library these hide the global functions, so a subclass that calls those won't compile.
   bool Symbol(string name) { return false; }
   bool Period(ENUM_TIMEFRAMES value) { return false; }
};

class CExpertSignal : public CExpertBase
{
protected:
   CExpertSignal *m_first_filter;
   CExpertSignal *m_next_filter;
   double         m_weight, m_stop_level, m_take_level, m_direction;
   int            m_threshold_open, m_threshold_close;

public:
   CExpertSignal(void) : m_first_filter(NULL), m_next_filter(NULL), m_weight(1.0), m_stop_level(0.0),
      m_take_level(0.0), m_direction(EMPTY_VALUE), m_threshold_open(50), m_threshold_close(100) {}
   ~CExpertSignal(void) { delete m_first_filter; delete m_next_filter; }

   void Weight(double value) { m_weight = value; }
   void ThresholdOpen(int value) { m_threshold_open = value; }
   void ThresholdClose(int value) { m_threshold_close = value; }
   void StopLevel(double value) { m_stop_level = value; }
   void TakeLevel(double value) { m_take_level = value; }

   virtual bool AddFilter(CExpertSignal *filter)
   {
      if(!filter.Init(m_symbol, m_period, m_adjusted_point))
         return false;
      filter.Magic(m_magic);
      filter.EveryTick(m_every_tick);
      filter.m_next_filter = m_first_filter;
      m_first_filter = filter;
      return true;
   }

   virtual bool ValidationSettings(void)
   {
      for(CExpertSignal *filter = m_first_filter; filter != NULL; filter = filter.m_next_filter)
         if(!filter.ValidationSettings())
            return false;
      return CExpertBase::ValidationSettings();
   }

   virtual bool InitIndicators(CIndicators *indicators)
   {
      if(!CExpertBase::InitIndicators(indicators))
         return false;
      for(CExpertSignal *filter = m_first_filter; filter != NULL; filter = filter.m_next_filter)
         if(!filter.InitIndicators(indicators))
            return false;
      return true;
   }

   virtual int LongCondition(void) { return 0; }
   virtual int ShortCondition(void) { return 0; }

   virtual double Direction(void)
   {
      double sum = m_weight * (LongCondition() - ShortCondition());
      int voters = sum == 0.0 ? 0 : 1;
      for(CExpertSignal *filter = m_first_filter; filter != NULL; filter = filter.m_next_filter)
      {
         const double direction = filter.Direction();
         if(direction == EMPTY_VALUE)
            return EMPTY_VALUE;
         sum += direction;
         voters++;
      }
      return voters == 0 ? 0.0 : sum / voters;
   }

   // The library has a Long and a Short method for each of these. The side is 1 or -1.
   void SetDirection(void) { m_direction = Direction(); }
   bool Opens(int side) const { return m_direction != EMPTY_VALUE && side * m_direction >= m_threshold_open; }
   bool Closes(int side) const { return m_direction != EMPTY_VALUE && -side * m_direction >= m_threshold_close; }
   double StopPrice(int side, double price) const { return m_stop_level == 0.0 ? 0.0 : price - side * m_stop_level * m_adjusted_point; }
   double TakePrice(int side, double price) const { return m_take_level == 0.0 ? 0.0 : price + side * m_take_level * m_adjusted_point; }
};
