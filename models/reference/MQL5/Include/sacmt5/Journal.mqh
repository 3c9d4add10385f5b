// A CSV file with all that `sacmt5 reconcile` needs to replay the EA's decisions.
#ifndef SACMT5_JOURNAL_MQH
#define SACMT5_JOURNAL_MQH

#include "Deals.mqh"

#define SAC_JOURNAL_HEADER "kind,time,shift,held,target,holding,lots,result,q1,q2,bid,spread," + \
   "equity,noise1,noise2,noise3,price,commission,swap,open,high,low,close,note,allowed,deposit,worth,symbol"

enum ENUM_SAC_COLUMN
{
   SAC_CELL_SHIFT, SAC_CELL_HELD, SAC_CELL_TARGET, SAC_CELL_HOLDING, SAC_CELL_LOTS,
   SAC_CELL_RESULT, SAC_CELL_Q1, SAC_CELL_Q2, SAC_CELL_BID, SAC_CELL_SPREAD, SAC_CELL_EQUITY,
   SAC_CELL_NOISE1, SAC_CELL_NOISE2, SAC_CELL_NOISE3, SAC_CELL_PRICE, SAC_CELL_COMMISSION,
   SAC_CELL_SWAP, SAC_CELL_OPEN, SAC_CELL_HIGH, SAC_CELL_LOW, SAC_CELL_CLOSE, SAC_CELL_NOTE,
   SAC_CELL_ALLOWED, SAC_CELL_DEPOSIT, SAC_CELL_WORTH,
   SAC_CELL_COUNT
};

class CSacJournal
{
private:
   int    m_file;
   string m_cells[SAC_CELL_COUNT];

   // Others may read it but not write, which keeps two testers out of one file.
   bool OpenAtEnd(const string path)
   {
      Close();
      const int flags = FILE_READ | FILE_WRITE | FILE_SHARE_READ | FILE_TXT | FILE_ANSI | FILE_COMMON;
      m_file = FileOpen(path, flags, ',', CP_UTF8);
      return m_file != INVALID_HANDLE && FileSeek(m_file, 0, SEEK_END);
   }

   bool OpenUnused(const string stem)
   {
      const int most_passes = 100000;
      const int most_failures = 100;
      int failures = 0;
      for(int pass = 1; pass <= most_passes && failures < most_failures; pass++)
      {
         const string path = stem + IntegerToString(pass) + ".csv";
         if(FileIsExist(path, FILE_COMMON))
            continue;
         if(OpenAtEnd(path) && FileSize(m_file) == 0)
            return true;
         failures++;
      }
      return false;
   }

   string Quoted(const string text) const
   {
      string doubled = text;
      StringReplace(doubled, "\"", "\"\"");
      return "\"" + doubled + "\"";
   }

   void WriteLine(const string line)
   {
      if(m_file == INVALID_HANDLE || FileWriteString(m_file, line + "\r\n") > 0)
         return;
      PrintFormat("sacmt5: the journal can't be written (error %d). It ends here.", GetLastError());
      Close();
   }

public:
   CSacJournal(void) : m_file(INVALID_HANDLE) {}
   ~CSacJournal(void) { Close(); }

   // An account's journal goes on across restarts. Each tester pass has a new one.
   void Open(const string run_name, const string account_key)
   {
      if(MQLInfoInteger(MQL_OPTIMIZATION) != 0)
         return;  // Thousands of passes would fill the disk.
      const string folder = "sacmt5\\" + run_name + "\\";
      const bool opened = MQLInfoInteger(MQL_TESTER) != 0
                          ? OpenUnused(folder + "tester_")
                          : OpenAtEnd(folder + "account_" + account_key + ".csv");
      if(!opened)
      {
         PrintFormat("sacmt5: no journal can be opened in %s (error %d).", folder, GetLastError());
         Close();
         return;
      }
      // A crash can leave half a line, so a later start begins on a new one.
      WriteLine(FileSize(m_file) == 0 ? SAC_JOURNAL_HEADER : "");
   }

   void Close(void)
   {
      if(m_file != INVALID_HANDLE)
         FileClose(m_file);
      m_file = INVALID_HANDLE;
   }

   void Put(const ENUM_SAC_COLUMN column, const double value)
   {
      m_cells[column] = StringFormat("%.12g", value);
   }

   void PutText(const ENUM_SAC_COLUMN column, const string text)
   {
      m_cells[column] = Quoted(text);
   }

   // Writes the cells put since the last row. The time is the server's. No symbol means all.
   void Write(const string kind, const datetime time, const string symbol)
   {
      string line = kind + "," + TimeToString(time, TIME_DATE | TIME_SECONDS);
      for(int column = 0; column < SAC_CELL_COUNT; column++)
      {
         line += "," + m_cells[column];
         m_cells[column] = "";
      }
      WriteLine(line + "," + Quoted(symbol));
      const bool is_bar = kind == "bar" || kind == "day" || kind == "feed";
      if(m_file != INVALID_HANDLE && !is_bar && MQLInfoInteger(MQL_TESTER) == 0)
         FileFlush(m_file);
   }

   void WriteSetting(const string name, const string value, const string symbol = "")
   {
      PutText(SAC_CELL_NOTE, name + "=" + value);
      Write("setting", TimeCurrent(), symbol);
   }

   void WriteNumber(const string name, const double value, const string symbol = "")
   {
      WriteSetting(name, StringFormat("%.12g", value), symbol);
   }

   void WriteFlag(const string name, const bool value)
   {
      WriteSetting(name, value ? "true" : "false");
   }

   void WriteOwnDeals(const SSacDeal &deals[])
   {
      for(int i = 0; i < ArraySize(deals); i++)
      {
         if(!deals[i].is_own)
            continue;
         if(SacIsStop(deals[i]))
            PutText(SAC_CELL_NOTE, "stop");
         Put(SAC_CELL_LOTS, deals[i].lots);
         Put(SAC_CELL_PRICE, deals[i].price);
         Put(SAC_CELL_COMMISSION, deals[i].commission);
         Put(SAC_CELL_SWAP, deals[i].swap);
         Write("deal", deals[i].time, deals[i].symbol);
      }
   }
};

#endif
