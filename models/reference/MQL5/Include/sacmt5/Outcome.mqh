// What became of a decision. The journal gives the name, and the panel the sentence.
#ifndef SACMT5_OUTCOME_MQH
#define SACMT5_OUTCOME_MQH

enum ENUM_SAC_OUTCOME
{
   SAC_DONE,
   SAC_NO_ANSWER,
   SAC_NO_DECISIONS,
   SAC_REAL_ACCOUNT,
   SAC_FOREIGN_POSITION,
   SAC_DRAWDOWN_LIMIT,
   SAC_DAILY_LOSS_LIMIT,
   SAC_WEEKEND,
   SAC_STOP_PAUSE,
   SAC_WIDE_SPREAD,
   SAC_NEWS_PAUSE,
   SAC_NO_CALENDAR,
   SAC_NEAR_STOP,
   SAC_EXPOSURE_LIMIT,
   SAC_OFFLINE,
   SAC_TRADING_OFF,
   SAC_MARKET_CLOSED,
   SAC_UNCONFIRMED,
   SAC_NO_MARGIN,
   SAC_REJECTED,
   SAC_LEFT_OUT,
   SAC_OTHER_SIZE,
   SAC_OUTCOME_COUNT
};

string SacExplain(const ENUM_SAC_OUTCOME outcome)
{
   switch(outcome)
   {
      case SAC_NO_ANSWER:
         return "The models gave no usable answer.";
      case SAC_NO_DECISIONS:
         return "No decision for several bars, so it holds no position.";
      case SAC_REAL_ACCOUNT:
         return "This is a real account, on which it may open nothing.";
      case SAC_FOREIGN_POSITION:
         return "This netting account holds someone else's position in this symbol. Close it.";
      case SAC_DRAWDOWN_LIMIT:
         return "Halted by the drawdown limit.";
      case SAC_DAILY_LOSS_LIMIT:
         return "Halted until the next day by the daily loss limit.";
      case SAC_WEEKEND:
         return "Flat for the weekend.";
      case SAC_STOP_PAUSE:
         return "Paused, since the stop was hit.";
      case SAC_WIDE_SPREAD:
         return "The spread is above the limit.";
      case SAC_NEWS_PAUSE:
         return "Waiting until high-impact news has passed.";
      case SAC_NO_CALENDAR:
         return "The terminal's calendar doesn't answer, so nothing opens. Or set NewsPauseMinutes to 0.";
      case SAC_NEAR_STOP:
         return "The price is too near the stop for the broker to take an addition.";
      case SAC_EXPOSURE_LIMIT:
         return "An order was held back, since it would have taken the position past its full size.";
      case SAC_OFFLINE:
         return "There is no connection to the server.";
      case SAC_TRADING_OFF:
         return "Algo trading is off. Allow it in the terminal and in this EA's properties.";
      case SAC_MARKET_CLOSED:
         return "The market is closed.";
      case SAC_UNCONFIRMED:
         return "Waiting to learn what became of the last order.";
      case SAC_NO_MARGIN:
         return "There is not enough free margin. Lower RiskPercent, MaxLeverage or MaxLots.";
      case SAC_REJECTED:
         return "The broker rejected the order. The Experts tab has its code.";
      case SAC_LEFT_OUT:
         return "It is left out, and the other symbols trade.";
      case SAC_OTHER_SIZE:
         return "At this size it is not the strategy that was tested, so the verdict doesn't hold.";
      default:
         break;
   }
   return "";
}

#endif
