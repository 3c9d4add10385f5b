// A stand-in for the Standard Library's class.
#include <Expert\Expert.mqh>

class CMoneyFixedLot : public CExpertMoney
{
public:
   double m_lots;
   CMoneyFixedLot(void) : m_lots(0.1) {}
   void Lots(double value) { m_lots = value; }
   virtual double CheckOpenLong(double price, double sl) { return m_lots; }
   virtual double CheckOpenShort(double price, double sl) { return m_lots; }

   virtual bool ValidationSettings(void)
   {
      const double steps = m_lots / SymbolInfoDouble(m_symbol.Name(), SYMBOL_VOLUME_STEP);
      return CExpertMoney::ValidationSettings() && MathAbs(steps - MathRound(steps)) < 1e-6 &&
             m_lots >= SymbolInfoDouble(m_symbol.Name(), SYMBOL_VOLUME_MIN) &&
             m_lots <= SymbolInfoDouble(m_symbol.Name(), SYMBOL_VOLUME_MAX);
   }
};
