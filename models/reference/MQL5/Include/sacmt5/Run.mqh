// What export knows about one run. Each run's generated header fills one of these.
#ifndef SACMT5_RUN_MQH
#define SACMT5_RUN_MQH

// Runs share the files in this folder. The number rises when an older run can't use them.
#define SAC_LIBRARY_FORMAT 4

// A symbol that is only an input.
struct SSacOther
{
   string symbol;
   string other_names;
   bool   trades_weekends;
};

class CSacRun
{
public:
   int      format;
   string   name;
   string   symbol;
   string   other_names;      // Of the same market, each between spaces.
   string   verdict;
   string   sha256;
   bool     simulated;
   bool     trades_weekends;
   datetime learned_until;
   double   tested_drawdown;  // As a share of the deposit.
   double   units_per_lot;
   int      allowed_steps;    // The tested size, in lot steps.
   int      feed_periods[];     // The bars at whose opens it may trade, then D1 bars, then any others.
   int      feed_others[];      // Which of `others` each is of, or -1 for the traded symbol.
   int      feed_bars[];
   int      feed_least_bars[];  // With fewer, it doesn't decide.
   int      oldest_days;        // The D1 feed looks back no further than this,
   int      first_day;          // nor before the run's history, in days since 1970.
   bool     rebuilds_days;      // From H1 bars, on the standard clock,
   int      rebuilt_from;       // from this day on.
   SSacOther others[];
   int      longest_silence_days;  // Of one of those. After that, it doesn't decide.
   bool     is_daily;
   int      guarded_hours;      // A bit for each hour in which the bid dips.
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
   return "This is a real account, and the run's verdict is \"" + run.verdict +
          "\". To trade it all the same, set AllowRealAccount to true.";
}

// Whether the run's header lists this name. A listed name that ends in * takes any ending.
bool SacIsListed(const string runs_symbol, const string other_names, const string symbol)
{
   string name = symbol;
   StringToUpper(name);
   StringReplace(name, " ", "");
   StringReplace(name, "/", "");
   for(int length = 1; length <= StringLen(name); length++)
      if(StringFind(other_names, " " + StringSubstr(name, 0, length) + "* ") >= 0)
         return true;
   return symbol == runs_symbol || StringFind(other_names, " " + name + " ") >= 0;
}

// For the optimiser: the Sharpe ratio, marked down where it rests on few trades.
double SacTesterCriterion(void)
{
   const double enough_trades = 100.0;
   const double sharpe = TesterStatistics(STAT_SHARPE_RATIO);
   return MathMin(sharpe, sharpe * MathMin(TesterStatistics(STAT_TRADES) / enough_trades, 1.0));
}

#endif
