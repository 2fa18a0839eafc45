// The ideal adaptor with kappa, nu, lapse, means and covariances free, under the priors of docs/methods.md.
data {
  int D;  // cues
  int J;  // categories
  int C;  // conditions
  int N;  // test tokens
  array[J] vector[D] start_means;
  array[J] matrix[D, D] start_roots;
  matrix[D, D] total_root;
  array[C, J] real n;
  array[C, J] vector[D] centre;
  array[C, J] matrix[D, D] scatter;
  matrix[D, N] x;
  array[C] matrix[J, N] counts;
}
transformed data {
  int T = D * (D + 1) %/% 2;
}
parameters {
  vector[3 + J * D + J * T] z;
}
model {
  real kappa = 30 * exp(2.3 * z[1]);
  real nu = D + 1 + 30 * exp(2.3 * z[2]);
  real lapse = inv_logit(1.5 * z[3] - 2.5);
  array[J] vector[D] means;
  array[J] matrix[D, D] S;
  z ~ std_normal();
  for (j in 1:J) {
    matrix[D, D] L = rep_matrix(0, D, D);
    int at = 3 + J * D + (j - 1) * T;
    for (a in 1:D) for (b in 1:a) {
      at += 1;
      L[a, b] = a == b ? exp(0.75 * z[at]) : 0.5 * z[at];
    }
    means[j] = start_means[j] + total_root * segment(z, 4 + (j - 1) * D, D);
    S[j] = (nu - D - 1) * tcrossprod(start_roots[j] * L);
  }
  for (c in 1:C) {
    matrix[J, N] density;
    for (j in 1:J) {
      real k = kappa + n[c, j];
      real df = nu + n[c, j] - D + 1;
      vector[D] shift = centre[c, j] - means[j];
      matrix[D, D] root = cholesky_decompose(
        (S[j] + scatter[c, j] + kappa * n[c, j] / k * (shift * shift')) * ((k + 1) / (k * df)));
      row_vector[N] squared = columns_dot_self(
        mdivide_left_tri_low(root, x - rep_matrix(means[j] + n[c, j] / k * shift, N)));
      density[j] = exp(lgamma((df + D) / 2) - lgamma(df / 2) - D * log(df) / 2 - sum(log(diagonal(root)))
                       - (df + D) / 2 * log1p(squared / df));
    }
    matrix[J, N] p = diag_post_multiply(density, (1 - lapse) ./ (rep_row_vector(1, J) * density));
    target += sum(counts[c] .* log(p + lapse / J));
  }
}
