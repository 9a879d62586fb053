// What polyir knows of Vitis's libraries. Each part stands for the headers that it names.
// The types of the results are Xilinx's; vitis.py gives the functions their meaning.

// part: hls_half.h
#ifdef __FLT16_MAX__
typedef _Float16 half;
#endif

// part: ap_int.h ap_fixed.h
#include <algorithm>
#include <hls_half.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <assert.h>
enum ap_q_mode { AP_RND, AP_RND_ZERO, AP_RND_MIN_INF, AP_RND_INF, AP_RND_CONV, AP_TRN, AP_TRN_ZERO };
enum ap_o_mode { AP_SAT, AP_SAT_ZERO, AP_SAT_SYM, AP_WRAP, AP_WRAP_SM };
typedef long long ap_slong;
typedef unsigned long long ap_ulong;
template <int W> struct ap_int;
template <int W> struct ap_uint;
template <int W, int I, ap_q_mode = AP_TRN, ap_o_mode = AP_WRAP, int = 0> struct ap_fixed;
template <int W, int I, ap_q_mode = AP_TRN, ap_o_mode = AP_WRAP, int = 0> struct ap_ufixed;
template <int W, bool OfSigned> struct ap_range_ref;
template <int W> struct ap_concat_ref;
struct ap_bit_ref;

namespace polyir_vitis {
enum { PLAIN, INTEGER, FIXED, FLOAT = 4 };
constexpr int most(int a, int b) { return a < b ? b : a; }
template <bool, class T = int> struct when {};
template <class T> struct when<true, T> { typedef T type; };

// An operand has its Kind, and W bits, of which I are before the point. S says that it is signed.
template <int Kind, int Width, int Whole, bool Signed> struct format {
  static const int K = Kind, W = Width, I = Whole, S = Signed;
};
template <class T, bool = __is_integral(T) || __is_enum(T), bool = __is_floating_point(T)>
struct of {};
template <class T> struct of<T, true, false>
    : format<PLAIN, 8 * sizeof(T), 8 * sizeof(T), __is_enum(T) || __is_signed(T)> {};
template <class T> struct of<T, false, true> : format<FLOAT, 1, 1, true> {};
template <class T> struct of<volatile T, false, false> : of<T> {};
template <> struct of<bool> : format<PLAIN, 1, 1, false> {};
template <> struct of<ap_bit_ref> : format<PLAIN, 1, 1, false> {};
template <int W> struct of<ap_int<W>, false, false> : format<INTEGER, W, W, true> {};
template <int W> struct of<ap_uint<W>, false, false> : format<INTEGER, W, W, false> {};
template <int W, bool R> struct of<ap_range_ref<W, R>, false, false> : format<INTEGER, W, W, false> {};
template <int W> struct of<ap_concat_ref<W>, false, false> : format<INTEGER, W, W, false> {};
template <int W, int I, ap_q_mode Q, ap_o_mode O, int N>
struct of<ap_fixed<W, I, Q, O, N>, false, false> : format<FIXED, W, I, true> {};
template <int W, int I, ap_q_mode Q, ap_o_mode O, int N>
struct of<ap_ufixed<W, I, Q, O, N>, false, false> : format<FIXED, W, I, false> {};

template <int K, int W, int I, bool S> struct made {};
template <int W, int I> struct made<INTEGER, W, I, true> { typedef ap_int<W> type; };
template <int W, int I> struct made<INTEGER, W, I, false> { typedef ap_uint<W> type; };
template <int W, int I> struct made<FIXED, W, I, true> { typedef ap_fixed<W, I> type; };
template <int W, int I> struct made<FIXED, W, I, false> { typedef ap_ufixed<W, I> type; };

// Beside another ap_int, a range counts as signed if its whole is, though it is never negative.
template <class T, class Other> struct beside : of<T> {};
template <int W, class Other> struct beside<ap_range_ref<W, true>, Other>
    : format<INTEGER, W, W, of<Other>::K == INTEGER> {};

// The narrowest format that holds both operands.
template <class A, class B, int = A::K + B::K> struct both {
  static const int K = most(A::K, B::K), S = A::S || B::S, F = most(A::W - A::I, B::W - B::I);
  static const int I = most(A::I + (B::S && !A::S), B::I + (A::S && !B::S));
};
template <class T> struct same { typedef T type; };
template <int W, bool R> struct same<ap_range_ref<W, R>> { typedef ap_uint<W> type; };
template <int W> struct same<ap_concat_ref<W>> { typedef ap_uint<W> type; };
template <class T> struct same<volatile T> : same<T> {};
template <class T> constexpr bool is_plain = __is_arithmetic(T);
template <class T> constexpr bool is_ap = of<T>::K == INTEGER || of<T>::K == FIXED;
template <class T> constexpr bool is_bits = of<T>::K == INTEGER || (!of<T>::K && __is_class(T));

struct readings {
  bool to_bool() const, iszero() const, is_zero() const, sign() const, is_neg() const;
  bool and_reduce() const, or_reduce() const, xor_reduce() const;
  bool nand_reduce() const, nor_reduce() const, xnor_reduce() const;
  bool test(int) const, get_bit(int) const;
  char to_char() const;
  unsigned char to_uchar() const;
  short to_short() const;
  unsigned short to_ushort() const;
  int to_int() const, length() const, countLeadingZeros() const;
  unsigned to_uint() const;
  long to_long() const;
  unsigned long to_ulong() const;
  ap_slong to_int64() const;
  ap_ulong to_uint64() const;
  float to_float() const;
  double to_double() const;
};
struct whole : readings {};
template <int W, bool S> struct bits : whole {
  static const int width = W;
  ap_range_ref<W, S> range(int, int) const, range() const, operator()(int, int) const;
  ap_bit_ref operator[](int) const, bit(int) const;
  void set(int), set(int, bool), set_bit(int, bool), clear(int), invert(int);
};
}

