// A psychometric curve for each condition, with lapses, and correlated intercepts and slopes by participant.
data {
  int N;
  int K;
  int P;
  matrix[N, K] X;
  vector[N] x;
  array[N] int participant;
  array[N] int y;
  array[N] int n;
}
parameters {
  vector[K] beta;
  real<lower=0, upper=1> lapse;
  vector<lower=0>[2] spread;
  cholesky_factor_corr[2] correlation;
  matrix[P, 2] z;
}
model {
  matrix[P, 2] own = z * diag_pre_multiply(spread, correlation)';
  vector[N] log_odds = X * beta + own[participant, 1] + own[participant, 2] .* x;
  beta ~ normal(0, 10);
  spread ~ normal(0, 5);
  correlation ~ lkj_corr_cholesky(1);
  to_vector(z) ~ std_normal();
  y ~ binomial(n, lapse / 2 + (1 - lapse) * inv_logit(log_odds));
}
