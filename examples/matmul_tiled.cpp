// The same product for Vitis: in tiles, which are copied into partitioned buffers.
#include <ap_int.h>
#include <string.h>

const int N = 64, TILE = 16;

template <int SIZE> void load(const short *from, short tile[SIZE][SIZE]) {
  rows: for (int row = 0; row < SIZE; row++)
    memcpy(tile[row], from + row * N, SIZE * sizeof(short));
}

void matmul_tiled(const short a[N * N], const short b[N * N], int c[N * N]) {
#pragma HLS interface m_axi port=a bundle=left
#pragma HLS interface m_axi port=b bundle=right
#pragma HLS interface m_axi port=c bundle=left
  short left[TILE][TILE], right[TILE][TILE];
#pragma HLS array_partition variable=right type=complete dim=2
  for (int top = 0; top < N; top += TILE)
    for (int side = 0; side < N; side += TILE) {
      ap_int<32> sums[TILE][TILE] = {};
#pragma HLS array_partition variable=sums type=complete dim=2
      for (int depth = 0; depth < N; depth += TILE) {
        load<TILE>(a + top * N + depth, left);
        load<TILE>(&b[depth * N + side], right);
        for (int k = 0; k < TILE; k++)
          product: for (int i = 0; i < TILE; i++) {
#pragma HLS pipeline II=1
            for (int j = 0; j < TILE; j++)
              sums[i][j] += left[i][k] * right[k][j];
          }
      }
      for (int i = 0; i < TILE; i++)
        store: for (int j = 0; j < TILE; j++)
          c[(top + i) * N + side + j] = sums[i][j];
    }
}
