// The platform's functions, with its signatures. Python's `Terminal` has a method for each.
#pragma clang system_header
#define ASK(...) ask(__func__, ##__VA_ARGS__)
#define NAME(property) EnumToString(property)
#define _Symbol Symbol()
#define _Period Period()

inline string Symbol() { return ASK().text(); }
inline ENUM_TIMEFRAMES Period() { return (ENUM_TIMEFRAMES)(int)ASK(); }
inline int PeriodSeconds(ENUM_TIMEFRAMES period) { return period < PERIOD_H1 ? period * 60 : (period - 16384) * 3600; }
inline int GetLastError() { return ASK(); }
inline void ResetLastError() { ASK(); }
inline bool SendNotification(string text) { return ASK(text); }
inline bool EventSetTimer(int seconds) { return ASK(seconds); }
inline void EventKillTimer() { ASK(); }
inline void ExpertRemove() { ASK(); }
static int is_tester = -1;  // It can't change while a program is loaded, and is asked on every tick.
inline int MQLInfoInteger(ENUM_MQL_INFO_INTEGER p)
{
   if(p != MQL_TESTER) return ASK(NAME(p));
   return is_tester < 0 ? is_tester = ASK(NAME(p)) : is_tester;
}
inline int TerminalInfoInteger(ENUM_TERMINAL_INFO_INTEGER p) { return ASK(NAME(p)); }
inline double TesterStatistics(ENUM_STATISTICS p) { return ASK(NAME(p)); }

template <class... T> void Print(T... parts) { ASK(parts...); }
template <class... T> void Alert(T... parts) { ASK(parts...); }
template <class... T> void Comment(T... parts) { ASK(parts...); }
template <class... T> string StringFormat(string format, T... values) { return ASK(format, values...).text(); }
// The journal's numbers are most of what an EA asks for, so they don't go round by Python.
inline string StringFormat(string format, double value)
{
   if(format != string(u"%.12g") || !MathIsValidNumber(value)) return ASK(format, value).text();
   char digits[32];
   string text;
   __builtin_snprintf(digits, sizeof(digits), "%.12g", value);
   for(char *digit = digits; *digit; digit++) { const char16_t unit = *digit; text.append(&unit, 1); }
   return text;
}
template <class... T> void PrintFormat(string format, T... values) { Print(StringFormat(format, values...)); }
inline string IntegerToString(int64 value) { return ASK(value).text(); }
inline string StringSubstr(string text, int start, int length = -1) { return ASK(text, start, length).text(); }
inline int StringFind(string text, string part) { return ASK(text, part); }
inline bool StringToUpper(string &text) { text = ASK(text).text(); return true; }
inline int StringReplace(string &text, string from, string to)
{
   string made;
   int count = 0;
   for(int i = 0; i < text.length; i++)
      if(i + from.length > text.length || __builtin_memcmp(text.units + i, from.units, 2 * from.length)) made.append(text.units + i, 1);
      else { made += to; i += from.length - 1; count++; }
   text = made;
   return count;
}
inline int StringTrimLeft(string &text) { const int n = text.length; text = ASK(text).text(); return n - text.length; }
inline int StringTrimRight(string &text) { const int n = text.length; text = ASK(text).text(); return n - text.length; }
inline int StringSplit(string text, ushort separator, Array<string> &parts)
{
   parts.resize(0);
   parts.resize(text.length > 0);
   for(int i = 0; i < text.length; i++)
      if(text.units[i] == separator) parts.resize(parts.size + 1);
      else parts[parts.size - 1].append(text.units + i, 1);
   return parts.size;
}

inline datetime TimeCurrent() { return ASK(); }
inline datetime TimeGMT() { return ASK(); }
inline string TimeToString(datetime time, int mode) { return ASK(time, mode).text(); }
inline datetime StringToTime(string text) { return ASK(text); }
inline bool TimeToStruct(datetime time, MqlDateTime &parts) { return ASK(time, &parts); }

inline int64 AccountInfoInteger(ENUM_ACCOUNT_INFO_INTEGER p) { return ask("account", NAME(p)); }
inline double AccountInfoDouble(ENUM_ACCOUNT_INFO_DOUBLE p) { return ask("account", NAME(p)); }
inline string AccountInfoString(ENUM_ACCOUNT_INFO_STRING p) { return ask("account", NAME(p)).text(); }
inline int64 SymbolInfoInteger(string s, ENUM_SYMBOL_INFO_INTEGER p) { return ask("symbol", s, NAME(p)); }
inline double SymbolInfoDouble(string s, ENUM_SYMBOL_INFO_DOUBLE p) { return ask("symbol", s, NAME(p)); }
inline string SymbolInfoString(string s, ENUM_SYMBOL_INFO_STRING p) { return ask("symbol", s, NAME(p)).text(); }
inline int SymbolsTotal(bool selected) { return ASK(selected); }
inline string SymbolName(int index, bool selected) { return ASK(index, selected).text(); }
inline bool SymbolSelect(string s, bool select) { return ASK(s, select); }
inline bool SymbolInfoTick(string s, MqlTick &tick) { return ASK(s, &tick); }
inline bool SymbolInfoSessionTrade(string s, ENUM_DAY_OF_WEEK day, uint index, datetime &from, datetime &to)
{
   return ASK(s, day, index, &from, &to);
}
inline int64 SeriesInfoInteger(string s, ENUM_TIMEFRAMES period, ENUM_SERIES_INFO_INTEGER p) { return ASK(s, period, p == SERIES_BARS_COUNT); }
inline int CopyRates(string s, ENUM_TIMEFRAMES period, int start, int count, Array<MqlRates> &rates)
{
   rates.resize(count);
   const int copied = ASK(s, period, start, count, rates.items);
   rates.resize(MathMax(copied, 0));
   return copied;
}
inline int CopyRates(string s, ENUM_TIMEFRAMES period, datetime from, datetime to, Array<MqlRates> &rates)
{
   const int newer = ask("bars_after", s, to), count = (int)ask("bars_after", s, from - 1) - newer;
   return count > 0 ? CopyRates(s, period, newer, count, rates) : -1;
}

