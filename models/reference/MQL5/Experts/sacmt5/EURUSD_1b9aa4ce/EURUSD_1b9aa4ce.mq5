// Holds the policy's target position. This is the EA that trades what Python tested.
#property version "1.00"
#property description "Soft Actor-Critic: moves the account to the policy's target on each bar."

#include <sacmt5\Trader.mqh>
#include "ThisRun.mqh"

input string         Deployment = "main";                               // Name that owns the position and limits
input bool           AllowRealAccount = false;                          // Trade a real account
input bool           Shadow = false;                                    // Decide and log, but don't trade
input double         MaxLots = SAC_RUN_MAX_LOTS;                        // Size of a full position, in lots
input double         StopLossPercent = SAC_RUN_STOP_LOSS_PERCENT;       // Stop, in % of the price (0 is none)
input int            StopPauseHours = SAC_RUN_STOP_PAUSE_HOURS;         // Hours with no new position after a stop
input double         MaxSpreadBp = SAC_RUN_MAX_SPREAD_BP;               // Widest spread to open at, in bp (0 is any)
input double         DailyLossPercent = SAC_RUN_DAILY_LOSS_PERCENT;     // Daily loss limit, in % (0 is none)
input double         MaxDrawdownPercent = SAC_RUN_MAX_DRAWDOWN_PERCENT; // Drawdown limit from the peak, in % (0 is none)
input double         MaxLossPercent = SAC_RUN_MAX_LOSS_PERCENT;         // The same from the starting balance
input int            DayStartHour = SAC_RUN_DAY_START_HOUR;             // Server hour at which the day starts
input bool           FlatOverWeekend = SAC_RUN_FLAT_OVER_WEEKEND;       // Close before the weekend
input int            NewsPauseMinutes = SAC_RUN_NEWS_PAUSE_MINUTES;     // No orders this near big news (0 is off)
input double         StartingBalance = 0.0;                             // For MaxLossPercent (0 reads the history)
input string         ResumeFrom = "";                                   // Lifts a drawdown halt from before this time
input string         BrokerSymbol = "";                                 // The run's market here, if its name is refused
input string         WithSymbols = "";                                  // The run's other symbols here, if not found
input double         UnitsPerLot = SAC_RUN_UNITS_PER_LOT;               // The size of the lot that MaxLots counts
input ENUM_SAC_CLOCK ServerClock = SAC_CLOCK_OF_RUN;                    // The server's clock
input int            ServerUtcHours = 2;                                // Its hours ahead of UTC in winter, if asked for
input bool           Sample = false;                                    // Sample actions (not what was tested)
input int            Seed = 1;                                          // Seed for sampling

CSacTrader g_trader;

int OnInit(void)
{
   SSacOptions options;
   options.deployment = Deployment;
   options.allow_real_account = AllowRealAccount;
   options.shadow = Shadow;
   options.units_per_lot = UnitsPerLot;
   options.starting_balance = StartingBalance;
   options.resume_from = ResumeFrom;
   options.policy.any_symbol = BrokerSymbol == _Symbol;
   options.policy.with_symbols = WithSymbols;
   options.policy.every_tick = true;
   options.policy.server_clock = ServerClock;
   options.policy.server_utc_hours = ServerUtcHours;
   options.policy.samples = Sample;
   options.policy.seed = Seed;

   SSacRules rules;
   rules.max_lots = MaxLots;
   rules.stop_loss_percent = StopLossPercent;
   rules.stop_pause_hours = StopPauseHours;
   rules.max_spread_bp = MaxSpreadBp;
   rules.daily_loss_percent = DailyLossPercent;
   rules.max_drawdown_percent = MaxDrawdownPercent;
   rules.max_loss_percent = MaxLossPercent;
   rules.day_start_hour = DayStartHour;
   rules.flat_over_weekend = FlatOverWeekend;
   rules.news_pause_minutes = NewsPauseMinutes;

   SacDescribeThisRun(g_trader.run);
   return g_trader.Start(options, rules) ? INIT_SUCCEEDED : INIT_FAILED;
}

void OnDeinit(const int reason)
{
   g_trader.Stop();
}

void OnTick(void)
{
   g_trader.Tick();
}

double OnTester(void)
{
   return SacTesterCriterion();
}
