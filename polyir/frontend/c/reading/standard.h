// What polyir knows of the C and C++ libraries. Each part stands for the headers that it names.
// A function without a body is lowered by its name in library.py, or refused where it is called.

// part: stddef.h cstddef sys/types.h
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long ssize_t;
#ifdef __cplusplus
#define NULL __null
#define POLYIR_C extern "C"
namespace std { using ::size_t; using ::ptrdiff_t; }
#else
#define NULL ((void *)0)
#define POLYIR_C
#endif

// part: stdbool.h cstdbool
#ifndef __cplusplus
#define bool _Bool
#define true 1
#define false 0
#endif

// part: stdint.h cstdint inttypes.h cinttypes
#include <stddef.h>
#ifdef __cplusplus
#define POLYIR_TYPE(type, name) typedef type name; namespace std { using ::name; }
#else
#define POLYIR_TYPE(type, name) typedef type name;
#endif
#define POLYIR_INTEGERS(type, name) \
  POLYIR_TYPE(signed type, name##_t) POLYIR_TYPE(unsigned type, u##name##_t)
POLYIR_INTEGERS(char, int8) POLYIR_INTEGERS(short, int16) POLYIR_INTEGERS(int, int32)
POLYIR_INTEGERS(long, int64) POLYIR_INTEGERS(long, intptr) POLYIR_INTEGERS(long, intmax)
POLYIR_INTEGERS(char, int_least8) POLYIR_INTEGERS(short, int_least16)
POLYIR_INTEGERS(int, int_least32) POLYIR_INTEGERS(long, int_least64)
POLYIR_INTEGERS(char, int_fast8) POLYIR_INTEGERS(long, int_fast16)
POLYIR_INTEGERS(long, int_fast32) POLYIR_INTEGERS(long, int_fast64)
#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-INT32_MAX - 1)
#define INT32_MAX __INT_MAX__
#define UINT32_MAX __UINT32_MAX__
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX __LONG_MAX__
#define UINT64_MAX __UINT64_MAX__
#define SIZE_MAX __SIZE_MAX__
#define INT8_C(n) n
#define UINT8_C(n) n
#define INT16_C(n) n
#define UINT16_C(n) n
#define INT32_C(n) n
#define UINT32_C(n) n##U
#define INT64_C(n) n##L
#define UINT64_C(n) n##UL

// part: limits.h climits
#define CHAR_BIT 8
#define CHAR_MIN (-128)
#define CHAR_MAX 127
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX __INT_MAX__
#define UINT_MAX __UINT32_MAX__
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX __LONG_MAX__
#define ULONG_MAX __UINT64_MAX__
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX __LONG_LONG_MAX__
#define ULLONG_MAX (LLONG_MAX * 2ULL + 1)

// part: float.h cfloat
#define FLT_MIN __FLT_MIN__
#define FLT_MAX __FLT_MAX__
#define FLT_EPSILON __FLT_EPSILON__
#define DBL_MIN __DBL_MIN__
#define DBL_MAX __DBL_MAX__
#define DBL_EPSILON __DBL_EPSILON__

// part: limits
namespace std {
template <class T> struct numeric_limits {
  static_assert(__is_integral(T), "polyir knows the limits of C's own numbers only");
  static constexpr bool is_signed = T(-1) < T(0);
  static constexpr T max() { return T(~0ULL >> (64 - 8 * sizeof(T) + is_signed)); }
  static constexpr T min() { return T(~max() * is_signed); }
  static constexpr T lowest() { return min(); }
};
#define POLYIR_LIMITS(T, P) \
  template <> struct numeric_limits<T> { \
    static constexpr T max() { return __##P##_MAX__; } \
    static constexpr T min() { return __##P##_MIN__; } \
    static constexpr T lowest() { return -max(); } \
    static constexpr T epsilon() { return __##P##_EPSILON__; } \
    static constexpr T infinity() { return __builtin_inf(); } \
  };
POLYIR_LIMITS(float, FLT) POLYIR_LIMITS(double, DBL)
}

// part: assert.h cassert
#include <stddef.h>
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
POLYIR_C void polyir_assert(int holds, const char *text);
#define assert(...) polyir_assert(!!(__VA_ARGS__), #__VA_ARGS__)
#endif
#ifndef __cplusplus
#define static_assert _Static_assert
#endif

// part: string.h cstring memory.h
#include <stddef.h>
POLYIR_C void *memcpy(void *, const void *, size_t);
POLYIR_C void *memmove(void *, const void *, size_t);
POLYIR_C void *memset(void *, int, size_t);
POLYIR_C int memcmp(const void *, const void *, size_t);
POLYIR_C size_t strlen(const char *);
#ifdef __cplusplus
namespace std { using ::memcpy; using ::memmove; using ::memset; using ::memcmp; using ::strlen; }
#endif

// part: stdio.h cstdio
#include <stddef.h>
typedef struct polyir_file FILE;
extern FILE *stdin, *stdout, *stderr;
POLYIR_C int printf(const char *, ...);
POLYIR_C int fprintf(FILE *, const char *, ...);
POLYIR_C int puts(const char *);
#ifdef __cplusplus
namespace std { using ::printf; using ::fprintf; using ::puts; }
#endif

// part: cstdlib malloc.h
#include <stddef.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX __INT_MAX__
POLYIR_C void *malloc(size_t);
POLYIR_C void *calloc(size_t, size_t);
POLYIR_C void free(void *);
POLYIR_C void exit(int);
POLYIR_C int rand(void);
POLYIR_C int abs(int);
POLYIR_C long labs(long);
POLYIR_C long long llabs(long long);
#ifdef __cplusplus
namespace std {
using ::abs; using ::labs; using ::llabs;
long abs(long);
long long abs(long long);
float abs(float);
double abs(double);
}
#endif

// part: stdlib.h
// With only <cstdlib> or <cmath>, a plain abs takes an int.
#include <cstdlib>
#ifdef __cplusplus
using std::abs;
#endif

// part: cmath
#include <cstdlib>
#define INFINITY __builtin_inff()
#define HUGE_VALF __builtin_inff()
#define HUGE_VAL __builtin_inf()
#define NAN __builtin_nanf("")
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#define POLYIR_MATH(F) \
  F(acos, 1) F(acosh, 1) F(asin, 1) F(asinh, 1) F(atan, 1) F(atanh, 1) F(cbrt, 1) F(ceil, 1) \
  F(cos, 1) F(cosh, 1) F(erf, 1) F(erfc, 1) F(exp, 1) F(exp2, 1) F(expm1, 1) F(fabs, 1) \
  F(floor, 1) F(lgamma, 1) F(log, 1) F(log10, 1) F(log1p, 1) F(log2, 1) F(logb, 1) \
  F(nearbyint, 1) F(rint, 1) F(round, 1) F(sin, 1) F(sinh, 1) F(sqrt, 1) F(tan, 1) F(tanh, 1) \
  F(tgamma, 1) F(trunc, 1) F(atan2, 2) F(copysign, 2) F(fdim, 2) F(fmax, 2) F(fmin, 2) F(fmod, 2) \
  F(hypot, 2) F(nextafter, 2) F(pow, 2) F(remainder, 2) F(fma, 3)
#define POLYIR_1(T) T
#define POLYIR_2(T) T, T
#define POLYIR_3(T) T, T, T
#define POLYIR_IN_C(name, n) \
  POLYIR_C double name(POLYIR_##n(double)); POLYIR_C float name##f(POLYIR_##n(float));
POLYIR_MATH(POLYIR_IN_C)
POLYIR_C long lround(double);
POLYIR_C long lroundf(float);
POLYIR_C long lrint(double);
POLYIR_C long lrintf(float);
#ifdef __cplusplus
namespace std {
template <bool> struct polyir_double {};
template <> struct polyir_double<true> { typedef double type; };
template <class... T> struct polyir_mixed : polyir_double<(__is_arithmetic(T) && ...)> {};
#define POLYIR_IN_STD(name, n) \
  using ::name; using ::name##f; float name(POLYIR_##n(float)); \
  template <class... T> typename polyir_mixed<T...>::type name(T...);
POLYIR_MATH(POLYIR_IN_STD)
using ::lround;
using ::lrint;
template <class T> bool isnan(T);
template <class T> bool isinf(T);
template <class T> bool isfinite(T);
}
#else
#define isnan __builtin_isnan
#define isinf __builtin_isinf
#define isfinite __builtin_isfinite
#endif

// part: math.h
#include <cmath>
#include <stdlib.h>
#ifdef __cplusplus
#define POLYIR_FROM_STD(name, n) using std::name;
POLYIR_MATH(POLYIR_FROM_STD)
using std::isnan;
using std::isinf;
using std::isfinite;
#endif

// part: algorithm utility
#include <cstdlib>
namespace std {
template <class T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }
template <class T> constexpr const T &clamp(const T &x, const T &low, const T &high) {
  return x < low ? low : high < x ? high : x;
}
template <class T> void swap(T &a, T &b) { T first = a; a = b; b = first; }
}

// part: iostream ostream istream fstream sstream iomanip string vector array complex random chrono
// Only so much that a testbench's prototypes parse.
#include <algorithm>
#include <stdint.h>
#include <stdio.h>
namespace std {
class string;
class istream;
class ifstream;
class ofstream;
struct ostream { template <class T> ostream &operator<<(const T &); };
extern ostream cout, cerr;
extern const int endl;
template <class T> class vector;
template <class T> class complex;
template <class T, size_t N> struct array;
}

// part: map set list deque queue numeric functional memory type_traits bitset tuple signal.h
#include <stddef.h>

// part: unistd.h time.h ctime sys/time.h sys/stat.h fcntl.h errno.h cerrno ctype.h cctype stdarg.h
#include <stddef.h>
