"""The algorithms that PolyBench collects, written from their mathematics as kernels."""

import math

import numpy as np

from polyir.hls import float32, int32, kernel

# No size is a multiple of a tile or of an unrolling factor.
M, N, K, L, STEPS = 27, 35, 21, 19, 13


@kernel
def gemm(alpha: float32, beta: float32, a: float32[M, K], b: float32[K, N], c: float32[M, N]):
    """C = alpha A B + beta C."""
    for i in range(M):
        for j in range(N):
            c[i, j] *= beta
    for i in range(M):
        for j in range(N):
            for k in range(K):
                c[i, j] += alpha * a[i, k] * b[k, j]


@kernel
def two_mm(a: float32[M, K], b: float32[K, N], c: float32[N, L], out: float32[M, L]):
    """Adds (A B) C to the output."""
    ab = np.zeros((M, N), np.float32)
    for i in range(M):
        for j in range(N):
            for k in range(K):
                ab[i, j] += a[i, k] * b[k, j]
    for i in range(M):
        for j in range(L):
            for k in range(N):
                out[i, j] += ab[i, k] * c[k, j]


@kernel
def three_mm(
    a: float32[M, K], b: float32[K, N], c: float32[N, L], d: float32[L, K], out: float32[M, K]
):
    """(A B) (C D)."""
    ab = np.zeros((M, N), np.float32)
    cd = np.zeros((N, K), np.float32)
    for i in range(M):
        for j in range(N):
            for k in range(K):
                ab[i, j] += a[i, k] * b[k, j]
    for i in range(N):
        for j in range(K):
            for k in range(L):
                cd[i, j] += c[i, k] * d[k, j]
    for i in range(M):
        for j in range(K):
            out[i, j] = 0
            for k in range(N):
                out[i, j] += ab[i, k] * cd[k, j]


@kernel
def atax(a: float32[M, N], x: float32[N], out: float32[N]):
    """A' (A x), where ' transposes."""
    ax = np.zeros(M, np.float32)
    for i in range(M):
        for j in range(N):
            ax[i] += a[i, j] * x[j]
    for j in range(N):
        out[j] = 0
    for i in range(M):
        for j in range(N):
            out[j] += a[i, j] * ax[i]


@kernel
def bicg(a: float32[M, N], x: float32[N], y: float32[M], ax: float32[M], aty: float32[N]):
    """A x and A' y, in one sweep over A."""
    for j in range(N):
        aty[j] = 0
    for i in range(M):
        ax[i] = 0
        for j in range(N):
            ax[i] += a[i, j] * x[j]
            aty[j] += a[i, j] * y[i]


@kernel
def mvt(a: float32[N, N], x: float32[N], y: float32[N], u: float32[N], v: float32[N]):
    """u += A x and v += A' y."""
    for i in range(N):
        for j in range(N):
            u[i] += a[i, j] * x[j]
    for i in range(N):
        for j in range(N):
            v[i] += a[j, i] * y[j]


@kernel
def gemver(
    alpha: float32,
    beta: float32,
    a: float32[N, N],
    u: float32[2, N],
    v: float32[2, N],
    y: float32[N],
    z: float32[N],
    x: float32[N],
    w: float32[N],
):
    """A += U' V, then x = beta A' y + z, then w = alpha A x."""
    for i in range(N):
        for j in range(N):
            a[i, j] += u[0, i] * v[0, j] + u[1, i] * v[1, j]
    for i in range(N):
        x[i] = z[i]
    for i in range(N):
        for j in range(N):
            x[i] += beta * a[j, i] * y[j]
    for i in range(N):
        w[i] = 0
        for j in range(N):
            w[i] += alpha * a[i, j] * x[j]


@kernel
def gesummv(
    alpha: float32, beta: float32, a: float32[M, N], b: float32[M, N], x: float32[N], y: float32[M]
):
    """y = alpha A x + beta B x."""
    for i in range(M):
        ax: float32 = 0
        bx: float32 = 0
        for j in range(N):
            ax += a[i, j] * x[j]
            bx += b[i, j] * x[j]
        y[i] = alpha * ax + beta * bx


@kernel
def symm(alpha: float32, beta: float32, a: float32[M, M], b: float32[M, N], c: float32[M, N]):
    """C = alpha A B + beta C, where only the lower triangle of the symmetric A is stored."""
    for i in range(M):
        for j in range(N):
            c[i, j] *= beta
            for k in range(i):
                c[i, j] += alpha * a[i, k] * b[k, j]
            for k in range(i, M):
                c[i, j] += alpha * a[k, i] * b[k, j]


