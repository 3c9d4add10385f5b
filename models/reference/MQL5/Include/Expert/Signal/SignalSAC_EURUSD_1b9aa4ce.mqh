// Written by `sacmt5 export`, which replaces any change made here.
#include <sacmt5\SignalSAC.mqh>
#include <sacmt5\runs\EURUSD_1b9aa4ce.mqh>

// wizard description start
//+------------------------------------------------------------------+
//| Description of the class                                         |
//| Title=Soft Actor-Critic EURUSD_1b9aa4ce                          |
//| Type=SignalAdvanced                                              |
//| Name=SAC                                                         |
//| ShortName=SAC1b9aa4ce                                            |
//| Class=CSignalSAC_EURUSD_1b9aa4ce                                 |
//| Page=                                                            |
//| Parameter=AllowRealAccount,bool,false,Trade a real account       |
//| Parameter=FlatOverWeekend,bool,false,Vote 0 over the weekend     |
//| Parameter=AnySymbol,bool,false,Trade a symbol of any name        |
//| Parameter=ServerClock,int,0,Clock (0 as run; see the manual)     |
//| Parameter=ServerUtcHours,int,2,Winter hours for clocks 3 to 5    |
//| Parameter=Sample,bool,false,Sample actions                       |
//| Parameter=Seed,int,1,Seed for sampling                           |
//+------------------------------------------------------------------+
// wizard description end
class CSignalSAC_EURUSD_1b9aa4ce : public CSignalSAC
{
public:
   CSignalSAC_EURUSD_1b9aa4ce(void) { SacDescribe_EURUSD_1b9aa4ce(m_run); SizeAsTested(); }
};
