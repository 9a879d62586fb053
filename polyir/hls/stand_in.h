// Stand-ins for Vitis's types, with only what polyir's code uses. Each part is emitted if needed.

// part: ap_u?(int|fixed)<
#if __has_include(<ap_int.h>)
#include <ap_int.h>
#elif !defined(POLYIR_AP_INT)
#define POLYIR_AP_INT
// A stand-in for Vitis's integers. Its operators take two of one type, and wrap to that type.
template <int Bytes, bool S> struct polyir_word { typedef uint32_t type; };
template <> struct polyir_word<1, true> { typedef int8_t type; };
template <> struct polyir_word<1, false> { typedef uint8_t type; };
template <> struct polyir_word<2, true> { typedef int16_t type; };
template <> struct polyir_word<2, false> { typedef uint16_t type; };
template <int W, bool S> struct polyir_int {
  enum { N = (W + 31) / 32, SPARE = 32 * N - W };
  // The low word is first, and spare bits extend the sign. Up to 64 bits, the size is Vitis's.
  typename polyir_word<(W + 7) / 8, S>::type words[N] = {};

  polyir_int() = default;
  template <class T, class = decltype(T() % 2)> polyir_int(T value) {  // from any integer
    for (int k = 0; k < N; ++k)
      words[k] = k < 2 ? uint32_t(uint64_t(value) >> 32 * k) : double(value) < 0 ? ~0u : 0;
    wrap();
  }
  template <int V, bool R> polyir_int(const polyir_int<V, R> &other) {
    for (int k = 0; k < N; ++k) words[k] = other.word(k);
    wrap();
  }
  polyir_int(double value) {
    int shift = 0;
    for (; value >= 9e18 || value <= -9e18; value /= 2) ++shift;
    *this = polyir_int((long long)value) << shift;
  }
  void wrap() {
    uint32_t top = uint32_t(words[N - 1]) << SPARE;
    words[N - 1] = S ? uint32_t(int32_t(top) >> SPARE) : top >> SPARE;
  }
  bool is_negative() const { return S && uint32_t(words[N - 1]) >> 31; }
  uint32_t word(int k) const { return k < 0 ? 0 : k < N ? uint32_t(words[k]) : is_negative() ? ~0u : 0; }
  long long to_int64() const { return (long long)(uint64_t(word(1)) << 32 | word(0)); }
  operator long long() const { return to_int64(); }
  polyir_int operator>>(int count) const {  // leftwards if the count is negative
    polyir_int result;
    int whole = count >> 5, part = count & 31;
    for (int k = 0; k < N; ++k)
      result.words[k] = uint32_t((uint64_t(word(k + whole + 1)) << 32 | word(k + whole)) >> part);
    result.wrap();
    return result;
  }
  polyir_int operator<<(int count) const { return *this >> -count; }
  int compare(const polyir_int &other) const {
    if (is_negative() != other.is_negative()) return is_negative() ? -1 : 1;
    for (int k = N - 1; k >= 0; --k)
      if (words[k] != other.words[k]) return words[k] < other.words[k] ? -1 : 1;
    return 0;
  }
};
template <int W> using ap_int = polyir_int<W, true>;
template <int W> using ap_uint = polyir_int<W, false>;

#define POLYIR_OPERATOR(result, sign) \
  template <int W, bool S> result operator sign(polyir_int<W, S> a, polyir_int<W, S> b)
#define POLYIR_BY_WORDS(sign) \
  POLYIR_OPERATOR(auto, sign) { \
    int64_t carry = 0; \
    for (int k = 0; k < a.N; ++k, carry >>= 32) \
      a.words[k] = uint32_t(carry += int64_t(a.words[k]) sign int64_t(b.words[k])); \
    a.wrap(); \
    return a; \
  }
#define POLYIR_RELATION(sign) POLYIR_OPERATOR(bool, sign) { return a.compare(b) sign 0; }
POLYIR_BY_WORDS(+) POLYIR_BY_WORDS(-) POLYIR_BY_WORDS(&) POLYIR_BY_WORDS(|) POLYIR_BY_WORDS(^)
POLYIR_RELATION(==) POLYIR_RELATION(!=) POLYIR_RELATION(<) POLYIR_RELATION(<=)
POLYIR_RELATION(>) POLYIR_RELATION(>=)
POLYIR_OPERATOR(auto, *) {
  polyir_int<W, S> result;
  for (int i = 0; i < a.N; ++i) {
    uint64_t carry = 0;
    for (int k = i; k < a.N; ++k, carry >>= 32)
      result.words[k] = uint32_t(carry += uint64_t(a.words[i]) * b.words[k - i] + result.words[k]);
  }
  result.wrap();
  return result;
}
POLYIR_OPERATOR(auto, /) {
  polyir_int<W, S> zero, quotient;
  ap_uint<W> rest = a.is_negative() ? zero - a : a, divisor = b.is_negative() ? zero - b : b;
  for (int bit = W - 1; bit >= 0; --bit)
    if ((rest >> bit) >= divisor) {
      rest = rest - (divisor << bit);
      quotient.words[bit / 32] |= 1u << bit % 32;
    }
  quotient.wrap();
  return a.is_negative() != b.is_negative() ? zero - quotient : quotient;
}
POLYIR_OPERATOR(auto, %) { return a - a / b * b; }
#endif

