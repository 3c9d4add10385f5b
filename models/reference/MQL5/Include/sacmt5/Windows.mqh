// Writes the bars that one symbol's decisions saw to the journal, each of them once.
#ifndef SACMT5_WINDOWS_MQH
#define SACMT5_WINDOWS_MQH

#include "Journal.mqh"
#include "Policy.mqh"

class CSacWindows
{
private:
   string   m_symbol;
   CSacFeed m_written[];  // The last windows.
   bool     m_has_window;
   datetime m_last_skipped;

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

   void WriteFeed(const CSacFeed &feed, const string kind, const int count, CSacClock &clock,
                  CSacFeed &written, CSacJournal &journal) const
   {
      written.newest_place = feed.newest_place;
      ArrayResize(written.bars, ArraySize(feed.bars));
      for(int i = 0; i < ArraySize(feed.bars); i++)
      {
         written.bars[i] = feed.bars[i];
         if(i < ArraySize(feed.bars) - count)
            continue;
         if(kind == "feed")
            journal.PutText(SAC_CELL_NOTE, feed.name);
         journal.Put(SAC_CELL_SHIFT, kind == "feed" ? 0 : clock.ShiftHours(feed.bars[i].time));
         journal.Put(SAC_CELL_OPEN, feed.bars[i].open);
         journal.Put(SAC_CELL_HIGH, feed.bars[i].high);
         journal.Put(SAC_CELL_LOW, feed.bars[i].low);
         journal.Put(SAC_CELL_CLOSE, feed.bars[i].close);
         journal.Put(SAC_CELL_SPREAD, MathMax(feed.bars[i].spread, 0));
         journal.Write(kind, feed.bars[i].time, m_symbol);
      }
   }

public:
   void Init(const string symbol)
   {
      m_symbol = symbol;
      m_has_window = false;
      m_last_skipped = 0;
   }

   // Afterwards the file's last bars of each feed are its window, even if history was revised.
   void Write(CSacPolicy &policy, CSacJournal &journal)
   {
      const bool only_newest = m_has_window && MovedOnOneBar(policy.question);
      ArrayResize(m_written, ArraySize(policy.question.feeds));
      for(int i = 0; i < ArraySize(m_written); i++)
      {
         const int count = only_newest ? NewBars(policy.question.feeds[i], m_written[i]) : INT_MAX;
         const string kind = i == 0 ? "bar" : i == SAC_DAYS_FEED ? "day" : "feed";
         WriteFeed(policy.question.feeds[i], kind, count, policy.clock, m_written[i], journal);
      }
      m_has_window = true;
      // The bars left out are what shows a wrong clock.
      for(int i = ArraySize(policy.question.feeds[0].skipped_times) - 1; i >= 0; i--)
         if(policy.question.feeds[0].skipped_times[i] > m_last_skipped)
         {
            m_last_skipped = policy.question.feeds[0].skipped_times[i];
            journal.Put(SAC_CELL_SHIFT, policy.clock.ShiftHours(m_last_skipped));
            journal.Write("skipped", m_last_skipped, m_symbol);
         }
   }
};

#endif
