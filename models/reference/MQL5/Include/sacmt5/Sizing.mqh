// How many lot steps make one symbol's full position. Python's market/sizing.py is its twin.
#ifndef SACMT5_SIZING_MQH
#define SACMT5_SIZING_MQH

#include "Rate.mqh"
#include "Terms.mqh"

#define SAC_FEWEST_STEPS 5         // With fewer, a policy can't hold the positions that it means.
#define SAC_SMALL_ACCOUNT 0.75     // Of the run's deposit. Below it, sizes follow the equity.
#define SAC_RATE_SURPRISE 0.25     // A broker whose lot is worth this much more or less has another contract.

bool SacCheckSizing(const CSacRun &run, const SSacSizing &sizing)
{
   if(sizing.max_lots == 0.0 && ArraySize(run.markets[0].size_days) == 0)
      return SacRefuse("This run has a fixed size, so MaxLots must be above 0. To size by risk, train again.");
   return SacCheckInput("MaxLots", sizing.max_lots, 0, SAC_MOST_UNITS) &&
          SacCheckInput("RiskPercent", sizing.risk_percent, 1e-6, 100.1) &&
          SacCheckInput("Deposit", sizing.deposit, 0, 1e15) &&
          SacCheckInput("MaxLeverage", sizing.max_leverage, 1e-6, 1000.1);
}

// The forecast for the next day's log return, from the closes as the row holds them.
double SacDailyDeviation(const CSacFeed &days)
{
   const int fewest_returns = 8;
   const double half_life_days = 20.0;
   const double recent_share = 0.7;
   const int returns = ArraySize(days.bars) - 1;
   if(returns < fewest_returns)
      return 0.0;
   double recent = 0.0;
   double weights = 0.0;
   double whole = 0.0;
   for(int age = 0; age < returns; age++)
   {
      const double close = (float)days.bars[returns - age].close;
      const double close_before = (float)days.bars[returns - age - 1].close;
      const double square = MathPow(MathLog(close / close_before), 2.0);
      const double weight = MathPow(0.5, age / half_life_days);
      recent += weight * square;
      weights += weight;
      whole += square;
   }
   return MathSqrt(recent_share * recent / weights + (1.0 - recent_share) * whole / returns);
}

// What a symbol's share of the risk asks for, and what its share of the leverage allows, in lot steps.
struct SSacSteps
{
   double by_risk;
   double by_cap;
};

void SacCountSteps(const CSacMarket &market, const SSacSizing &sizing, const int day, const double deviation,
                   const double step_value, SSacSteps &steps)
{
   const int fold = SacInForce(market.size_days, day);
   const double yearly_deviation = deviation * MathSqrt(market.listing.trades_weekends ? 365.0 : 260.0);
   const double risk_money = market.risk_shares[fold] * sizing.risk_percent / 100 * sizing.deposit;
   steps.by_risk = deviation > 0.0 ? risk_money / (yearly_deviation * step_value) : 0.0;
   steps.by_cap = market.leverage_shares[fold] * sizing.max_leverage * sizing.deposit / step_value;
}

// On USDJPY a step is worth a round sum of dollars, so the nudge keeps 199.999... at 200.
double SacWholeSteps(const SSacSteps &steps)
{
   return MathMin(MathFloor(steps.by_risk + 0.5), MathFloor(steps.by_cap + 1e-6));
}

class CSacSizer
{
private:
   SSacSizing m_given;
   datetime   m_day;

   // A run's sizes would sink an account that is far smaller, or in another currency.
   double ChosenDeposit(const CSacRun &run) const
   {
      if(m_given.deposit > 0.0)
         return m_given.deposit;
      const double equity = AccountInfoDouble(ACCOUNT_EQUITY);
      const bool fits = AccountInfoString(ACCOUNT_CURRENCY) == run.currency &&
                        equity >= SAC_SMALL_ACCOUNT * run.sizing.deposit;
      return fits ? run.sizing.deposit : equity;
   }

   double TodaysWorth(const MqlTick &tick)
   {
      const double brokers = terms.MoneyPerPricePerLot(tick.bid);
      const double tests = terms.contract_size * rate.Today(tick.time);
      return MathAbs(tests - brokers) < SAC_RATE_SURPRISE * brokers ? tests : brokers;
   }

   string Coarse(void) const
   {
      return StringFormat("A full position is %d of the broker's steps of %g lots.", steps, terms.StepsToLots(1));
   }

