// Opens the full position that the EA's Soft Actor-Critic signal asks for: by risk, or its fixed lots.
#include <Expert\ExpertMoney.mqh>
#include <sacmt5\FullLots.mqh>

// wizard description start
//+------------------------------------------------------------------+
//| Description of the class                                         |
//| Title=The size of the Soft Actor-Critic signal                   |
//| Type=Money                                                       |
//| Name=SAC                                                         |
//| Class=CMoneySAC                                                  |
//| Page=                                                            |
//+------------------------------------------------------------------+
// wizard description end
class CMoneySAC : public CExpertMoney
{
public:
   CMoneySAC(void) { m_percent = 0.0; }  // Or the library closes a position that has lost that share.

   virtual double CheckOpenLong(double price, double sl) override { return SacOfferedLots(m_symbol.Name()); }
   virtual double CheckOpenShort(double price, double sl) override { return SacOfferedLots(m_symbol.Name()); }
};
