// The policy's direction in the chart's symbol, assembled from the Standard Library as the wizard would.
#property version "1.00"
#property description "Soft Actor-Critic: long, short or flat in one symbol. It has no loss limits."

#include <Expert\Expert.mqh>
#include <Expert\Trailing\TrailingNone.mqh>
#include <sacmt5\Broker.mqh>
#include <sacmt5\Lock.mqh>
#include <sacmt5\SignalSAC.mqh>
#include "ThisRun.mqh"

input string         Deployment = "wizard";                             // Name that owns the position
input bool           AllowRealAccount = false;                          // Trade a real account
input double         RiskPercent = SAC_RUN_RISK_PERCENT;                // Yearly volatility aimed for, in % of Deposit
input double         Deposit = 0.0;                                     // Money to size for (0 is the run's, or a smaller account's)
input double         MaxLeverage = SAC_RUN_MAX_LEVERAGE;                // Most that all positions are worth, in deposits
input double         MaxLots = SAC_RUN_MAX_LOTS;                        // Fixed size of a full position (0 sizes by risk)
input double         StopLevelPips = 0.0;                               // Stop, in pips (0 is none, as tested)
input double         TakeLevelPips = 0.0;                               // Take-profit, in pips (0 is none, as tested)
input bool           FlatOverWeekend = SAC_RUN_FLAT_OVER_WEEKEND;       // Close before the weekend
input int            NewsPauseMinutes = SAC_RUN_NEWS_PAUSE_MINUTES;     // No orders this near big news (0 is off)
input string         BrokerSymbol = "";                                 // The run's symbols here, if not found
input string         WithSymbols = "";                                  // The run's other symbols here, if not found
input double         UnitsPerLot = SAC_RUN_UNITS_PER_LOT;               // The size of the lot that MaxLots counts
input ENUM_SAC_CLOCK ServerClock = SAC_CLOCK_OF_RUN;                    // The server's clock
input int            ServerUtcHours = 2;                                // Its hours ahead of UTC in winter, if asked for
input bool           Sample = false;                                    // Sample actions (not what was tested)
input int            Seed = 1;                                          // Seed for sampling

class CSignalThisRun : public CSignalSAC
{
public:
   CSignalThisRun(void)
   {
      SacDescribeThisRun(m_run);
      SizeAsTested();
   }
};

CSignalSAC      *g_signal = NULL;  // The expert owns it.
CSacBroker       g_broker;
CSacMemory       g_memory;
CSacJournal      g_no_journal;     // Never opened.
CSacLock         g_lock;
MqlTick          g_tick;
ENUM_SAC_OUTCOME g_outcome = SAC_DONE;
datetime         g_tried_bar = 0;
bool             g_is_attached = false;

// The library votes and sets the levels, but doesn't send the orders. It would
// adopt others' positions, delete their orders, double a late fill, and ask any exchange for FOK.
class CSacExpert : public CExpert
{
protected:
   bool MoveTo(const double lots, const double stop_price, const double take_price)
   {
      SSacGoal goal;
      goal.units = g_broker.book.ToUnits(lots);
      goal.stop_price = stop_price;
      goal.take_price = take_price;
      goal.loss_rule = SAC_DONE;
      const ENUM_SAC_OUTCOME outcome = g_broker.MoveTo(goal, g_tick, g_memory, g_no_journal);
      if(outcome != SAC_DONE && outcome != g_outcome)
         Print("sacmt5: ", SacExplain(outcome));
      g_outcome = outcome;
      return true;
   }

   virtual bool OpenLong(double price, double sl, double tp) override
   {
      return MoveTo(g_signal.FullLots(), sl, tp);
   }

   virtual bool OpenShort(double price, double sl, double tp) override
   {
      return MoveTo(-g_signal.FullLots(), sl, tp);
   }

   virtual bool Processing(void) override
   {
      m_signal.SetDirection();
      return CheckOpen() || MoveTo(0.0, 0.0, 0.0);
   }
};

CSacExpert g_expert;

bool AddSignal(void)
{
   CExpertSignal *root = new CExpertSignal;
   if(!g_expert.InitSignal(root))
      return false;
   root.ThresholdOpen(1);
   root.StopLevel(StopLevelPips);
   root.TakeLevel(TakeLevelPips);
   g_signal = new CSignalThisRun;
   if(!root.AddFilter(g_signal))
      return false;
   g_signal.AllowRealAccount(AllowRealAccount);
   g_signal.FlatOverWeekend(FlatOverWeekend);
   g_signal.RiskPercent(RiskPercent);
   g_signal.Deposit(Deposit);
   g_signal.MaxLeverage(MaxLeverage);
   g_signal.MaxLots(MaxLots);
   g_signal.UnitsPerLot(UnitsPerLot);
   g_signal.BrokerSymbol(BrokerSymbol);
   g_signal.WithSymbols(WithSymbols);
   g_signal.ServerClock(ServerClock);
   g_signal.ServerUtcHours(ServerUtcHours);
   g_signal.Sample(Sample);
   g_signal.Seed(Seed);
   return true;
}

// It waits for the login, since the library reads the kind of account as it starts.
bool Attach(void)
{
   const string why = g_broker.Init(Deployment, _Symbol, NewsPauseMinutes);
   if(why != "" || !g_lock.Take(g_broker.key))
      return SacRefuse(why != "" ? why : SAC_LOCKED);
   g_memory.Open(g_broker.key);
   // On every tick, since otherwise a rejected order is never tried again.
   g_is_attached = g_expert.Init(_Symbol, _Period, true, (ulong)g_broker.book.magic) && AddSignal() &&
                   g_expert.InitTrailing(new CTrailingNone) && g_expert.ValidationSettings() &&
                   g_expert.InitIndicators() && (g_signal.SizeRefusal() == "" || SacRefuse(g_signal.SizeRefusal()));
   return g_is_attached;
}

int OnInit(void)
{
   return SacCheckNewsPause(NewsPauseMinutes) && (!SacIsAccountKnown() || Attach()) ? INIT_SUCCEEDED : INIT_FAILED;
}

void OnDeinit(const int reason)
{
   g_is_attached = false;
   g_expert.Deinit();
   g_lock.Release();
   Comment("");
}

void OnTick(void)
{
   if(!g_is_attached && SacIsAccountKnown() && !Attach())
      ExpertRemove();
   if(!g_is_attached || !SymbolInfoTick(_Symbol, g_tick))
      return;
   g_signal.SetMarginMode();  // The book reads it on each tick too, so a late change is no fault.
   if(!g_signal.Decide())
      return;
   SSacDeal deals[];
   if(SacReadDeals(true, g_tick.time, g_memory, deals))
      SacMarkDealsRead(deals, g_tick.time, g_memory);
   SacClaimDeals(deals, g_broker.book, g_memory);
   g_broker.allowed_units = g_broker.book.ToUnits(g_signal.FullLots());
   g_broker.book.Refresh((long)g_memory.Get(SAC_SHARED_POSITION));

   // By the tick, since another symbol's quote can move TimeCurrent into the next bar.
   const bool is_new_bar = g_signal.BarOpen(g_tick.time) != g_tried_bar;
   g_tried_bar = g_signal.BarOpen(g_tick.time);
   if(is_new_bar)
      g_broker.BeginBar();
   // Once a bar's target has been held, a position that a stop or a person closes stays closed.
   if(is_new_bar || g_outcome != SAC_DONE || g_broker.book.gross_units > g_broker.allowed_units)
      g_expert.OnTick();
   Comment(SacExplain(g_outcome));
}

double OnTester(void)
{
   return SacTesterCriterion();
}
