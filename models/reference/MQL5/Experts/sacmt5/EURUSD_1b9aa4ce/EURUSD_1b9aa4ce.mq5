// Holds the policy's target in each of the run's symbols. This is the EA that trades what Python tested.
#property version "1.00"
#property description "Soft Actor-Critic: moves the account to the policy's target on each bar."

#include <sacmt5\Trader.mqh>
#include "ThisRun.mqh"

input string         Deployment = "main";                               // Name that owns the position and limits
input bool           AllowRealAccount = false;                          // Trade a real account
input bool           Shadow = false;                                    // Decide and log, but don't trade
input double         RiskPercent = SAC_RUN_RISK_PERCENT;                // Yearly volatility aimed for, in % of Deposit
input double         Deposit = 0.0;                                     // Money to size for (0 is the run's, or a smaller account's)
input double         MaxLeverage = SAC_RUN_MAX_LEVERAGE;                // Most that all positions are worth, in deposits
input double         MaxLots = SAC_RUN_MAX_LOTS;                        // Fixed size of a full position (0 sizes by risk)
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
input string         BrokerSymbol = "";                                 // The run's symbols here, if not found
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
   options.starting_balance = StartingBalance;
   options.resume_from = ResumeFrom;
   options.policy.broker_symbols = BrokerSymbol;
   options.policy.with_symbols = WithSymbols;
   options.policy.every_tick = true;
   options.policy.server_clock = ServerClock;
   options.policy.server_utc_hours = ServerUtcHours;
   options.policy.samples = Sample;
   options.policy.seed = Seed;
   options.policy.units_per_lot = UnitsPerLot;
   options.policy.sizing.risk_percent = RiskPercent;
   options.policy.sizing.deposit = Deposit;
   options.policy.sizing.max_leverage = MaxLeverage;
   options.policy.sizing.max_lots = MaxLots;
   options.rules.stop_loss_percent = StopLossPercent;
   options.rules.stop_pause_hours = StopPauseHours;
   options.rules.max_spread_bp = MaxSpreadBp;
   options.rules.daily_loss_percent = DailyLossPercent;
   options.rules.max_drawdown_percent = MaxDrawdownPercent;
   options.rules.max_loss_percent = MaxLossPercent;
   options.rules.day_start_hour = DayStartHour;
   options.rules.flat_over_weekend = FlatOverWeekend;
   options.rules.news_pause_minutes = NewsPauseMinutes;

   SacDescribeThisRun(g_trader.shared.run);
   return g_trader.Start(options) ? INIT_SUCCEEDED : INIT_FAILED;
}

void OnDeinit(const int reason)
{
   g_trader.Stop();
}

void OnTick(void)
{
   g_trader.Poll(true);
}

void OnTimer(void)
{
   g_trader.Poll(false);
}

double OnTester(void)
{
   return SacTesterCriterion();
}
