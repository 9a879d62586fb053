/* A matrix times a vector. The tutorial takes it to proved C++ for Vitis. */
void matvec(const float a[64][96], const float x[96], float y[64]) {
  for (int i = 0; i < 64; i++)
    for (int j = 0; j < 96; j++)
      y[i] += a[i][j] * x[j];
}