@kernel
def syrk(alpha: float32, beta: float32, a: float32[N, K], c: float32[N, N]):
    """The lower triangle of C = alpha A A' + beta C."""
    for i in range(N):
        for j in range(i + 1):
            c[i, j] *= beta
            for k in range(K):
                c[i, j] += alpha * a[i, k] * a[j, k]


@kernel
def syr2k(alpha: float32, beta: float32, a: float32[N, K], b: float32[N, K], c: float32[N, N]):
    """The lower triangle of C = alpha (A B' + B A') + beta C."""
    for i in range(N):
        for j in range(i + 1):
            c[i, j] *= beta
            for k in range(K):
                c[i, j] += alpha * (a[i, k] * b[j, k] + b[i, k] * a[j, k])


@kernel
def trmm(alpha: float32, a: float32[M, M], b: float32[M, N]):
    """B = alpha A B in place, for an upper triangular A with a unit diagonal."""
    for i in range(M):
        for j in range(N):
            for k in range(i + 1, M):
                b[i, j] += a[i, k] * b[k, j]
            b[i, j] *= alpha


@kernel
def doitgen(tensor: float32[L, M, K], basis: float32[K, K]):
    """Multiplies each row of a tensor by a matrix, in place."""
    row = np.zeros(K, np.float32)
    for i in range(L):
        for j in range(M):
            for k in range(K):
                row[k] = 0
                for m in range(K):
                    row[k] += tensor[i, j, m] * basis[m, k]
            for k in range(K):
                tensor[i, j, k] = row[k]


@kernel
def trisolv(a: float32[N, N], b: float32[N], x: float32[N]):
    """Solves A x = b for a lower triangular A."""
    for i in range(N):
        x[i] = b[i]
        for j in range(i):
            x[i] -= a[i, j] * x[j]
        x[i] /= a[i, i]


@kernel
def lu(a: float32[N, N]):
    """Gaussian elimination without pivoting, which leaves L and U in A."""
    for k in range(N):
        for i in range(k + 1, N):
            a[i, k] /= a[k, k]
        for i in range(k + 1, N):
            for j in range(k + 1, N):
                a[i, j] -= a[i, k] * a[k, j]


@kernel
def cholesky(a: float32[N, N]):
    """Replaces the lower triangle with L, where A = L L', a column at a time."""
    for j in range(N):
        for k in range(j):
            a[j, j] -= a[j, k] * a[j, k]
        a[j, j] = math.sqrt(a[j, j])
        for i in range(j + 1, N):
            for k in range(j):
                a[i, j] -= a[i, k] * a[j, k]
            a[i, j] /= a[j, j]


@kernel
def durbin(r: float32[N + 1], x: float32[N]):
    """Solves T x = r[1:], where T[i, j] = r[|i - j|], by the Levinson-Durbin recursion."""
    old = np.zeros(N, np.float32)
    error = r[0]
    for k in range(N):
        residual = r[k + 1]
        for i in range(k):
            residual -= x[i] * r[k - i]
        reflection = residual / error
        for i in range(k):
            old[i] = x[i]
        for i in range(k):
            x[i] = old[i] - reflection * old[k - 1 - i]
        x[k] = reflection
        error *= 1 - reflection * reflection


@kernel
def gramschmidt(a: float32[M, K], r: float32[K, K]):
    """Modified Gram-Schmidt: factors A as Q R, and leaves Q in A."""
    for k in range(K):
        squares: float32 = 0
        for i in range(M):
            squares += a[i, k] * a[i, k]
        r[k, k] = math.sqrt(squares)
        for i in range(M):
            a[i, k] /= r[k, k]
        for j in range(k + 1, K):
            r[k, j] = 0
            for i in range(M):
                r[k, j] += a[i, k] * a[i, j]
            for i in range(M):
                a[i, j] -= r[k, j] * a[i, k]


@kernel
def covariance(samples: float32[N, K], out: float32[K, K]):
    """The sample covariance of the columns, which are centred in place."""
    mean = np.zeros(K, np.float32)
    for j in range(K):
        for i in range(N):
            mean[j] += samples[i, j]
        mean[j] /= N
    for i in range(N):
        for j in range(K):
            samples[i, j] -= mean[j]
    for j in range(K):
        for k in range(j + 1):
            out[j, k] = 0
            for i in range(N):
                out[j, k] += samples[i, j] * samples[i, k]
            out[j, k] /= N - 1
            out[k, j] = out[j, k]


