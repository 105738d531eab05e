# Writes participants.tsv, which is simulated, and expected.tsv, which holds R's tests of it.
# Needs the packages sandwich and metafor. Run it in this directory.
set.seed(1)
n <- 26
data <- data.frame(group = rep(0:2, c(6, 8, 12)), score = round(rexp(n), 3), age = round(rnorm(n, 30, 5), 1),
                   variance = round(rlnorm(n, -1, 1), 3))
data$y <- round(0.5 * data$score + rnorm(n) * c(2, 1, 0.8)[data$group + 1], 3)
data$y2 <- round(0.4 * data$y + rnorm(n), 3)
data$pair <- as.integer(data$group > 0)
write.table(data, "participants.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
data$first <- 1 - data$pair

make_row <- function(name, estimate, statistic, df2, p) {
  data.frame(name, estimate = unname(estimate), statistic = unname(statistic), df2 = unname(df2), p = unname(p))
}
make_t_row <- function(name, estimate, se, df) make_row(name, estimate, estimate / se, df, 2 * pt(-abs(estimate / se), df))
test_slope <- function(name, formula, tested, strata) {
  x <- model.matrix(formula, data)
  leverage <- hat(x, intercept = FALSE) - hat(x[, -tested, drop = FALSE], intercept = FALSE)
  data$w <- 1 / (1 + leverage / ave(leverage, strata) / 4)
  fit <- lm(formula, data, weights = w)
  b <- coef(fit)[tested]
  v <- sandwich::vcovHC(fit, "HC2")[tested, tested, drop = FALSE]
  # Each group's part of that covariance, and its degrees of freedom from the full residual-forming matrix.
  weighted <- x * sqrt(data$w)
  rows <- solve(crossprod(weighted), t(weighted))[tested, , drop = FALSE]
  m <- diag(n) - weighted %*% solve(crossprod(weighted), t(weighted))
  partial <- colSums(rows * solve(tcrossprod(rows), rows))
  dispersion <- max(rowSums(sapply(split(1:n, strata), function(i) {
    lambda <- eigen(m[, i] %*% diag(partial[i] / diag(m)[i]) %*% m[i, ], symmetric = TRUE)$values
    df <- min(sum(diag(m)[i]), 1.25 * sum(lambda)^2 / sum(lambda^2))
    part <- solve(v, rows[, i, drop = FALSE] %*% (t(rows)[i, ] * weighted.residuals(fit)[i]^2 / diag(m)[i]))
    expected <- solve(tcrossprod(rows), tcrossprod(rows[, i, drop = FALSE]))
    sapply(list(part, expected), function(a) (sum(diag(a %*% a)) + sum(diag(a))^2) / (2 * df))
  })))
  if (length(tested) == 1) return(make_t_row(name, b, sqrt(drop(v)), 1 / dispersion))
  f <- drop(b %*% solve(v, b)) / (2 + dispersion / 2)
  make_row(name, NA, f, 8 / (3 * dispersion), pf(f, 2, 8 / (3 * dispersion), lower.tail = FALSE))
}
fit_mixed <- function(formula, rows = data) {
  metafor::rma(formula, vi = variance, data = rows, test = "knha", control = list(threshold = 1e-12, maxiter = 1e4))
}
test_mixed <- function(name, formula) {
  fit <- fit_mixed(formula)
  make_t_row(name, tail(fit$beta, 1), tail(fit$se, 1), tail(fit$ddf, 1))
}
test_mixed_groups <- function() {
  a <- fit_mixed(y ~ 1, data[data$pair == 0, ])
  b <- fit_mixed(y ~ 1, data[data$pair == 1, ])
  v <- c(a$se, b$se)^2
  make_t_row("mixed_groups", a$beta - b$beta, sqrt(sum(v)), sum(v)^2 / sum(v^2 / c(a$ddf, b$ddf)))
}
# Krishnamoorthy and Yu (2004).
test_joint_groups <- function() {
  parts <- split(data[c("y", "y2")], data$pair)
  v <- lapply(parts, function(part) cov(part) / nrow(part))
  inverse <- solve(v[[1]] + v[[2]])
  difference <- colMeans(parts[[1]]) - colMeans(parts[[2]])
  traces <- sapply(v, function(part) sum(diag(part %*% inverse %*% part %*% inverse)) + sum(diag(part %*% inverse))^2)
  df <- 6 / sum(traces / (sapply(parts, nrow) - 1))
  f <- drop(difference %*% inverse %*% difference) * (df - 1) / (2 * df)
  make_row("joint_groups", NA, f, df - 1, pf(f, 2, df - 1, lower.tail = FALSE))
}

one <- t.test(data$y)
two <- t.test(y ~ pair, data)
three <- oneway.test(y ~ group, data)
classical <- coef(summary(lm(y ~ age + score, data)))["score", ]
expected <- rbind(
  make_row("mean", one$estimate, one$statistic, one$parameter, one$p.value),
  make_row("two_groups", -diff(two$estimate), two$statistic, two$parameter, two$p.value),
  make_row("three_groups", NA, three$statistic, three$parameter[2], three$p.value),
  make_row("classical_slope", classical[1], classical[3], n - 3, classical[4]),
  test_slope("slope", y ~ age + score, 3, rep(1, n)),
  test_slope("two_slopes", y ~ first * score, 4, data$pair),
  test_slope("three_slopes", y ~ factor(group) * score, 5:6, data$group),
  test_joint_groups(),
  test_mixed("mixed_mean", y ~ 1),
  test_mixed("mixed_slope", y ~ age + score),
  test_mixed("mixed_pooled_groups", y ~ first),
  test_mixed_groups())
write.table(expected, "expected.tsv", sep = "\t", quote = FALSE, row.names = FALSE, na = "n/a")
