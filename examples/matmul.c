/* The reference: a matrix product, as anyone would first write it. */
#define N 64

void matmul(const short *a, const short *b, int *c) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      int sum = 0;
      for (int k = 0; k < N; k++)
        sum += a[i * N + k] * b[k * N + j];
      c[i * N + j] = sum;
    }
}
