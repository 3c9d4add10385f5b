// Written by `sacmt5 export`, which replaces any change made here.
#include <sacmt5\runs\EURUSD_1b9aa4ce.mqh>

#define SAC_RUN_RISK_PERCENT 5.0
#define SAC_RUN_MAX_LEVERAGE 30.0
#define SAC_RUN_MAX_LOTS 0.1
#define SAC_RUN_STOP_LOSS_PERCENT 3.0
#define SAC_RUN_STOP_PAUSE_HOURS 24
#define SAC_RUN_MAX_SPREAD_BP 10.0
#define SAC_RUN_DAILY_LOSS_PERCENT 5.0
#define SAC_RUN_MAX_DRAWDOWN_PERCENT 20.0
#define SAC_RUN_MAX_LOSS_PERCENT 0.0
#define SAC_RUN_DAY_START_HOUR 0
#define SAC_RUN_FLAT_OVER_WEEKEND false
#define SAC_RUN_NEWS_PAUSE_MINUTES 0
#define SAC_RUN_UNITS_PER_LOT 100000.0

void SacDescribeThisRun(CSacRun &run) { SacDescribe_EURUSD_1b9aa4ce(run); }
