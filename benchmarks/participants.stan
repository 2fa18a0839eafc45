// The ideal adaptor over one cue and two categories, with kappa and lapse by participant, under the priors of
// docs/methods.md. Participants' departures are not centred, and each line is vectorized over participants or rows.
data {
  int P;  // participants
  int R;  // rows: a participant's responses to one token
  int<lower=0, upper=1> lapse_varies;
  int<lower=0, upper=1> categories_are_free;
  vector[2] start_means;
  vector[2] start_sds;
  real total_sd;
  real leeway;
  array[2] vector[P] n;
  array[2] vector[P] centre;
  array[2] vector[P] scatter;
  array[R] int person;
  vector[R] x;
  array[R] int second;
  array[R] int trials;
}
transformed data {
  int K = 1 + lapse_varies;
  int S = 3 + 4 * categories_are_free;
}
parameters {
  vector[S + K] z;
  array[K] vector[P] departure;
}
model {
  vector[K] spread = -inv_Phi(Phi(-tail(z, K)) / 2);
  vector[P] kappa = 30 * exp(2.3 * z[1] + 0.75 * 2.3 * spread[1] * departure[1]);
  real nu = 2 + 30 * exp(2.3 * z[2]);
  vector[P] lapse = lapse_varies ? inv_logit(1.5 * z[3] - 2.5 + 0.75 * 1.5 * spread[K] * departure[K])
                                 : rep_vector(inv_logit(1.5 * z[3] - 2.5), P);
  array[2] vector[R] log_density;
  z ~ std_normal();
  for (k in 1:K) departure[k] ~ std_normal();
  for (j in 1:2) {
    real m = start_means[j] + (categories_are_free ? (leeway > 0 ? leeway * start_sds[j] : total_sd) * z[3 + j] : 0);
    real s = start_sds[j] * (categories_are_free ? exp((leeway > 0 ? leeway / sqrt2() : 0.75) * z[5 + j]) : 1);
    vector[P] k = kappa + n[j];
    vector[P] df = nu + n[j];
    vector[P] moved = n[j] ./ k .* (centre[j] - m);
    vector[P] width = ((nu - 2) * square(s) + scatter[j] + kappa .* moved .* (centre[j] - m)) .* (1 + inv(k));
    vector[P] height = lgamma((df + 1) / 2) - lgamma(df / 2) - log(width) / 2;
    vector[P] power = (df + 1) / 2;
    log_density[j] = height[person] - power[person] .* log1p(square(x - m - moved[person]) ./ width[person]);
  }
  second ~ binomial(trials, lapse[person] / 2 + (1 - lapse[person]) .* inv_logit(log_density[2] - log_density[1]));
}
