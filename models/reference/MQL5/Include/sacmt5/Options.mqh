// The target EA's inputs.
#ifndef SACMT5_OPTIONS_MQH
#define SACMT5_OPTIONS_MQH

#include "Journal.mqh"
#include "News.mqh"
#include "Policy.mqh"

struct SSacRules
{
   double stop_loss_percent;
   int    stop_pause_hours;
   double max_spread_bp;
   double daily_loss_percent;
   double max_drawdown_percent;
   double max_loss_percent;
   int    day_start_hour;
   bool   flat_over_weekend;
   int    news_pause_minutes;
};

struct SSacOptions
{
   string           deployment;
   bool             allow_real_account;
   bool             shadow;
   double           starting_balance;
   string           resume_from;
   SSacRules        rules;
   SSacPolicyInputs policy;
};

// Why nothing may open on this account, or "".
string SacOpeningRefusal(const CSacRun &run, const SSacOptions &options)
{
   return options.shadow ? "" : SacAccountRefusal(run, options.allow_real_account);
}

// A shadow has its own name, so it can run beside the deployment that it may replace.
string SacDeploymentName(const SSacOptions &options)
{
   return options.deployment + (options.shadow ? " (shadow)" : "");
}

bool SacCheckRules(const SSacRules &rules)
{
   return SacCheckInput("StopLossPercent", rules.stop_loss_percent, 0, 100) &&
          SacCheckInput("StopPauseHours", rules.stop_pause_hours, 0, INT_MAX) &&
          SacCheckInput("MaxSpreadBp", rules.max_spread_bp, 0, INT_MAX) &&
          SacCheckInput("DailyLossPercent", rules.daily_loss_percent, 0, 100) &&
          SacCheckInput("MaxDrawdownPercent", rules.max_drawdown_percent, 0, 100) &&
          SacCheckInput("MaxLossPercent", rules.max_loss_percent, 0, 100) &&
          SacCheckInput("DayStartHour", rules.day_start_hour, 0, 24) &&
          SacCheckNewsPause(rules.news_pause_minutes);
}

void SacWriteSettings(const CSacRun &run, const SSacOptions &options, const string with_symbols, CSacJournal &journal)
{
   journal.Write("start", TimeCurrent(), "");
   journal.WriteSetting("sha256", run.sha256);
   journal.WriteSetting("currency", AccountInfoString(ACCOUNT_CURRENCY));
   journal.WriteNumber("bar_seconds", PeriodSeconds((ENUM_TIMEFRAMES)run.feed_periods[0]));
   journal.WriteNumber("window_bars", run.feed_bars[0]);
   journal.WriteSetting("Deployment", options.deployment);
   journal.WriteFlag("AllowRealAccount", options.allow_real_account);
   journal.WriteFlag("Shadow", options.shadow);
   journal.WriteNumber("RiskPercent", options.policy.sizing.risk_percent);
   journal.WriteNumber("Deposit", options.policy.sizing.deposit);
   journal.WriteNumber("MaxLeverage", options.policy.sizing.max_leverage);
   journal.WriteNumber("MaxLots", options.policy.sizing.max_lots);
   journal.WriteNumber("StopLossPercent", options.rules.stop_loss_percent);
   journal.WriteNumber("StopPauseHours", options.rules.stop_pause_hours);
   journal.WriteNumber("MaxSpreadBp", options.rules.max_spread_bp);
   journal.WriteNumber("DailyLossPercent", options.rules.daily_loss_percent);
   journal.WriteNumber("MaxDrawdownPercent", options.rules.max_drawdown_percent);
   journal.WriteNumber("MaxLossPercent", options.rules.max_loss_percent);
   journal.WriteNumber("DayStartHour", options.rules.day_start_hour);
   journal.WriteFlag("FlatOverWeekend", options.rules.flat_over_weekend);
   journal.WriteNumber("NewsPauseMinutes", options.rules.news_pause_minutes);
   journal.WriteNumber("StartingBalance", options.starting_balance);
   journal.WriteSetting("ResumeFrom", options.resume_from);
   journal.WriteSetting("WithSymbols", with_symbols);
   journal.WriteNumber("ServerClock", options.policy.server_clock);
   journal.WriteNumber("ServerUtcHours", options.policy.server_utc_hours);
   journal.WriteFlag("Sample", options.policy.samples);
   journal.WriteNumber("Seed", options.policy.seed);
}

#endif
