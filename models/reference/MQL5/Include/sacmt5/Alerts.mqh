// Tells the user: in the terminal, and on the phone that it has under Options > Notifications.
#ifndef SACMT5_ALERTS_MQH
#define SACMT5_ALERTS_MQH

#include "Outcome.mqh"

void SacAlert(const string text)
{
   if(MQLInfoInteger(MQL_TESTER) != 0)
      Print(text);  // The tester drops an Alert.
   else
      Alert(text);
}

bool SacRefuse(const string why)
{
   SacAlert("sacmt5: " + why);
   return false;
}

bool SacCheckInput(const string name, const double value, const double least, const double below)
{
   return (value >= least && value < below) ||
          SacRefuse(StringFormat("%s is %g. It must be at least %g, and under %g.",
                                 name, value, least, below));
}

class CSacAlerts
{
private:
   string   m_unsent;
   datetime m_pushed_at;

public:
   void Init(void)
   {
      m_unsent = "";
      m_pushed_at = 0;
   }

   void Raise(const string subject, const string text)
   {
      const string login = IntegerToString(AccountInfoInteger(ACCOUNT_LOGIN));
      const string message = "sacmt5 " + subject + " " + login + ": " + text;
      SacAlert(message);
      if(MQLInfoInteger(MQL_TESTER) == 0)
         m_unsent += (m_unsent == "" ? "" : "\n") + message;
   }

   // Call on each tick. The terminal turns notifications off at more than ten a minute.
   void Push(const datetime now)
   {
      const int gap_seconds = 10;
      const int most_characters = 255;
      if(m_unsent == "" || (long)now < (long)m_pushed_at + gap_seconds)
         return;
      if(!SendNotification(StringSubstr(m_unsent, 0, most_characters)))
         PrintFormat("sacmt5: no push notification went out (error %d).", GetLastError());
      m_unsent = StringLen(m_unsent) > most_characters ? StringSubstr(m_unsent, most_characters) : "";
      m_pushed_at = now;
   }
};

// The states of one symbol, or of the account. Each is raised as it begins, and not again until it has ended.
class CSacStates
{
private:
   bool m_is_raised[SAC_OUTCOME_COUNT];

public:
   string subject;

   void Init(const string about)
   {
      subject = about;
      for(int i = 0; i < SAC_OUTCOME_COUNT; i++)
         m_is_raised[i] = false;
   }

   void Watch(const ENUM_SAC_OUTCOME state, const bool holds, CSacAlerts &alerts, const string cause = "")
   {
      if(holds && !m_is_raised[state])
         alerts.Raise(subject, SacExplain(state) + (cause == "" ? "" : " ") + cause);
      m_is_raised[state] = holds;
   }
};

#endif