   // `units_per_lot` is the size of the lot that the fixed size counts.
   string Fix(const CSacRun &run, const CSacMarket &market, const double units_per_lot)
   {
      const double lots = m_given.max_lots;
      if(MathAbs(units_per_lot / terms.contract_size - 1.0) > 1e-6)
         return StringFormat("A lot is %.10g units here, not %.10g. ", terms.contract_size, units_per_lot) +
                (ArraySize(run.markets) > 1 ? "Size by risk, or train on this broker's own history."
                 : StringFormat("For the same risk, set MaxLots to %.8g and UnitsPerLot to %.10g.",
                                lots * units_per_lot / terms.contract_size, terms.contract_size));
      if(lots >= SAC_MOST_UNITS * terms.unit_lots)
         return "MaxLots is more lot steps than an EA can count. Lower it.";
      steps = terms.WholeSteps(lots);
      if(run.sizing.max_lots == 0.0)
         warning = "MaxLots fixes a size that the test set by risk.";
      else if(steps < MathMin(SAC_FEWEST_STEPS, market.tested_steps))
         warning = Coarse() + " Raise MaxLots.";
      return steps > 0 ? "" : "MaxLots is below the broker's smallest order. Raise it.";
   }

   void SizeByRisk(const CSacRun &run, const CSacMarket &market, const CSacFeed &days, const int day)
   {
      deviation = SacDailyDeviation(days);
      const double lot_value = (float)days.bars[ArraySize(days.bars) - 1].close * worth;
      SSacSteps here;
      SSacSteps tested;
      SacCountSteps(market, sizing, day, deviation, lot_value * terms.StepsToLots(1), here);
      // The test too had few steps on a wild day, so the yardstick is what it would hold today.
      const double tested_lots = market.lot_step * market.units_per_lot / terms.contract_size;
      SacCountSteps(market, run.sizing, day, deviation, lot_value * tested_lots, tested);
      steps = (int)MathMin(SacWholeSteps(here), SAC_MOST_UNITS / terms.least_units);
      const double direction_share = market.direction_shares[SacInForce(market.size_days, day)];
      direction_steps = MathMax((int)MathFloor(steps * direction_share + 0.5), MathMin(steps, 1));
      const bool is_comparable = AccountInfoString(ACCOUNT_CURRENCY) == run.currency;
      const double enough = MathMin(MathMin(SAC_FEWEST_STEPS, market.tested_steps),
                                    is_comparable ? SacWholeSteps(tested) : (double)SAC_FEWEST_STEPS);
      warning = "";
      if(steps >= enough || here.by_risk == 0.0 || here.by_cap == 0.0)
         return;
      const double needed = sizing.deposit * SAC_FEWEST_STEPS / MathMin(here.by_risk, here.by_cap);
      warning = Coarse() + StringFormat(" At this risk, %d take a deposit of %.0f %s.", SAC_FEWEST_STEPS,
                                        MathCeil(needed), AccountInfoString(ACCOUNT_CURRENCY));
   }

public:
   CSacTerms  terms;
   CSacRate   rate;
   SSacSizing sizing;     // With the deposit that the day is sized for.
   int        steps;      // It may be 0.
   int        direction_steps;  // Held at all times, these have the risk that the policy's own sizes have.
   double     deviation;  // That those were sized for, or 0.
   double     worth;      // Account money for a lot as its price moves by 1, held for the day.
   string     warning;    // Why this size is not the strategy that was tested, or "".
   string     refusal;    // Why it has no size at all, or "".

   bool IsFixed(void) const { return m_given.max_lots > 0.0; }

   // It needs the login. A `units_per_lot` of 0 is the run's.
   void Init(const CSacRun &run, const CSacMarket &market, const string symbol, const SSacSizing &given,
             const double units_per_lot)
   {
      m_given = given;
      m_day = 0;
      sizing = given;
      steps = 0;
      direction_steps = 0;
      deviation = 0.0;
      worth = 0.0;
      warning = "";
      refusal = terms.ReadTerms(symbol);
      if(refusal == "" && IsFixed())
         refusal = Fix(run, market, units_per_lot > 0.0 ? units_per_lot : market.units_per_lot);
   }

   // Call with the feeds read. `today` is the D1 feed's, and `day` the row's. Why it can't, or "".
   string Update(const CSacRun &run, const CSacMarket &market, const CSacFeed &days, const MqlTick &tick,
                 const datetime today, const int day)
   {
      if(refusal != "")
         return "";  // Only a signal goes on, and only with fixed lots, which its votes don't depend on.
      if(today != m_day)
      {
         worth = TodaysWorth(tick);
         sizing.deposit = ChosenDeposit(run);
      }
      if(!IsFixed() && worth <= 0.0)
         return "Waiting for the terminal to say what a lot is worth.";
      if(!IsFixed() && sizing.deposit <= 0.0)
         return "The account has no equity to size for. Fund it, or set Deposit.";
      if(!IsFixed() && m_day == 0)
         PrintFormat("sacmt5 %s: sized for a deposit of %.2f.", terms.symbol, sizing.deposit);
      m_day = today;
      if(!IsFixed())
         SizeByRisk(run, market, days, day);
      return "";
   }
};

#endif
