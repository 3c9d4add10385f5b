// What export knows about one run. Each run's generated header fills one of these.
#ifndef SACMT5_RUN_MQH
#define SACMT5_RUN_MQH

// Runs share the files in this folder. The number rises when an older run can't use them.
#define SAC_LIBRARY_FORMAT 5

// A symbol that is traded, or only read.
struct SSacListing
{
   string symbol;
   string other_names;  // Of the same market, each between spaces.
   bool   trades_weekends;
};

struct SSacSizing
{
   double max_lots;  // Above 0 it fixes the size, and the rest is unused.
   double risk_percent;
   double deposit;
   double max_leverage;
};

// One of the symbols that a run trades.
class CSacMarket
{
public:
   SSacListing listing;
   int         first_day;          // Of the run's history, in days since 1970. The D1 feed has none older.
   bool        rebuilds_days;      // From H1 bars, on the standard clock,
   int         rebuilt_from;       // from this day on.
   double      units_per_lot;      // These three are the test's.
   double      lot_step;
   int         tested_steps;       // Its usual full position.
   int         size_days[];        // From which each pair of shares holds. Empty where the size is fixed.
   double      risk_shares[];
   double      leverage_shares[];
   double      direction_shares[];
   int         rate_markets[];     // Their prices, to these powers, multiply to account money for a unit
   int         rate_powers[];      // of its quote currency.
};

class CSacRun
{
public:
   int      format;
   string   name;
   string   verdict;
   string   sha256;
   string   currency;         // The tested account's.
   bool     simulated;
   datetime learned_until;
   double   tested_drawdown;  // As a share of the deposit.
   SSacSizing sizing;
   CSacMarket markets[];
   int      feed_periods[];     // The bars at whose opens it may trade, then D1 bars, then any others.
   int      feed_others[];      // Which of `others` each is of, or -1 for the traded symbol.
   int      feed_bars[];
   int      feed_least_bars[];  // With fewer, it doesn't decide.
   int      oldest_days;        // The D1 feed looks back no further than this.
   SSacListing others[];        // The symbols that are inputs.
   int      longest_silence_days;  // Of one of those. After that, it doesn't decide.
   bool     is_daily;
   int      guard_days[];       // From each of these days,
   int      guarded_hours[];    // a bit for each hour in which the bid dips.
   int      now_fields;
   int      row_size;
   int      outputs;            // The actor's, of which the first is the target.
   int      actions;            // Those that it gives a mean and a log deviation for.
   uchar    actor[];
   uchar    critic1[];          // Both are empty for a rule, or a model trained elsewhere.
   uchar    critic2[];
   int      clock_from_hour[];    // Server hours since 1970, from which each shift applies.
   int      clock_shift_hours[];  // Added to the server's time to reach the standard clock.
   int      utc_from_hour[];      // The same for a server on UTC.
   int      utc_shift_hours[];
   int      europe_from_hour[];   // And for one on UTC in winter, with Europe's summer time.
   int      europe_shift_hours[];
   double   self_test_row[];
   double   self_test[];          // The actor's outputs for that row, then any critics'.

   CSacRun(void) : format(0) {}
};

// An EA starts with the terminal. Until that has logged in, any account reads as a netting demo.
bool SacIsAccountKnown(void)
{
   return MQLInfoInteger(MQL_TESTER) != 0 ||
          (TerminalInfoInteger(TERMINAL_CONNECTED) != 0 && AccountInfoInteger(ACCOUNT_LOGIN) != 0);
}

// Why this run may not trade this account, or "" if it may.
string SacAccountRefusal(const CSacRun &run, const bool allow_real_account)
{
   if(MQLInfoInteger(MQL_TESTER) != 0)
      return "";
   if(AccountInfoInteger(ACCOUNT_TRADE_MODE) != ACCOUNT_TRADE_MODE_REAL)
      return "";
   if(run.simulated)
      return "This run learned a simulated market, so it never trades a real account.";
   if(allow_real_account)
      return "";
   return "This is a real account. At the tested size, the run's verdict is \"" + run.verdict +
          "\". To trade it all the same, set AllowRealAccount to true.";
}

// The last of those days that has come, or else the first.
int SacInForce(const int &first_days[], const int day)
{
   int entry = 0;
   while(entry + 1 < ArraySize(first_days) && first_days[entry + 1] <= day)
      entry++;
   return entry;
}

// For the optimiser: the Sharpe ratio, marked down where it rests on few trades.
double SacTesterCriterion(void)
{
   const double enough_trades = 100.0;
   const double sharpe = TesterStatistics(STAT_SHARPE_RATIO);
   return MathMin(sharpe, sharpe * MathMin(TesterStatistics(STAT_TRADES) / enough_trades, 1.0));
}

#endif
