// MQL5's types, as strict as the platform's: a bad index, divisor or pointer stops the program.
// It needs no C++ library, which would take a minute to build and offer what MQL5 lacks.
#pragma clang system_header
#include <setjmp.h>

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long int64;
typedef unsigned long long ulong;
typedef long long datetime;
#undef NULL
#define NULL nullptr

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

static jmp_buf way_out;
static const char *fault;
[[noreturn]] static void stop_program(const char *why) { fault = why; longjmp(way_out, 1); }

#define EVENT(name, ...) \
   static double handle_##name(int argument) { __VA_ARGS__ return 0; } \
   EXPORT double event_##name(int argument) { return setjmp(way_out) ? 0 : handle_##name(argument); }
EXPORT const char *last_fault() { return fault; }

// Fresh memory holds rubbish. A deleted object is kept, and marked, so that its use is noticed.
static void *rubbish(__SIZE_TYPE__ size) { return __builtin_memset(__builtin_malloc(size + 1), 0xAA, size); }
static int64 objects;
void *operator new(__SIZE_TYPE__ size) { objects++; return rubbish(size); }
inline void *operator new(__SIZE_TYPE__, void *place) noexcept { return place; }
void operator delete(void *object) noexcept { objects--; *(void **)object = nullptr; }
void operator delete(void *object, __SIZE_TYPE__) noexcept { operator delete(object); }
EXPORT int64 undeleted_objects() { return objects; }

template <class T> T &live(T &object) { return object; }
template <class T> T &live(T *object)
{
   if(!object || !*(void **)object) stop_program("invalid pointer access");
   return *object;
}

// a / b is rewritten as a / Checked() / b, which binds in the same way.
struct Checked {};
template <class T> struct Dividend { T value; };
template <class T> constexpr Dividend<T> operator/(T a, Checked) { return {a}; }
template <class T> constexpr Dividend<T> operator%(T a, Checked) { return {a}; }
template <class T, class U> constexpr auto operator/(Dividend<T> a, U b)
{
   if(b == 0) stop_program("zero divide");
   return a.value / b;
}
template <class T, class U> constexpr auto operator%(Dividend<T> a, U b)
{
   if(b == 0) stop_program("zero divide");
   return a.value % b;
}

struct string
{
   char16_t *units = nullptr;
   int length = 0;

   string() {}
   string(const char16_t *text) { int n = 0; while(text[n]) n++; append(text, n); }
   string(const string &other) { append(other.units, other.length); }
   ~string() { __builtin_free(units); }
   string &operator=(const string &other) { if(this != &other) { length = 0; *this += other; } return *this; }
   string &operator+=(string other) { append(other.units, other.length); return *this; }
   string operator+(const string &other) const { string sum = *this; return sum += other; }
   bool operator!=(const string &other) const { return !(*this == other); }
   bool operator==(const string &other) const
   {
      return length == other.length && (!length || !__builtin_memcmp(units, other.units, 2 * length));
   }
   void append(const char16_t *text, int count)
   {
      if(!count) return;
      units = (char16_t *)__builtin_realloc(units, 2 * (length + count));
      __builtin_memcpy(units + length, text, 2 * count);
      length += count;
   }
};

template <class T> struct Array
{
   T *items = nullptr;
   int size = 0;
   bool is_series = false, is_fixed = false;

   Array() {}
   Array(const Array &) = delete;
   template <int N> Array(const T (&values)[N]) { resize(N); for(int i = 0; i < N; i++) items[i] = values[i]; }
   ~Array() { resize(0); __builtin_free(items); }
   void resize(int count)
   {
      for(int i = count; i < size; i++) items[i].~T();
      if(count > size)
      {
         T *grown = (T *)rubbish(sizeof(T) * count);
         if(size) __builtin_memcpy((void *)grown, (void *)items, sizeof(T) * size);
         __builtin_free(items);
         items = grown;
         if(!__is_trivially_constructible(T)) for(int i = size; i < count; i++) new(items + i) T;
      }
      size = count;
   }
   T &operator[](int64 i)
   {
      if(i < 0 || i >= size) stop_program("array out of range");
      return items[is_series ? size - 1 - i : i];
   }
   const T &operator[](int64 i) const { return const_cast<Array &>(*this)[i]; }
};

