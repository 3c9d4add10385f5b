// A stand-in for the Standard Library's class.
#include "ExpertSignal.mqh"

class CExpertMoney : public CExpertBase
{
public:
   double m_percent;
   CExpertMoney(void) : m_percent(10.0) {}
   void Percent(double value) { m_percent = value; }
   virtual double CheckOpenLong(double price, double sl) { return SymbolInfoDouble(m_symbol.Name(), SYMBOL_VOLUME_MIN); }
   virtual double CheckOpenShort(double price, double sl) { return SymbolInfoDouble(m_symbol.Name(), SYMBOL_VOLUME_MIN); }
};
