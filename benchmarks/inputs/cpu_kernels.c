// Linear algebra, stencils and dynamic programming, each written in the plainest way.
// The schedule's heuristics were chosen on the first ten.
#define N 640
#define L 2000

void product(double a[restrict N][N], double b[restrict N][N], double c[restrict N][N]) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        c[i][j] += a[i][k] * b[k][j];
}

void scaled_product(double a[restrict N][N], double b[restrict N][N], double c[restrict N][N]) {
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++)
      c[i][j] *= 0.5;
    for (int k = 0; k < N; k++)
      for (int j = 0; j < N; j++)
        c[i][j] += 1.5 * a[i][k] * b[k][j];
  }
}

void gram(double a[restrict N][N], double c[restrict N][N]) {
  for (int i = 0; i < N; i++)
    for (int j = i; j < N; j++) {
      c[i][j] = 0;
      for (int k = 0; k < N; k++)
        c[i][j] += a[k][i] * a[k][j];
    }
}

void rank_update(double a[restrict N][N], double c[restrict N][N]) {
  for (int i = 0; i < N; i++)
    for (int k = 0; k < N; k++)
      for (int j = 0; j <= i; j++)
        c[i][j] += a[i][k] * a[j][k];
}

void both_ways(double a[restrict L][L], double x[restrict L], double y[restrict L], double z[restrict L]) {
  for (int i = 0; i < L; i++)
    for (int j = 0; j < L; j++)
      y[i] += a[i][j] * x[j];
  for (int i = 0; i < L; i++)
    for (int j = 0; j < L; j++)
      z[i] += a[j][i] * x[j];
}

void normal_vector(double a[restrict L][L], double x[restrict L], double t[restrict L], double y[restrict L]) {
  for (int i = 0; i < L; i++) {
    t[i] = 0;
    for (int j = 0; j < L; j++)
      t[i] += a[i][j] * x[j];
    for (int j = 0; j < L; j++)
      y[j] += a[i][j] * t[i];
  }
}

void relax(double a[restrict N][N], double b[restrict N][N]) {
  for (int t = 0; t < 20; t++) {
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        b[i][j] = 0.25 * (a[i][j - 1] + a[i][j + 1] + a[i - 1][j] + a[i + 1][j]);
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        a[i][j] = 0.25 * (b[i][j - 1] + b[i][j + 1] + b[i - 1][j] + b[i + 1][j]);
  }
}

void relax_in_place(double a[restrict N][N]) {
  for (int t = 0; t < 5; t++)
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        a[i][j] = 0.25 * (a[i][j - 1] + a[i][j + 1] + a[i - 1][j] + a[i + 1][j]);
}

void alignment(double gain[restrict L][L], double best[restrict L][L]) {
  for (int i = 1; i < L; i++)
    for (int j = 1; j < L; j++) {
      double skip = best[i - 1][j] > best[i][j - 1] ? best[i - 1][j] : best[i][j - 1];
      double take = best[i - 1][j - 1] + gain[i][j];
      best[i][j] = skip - 0.125 > take ? skip - 0.125 : take;
    }
}

void column_sums(double a[restrict L][L], double s[restrict L]) {
  for (int j = 0; j < L; j++) {
    double sum = 0;
    for (int i = 0; i < L; i++)
      sum += a[i][j];
    s[j] = sum / L;
  }
}

void two_products(double a[restrict N][N], double b[restrict N][N], double t[restrict N][N], double c[restrict N][N]) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      double sum = 0;
      for (int k = 0; k < N; k++)
        sum += a[i][k] * b[k][j];
      t[i][j] = sum;
    }
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        c[i][j] += t[i][k] * a[k][j];
}

void by_transpose(double a[restrict N][N], double b[restrict N][N], double c[restrict N][N]) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        c[i][j] += a[i][k] * b[j][k];
}

void triangular_product(double a[restrict N][N], double b[restrict N][N]) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = i + 1; k < N; k++)
        b[i][j] += a[k][i] * b[k][j];
}

void contraction(double a[restrict 96][96][96], double w[restrict 96][96], double c[restrict 96][96][96]) {
  for (int r = 0; r < 96; r++)
    for (int q = 0; q < 96; q++)
      for (int p = 0; p < 96; p++)
        for (int s = 0; s < 96; s++)
          c[r][q][p] += a[r][q][s] * w[s][p];
}

void two_vectors(double a[restrict L][L], double p[restrict L], double q[restrict L], double s[restrict L]) {
  for (int i = 0; i < L; i++)
    for (int j = 0; j < L; j++) {
      s[j] += p[i] * a[i][j];
      q[i] += a[i][j] * p[j];
    }
}

void forward_solve(double a[restrict N][N], double b[restrict N][N]) {
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      for (int k = 0; k < i; k++)
        b[i][j] -= a[i][k] * b[k][j] * 0.001;
}

void long_filter(double x[restrict 40128], double w[restrict 128], double y[restrict 40000]) {
  for (int i = 0; i < 40000; i++)
    for (int k = 0; k < 128; k++)
      y[i] += x[i + k] * w[k];
}

void diffuse(double a[restrict 96][96][96], double b[restrict 96][96][96]) {
  for (int i = 1; i < 95; i++)
    for (int j = 1; j < 95; j++)
      for (int k = 1; k < 95; k++)
        b[i][j][k] = a[i][j][k] + 0.1 * (a[i - 1][j][k] + a[i + 1][j][k] + a[i][j - 1][k] +
                                         a[i][j + 1][k] + a[i][j][k - 1] + a[i][j][k + 1]);
}

void sweep_columns(double a[restrict L][L], double b[restrict L][L]) {
  for (int j = 0; j < L; j++)
    for (int i = 1; i < L; i++)
      a[i][j] = a[i][j] - 0.5 * a[i - 1][j] * b[i][j];
}

void shortest_paths(double d[restrict 320][320]) {
  for (int k = 0; k < 320; k++)
    for (int i = 0; i < 320; i++)
      for (int j = 0; j < 320; j++)
        d[i][j] = d[i][j] < d[i][k] + d[k][j] ? d[i][j] : d[i][k] + d[k][j];
}
