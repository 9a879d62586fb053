// What checked code calls, and then its main. layout.py defines the names in capitals.
//
// Every memref and tensor lies in one arena. POLYIR_ARENA bytes beyond an element is its state.

// part: start
#include <stddef.h>

#if __FLT_EVAL_METHOD__ == 1 || __FLT_EVAL_METHOD__ == 2 || __FLT_EVAL_METHOD__ < 0
#error "this compiler computes floats in a wider type, which rounds them twice"
#endif

static int64_t polyir_words[POLYIR_WORDS], polyir_steps;
static char *polyir_arena;

static void polyir_stop(int64_t site, int count, const int64_t *details)
    __attribute__((noreturn, cold));
static void *polyir_claim(int64_t *chunk, int64_t bytes);
static void polyir_release(void *array);

#define POLYIR_STATE(element) (((unsigned char *)&(element))[POLYIR_ARENA])
#define POLYIR_STOP(site) polyir_stop(site, 0, 0)
#define POLYIR_DETAILS(...) (const int64_t[]){__VA_ARGS__}

static inline void polyir_spend(uint64_t count, int64_t weight, int64_t site) {
  uint64_t cost;
  if (__builtin_mul_overflow(count, (uint64_t)weight, &cost) || cost > (uint64_t)polyir_steps)
    POLYIR_STOP(site);
  polyir_steps -= cost;
}

static inline uint64_t polyir_trips(int64_t start, int64_t end, int64_t step) {
  return start < end ? ((uint64_t)end - (uint64_t)start - 1) / (uint64_t)step + 1 : 0;
}