// part: ap_u?fixed<
#if __has_include(<ap_fixed.h>)
#include <ap_fixed.h>
#elif !defined(POLYIR_AP_FIXED)
#define POLYIR_AP_FIXED
// A stand-in for Vitis's fixed point, with I of its W bits before the point. It rounds down and
// wraps. Its operators take two of one type, and give that type.
template <int W, int I, bool S> struct polyir_fixed {
  enum { width = W, F = W - I };
  typedef polyir_int<W + F + 1, true> Wide;
  polyir_int<W, S> bits;

  polyir_fixed() = default;
  template <class T, class = decltype(T() % 2)> polyir_fixed(T value) : bits(value) {
    bits = bits << int(F);
  }
  template <int V, bool R> polyir_fixed(const polyir_int<V, R> &value) : bits(value) {
    bits = bits << int(F);
  }
  template <int V, int J, bool R> polyir_fixed(const polyir_fixed<V, J, R> &other)
      : bits(polyir_int<V + W, R>(other.bits) << (W - I - V + J)) {}
  polyir_fixed(double value) {
    value = __builtin_floor(__builtin_ldexp(value, F));
    if (__builtin_isfinite(value)) bits = value;
  }
  double to_double() const {
    double sum = bits.is_negative() ? -1 : 0;
    for (int k = bits.N - 1; k >= 0; --k) sum = sum * 4294967296.0 + bits.word(k);
    return __builtin_ldexp(sum, -F);
  }
  explicit operator double() const { return to_double(); }
  polyir_int<W, S> &range() { return bits; }
  const polyir_int<W, S> &range() const { return bits; }
#define POLYIR_FIXED(sign, result) \
  friend polyir_fixed operator sign(polyir_fixed a, polyir_fixed b) { return a.bits = result, a; }
  POLYIR_FIXED(+, a.bits + b.bits) POLYIR_FIXED(*, Wide(a.bits) * Wide(b.bits) >> int(F))
  POLYIR_FIXED(-, a.bits - b.bits) POLYIR_FIXED(/, (Wide(a.bits) << int(F)) / Wide(b.bits))
#define POLYIR_ORDER(sign) \
  friend bool operator sign(polyir_fixed a, polyir_fixed b) { return a.bits sign b.bits; }
  POLYIR_ORDER(==) POLYIR_ORDER(!=) POLYIR_ORDER(<) POLYIR_ORDER(<=) POLYIR_ORDER(>) POLYIR_ORDER(>=)
};
template <int W, int I> using ap_fixed = polyir_fixed<W, I, true>;
template <int W, int I> using ap_ufixed = polyir_fixed<W, I, false>;
#endif

// part: polyir_from_bits<
#ifndef POLYIR_FROM_BITS
#define POLYIR_FROM_BITS
// The fixed-point number that has these bits.
template <class T> T polyir_from_bits(ap_uint<T::width> bits) {
  T number = 0;
  number.range() = bits;
  return number;
}
#endif

// part: polyir_bits<
#ifndef POLYIR_BITS
#define POLYIR_BITS
// The bits of a fixed-point number, as an integer of the same width.
template <class To, class T> To polyir_bits(T number) {
  return To(ap_int<T::width>(number.range()).to_int64());
}
#endif

// part: \bhalf\b
#if __has_include(<hls_half.h>)
#include <hls_half.h>
#else
typedef _Float16 half;
#endif

// part: hls::stream<
#if __has_include(<hls_stream.h>)
#include <hls_stream.h>
#elif !defined(POLYIR_STREAM)
#define POLYIR_STREAM
namespace hls {
// A stand-in for Vitis's stream: a queue of any depth.
template <class T> class stream {
  struct item { T value; item *next; };
  item *first = nullptr, **end = &first;

public:
  stream() = default;
  stream(const stream &) = delete;
  ~stream() { while (first) read(); }
  bool empty() const { return !first; }
  void write(const T &value) { end = &(*end = new item{value, nullptr})->next; }
  T read() {
    if (!first) __builtin_trap();
    item taken = *first;
    delete first;
    if (!(first = taken.next)) end = &first;
    return taken.value;
  }
};
}
#endif

// part: POLYIR_CLEARED
// Hardware need not clear a new array, but a simulation must not read what was never set.
#ifdef __SYNTHESIS__
#define POLYIR_CLEARED
#else
#define POLYIR_CLEARED = {}
#endif

// part: (?s)^(?=.*\b(float|double|half)\b).* \*\s
#ifdef __clang__  // It would round a product and a sum only once. GCC needs -ffp-contract=off.
#pragma STDC FP_CONTRACT OFF
#endif

// part: \w: (for|while) \(
#ifdef __GNUC__  // Labels name the loops in reports and directives.
#pragma GCC diagnostic ignored "-Wunused-label"
#endif
