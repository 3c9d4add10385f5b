// What a deployment remembers across restarts, kept in the terminal's global variables (F3).
#ifndef SACMT5_MEMORY_MQH
#define SACMT5_MEMORY_MQH

#define SAC_DOUBT_HOURS 1  // How long an order that the server never confirmed might still fill.

enum ENUM_SAC_FACT
{
   SAC_DECIDED_BAR,
   SAC_WANTED_LOTS,
   SAC_IS_PENDING,      // The decided bar's target has not been reached yet.
   SAC_COUNTED_BAR,
   SAC_UNDECIDED_BARS,  // In a row, up to that one.
   SAC_VIRTUAL_STEPS,   // The position of a policy that doesn't trade it itself.
   SAC_SENT_AT,         // When the order whose outcome isn't known went out, or 0.
   SAC_EXPECTED_LOTS,   // The position that it leads to.
   SAC_OPENING_SENT_AT, // The same for an opening, which a later close doesn't settle.
   SAC_OWN_POSITION,    // The one that the EA last opened.
   SAC_SHARED_POSITION, // A netting position that someone else has added to.
   SAC_PAUSED_UNTIL,
   SAC_DECIDED_DAY,     // By a daily policy.
   SAC_IS_UNFILLED,     // The last try to reach the target failed, and not for a rule.
   SAC_ALLOWED_LOTS,    // A full position, when the policy was last free to trade.
   SAC_HAS_OTHER_SIZE,  // That is not the strategy that was tested.
   SAC_LAST_DEAL,       // The account's facts start here. Those above are each symbol's.
   SAC_LAST_DEAL_TIME,
   SAC_WATCHED_BAR,
   SAC_DAY,
   SAC_DAY_EQUITY,
   SAC_LAST_EQUITY,
   SAC_PEAK_EQUITY,
   SAC_DAILY_HALT,
   SAC_DRAWDOWN_HALT,   // When it began, or 0.
   SAC_FACT_COUNT
};

// FNV-1a, cut to 31 bits, since some brokers keep only that much of a magic number.
int SacHash(const string text)
{
   uint hash = (uint)0x811c9dc5;
   for(int i = 0; i < StringLen(text); i++)
      hash = (hash ^ (uint)StringGetCharacter(text, i)) * (uint)0x01000193;
   return (int)MathMax(hash >> 1, (uint)1);
}

int SacMagic(const string deployment, const string symbol)
{
   return SacHash("sacmt5/" + deployment + "/" + symbol);
}

// Tells one owner on one account from every other. Two brokers can give out the same login.
string SacAccountKey(const string owner)
{
   return IntegerToString(AccountInfoInteger(ACCOUNT_LOGIN)) + "_" +
          IntegerToString(SacHash(AccountInfoString(ACCOUNT_SERVER) + "/" + owner));
}

class CSacMemory
{
private:
   string m_prefix;
   double m_values[SAC_FACT_COUNT];

   string NameOf(const ENUM_SAC_FACT fact) const { return m_prefix + EnumToString(fact); }

public:
   // A fact that was never set is 0. So are those outside the range, which another may keep under this key.
   void Open(const string key, const ENUM_SAC_FACT first = SAC_DECIDED_BAR, const ENUM_SAC_FACT end = SAC_FACT_COUNT)
   {
      m_prefix = "sacmt5_" + key + "_";
      for(int fact = 0; fact < SAC_FACT_COUNT; fact++)
         if(fact < first || fact >= end || !GlobalVariableGet(NameOf((ENUM_SAC_FACT)fact), m_values[fact]))
            m_values[fact] = 0.0;
   }

   double Get(const ENUM_SAC_FACT fact) const { return m_values[fact]; }
   bool Is(const ENUM_SAC_FACT fact) const { return m_values[fact] != 0.0; }
   datetime GetTime(const ENUM_SAC_FACT fact) const { return (datetime)(long)m_values[fact]; }

   void Set(const ENUM_SAC_FACT fact, const double value)
   {
      if(value != m_values[fact] && GlobalVariableSet(NameOf(fact), value) == 0)
         PrintFormat("sacmt5: could not store %s (error %d).", NameOf(fact), GetLastError());
      m_values[fact] = value;
   }

   void SetTime(const ENUM_SAC_FACT fact, const datetime time) { Set(fact, (double)(long)time); }

   // To the disk, so that it outlasts a crash.
   void Save(void) const
   {
      if(MQLInfoInteger(MQL_TESTER) != 0)
         return;
      // The terminal deletes a variable that nothing has touched for four weeks.
      for(int fact = 0; fact < SAC_FACT_COUNT; fact++)
         if(m_values[fact] != 0.0)
            GlobalVariableSet(NameOf((ENUM_SAC_FACT)fact), m_values[fact]);
      GlobalVariablesFlush();
   }
};

#endif
