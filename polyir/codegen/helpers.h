// The functions that polyir's code calls. Each part is emitted if needed, in namespace polyir.
// For C, c99/spelling.py copies a template for each list of types, which a call must spell out. So
// the helpers that kernels call are written in what C shares with C++, but for casts such as T(x).

// part: polyir::min<
template <class T> T min(T a, T b) { return b < a ? b : a; }

// part: polyir::max<
template <class T> T max(T a, T b) { return a < b ? b : a; }

// part: polyir::remainder<
// C++ leaves the remainder of the least number by -1 undefined, and MLIR does not.
template <class T> T remainder(T a, T b) { return b == T(-1) ? T(0) : T(a % b); }

// part: polyir::floor_div<
template <class T> T floor_div(T a, T b) {
  T quotient = T(a / b), rest = T(a % b), zero = T(0);
  return rest != zero && (rest < zero) != (b < zero) ? T(quotient - T(1)) : quotient;
}

// part: polyir::ceil_div<
template <class T> T ceil_div(T a, T b) {
  T quotient = T(a / b), rest = T(a % b), zero = T(0);
  return rest != zero && (rest < zero) == (b < zero) ? T(quotient + T(1)) : quotient;
}

// part: polyir::floor_mod<
template <class T> T floor_mod(T a, T b) {
  T rest = a % b;
  return rest < 0 ? rest + b : rest;
}

// part: polyir::next\(
// A counter's next value, which stops at the greatest rather than overflow.
inline int64_t next(int64_t counter, int64_t step) {
  return counter > INT64_MAX - step ? INT64_MAX : counter + step;
}

// part: polyir::bit_cast<
template <class To, class From> To bit_cast(From value) {
  union { From from; To to; } both = {value};
  return both.to;
}

// part: polyir::truncated\(
// The low bits of the whole part, or 0 where C++'s conversion would be undefined.
inline uint64_t truncated(double value) {
  if (value >= 0 && value < 18446744073709551616.0) return (uint64_t)value;
  return value < 0 && value >= -9223372036854775808.0 ? (uint64_t)(int64_t)value : 0;
}

// part: polyir::wide_to_float<
// Rounds once: the bits that are shifted out stay in the lowest.
template <class F, class U, class T> F wide_to_float(T value) {
  bool negative = value < T(0);
  U rest = negative ? U(T(0) - value) : U(value);
  F scale = negative ? -1 : 1;
  for (; U(rest >> 63) != U(0); scale *= 2) rest = U(U(rest >> 1) | U(rest & U(1)));
  return F(rest.to_int64()) * scale;
}

// part: polyir::from_bf16\(
// A bf16 is held as its bits, which are the upper half of a float's.
inline float from_bf16(uint16_t bits) {
  union { uint32_t bits; float value; } both = {(uint32_t)bits << 16};
  return both.value;
}

// part: polyir::to_bf16\(
// Rounds to the nearest, and ties to even. A NaN stays one.
inline uint16_t to_bf16(float value) {
  union { float value; uint32_t bits; } both = {value};
  uint32_t high = both.bits >> 16;
  if (value != value) return (uint16_t)(high & 0x7f ? high : high | 0x40);
  return (uint16_t)((both.bits + 0x7fff + (high & 1)) >> 16);
}

// part: polyir::odd_float\(
// Cuts the value short, and keeps in the lowest bit whether that lost any, for a later rounding.
inline float odd_float(double value) {
  union { float value; uint32_t bits; } both = {(float)value};
  if (value != value || both.value == value) return both.value;
  both.bits = (both.bits - (value < 0 ? both.value < value : both.value > value)) | 1;
  return both.value;
}

// part: polyir::odd_double\(
// The same for an integer of 64 bits.
inline double odd_double(uint64_t bits, bool is_signed) {
  bool negative = is_signed && bits >> 63;
  uint64_t size = negative ? 0 - bits : bits;
  if (size >> 53 && size & 0x7ff) size = size >> 11 << 11 | 0x800;
  return negative ? -(double)size : (double)size;
}

