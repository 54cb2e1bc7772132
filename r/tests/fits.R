library(calibrant)

same <- function(a, b) stopifnot(isTRUE(all.equal(a, b, check.attributes = FALSE)))
refused <- function(call, cause) stopifnot(grepl(cause, tryCatch(call, calibrant_error = conditionMessage)))
warned <- function(call, cause) stopifnot(grepl(cause, tryCatch(call, calibrant_warning = conditionMessage)))

set.seed(1)
cases <- function(n) {
  x <- rnorm(n)
  size <- sample(2:9, n, replace = TRUE)
  site <- sample(c("north", "south"), n, replace = TRUE)
  event <- rweibull(n, ifelse(site == "north", 1, 2), exp(-x / 2))
  leaves <- runif(n, 0, 3)
  data.frame(
    x, size, site, sick = factor(ifelse(runif(n) < plogis(x), "yes", "no")), hits = rbinom(n, size, plogis(x)),
    count = rnbinom(n, 3, mu = size * exp(x / 2)), amount = rgamma(n, size, size / exp(x / 2)),
    time = pmin(event, leaves), status = event <= leaves
  )
}
train <- cases(800)
new <- cases(200)
mean_of <- function(fit) predict(fit, new, type = "response")

# A glm's log loss is that of R's own densities.
logistic <- glm(sick ~ x, binomial, train)
same(to_json(report(logistic, new)), to_json(report(mean_of(logistic), new$sick == "yes")))
same(report(logistic, newdata = new), report(logistic, new))
same(log_loss(logistic, transform(new, sick = factor(sick, c("yes", "no")))), log_loss(logistic, new))
same(predictions(logistic, new["x"])$parameters$probs, mean_of(logistic))
counted <- glm(cbind(hits, size - hits) ~ x, binomial("probit"), train)
for (fit in list(counted, glm(hits / size ~ x, binomial, train, weights = size))) {
  same(log_loss(fit, new), -mean(dbinom(new$hits, new$size, mean_of(fit), log = TRUE)))
}
fit <- glm(count ~ x, poisson, train, offset = log(size))
same(log_loss(fit, new), -mean(dpois(new$count, new$size * exp(coef(fit)[1] + coef(fit)[2] * new$x), log = TRUE)))
fit <- glm(log(amount) ~ x, gaussian, train, weights = size)
same(log_loss(fit, new), -mean(dnorm(log(new$amount), mean_of(fit), sigma(fit) / sqrt(new$size), log = TRUE)))
fit <- glm(amount ~ x, Gamma("log"), train, weights = size)
shape <- new$size / summary(fit)$dispersion
same(log_loss(fit, new), -mean(dgamma(new$amount, shape, shape / mean_of(fit), log = TRUE)))
if (requireNamespace("MASS")) {
  fit <- MASS::glm.nb(count ~ x + offset(log(size)), train)
  same(log_loss(fit, new), -mean(dnbinom(new$count, fit$theta, mu = mean_of(fit), log = TRUE)))
}
same(as.data.frame(compare(list(none = update(logistic, ~1), x = logistic), new, "brier"))$name, c("x", "none"))

# What cannot be honoured says why.
gap <- transform(new, x = replace(x, 3, NA))
refused(report(logistic, gap), "row 3")
refused(report(logistic), "data frame of held-out")
refused(report(logistic, new$sick), "data frame of held-out")
refused(report(mean_of(logistic), newdata = new), "goes with a fit")
refused(report(logistic, transform(new, sick = "maybe")), "but not maybe")
refused(report(glm(sick ~ site, binomial, train), transform(new, site = "west")), "west")
refused(report(glm(count ~ x, quasipoisson, train), new), "quasipoisson")
refused(report(lm(amount ~ x, train), new), "only a glm or a coxph")
sick <- train$sick
refused(report(logistic, cases(800)["x"]), "lacks sick")
warned(brier(logistic, train), "held out")
warned(brier(glm(sick ~ x, binomial, train, weights = size), new), "sample_weights")

if (requireNamespace("survival")) {
  library(survival)
  for (terms in c(~x, ~ x + strata(site), ~ x * strata(site), ~ x + offset(size / 9), ~ pspline(x))) {
    cox <- coxph(update(Surv(time, status) ~ 1, terms), train)
    curves <- predictions(cox, new, horizon = 1)
    times <- curves$extras$times
    for (row in 1:4) same(curves$parameters$survival[row, ], summary(survfit(cox, new[row, ]), times)$surv)
    # No stretch is without a chance of the event.
    stopifnot(1 %in% times, length(times) > 10, diff(t(curves$parameters$survival)) < 0)
  }
  cox <- coxph(Surv(time, status) ~ x + strata(site), train)
  risk <- 1 - summary(survfit(cox, new), 1)$surv
  same(brier(cox, new, horizon = 1), brier(risk, Surv(new$time, new$status), horizon = 1))
  stopifnot(report(cox, new)$p_value > 0.01, report(cox, transform(new, time = time / 2))$p_value < 0.01)
  pooled <- coxph(Surv(time, status) ~ x, train)
  refused(compare(cox, pooled, new, "log_loss"), "different times")
  gap_at_1 <- brier(cox, new, horizon = 1) - brier(pooled, new, horizon = 1)
  same(compare(cox, pooled, new, "brier", horizon = 1)$difference, gap_at_1)
  refused(report(cox, gap), "row 3")
  same(suppressWarnings(report(cox, gap, na.rm = TRUE))$n, 199)
  refused(report(cox, new, horizon = 10), "follow-up ends")
  refused(report(coxph(Surv(time, status) ~ tt(x), train[1:50, ], tt = function(x, t, ...) x * t), new), "tt")
}