#define POLYIR_ASSIGNED(name) \
  template <class T, int = polyir_vitis::of<T>::K> name &operator=(const T &);
#define POLYIR_NUMBER(name) \
  name(); \
  template <class T, int = polyir_vitis::of<T>::K> name(const T &); \
  POLYIR_ASSIGNED(name) \
  template <class T, int = polyir_vitis::of<T>::K> void operator=(const T &) volatile;
#define POLYIR_INTEGER(name, Long, S) \
  template <int W> struct name : polyir_vitis::bits<W, S> { \
    POLYIR_NUMBER(name) \
    operator Long() const volatile; \
    name &reverse(), &lrotate(int), &rrotate(int); \
    template <class T> ap_concat_ref<W + polyir_vitis::of<T>::W> concat(const T &) const; \
  };
#define POLYIR_FIXED(name) \
  template <int W, int I, ap_q_mode Q, ap_o_mode O, int N> \
  struct name : polyir_vitis::bits<W, false> { \
    static const int iwidth = I; \
    POLYIR_NUMBER(name) \
    template <class T, typename polyir_vitis::when<polyir_vitis::is_plain<T>>::type = 0> \
    operator T() const volatile; \
  };
#define POLYIR_PART(name, ...) \
  template <__VA_ARGS__> struct name : polyir_vitis::readings { \
    POLYIR_ASSIGNED(name) \
    operator ap_ulong() const; \
    ap_uint<W> get() const; \
  };
POLYIR_INTEGER(ap_int, ap_slong, true) POLYIR_INTEGER(ap_uint, ap_ulong, false)
POLYIR_FIXED(ap_fixed) POLYIR_FIXED(ap_ufixed)
POLYIR_PART(ap_range_ref, int W, bool) POLYIR_PART(ap_concat_ref, int W)
struct ap_bit_ref : polyir_vitis::readings {
  POLYIR_ASSIGNED(ap_bit_ref)
  operator bool() const;
  bool get() const, operator~() const;
};