template <class T, int N> struct Fixed : Array<T>
{
   Fixed() { this->resize(N); this->is_fixed = true; }
};

template <class T> int ArraySize(const Array<T> &array) { return array.size; }
template <class T> int ArrayResize(Array<T> &array, int size, int reserve = 0)
{
   if(array.is_fixed || size < 0) return -1;
   array.resize(size);
   return size;
}
template <class T> bool ArraySetAsSeries(Array<T> &array, bool flag)
{
   array.is_series = flag && !array.is_fixed;
   return !array.is_fixed;
}
template <class T> int ArrayCopy(Array<T> &to, const Array<T> &from)
{
   static_assert(__is_trivially_copyable(T));
   if(to.size < from.size && ArrayResize(to, from.size) < 0) return 0;
   __builtin_memcpy(to.items, from.items, sizeof(T) * from.size);
   return from.size;
}

#define M_PI 3.14159265358979323846
#define M_LN2 0.693147180559945309417
#define INT_MAX 2147483647
#define EMPTY_VALUE 1.7976931348623157e308
template <class T, class U> auto MathMax(T a, U b) { return a > b ? a : b; }
template <class T, class U> auto MathMin(T a, U b) { return a < b ? a : b; }
template <class T> T MathAbs(T a) { return a < 0 ? -a : a; }
inline double MathRound(double x) { return __builtin_round(x); }
inline double MathFloor(double x) { return __builtin_floor(x); }
inline double MathCeil(double x) { return __builtin_ceil(x); }
inline double MathSqrt(double x) { return __builtin_sqrt(x); }
inline double MathLog(double x) { return __builtin_log(x); }
inline double MathPow(double x, double y) { return __builtin_pow(x, y); }
inline double MathExp(double x) { return __builtin_exp(x); }
inline double MathCos(double x) { return __builtin_cos(x); }
inline bool MathIsValidNumber(double x) { return __builtin_isfinite(x); }
inline double NormalizeDouble(double x, int digits)
{
   return __builtin_round(x * __builtin_pow(10, digits)) / __builtin_pow(10, digits);
}
inline int StringLen(string text) { return text.length; }
inline ushort StringGetCharacter(string text, int i) { return i < 0 || i >= text.length ? 0 : text.units[i]; }

// Everything else is answered in Python. Arguments go out in slots, and slot 0 brings the answer.
struct Slot { int64 kind, integer; double real; };
enum { INT, LONG, REAL, TEXT, ADDRESS, FLAG, STOP };
static Slot slots[32];
static void (*python)(const char *name, int count);
EXPORT Slot *connect_python(void (*answer)(const char *, int)) { python = answer; return slots; }

inline void put(Slot &slot, const string &text) { slot = {TEXT, (int64)text.units, (double)text.length}; }
inline void put(Slot &slot, bool value) { slot = {FLAG, value}; }
inline void put(Slot &slot, double value) { slot = {REAL, 0, value}; }
inline void put(Slot &slot, float value) { slot = {REAL, 0, value}; }
template <class T> void put(Slot &slot, T *address) { slot = {ADDRESS, (int64)address}; }
template <class T> void put(Slot &slot, T value) { slot = {sizeof(T) > 4 ? LONG : INT, (int64)value}; }

struct Answer
{
   template <class T> operator T() const { return slots[0].kind == REAL ? (T)slots[0].real : (T)slots[0].integer; }
   string text() const { string s; s.append((char16_t *)slots[0].integer, (int)slots[0].real); return s; }
};

template <class... T> Answer ask(const char *name, const T &...arguments)
{
   int count = 0;
   (put(slots[count++], arguments), ...);
   python(name, count);
   if(slots[0].kind == STOP) stop_program("stopped by the terminal");
   return {};
}

inline void load_input(string name, string &value) { value = ask("input", name, value).text(); }
inline void load_input(string name, bool &value) { value = ask("input", name, value); }
inline void load_input(string name, double &value) { value = ask("input", name, value); }
template <class T> void load_input(string name, T &value) { value = (T)(int64)ask("input", name, value); }
inline void load_resource(string name, Array<uchar> &bytes)
{
   bytes.resize(ask("resource", name, (uchar *)0));
   ask("resource", name, bytes.items);
}
