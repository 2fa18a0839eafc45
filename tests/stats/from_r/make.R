# Simulates the data in this folder, and records what lme4, lmerTest and emmeans make of them. Run it from here.
suppressMessages({
  library(lmerTest)
  library(emmeans)
  library(jsonlite)
})
icuSetCollate(locale = "en_US")
emm_options(lmer.df = "satterthwaite", msg.interaction = FALSE)
set.seed(11)

d <- expand.grid(who = paste0("p", 1:14), what = paste0("i", 1:12), stringsAsFactors = FALSE)
d <- d[runif(nrow(d)) < 0.9, ]
n <- nrow(d)
d$a <- sample(c("low", "High"), n, TRUE, c(0.35, 0.65))
d$b <- sample(c("x", "Y", "z"), n, TRUE)
d$x <- round(runif(n, 1, 5), 2)
d$z <- round(rnorm(n), 2)
d$gaps <- ifelse(runif(n) < 0.1, NA, round(rnorm(n), 2))
d$w <- sample(1:4, n, TRUE)
who <- match(d$who, unique(d$who))
eta <- rnorm(14)[who] + rnorm(14, 0, 0.6)[who] * d$z + rnorm(12, 0, 0.7)[match(d$what, unique(d$what))] +
  0.5 * (d$a == "low") * d$x - 0.15 * d$x^2 + (d$b == "z") + 0.5
d$y <- round(eta + rnorm(n) / sqrt(d$w) + 9, 2)
d$k <- rbinom(n, d$w, plogis(eta))
d$said <- ifelse(runif(n) < plogis(eta), "yes", "no")
write.csv(d, "simulated.csv", row.names = FALSE, quote = FALSE)

typed <- data.frame(
  level = factor(c("10", "2", NA, "1"), c("2", "10", "1")),
  rank = ordered(c("lo", "hi", "mid", "lo"), c("lo", "mid", "hi")),
  word = c("a", NA, "NA", "b")
)
typed$z <- scale(c(1, 2, 3, 6))
typed$both <- cbind(right = 1:4, wrong = 4:1)
contrasts(typed$level) <- contr.sum(3)
saveRDS(typed, "typed.rds")

linear <- function(formula, ...) {
  control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
  suppressMessages(do.call(lmer, list(as.formula(formula), d, control = control, ...)))
}
logistic <- function(formula, ...) {
  control <- glmerControl(optimizer = "bobyqa", tolPwrss = 1e-11)
  suppressMessages(do.call(glmer, list(as.formula(formula), d, binomial, control = control, ...)))
}
fitted <- function(model, formula, weights = NULL) {
  table <- coef(summary(model))
  list(
    formula = formula, logistic = isGLMM(model), weights = weights, n = nobs(model), names = I(as.character(rownames(table))),
    estimate = I(table[, 1]), se = I(table[, 2]), log_likelihood = c(logLik(model)), sigma = sigma(model)
  )
}

fixed <- c(
  "I((x - 4.5)^2)", "I(-x^2)", "log((x + 1) / 2)", "scale(x * (z + 1))", "a*b - b:a", "a + b %in% a", "(a + b):x",
  "x:z + a:x", "(a + b + x)^2", "0 + x + b", "scale(x) + gaps", "poly(x, 2) + gaps", "I(x - mean(x)) + gaps",
  "scale(x, scale = FALSE)", "poly(x, 2, raw = TRUE)", "log1p(`x`)", "relevel(factor(b), 'z')",
  "as.numeric(factor(b))", "ordered(w)", "z + offset(x / 2)", "0 + offset(x)", "x + gaps - gaps"
)
formulas <- c(paste("y ~", fixed, "+ (1 | who)"), "y^2 ~ x + (1 | who)", "y ~ z + (z - gaps || who)")
fits <- lapply(formulas, function(formula) fitted(linear(formula), formula))
formula <- "y ~ a*x + (1 + z | who) + (1 | what)"
fits <- c(fits, list(fitted(linear(formula, weights = d$w), formula, "w")))
for (formula in c("factor(said) ~ x + (1 | who)", "cbind(k, w - k) ~ x + offset(z / 3) + (1 | who) + (1 | what)")) {
  fits <- c(fits, list(fitted(logistic(formula), formula)))
}
formula <- "k / w ~ a + (1 | who)"
fits <- c(fits, list(fitted(logistic(formula, weights = d$w), formula, "w")))

full <- linear("y ~ a*b + a*x + I(x^2) + (1 + z | who) + (1 | what)")
smaller <- linear("y ~ a + x + (1 | who) + (1 | what)")
curved <- linear("y ~ a*poly(x, 2) + scale(z) + offset(w / 5) + (1 | who)", weights = d$w)
choices <- logistic("cbind(k, w - k) ~ a*b + x + (1 | who)")
fewer <- logistic("cbind(k, w - k) ~ a + x + (1 | who)")
new <- data.frame(who = c("p1", "p9", "new"), a = c("low", "High", "low"), b = "z", x = c(0, 2.5, 7), z = 1:3, w = 2)
plain <- function(table) unname(as.matrix(Filter(is.numeric, as.data.frame(table))))

answers <- list(
  f_table = plain(anova(full)),
  f_table_curved = plain(anova(curved)),
  ratio = plain(suppressMessages(anova(smaller, full))),
  ratio_logistic = plain(anova(fewer, choices)),
  means = plain(emmeans(full, ~ a | b)),
  means_at = plain(emmeans(curved, ~ a | x, at = list(x = c(2, 4)))),
  means_logistic = plain(emmeans(choices, ~b, type = "response")),
  differences = plain(contrast(emmeans(full, ~ a | x, at = list(x = c(2, 4))), "revpairwise")),
  slopes = plain(emtrends(full, ~a, "x", delta.var = 1e-6)),
  slopes_curved = plain(emtrends(curved, ~a, "x", at = list(x = 4), delta.var = 1e-6)),
  predicted = predict(curved, new, allow.new.levels = TRUE),
  predicted_fixed = predict(full, new, re.form = NA),
  predicted_logistic = predict(choices, new, allow.new.levels = TRUE, type = "response"),
  profile = plain(confint(smaller, "beta_", quiet = TRUE)),
  profile_logistic = plain(confint(fewer, "beta_", quiet = TRUE)),
  wald_logistic = plain(confint(fewer, "beta_", method = "Wald", level = 0.9))
)
lines <- c(
  sapply(fits, toJSON, auto_unbox = TRUE, digits = I(8), null = "null"),
  toJSON(answers, digits = I(8), na = "null")
)
writeLines(lines, "values.jsonl")
