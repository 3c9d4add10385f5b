// The broker's names for a run's symbols.
#ifndef SACMT5_NAMES_MQH
#define SACMT5_NAMES_MQH

#include "Alerts.mqh"
#include "Run.mqh"

// Whether the run's header lists this name. A listed name that ends in * takes any ending.
bool SacIsListed(const SSacListing &listing, const string symbol)
{
   string name = symbol;
   StringToUpper(name);
   StringReplace(name, " ", "");
   StringReplace(name, "/", "");
   for(int length = 1; length <= StringLen(name); length++)
      if(StringFind(listing.other_names, " " + StringSubstr(name, 0, length) + "* ") >= 0)
         return true;
   return symbol == listing.symbol || StringFind(listing.other_names, " " + name + " ") >= 0;
}


string SacTrimmed(const string text)
{
   string trimmed = text;
   StringTrimLeft(trimmed);
   StringTrimRight(trimmed);
   return trimmed;
}

// The user's list has names in the run's order, or pairs such as GER40=DAX.c. A blank is looked for.
bool SacReadNames(const string input_name, const string list, const SSacListing &listings[], string &names[])
{
   const int count = ArraySize(listings);
   ArrayResize(names, count);
   for(int i = 0; i < count; i++)
      names[i] = "";
   string entries[];
   const int entry_count = StringSplit(list, ',', entries);
   for(int entry = 0; entry < entry_count; entry++)
   {
      const int equals = StringFind(entries[entry], "=");
      int place = equals < 0 ? entry : count;
      for(int i = 0; i < count && equals > 0; i++)
         if(listings[i].symbol == SacTrimmed(StringSubstr(entries[entry], 0, equals)))
            place = i;
      if(place >= count)
         return SacRefuse(input_name + " has \"" + entries[entry] + "\", which is for none of the run's symbols.");
      names[place] = SacTrimmed(StringSubstr(entries[entry], equals + 1));
   }
   return true;
}

class CSacNames
{
private:
   SSacListing m_traded[];
   string      m_given[];
   string      m_given_others[];
   string      m_ending;  // The chart's. A broker may list a market once for each kind of account.

   // Which of the traded symbols a name is, or -1. The user's word comes first, and a likeness last.
   int Identify(const string name) const
   {
      for(int i = 0; i < ArraySize(m_traded); i++)
         if(m_given[i] == name)
            return i;
      for(int i = 0; i < ArraySize(m_traded); i++)
         if(m_traded[i].symbol == name)
            return i;
      for(int i = 0; i < ArraySize(m_traded); i++)
         if(SacIsListed(m_traded[i], name))
            return i;
      return -1;
   }

   // It is "" where the broker has none, or several.
   string LookUp(const SSacListing &listing) const
   {
      const string ended = listing.symbol + m_ending;
      if(SacIsListed(listing, ended) && SymbolSelect(ended, true))
         return ended;
      if(SymbolSelect(listing.symbol, true))
         return listing.symbol;
      string found = "";
      for(int i = 0; i < SymbolsTotal(false); i++)
      {
         const string name = SymbolName(i, false);
         if(!SacIsListed(listing, name))
            continue;
         if(found != "")
            return "";
         found = name;
      }
      return found;
   }

   string Select(const SSacListing &listing, const string given) const
   {
      const string name = given == "" ? LookUp(listing) : given;
      return name != "" && SymbolSelect(name, true) ? name : "";
   }

public:
   int charted;  // Which of the traded symbols the chart has.

   bool Init(const CSacRun &run, const string chart, const string broker_symbols, const string with_symbols)
   {
      const int count = ArraySize(run.markets);
      string learned = "";
      ArrayResize(m_traded, count);
      for(int i = 0; i < count; i++)
      {
         m_traded[i] = run.markets[i].listing;
         learned += (i > 0 ? ", " : "") + m_traded[i].symbol;
      }
      if(!SacReadNames("BrokerSymbol", broker_symbols, m_traded, m_given) ||
         !SacReadNames("WithSymbols", with_symbols, run.others, m_given_others))
         return false;
      charted = Identify(chart);
      if(charted < 0)
         return SacRefuse("This run learned " + learned + ". If " + chart + (count == 1
                          ? " is the same market, set BrokerSymbol to " + chart + ", or the signal's AnySymbol to true."
                          : " is one of them, set BrokerSymbol to ITS_NAME=" + chart + ", or the signal's SymbolNumber."));
      m_given[charted] = chart;
      const string stem = m_traded[charted].symbol;
      m_ending = StringFind(chart, stem) == 0 ? StringSubstr(chart, StringLen(stem)) : "";
      return true;
   }

   // These two put the symbol in Market Watch, which needs the login. "" is none.
   string Traded(const int index) const
   {
      const string name = Select(m_traded[index], m_given[index]);
      return Identify(name) == index ? name : "";  // No two may be taken for one.
   }

   string Other(const CSacRun &run, const int index) const
   {
      for(int i = 0; i < ArraySize(m_traded); i++)
         if(m_traded[i].symbol == run.others[index].symbol && m_given_others[index] == "")
            return Traded(i);
      return Select(run.others[index], m_given_others[index]);
   }
};

#endif
