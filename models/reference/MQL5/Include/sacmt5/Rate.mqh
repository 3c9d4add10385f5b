// Account money for a unit of a symbol's quote currency, from the basket's own closes, as in the test.
#ifndef SACMT5_RATE_MQH
#define SACMT5_RATE_MQH

#include "Feed.mqh"
#include "Names.mqh"

#define SAC_LONGEST_RATE_PATH 2

class CSacRate
{
private:
   int          m_count;
   string       m_symbols[SAC_LONGEST_RATE_PATH];
   int          m_powers[SAC_LONGEST_RATE_PATH];
   CSacSchedule m_schedules[SAC_LONGEST_RATE_PATH];
   CSacFeed     m_days[SAC_LONGEST_RATE_PATH];

public:
   // It needs the login.
   void Init(const CSacRun &run, const CSacMarket &market, const CSacNames &names, const int server_clock,
             const int server_utc_hours)
   {
      m_count = AccountInfoString(ACCOUNT_CURRENCY) == run.currency ? ArraySize(market.rate_markets) : 0;
      for(int i = 0; i < m_count; i++)
      {
         const int source = market.rate_markets[i];
         m_symbols[i] = names.Traded(source);
         m_powers[i] = market.rate_powers[i];
         m_schedules[i].Init(run, server_clock, server_utc_hours);
         m_schedules[i].Follow(run, run.markets[source]);
         m_days[i].InitAsLastDay(run, run.markets[source]);
      }
   }

   // At the last closes before today, or 0 where the basket can't tell.
   double Today(const datetime now)
   {
      double rate = m_count > 0 ? 1.0 : 0.0;
      for(int i = 0; i < m_count; i++)
      {
         if(m_symbols[i] == "" || m_days[i].Copy(m_symbols[i], now, m_days[i], m_schedules[i]) != "")
            return 0.0;
         const double close = (float)m_days[i].bars[0].close;  // As the row holds it.
         rate *= MathPow(close, m_powers[i]);
      }
      return rate;
   }
};

#endif