namespace polyir_vitis {
#define POLYIR_BINARY(sign, W, I, S) \
  template <class X, class Y, int = of<X>::K + of<Y>::K, class A = beside<X, Y>, \
            class B = beside<Y, X>, class C = both<A, B>> \
  typename made<C::K, W, I, S>::type operator sign(const X &, const Y &); \
  template <class X, class Y, int = of<X>::K + of<Y>::K> \
  typename when<is_ap<X>, X &>::type operator sign##=(const X &, const Y &);
POLYIR_BINARY(+, C::I + C::F + 1, C::I + 1, C::S)
POLYIR_BINARY(-, C::I + C::F + 1, C::I + 1, true)
POLYIR_BINARY(*, A::W + B::W, A::I + B::I, C::S)
POLYIR_BINARY(/, B::S + A::W + most(B::W - B::I, 0), B::S + A::I + B::W - B::I, C::S)
POLYIR_BINARY(%, (C::K == INTEGER) * -most(-A::W, -B::W - (A::S && !B::S)), 0, A::S)
POLYIR_BINARY(&, C::I + C::F, C::I, C::S)
POLYIR_BINARY(|, C::I + C::F, C::I, C::S)
POLYIR_BINARY(^, C::I + C::F, C::I, C::S)
#define POLYIR_WITH_FLOAT(sign) \
  template <class X, class Y> typename when<of<X>::K == INTEGER && of<Y>::K == FLOAT, Y>::type \
  operator sign(const X &, const Y &); \
  template <class X, class Y> typename when<of<X>::K == FLOAT && of<Y>::K == INTEGER, X>::type \
  operator sign(const X &, const Y &);
POLYIR_WITH_FLOAT(+) POLYIR_WITH_FLOAT(-) POLYIR_WITH_FLOAT(*) POLYIR_WITH_FLOAT(/)
#define POLYIR_SHIFT(sign) \
  template <class X, class Y, int = of<X>::K + of<Y>::K> \
  typename when<is_ap<X>, typename same<X>::type>::type operator sign(const X &, const Y &); \
  template <class X, class Y, int = of<X>::K + of<Y>::K> \
  typename when<is_ap<X>, X &>::type operator sign##=(X &, const Y &);
POLYIR_SHIFT(<<) POLYIR_SHIFT(>>)
#define POLYIR_RELATION(sign) \
  template <class X, class Y, int = of<X>::K + of<Y>::K> \
  typename when<is_ap<X> || is_ap<Y>, bool>::type operator sign(const X &, const Y &);
POLYIR_RELATION(==) POLYIR_RELATION(!=) POLYIR_RELATION(<) POLYIR_RELATION(<=)
POLYIR_RELATION(>) POLYIR_RELATION(>=)
#define POLYIR_UNARY(sign, Result, ...) \
  template <class X, class A = of<X>, int = A::K> \
  typename when<is_ap<X>, Result>::type operator sign(__VA_ARGS__);
template <class A> using negated = typename made<
    A::K, most(A::W, 1 + (A::K == INTEGER && A::S)) + 1, A::I + 1, true>::type;
// A range or a concatenation has none of these, so it is negated as an unsigned long long.
template <class X> constexpr bool is_whole = __is_base_of(whole, X);
template <class X, class T> using if_whole = typename when<is_whole<X>, T>::type;
template <class X> using alike = if_whole<X, typename same<X>::type>;
template <class X, class A = of<X>, int = A::K> if_whole<X, negated<A>> operator-(const X &);
POLYIR_UNARY(!, bool, const X &)
POLYIR_UNARY(+, alike<X>, const X &) POLYIR_UNARY(~, alike<X>, const X &)
POLYIR_UNARY(++, X &, X &) POLYIR_UNARY(++, X, X &, int)
POLYIR_UNARY(--, X &, X &) POLYIR_UNARY(--, X, X &, int)
template <class X, class Y, int W = of<X>::W + of<Y>::W>
typename when<is_bits<X> && is_bits<Y>, ap_concat_ref<W>>::type operator,(const X &, const Y &);
}

// part: hls_stream.h
#include <assert.h>
#include <iostream>
#include <stdlib.h>
#include <string.h>
namespace hls {
template <class T, int Depth = 0> struct stream;
template <class T> struct stream<T, 0> {
  stream();
  stream(const char *name);
  stream(const stream &) = delete;
  T read();
  void read(T &), write(const T &), operator>>(T &), operator<<(const T &);
  bool empty() const, full() const, read_nb(T &), write_nb(const T &);
  size_t size() const;
};
template <class T, int Depth> struct stream : stream<T, 0> {
  stream();
  stream(const char *name);
};
}

// part: hls_math.h
#include <ap_int.h>
namespace hls { using namespace std; }

// part: ap_axi_sdata.h
#include <ap_int.h>
#define POLYIR_AXIS(name, Data) \
  template <int D, int U, int TI, int TD> struct name { \
    Data<D> data; \
    ap_uint<(D + 7) / 8> keep, strb; \
    ap_uint<U ? U : 1> user; \
    ap_uint<1> last; \
    ap_uint<TI ? TI : 1> id; \
    ap_uint<TD ? TD : 1> dest; \
  };
POLYIR_AXIS(ap_axis, ap_int) POLYIR_AXIS(ap_axiu, ap_uint)

// part: hls_vector.h
#include <assert.h>
#include <iostream>
namespace hls { template <class T, size_t N> class vector; }
