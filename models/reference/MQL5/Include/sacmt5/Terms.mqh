// The broker's terms for one symbol. Sizes are whole units of its volume step.
#ifndef SACMT5_TERMS_MQH
#define SACMT5_TERMS_MQH

#define SAC_MOST_UNITS 1e8  // Sums of sizes have to fit an int.

int SacClip(const int size, const int most)
{
   return MathMax(-most, MathMin(size, most));
}

class CSacTerms
{
public:
   string symbol;
   double point;
   double tick_size;
   double contract_size;
   double unit_lots;
   int    least_units;  // The smallest order, which is the policy's lot step.
   int    most_units;   // The largest order.

   // Why it can't, or "".
   string ReadTerms(const string name)
   {
      const string missing = "The terminal has no contract terms for " + name + ".";
      symbol = name;
      point = SymbolInfoDouble(symbol, SYMBOL_POINT);
      tick_size = MathMax(SymbolInfoDouble(symbol, SYMBOL_TRADE_TICK_SIZE), point);
      contract_size = SymbolInfoDouble(symbol, SYMBOL_TRADE_CONTRACT_SIZE);
      unit_lots = SymbolInfoDouble(symbol, SYMBOL_VOLUME_STEP);
      if(unit_lots <= 0.0 || point <= 0.0 || contract_size <= 0.0)
         return missing;
      least_units = MathMax(1, ToUnits(SymbolInfoDouble(symbol, SYMBOL_VOLUME_MIN)));
      most_units = ToUnits(MathMin(SymbolInfoDouble(symbol, SYMBOL_VOLUME_MAX), INT_MAX * unit_lots));
      return most_units > 0 ? "" : missing;
   }

   int ToUnits(const double lots) const { return (int)MathRound(lots / unit_lots); }
   double ToLots(const int size) const { return NormalizeDouble(size * unit_lots, 8); }
   int ToSteps(const int size) const { return (int)MathRound((double)size / least_units); }
   double StepsToLots(const int steps) const { return ToLots(steps * least_units); }

   double SpreadPoints(const MqlTick &tick) const
   {
      return NormalizeDouble(MathMax(tick.ask - tick.bid, 0.0) / point, 3);
   }

   // Rounded down. The nudge keeps 0.29 / 0.01, which is 28.999..., at 29.
   int WholeSteps(const double lots) const
   {
      return (int)MathFloor(lots / (unit_lots * least_units) + 1e-9);
   }

   // At today's exchange rate, or 0 if the terminal can't say. Some servers give a wrong tick value,
   // so it asks for a trade's profit, and a large trade hides the cents' rounding.
   double MoneyPerPricePerLot(const double price) const
   {
      const double lots = ToLots(most_units);
      const double move = price / 100;
      double profit = 0.0;
      if(price <= 0.0 || !OrderCalcProfit(ORDER_TYPE_BUY, symbol, lots, price - move, price, profit))
         return 0.0;
      return profit / (lots * move);
   }
};

#endif
