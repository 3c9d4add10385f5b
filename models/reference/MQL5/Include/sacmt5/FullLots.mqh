// How a signal tells the money module its size. The library gives neither a way to reach the other.
#ifndef SACMT5_FULLLOTS_MQH
#define SACMT5_FULLLOTS_MQH

datetime g_sac_offered_at = 0;
double   g_sac_full_lots = 0.0;
string   g_sac_size_refusal = "";

// Where several runs vote on one tick, the smallest size holds.
void SacOfferLots(const datetime time, const double lots, const string refusal)
{
   if(time == g_sac_offered_at && lots >= g_sac_full_lots)
      return;
   g_sac_offered_at = time;
   g_sac_full_lots = lots;
   g_sac_size_refusal = refusal;
}

// The library sends one order, so it is no larger than the broker's largest.
double SacOfferedLots(const string symbol)
{
   if(g_sac_size_refusal != "")
      Print("sacmt5: ", g_sac_size_refusal);
   return MathMin(g_sac_full_lots, SymbolInfoDouble(symbol, SYMBOL_VOLUME_MAX));
}

#endif