@kernel
def floyd_warshall(distance: int32[M, M]):
    """The shortest paths between all pairs."""
    for k in range(M):
        for i in range(M):
            for j in range(M):
                distance[i, j] = min(distance[i, j], int32(distance[i, k] + distance[k, j]))


@kernel
def jacobi_1d(u: float32[N], v: float32[N]):
    """Three-point averages, from u to v and back."""
    for _t in range(STEPS):
        for i in range(1, N - 1):
            v[i] = (u[i - 1] + u[i] + u[i + 1]) / 3
        for i in range(1, N - 1):
            u[i] = (v[i - 1] + v[i] + v[i + 1]) / 3


@kernel
def jacobi_2d(u: float32[M, N], v: float32[M, N]):
    """Five-point averages, from u to v and back."""
    for _t in range(STEPS):
        for i in range(1, M - 1):
            for j in range(1, N - 1):
                v[i, j] = (u[i - 1, j] + u[i, j - 1] + u[i, j] + u[i, j + 1] + u[i + 1, j]) / 5
        for i in range(1, M - 1):
            for j in range(1, N - 1):
                u[i, j] = (v[i - 1, j] + v[i, j - 1] + v[i, j] + v[i, j + 1] + v[i + 1, j]) / 5


@kernel
def seidel_2d(u: float32[M, N]):
    """Nine-point averages, in place."""
    for _t in range(STEPS):
        for i in range(1, M - 1):
            for j in range(1, N - 1):
                above = u[i - 1, j - 1] + u[i - 1, j] + u[i - 1, j + 1]
                level = u[i, j - 1] + u[i, j] + u[i, j + 1]
                below = u[i + 1, j - 1] + u[i + 1, j] + u[i + 1, j + 1]
                u[i, j] = (above + level + below) / 9


@kernel
def fdtd_2d(source: float32[STEPS], ex: float32[M, N], ey: float32[M, N], hz: float32[M, N]):
    """Yee's scheme for a transverse electric wave, which is driven along one edge."""
    for t in range(STEPS):
        for i in range(M):
            ey[i, 0] = source[t]
        for i in range(M):
            for j in range(1, N):
                ey[i, j] -= 0.5 * (hz[i, j] - hz[i, j - 1])
        for i in range(1, M):
            for j in range(N):
                ex[i, j] += 0.5 * (hz[i, j] - hz[i - 1, j])
        for i in range(M - 1):
            for j in range(N - 1):
                hz[i, j] += 0.5 * ((ex[i + 1, j] - ex[i, j]) - (ey[i, j + 1] - ey[i, j]))


@kernel
def heat_3d(u: float32[L, K, M], v: float32[L, K, M]):
    """Explicit Euler steps of the heat equation, from u to v and back."""
    for _t in range(STEPS):
        for i in range(1, L - 1):
            for j in range(1, K - 1):
                for k in range(1, M - 1):
                    around = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k]
                    around += u[i, j, k - 1] + u[i, j, k + 1]
                    v[i, j, k] = u[i, j, k] + 0.1 * (around - 6 * u[i, j, k])
        for i in range(1, L - 1):
            for j in range(1, K - 1):
                for k in range(1, M - 1):
                    around = v[i - 1, j, k] + v[i + 1, j, k] + v[i, j - 1, k] + v[i, j + 1, k]
                    around += v[i, j, k - 1] + v[i, j, k + 1]
                    u[i, j, k] = v[i, j, k] + 0.1 * (around - 6 * v[i, j, k])


def gemm_of(size):
    """Return the kernel for C += A B, on square matrices of this size."""

    @kernel
    def gemm(a: float32[size, size], b: float32[size, size], c: float32[size, size]):
        for i in range(size):
            for j in range(size):
                for k in range(size):
                    c[i, j] += a[i, k] * b[k, j]

    return gemm


ALGORITHMS = (
    *(gemm, two_mm, three_mm, atax, bicg, mvt, gemver, gesummv, symm, syrk, syr2k, trmm, doitgen),
    *(trisolv, lu, cholesky, durbin, gramschmidt, covariance, floyd_warshall),
    *(jacobi_1d, jacobi_2d, seidel_2d, fdtd_2d, heat_3d),
)
