// What C has no word for. Each part is emitted if needed.

// part: \b(float|double|half)\b
// A product and a sum are rounded separately. GCC needs -std=c99 or -ffp-contract=off for that.
#if defined(__clang__) || !defined(__GNUC__)
#pragma STDC FP_CONTRACT OFF
#endif

// part: \bhalf\b
__extension__ typedef _Float16 half;

// part: polyir_allocate\(
static void *polyir_allocate(int64_t count, size_t size) {
  void *items = calloc(count > 0 ? (size_t)count : 1, size);
  if (!items) abort();
  return items;
}

// part: polyir_wide_integer\(
// The low bits of the whole part, or 0 where C's conversion would be undefined.
__extension__ static unsigned __int128 polyir_wide_integer(double value) {
  if (value >= 0 && value < 0x1p128) return (unsigned __int128)value;
  return value < 0 && value >= -0x1p127 ? (unsigned __int128)(__int128)value : 0;
}

// part: \bpolyir_stream\b
// A queue of any depth. It starts as {0}, and holds no memory while it is empty.
typedef struct {
  char *items;
  size_t first, end, room;
} polyir_stream[1];

static inline void polyir_append(polyir_stream stream, const void *item, size_t size) {
  if (stream->end == stream->room) {
    size_t count = stream->end - stream->first;
    char *items = count < 1u << 30 ? malloc(stream->room = 2 * count + 16 * size) : NULL;
    if (!items) abort();
    if (count) memcpy(items, stream->items + stream->first, count);
    free(stream->items);
    stream->items = items, stream->first = 0, stream->end = count;
  }
  memcpy(stream->items + stream->end, item, size);
  stream->end += size;
}

static inline void *polyir_take(polyir_stream stream, void *item, size_t size) {
  if (!stream->items) abort();
  memcpy(item, stream->items + stream->first, size);
  if ((stream->first += size) == stream->end) {
    free(stream->items);
    stream->items = NULL, stream->first = stream->end = stream->room = 0;
  }
  return item;
}

#define polyir_write(stream, T, value) polyir_append(stream, &(T){value}, sizeof(T))
#define polyir_read(stream, T) (*(T *)polyir_take(stream, &(T){0}, sizeof(T)))