static inline uint64_t polyir_times(uint64_t a, uint64_t b) {
  return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

static inline int64_t polyir_sum(int64_t a, int64_t b, int64_t site) {
  if (__builtin_add_overflow(a, b, &a)) POLYIR_STOP(site);
  return a;
}

static inline int64_t polyir_product(int64_t a, int64_t b, int64_t site) {
  if (__builtin_mul_overflow(a, b, &a)) POLYIR_STOP(site);
  return a;
}

static inline int64_t polyir_positive(int64_t value, int64_t site) {
  if (value <= 0) polyir_stop(site, 1, POLYIR_DETAILS(value));
  return value;
}

// The caller's arrays are read without a look at their states, so they must stay defined.
static inline void polyir_mark(unsigned char *state, int value, int64_t site) {
  int64_t place = (char *)state - POLYIR_ARENA - polyir_arena;
  if (value && (value & POLYIR_FREED || place < polyir_words[POLYIR_TRACKED])) POLYIR_STOP(site);
  *state = value;
}

// The streams that are arguments. What is written to one goes to its sink, so no read reaches it.
static polyir_stream polyir_arguments[POLYIR_STREAMS + 1], polyir_sinks[POLYIR_STREAMS + 1];
static struct {
  const char *items;
  int64_t size, repeats, given;
} polyir_feeds[POLYIR_STREAMS + 1];

static inline size_t polyir_number(polyir_stream stream) {
  return ((uintptr_t)stream - (uintptr_t)polyir_arguments) / sizeof(polyir_stream);
}

static inline void *polyir_sink(polyir_stream stream) {
  return polyir_number(stream) < POLYIR_STREAMS ? polyir_sinks[polyir_number(stream)] : stream;
}

#undef polyir_write
#define polyir_write(stream, T, value) polyir_append(polyir_sink(stream), &(T){value}, sizeof(T))

static void *polyir_open(int first, int count, const int64_t *words) {
  for (int k = 0; k < count; ++k) {
    polyir_feeds[first + k].items = polyir_arena + words[0] + k * words[1];
    polyir_feeds[first + k].size = words[1];
    polyir_feeds[first + k].repeats = words[2];
  }
  return polyir_arguments[first];
}

// Returns whether the stream is an argument, which then has at least so many bytes.
static int polyir_feed(polyir_stream stream, size_t bytes) {
  size_t k = polyir_number(stream);
  while (k < POLYIR_STREAMS && stream->end - stream->first < bytes) {
    if (!polyir_feeds[k].size || (polyir_feeds[k].given && !polyir_feeds[k].repeats))
      POLYIR_STOP(POLYIR_NO_ROOM);
    polyir_append(stream, polyir_feeds[k].items, polyir_feeds[k].size);
    polyir_feeds[k].given += polyir_feeds[k].size;
  }
  return k < POLYIR_STREAMS;
}

static inline int polyir_lacks(polyir_stream stream, size_t bytes) {
  return stream->end - stream->first < bytes && !polyir_feed(stream, bytes);
}

// part: end
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static void polyir_move(int is_output, void *start, int64_t count) {
  for (char *at = start; count > 0;) {
    size_t most = count < 1 << 30 ? count : 1 << 30;
    ssize_t done = is_output ? write(1, at, most) : read(0, at, most);
    if (done <= 0) _exit(1);
    at += done, count -= done;
  }
}

static void polyir_stop(int64_t site, int count, const int64_t *details) {
  close(0);  // Python may still be writing, and reads only after that.
  polyir_words[POLYIR_SITE] = site;
  polyir_words[POLYIR_STEPS] = polyir_steps;
  for (int k = 0; k < count; ++k) polyir_words[POLYIR_FIRST_DETAIL + k] = details[k];
  polyir_move(1, polyir_words, sizeof polyir_words);
  _exit(0);
}

// No function recurses and no array outlives its block, so each allocation keeps one chunk: its
// place and its room. The word before an array has its size.
static int64_t polyir_used;
static void *polyir_claim(int64_t *chunk, int64_t bytes) {
  if (!chunk[0] || bytes > chunk[1]) {
    chunk[1] = ((bytes > 2 * chunk[1] ? bytes : 2 * chunk[1]) + 63) & ~63;
    chunk[0] = polyir_used + 64;
    polyir_used = chunk[0] + chunk[1];
    if (polyir_used > POLYIR_ARENA) POLYIR_STOP(POLYIR_NO_ROOM);
  }
  char *array = polyir_arena + chunk[0];
  ((int64_t *)array)[-1] = bytes;
  memset(array + POLYIR_ARENA, POLYIR_UNINITIALISED, bytes);
  return array;
}

static void polyir_release(void *array) {
  memset((char *)array + POLYIR_ARENA, POLYIR_FREED, ((int64_t *)array)[-1]);
}

static void polyir_exchange(int is_output) {
  int64_t tracked = polyir_words[POLYIR_TRACKED];
  int64_t end = polyir_words[is_output ? POLYIR_CONSTANTS : POLYIR_END];
  polyir_move(is_output, polyir_arena, end);
  polyir_move(is_output, polyir_arena + POLYIR_ARENA + tracked, end - tracked);
}

int main(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  polyir_move(0, polyir_words, sizeof polyir_words);
  polyir_steps = polyir_words[POLYIR_STEPS];
  polyir_used = polyir_words[POLYIR_END];
  int flags = MAP_PRIVATE | MAP_ANON | MAP_NORESERVE;
  polyir_arena = mmap(0, 2 * POLYIR_ARENA, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (polyir_arena == MAP_FAILED) POLYIR_STOP(POLYIR_NO_ROOM);
  polyir_exchange(0);
  polyir_enter();
  polyir_words[POLYIR_STEPS] = polyir_steps;
  polyir_move(1, polyir_words, sizeof polyir_words);
  polyir_exchange(1);
  for (int k = 0; k < POLYIR_STREAMS; ++k) {
    int64_t left = polyir_arguments[k]->end - polyir_arguments[k]->first;
    int64_t sizes[] = {polyir_feeds[k].given - left, polyir_sinks[k]->end};
    polyir_move(1, sizes, sizeof sizes);
    polyir_move(1, polyir_sinks[k]->items, sizes[1]);
  }
  return 0;
}