// part: polyir::extremum<
template <class T> T extremum(T a, T b, bool greatest, bool skips_nan) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) == skips_nan ? b : a;
  return (a == b ? std::signbit(a) : a < b) == greatest ? b : a;
}

// part: polyir::at_run_time<
// A compiler that works out a library call itself may round it otherwise than the library.
template <class T> T at_run_time(T value) {
#ifdef __SYNTHESIS__
  return value;
#else
  volatile T hidden = value;
  return hidden;
#endif
}

// part: polyir::float_power<
template <class T> T float_power(T base, int64_t exponent) {
  T result = 1;
  for (uint64_t rest = exponent < 0 ? 0 - (uint64_t)exponent : exponent; rest; rest >>= 1) {
    if (rest & 1) result = T(result * base);
    base = T(base * base);
  }
  return exponent < 0 ? T(1 / result) : result;
}

// part: polyir::power\(
inline int64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0) return base != 1 && base != -1 ? 0 : exponent & 1 ? base : 1;
  uint64_t result = 1;
  for (uint64_t factor = base; exponent; exponent >>= 1, factor *= factor)
    if (exponent & 1) result *= factor;
  return (int64_t)result;
}

// part: polyir::ctpop<
template <class T> int ctpop(T bits, int width) {
  int count = 0;
  for (int k = 0; k < width; ++k) count += T(T(bits >> k) & T(1)) != T(0);
  return count;
}

// part: polyir::ctlz<
template <class T> int ctlz(T bits, int width) {
  int count = 0;
  for (int k = 0; k < width; ++k) count += T(bits >> k) == T(0);
  return count;
}

// part: polyir::cttz<
template <class T> int cttz(T bits, int width) {
  int count = 0;
  for (int k = 0; k < width; ++k) count += T(bits << k) == T(0);
  return count;
}

// part: polyir::buffer<
// An array whose size is known only at run time. Vitis can simulate it, but not synthesise it.
template <class T> class buffer {
  T *items = nullptr;

public:
  explicit buffer(int64_t count) { reset(count); }
  buffer(const buffer &) = delete;
  ~buffer() { delete[] items; }
  void reset(int64_t count) {
    delete[] items;
    items = new T[count > 0 ? count : 1]();
  }
  operator T *() { return items; }
};

// part: polyir::fill\(
template <class T, class S, unsigned long N> void fill(T *array, long count, const S (&table)[N]) {
  for (long k = 0; k < count; ++k) array[k] = T(table[k % N]);
}

// part: polyir::differs\(
template <class T> bool same(T a, T b) { return a == b; }
inline bool same(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}
// `defined`, if any, has a '0' for each element that the interpreter leaves open.
template <class T, class S, unsigned long N>
int differs(const char *what, const T *array, long count, const S (&table)[N], const char *defined) {
  for (long k = 0; k < count; ++k)
    if ((!defined || defined[k] == '1') && !same(S(array[k]), table[k % N])) {
      std::printf("%s differs from the interpreter's at element %ld\n", what, k);
      return 1;
    }
  return 0;
}

// part: polyir::load\(
// Reads a testbench's table from beside this file, or from where Vitis copies it to run it.
inline bool load(const char *name, void *table, unsigned long size) {
  const char *source = __FILE__;
  int folder = 0;
  for (int k = 0; source[k]; ++k)
    if (source[k] == '/' || source[k] == '\\') folder = k + 1;
  char path[sizeof __FILE__ + 256];
  std::snprintf(path, sizeof path, "%.*s%s", folder, source, name);
  std::FILE *file = std::fopen(path, "rb");
  if (!file && !(file = std::fopen(name, "rb"))) {
    std::printf("cannot open %s, beside %s or in the working folder\n", name, source);
    return false;
  }
  unsigned long found = std::fread(table, 1, size, file);
  bool is_longer = std::fgetc(file) != EOF;
  std::fclose(file);
  if (found < size) std::printf("%s is too short: it has %lu bytes of %lu\n", name, found, size);
  if (is_longer) std::printf("%s is too long: it should have %lu bytes\n", name, size);
  return found == size && !is_longer;
}