inline int CalendarValueHistory(Array<MqlCalendarValue> &values, datetime from, datetime to, decltype(NULL) country, string currency)
{
   values.resize(100);
   const int count = ASK(from, to, currency, values.items, values.size);
   values.resize(MathMax(count, 0));
   return count;
}
inline bool CalendarEventById(ulong id, MqlCalendarEvent &event) { return ASK(id, &event); }

inline int PositionsTotal() { return ASK(); }
inline ulong PositionGetTicket(int index) { return ASK(index); }
inline bool PositionSelectByTicket(ulong ticket) { return ASK(ticket); }
inline int64 PositionGetInteger(ENUM_POSITION_PROPERTY_INTEGER p) { return ask("position", NAME(p)); }
inline double PositionGetDouble(ENUM_POSITION_PROPERTY_DOUBLE p) { return ask("position", NAME(p)); }
inline string PositionGetString(ENUM_POSITION_PROPERTY_STRING p) { return ask("position", NAME(p)).text(); }
inline int OrdersTotal() { return ASK(); }
inline ulong OrderGetTicket(int index) { return ASK(index); }
inline int64 OrderGetInteger(ENUM_ORDER_PROPERTY_INTEGER p) { return ask("order", NAME(p)); }
inline string OrderGetString(ENUM_ORDER_PROPERTY_STRING p) { return ask("order", NAME(p)).text(); }
inline bool HistorySelect(datetime from, datetime to) { return ASK(from, to); }
inline bool HistoryOrderSelect(ulong ticket) { return ASK(ticket); }
inline int64 HistoryOrderGetInteger(ulong t, ENUM_ORDER_PROPERTY_INTEGER p) { return ASK(t, NAME(p)); }
inline int HistoryDealsTotal() { return ASK(); }
inline ulong HistoryDealGetTicket(int index) { return ASK(index); }
inline int64 HistoryDealGetInteger(ulong t, ENUM_DEAL_PROPERTY_INTEGER p) { return ask("deal", t, NAME(p)); }
inline double HistoryDealGetDouble(ulong t, ENUM_DEAL_PROPERTY_DOUBLE p) { return ask("deal", t, NAME(p)); }
inline string HistoryDealGetString(ulong t, ENUM_DEAL_PROPERTY_STRING p) { return ask("deal", t, NAME(p)).text(); }

[[nodiscard]] inline bool OrderCalcProfit(ENUM_ORDER_TYPE type, string s, double lots, double open, double close, double &profit)
{
   return ASK(type, s, lots, open, close, &profit);
}

#define FIELDS(r) r.action, r.symbol, r.magic, r.position, r.type, r.volume, r.price, r.sl, r.tp, r.type_filling, r.order, r.deviation, r.comment
[[nodiscard]] inline bool OrderCheck(const MqlTradeRequest &r, MqlTradeCheckResult &check) { return ASK(&check, FIELDS(r)); }
[[nodiscard]] inline bool OrderSend(const MqlTradeRequest &r, MqlTradeResult &result) { return ASK(&result, FIELDS(r)); }

inline bool GlobalVariableGet(string name, double &value) { return ASK(name, &value); }
inline datetime GlobalVariableSet(string name, double value) { return ASK(name, value); }
inline void GlobalVariablesFlush() { ASK(); }

inline int FileOpen(string name, int flags, short delimiter = '\t', uint code_page = 0) { return ASK(name, flags, code_page); }
inline bool FileIsExist(string name, int flags = 0) { return ASK(name, flags); }
inline bool FileSeek(int file, int64 offset, ENUM_FILE_POSITION origin) { return ASK(file, offset, origin); }
inline ulong FileSize(int file) { return ASK(file); }
inline uint FileWriteString(int file, string text) { return ASK(file, text); }
inline void FileFlush(int file) { ASK(file); }
inline void FileClose(int file) { ASK(file); }

inline int64 OnnxCreateFromBuffer(const Array<uchar> &model, ulong flags) { return ASK(model.items, model.size, flags); }
inline bool OnnxRelease(int64 model) { return ASK(model); }
inline bool OnnxSetInputShape(int64 model, int64 index, const Array<ulong> &shape)
{
   return ask("set_shape", model, string(u"input"), index, shape.items, shape.size);
}
inline bool OnnxSetOutputShape(int64 model, int64 index, const Array<ulong> &shape)
{
   return ask("set_shape", model, string(u"output"), index, shape.items, shape.size);
}
// Memory is used as it is, as under ONNX_NO_CONVERSION. No manual says that an input may be const.
template <class T, class U> bool OnnxRun(int64 model, ulong flags, Array<T> &in, Array<U> &out)
{
   return ASK(model, in.items, in.size * sizeof(T), out.items, out.size * sizeof(U));
}
