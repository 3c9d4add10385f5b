// The account's deals, and which of them are a deployment's own.
#ifndef SACMT5_DEALS_MQH
#define SACMT5_DEALS_MQH

#include "Book.mqh"
#include "Clock.mqh"
#include "Memory.mqh"

struct SSacDeal
{
   ulong    ticket;
   datetime time;
   long     type;
   long     reason;
   long     position;
   long     magic;
   string   symbol;
   double   lots;        // Negative sells. 0 for anything but a trade.
   double   price;
   double   profit;
   double   commission;
   double   swap;
   string   comment;
   bool     opens;
   bool     is_new;      // The deployment has not read it before.
   bool     is_own;      // Set by SacClaimDeals.
};

bool SacIsTrade(const SSacDeal &deal) { return deal.type == DEAL_TYPE_BUY || deal.type == DEAL_TYPE_SELL; }
bool SacIsStop(const SSacDeal &deal) { return deal.reason == DEAL_REASON_SL || deal.reason == DEAL_REASON_SO; }
double SacMoney(const SSacDeal &deal) { return deal.profit + deal.commission + deal.swap; }

// Of a deal that HistorySelect has listed.
void SacReadDeal(const ulong ticket, const CSacMemory &memory, SSacDeal &deal)
{
   deal.ticket = ticket;
   deal.time = (datetime)HistoryDealGetInteger(ticket, DEAL_TIME);
   deal.type = HistoryDealGetInteger(ticket, DEAL_TYPE);
   deal.reason = HistoryDealGetInteger(ticket, DEAL_REASON);
   deal.position = HistoryDealGetInteger(ticket, DEAL_POSITION_ID);
   deal.magic = HistoryDealGetInteger(ticket, DEAL_MAGIC);
   deal.symbol = HistoryDealGetString(ticket, DEAL_SYMBOL);
   deal.lots = 0.0;
   if(SacIsTrade(deal))
      deal.lots = (deal.type == DEAL_TYPE_BUY ? 1 : -1) * HistoryDealGetDouble(ticket, DEAL_VOLUME);
   deal.price = HistoryDealGetDouble(ticket, DEAL_PRICE);
   deal.profit = HistoryDealGetDouble(ticket, DEAL_PROFIT);
   deal.commission = HistoryDealGetDouble(ticket, DEAL_COMMISSION);
   deal.swap = HistoryDealGetDouble(ticket, DEAL_SWAP);
   deal.comment = HistoryDealGetString(ticket, DEAL_COMMENT);
   deal.opens = HistoryDealGetInteger(ticket, DEAL_ENTRY) != DEAL_ENTRY_OUT;
   deal.is_new = (double)ticket > memory.Get(SAC_LAST_DEAL) &&
                 deal.time >= memory.GetTime(SAC_LAST_DEAL_TIME);
   deal.is_own = false;
}

// Oldest first: the account's whole history, or only what is new.
bool SacReadDeals(const bool only_new, const datetime now, const CSacMemory &memory, SSacDeal &deals[])
{
   const datetime from = only_new ? memory.GetTime(SAC_LAST_DEAL_TIME) : (datetime)0;
   if(!HistorySelect(from, SacAddHours(now, 24)))
      return false;
   const int total = HistoryDealsTotal();
   for(int i = 0; i < total; i++)
   {
      const ulong ticket = HistoryDealGetTicket(i);
      if(only_new && (double)ticket <= memory.Get(SAC_LAST_DEAL))
         continue;
      const int count = ArraySize(deals);
      ArrayResize(deals, count + 1, total);
      SacReadDeal(ticket, memory, deals[count]);
   }
   return true;
}

void SacMarkDealsRead(const SSacDeal &deals[], const datetime now, CSacMemory &memory)
{
   if(!memory.Is(SAC_LAST_DEAL_TIME))
      memory.SetTime(SAC_LAST_DEAL_TIME, now);
   for(int i = 0; i < ArraySize(deals); i++)
   {
      if(!deals[i].is_new)
         continue;
      memory.Set(SAC_LAST_DEAL, (double)deals[i].ticket);
      memory.SetTime(SAC_LAST_DEAL_TIME, deals[i].time);
   }
}

// Marks the book's own among the new deals, and remembers whose the positions are that they open.
void SacClaimDeals(SSacDeal &deals[], const CSacBook &book, CSacMemory &memory)
{
   for(int i = 0; i < ArraySize(deals); i++)
   {
      if(!deals[i].is_new || deals[i].symbol != book.symbol)
         continue;
      const long reason = deals[i].reason;
      // For these reasons the server closes and reopens a position. Nobody traded.
      if(deals[i].lots == 0.0 || reason == DEAL_REASON_ROLLOVER || reason == DEAL_REASON_VMARGIN ||
         reason == DEAL_REASON_SPLIT)
         continue;
      // The server makes a stop's deal, and might not give it the position's magic number.
      const double position = (double)deals[i].position;
      deals[i].is_own = deals[i].magic == book.magic ||
                        (SacIsStop(deals[i]) && position == memory.Get(SAC_OWN_POSITION));
      if(deals[i].opens)
         memory.Set(deals[i].is_own ? SAC_OWN_POSITION : SAC_SHARED_POSITION, position);
   }
}

// The balance just before the account's first trade. A payout doesn't lower a prop firm's floor.
double SacStartingBalance(const SSacDeal &deals[])
{
   double balance = AccountInfoDouble(ACCOUNT_BALANCE);
   bool has_traded = false;
   for(int i = 0; i < ArraySize(deals); i++)
   {
      has_traded = has_traded || SacIsTrade(deals[i]);
      if(has_traded && deals[i].type != DEAL_TYPE_CREDIT)
         balance -= SacMoney(deals[i]);
   }
   return balance;
}

#endif
