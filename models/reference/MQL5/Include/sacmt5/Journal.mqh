// A CSV file with all that `sacmt5 reconcile` needs to replay the EA's decisions.
#ifndef SACMT5_JOURNAL_MQH
#define SACMT5_JOURNAL_MQH

#include "Deals.mqh"
#include "Policy.mqh"

#define SAC_JOURNAL_HEADER "kind,time,shift,held,target,holding,lots,result,q1,q2,bid,spread," + \
   "equity,noise1,noise2,noise3,price,commission,swap,open,high,low,close,note"

enum ENUM_SAC_COLUMN
{
   SAC_CELL_SHIFT, SAC_CELL_HELD, SAC_CELL_TARGET, SAC_CELL_HOLDING, SAC_CELL_LOTS,
   SAC_CELL_RESULT, SAC_CELL_Q1, SAC_CELL_Q2, SAC_CELL_BID, SAC_CELL_SPREAD, SAC_CELL_EQUITY,
   SAC_CELL_NOISE1, SAC_CELL_NOISE2, SAC_CELL_NOISE3, SAC_CELL_PRICE, SAC_CELL_COMMISSION,
   SAC_CELL_SWAP, SAC_CELL_OPEN, SAC_CELL_HIGH, SAC_CELL_LOW, SAC_CELL_CLOSE, SAC_CELL_NOTE,
   SAC_CELL_COUNT
};

class CSacJournal
{
private:
   int      m_file;
   string   m_cells[SAC_CELL_COUNT];
   CSacFeed m_written[];  // The last windows.
   bool     m_has_window;
   datetime m_last_skipped;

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

   void WriteLine(const string line)
   {
      if(m_file == INVALID_HANDLE || FileWriteString(m_file, line + "\r\n") > 0)
         return;
      PrintFormat("sacmt5: the journal can't be written (error %d). It ends here.", GetLastError());
      Close();
   }

   // How many of the feed's bars are newer than those written, or -1 if it doesn't go on from them.
   int NewBars(const CSacFeed &feed, const CSacFeed &written) const
   {
      int old = ArraySize(written.bars) - 1;
      int last = ArraySize(feed.bars) - 1;
      while(last >= 0 && feed.bars[last].time > written.bars[old].time)
         last--;
      for(int i = last; i >= 0; i--, old--)
         if(old < 0 || feed.bars[i].time != written.bars[old].time ||
            feed.bars[i].open != written.bars[old].open || feed.bars[i].high != written.bars[old].high ||
            feed.bars[i].low != written.bars[old].low || feed.bars[i].close != written.bars[old].close)
            return -1;
      // Another symbol's bar came too late for the last decision, which a replay must not be shown.
      const bool has_late_bar = last + 1 < ArraySize(feed.bars) && feed.bars[last + 1].time <= written.newest_place;
      return last < 0 || has_late_bar ? -1 : ArraySize(feed.bars) - 1 - last;
   }

   bool MovedOnOneBar(const CSacQuestion &question) const
   {
      for(int i = 1; i < ArraySize(question.feeds); i++)
         if(NewBars(question.feeds[i], m_written[i]) < 0)
            return false;
      return NewBars(question.feeds[0], m_written[0]) == 1;
   }

   void WriteFeed(const CSacFeed &feed, const string kind, const int count, CSacClock &clock, CSacFeed &written)
   {
      written.newest_place = feed.newest_place;
      ArrayResize(written.bars, ArraySize(feed.bars));
      for(int i = 0; i < ArraySize(feed.bars); i++)
      {
         written.bars[i] = feed.bars[i];
         if(i < ArraySize(feed.bars) - count)
            continue;
         if(kind == "feed")
            PutText(SAC_CELL_NOTE, feed.name);
         Put(SAC_CELL_SHIFT, kind == "feed" ? 0 : clock.ShiftHours(feed.bars[i].time));
         Put(SAC_CELL_OPEN, feed.bars[i].open);
         Put(SAC_CELL_HIGH, feed.bars[i].high);
         Put(SAC_CELL_LOW, feed.bars[i].low);
         Put(SAC_CELL_CLOSE, feed.bars[i].close);
         Put(SAC_CELL_SPREAD, MathMax(feed.bars[i].spread, 0));
         Write(kind, feed.bars[i].time);
      }
   }

public:
   CSacJournal(void) : m_file(INVALID_HANDLE), m_has_window(false), m_last_skipped(0) {}
   ~CSacJournal(void) { Close(); }

   // An account's journal goes on across restarts. Each tester pass has a new one.
   void Open(const string run_name, const string account_key)
   {
      m_has_window = false;
      m_last_skipped = 0;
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
      string quoted = text;
      StringReplace(quoted, "\"", "\"\"");
      m_cells[column] = "\"" + quoted + "\"";
   }

   // Writes the cells put since the last row. The time is the server's.
   void Write(const string kind, const datetime time)
   {
      string line = kind + "," + TimeToString(time, TIME_DATE | TIME_SECONDS);
      for(int column = 0; column < SAC_CELL_COUNT; column++)
      {
         line += "," + m_cells[column];
         m_cells[column] = "";
      }
      WriteLine(line);
      const bool is_bar = kind == "bar" || kind == "day" || kind == "feed";
      if(m_file != INVALID_HANDLE && !is_bar && MQLInfoInteger(MQL_TESTER) == 0)
         FileFlush(m_file);
   }

   void WriteSetting(const string name, const string value)
   {
      PutText(SAC_CELL_NOTE, name + "=" + value);
      Write("setting", TimeCurrent());
   }

   void WriteNumber(const string name, const double value)
   {
      WriteSetting(name, StringFormat("%.12g", value));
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
         Write("deal", deals[i].time);
      }
   }

   // Afterwards the file's last bars of each feed are its window, even if history was revised.
   void WriteWindow(CSacPolicy &policy)
   {
      const bool only_newest = m_has_window && MovedOnOneBar(policy.question);
      ArrayResize(m_written, ArraySize(policy.question.feeds));
      for(int i = 0; i < ArraySize(m_written); i++)
      {
         const int count = only_newest ? NewBars(policy.question.feeds[i], m_written[i]) : INT_MAX;
         WriteFeed(policy.question.feeds[i], i == 0 ? "bar" : i == 1 ? "day" : "feed", count, policy.clock, m_written[i]);
      }
      m_has_window = true;
      // The bars left out are what shows a wrong clock.
      for(int i = ArraySize(policy.question.feeds[0].skipped_times) - 1; i >= 0; i--)
         if(policy.question.feeds[0].skipped_times[i] > m_last_skipped)
         {
            m_last_skipped = policy.question.feeds[0].skipped_times[i];
            Put(SAC_CELL_SHIFT, policy.clock.ShiftHours(m_last_skipped));
            Write("skipped", m_last_skipped);
         }
   }
};

#endif
