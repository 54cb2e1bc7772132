# A fitted model and held-out rows, as predictions and outcomes.

# A Cox model's baseline is a step function, so a stretch without an event of the fit would have probability 0. With
# this many events in each, its hazard there is known to about a third.
fewest_events <- 10
# More points on a curve cost memory, and show little more.
most_stretches <- 50

is_fit <- function(x) inherits(x, c("glm", "coxph"))

# R's own errors, such as that for a new level of a factor, keep their text.
from_newdata <- function(code) {
  tryCatch(code, error = function(e) refuse(paste("the fit cannot be applied to newdata:", conditionMessage(e))))
}

evaluated <- function(expression, fit, newdata) from_newdata(eval(expression, newdata, environment(stats::terms(fit))))

# R would take a column that newdata lacks from where the model was fitted. Only constants may come from there.
need_columns <- function(expression, fit, newdata) {
  is_constant <- function(name) {
    value <- get0(name, environment(stats::terms(fit)))
    !is.null(value) && !is.function(value) && NROW(value) < length(fit$linear.predictors)
  }
  absent <- Filter(Negate(is_constant), setdiff(all.vars(expression), names(newdata)))
  if (length(absent) > 0) refuse(paste("newdata lacks", toString(absent), "of the fit"))
}

response <- function(fit, newdata) {
  need_columns(stats::terms(fit)[[2]], fit, newdata)
  evaluated(stats::terms(fit)[[2]], fit, newdata)
}

prior_weights <- function(fit, newdata) {
  if (is.null(fit$call$weights)) return(1)
  need_columns(fit$call$weights, fit, newdata)
  evaluated(fit$call$weights, fit, newdata)
}

is_two_columns <- function(fit) identical(attr(stats::terms(fit), "dataClasses")[[1]], "nmatrix.2")

has_trials <- function(fit) {
  is_binomial <- isTRUE(fit$family$family %in% c("binomial", "quasibinomial"))
  is_binomial && (is_two_columns(fit) || !is.null(fit$call$weights) && any(fit$y > 0 & fit$y < 1))
}

# Whether the fit's weights are part of each row's distribution, as its trials or its precision.
uses_weights <- function(fit) {
  has_trials(fit) && !is_two_columns(fit) || isTRUE(fit$family$family %in% c("gaussian", "Gamma"))
}

trials <- function(fit, newdata) {
  if (is_two_columns(fit)) rowSums(response(fit, newdata)) else prior_weights(fit, newdata)
}

glm_predictions <- function(fit, newdata) {
  family <- if (inherits(fit, "negbin")) "negbin" else toString(fit$family$family)
  mean <- as.double(from_newdata(stats::predict(fit, newdata, type = "response")))
  dispersion <- function() summary(fit)$dispersion / prior_weights(fit, newdata)
  if (family %in% c("binomial", "quasibinomial") && !has_trials(fit)) return(predictions("bernoulli", probs = mean))
  switch(family,
    binomial = predictions("binomial", trials = trials(fit, newdata), probs = mean),
    poisson = predictions("poisson", mean = mean),
    negbin = predictions("negative-binomial", mean = mean, size = fit$theta),
    gaussian = predictions("normal", mean = mean, sd = sqrt(dispersion())),
    Gamma = predictions("gamma", shape = 1 / dispersion(), scale = mean * dispersion()),
    refuse(sprintf("the glm's family %s gives no known distribution; use predictions(family, ...)", family))
  )
}

# Of a factor, all but the first level that the fit saw are the event, however newdata orders them.
glm_outcomes <- function(fit, newdata) {
  y <- response(fit, newdata)
  if (is_two_columns(fit)) return(y[, 1])
  # A share times its trials is whole only up to rounding.
  if (has_trials(fit)) return(round(y * trials(fit, newdata), 6))
  if (!attr(stats::terms(fit), "dataClasses")[[1]] %in% c("factor", "ordered")) return(as.vector(plain(y)))
  known <- levels(stats::model.response(from_newdata(stats::model.frame(fit))))
  unknown <- setdiff(as.character(y), c(known, NA))
  if (length(unknown) > 0) refuse(paste0("the fit knows the outcomes ", toString(known), ", but not ", unknown[1]))
  as.character(y) != known[1]
}

# Times after `from` and up to `to`, between which each stratum had enough events.
stretch_ends <- function(events, from, to) {
  next_end <- function(times) times[times > from][max(fewest_events, ceiling(length(times) / most_stretches))]
  ends <- numeric()
  repeat {
    from <- max(vapply(events, next_end, 1))
    if (is.na(from) || from > to) return(ends)
    ends <- c(ends, from)
  }
}

curve_times <- function(curves, horizon) {
  events <- lapply(curves, function(curve) rep(curve$time, ifelse(curve$n.event > 0, pmax(round(curve$n.event), 1), 0)))
  if (is.null(horizon)) {
    times <- stretch_ends(events, 0, Inf)
    if (length(times) == 0) refuse(paste("the fit has under", fewest_events, "events in a stratum; give a `horizon`"))
    return(times)
  }
  if (!is.numeric(horizon) || !isTRUE(horizon > 0)) refuse("`horizon` must be one positive number")
  last <- min(vapply(curves, function(curve) max(curve$time), 1))
  if (horizon > last) refuse(paste("the fit's follow-up ends at", format(last), "and so before the `horizon`"))
  c(utils::head(stretch_ends(events, 0, horizon), -1), horizon, stretch_ends(events, horizon, Inf))
}

strata_of <- function(fit, newdata) {
  columns <- survival::untangle.specials(stats::terms(fit), "strata")$vars
  if (length(columns) == 0) return(rep(1, nrow(newdata)))
  interaction(lapply(columns, function(text) evaluated(str2lang(text), fit, newdata)), drop = TRUE)
}

# survfit would hold every time of the fit for every row. So one row of each stratum gets its curve, and the others'
# follow from their hazard ratios to that one.
cox_predictions <- function(fit, newdata, horizon) {
  if (!requireNamespace("survival", quietly = TRUE)) refuse("a coxph fit needs the package survival")
  has_tt <- !is.null(attr(stats::terms(fit), "specials")$tt)
  if (inherits(fit, c("coxphms", "clogit")) || has_tt || !is.null(fit$frail)) {
    refuse("a coxph fit with several states, matched sets, tt or frailty is not taken; use predictions(family, ...)")
  }
  score <- from_newdata(stats::predict(fit, newdata, type = "lp", reference = "sample", na.action = stats::na.pass))
  strata <- split(which(!is.na(score)), strata_of(fit, newdata)[!is.na(score)], drop = TRUE)
  if (length(strata) == 0) refuse("every row of newdata has a missing value")
  typical <- lapply(strata, function(rows) rows[order(score[rows])[ceiling(length(rows) / 2)]])
  curve_of <- function(row) from_newdata(survival::survfit(fit, newdata[row, , drop = FALSE], se.fit = FALSE))
  curves <- lapply(typical, curve_of)
  times <- curve_times(curves, horizon)
  survival <- matrix(NA_real_, nrow(newdata), length(times))
  for (k in seq_along(strata)) {
    hazard <- c(0, curves[[k]]$cumhaz)[findInterval(times, curves[[k]]$time) + 1]
    survival[strata[[k]], ] <- exp(-outer(exp(score[strata[[k]]] - score[typical[[k]]]), hazard))
  }
  predictions("survival-curve", survival = survival, times = times)
}

fit_predictions <- function(fit, newdata = NULL, horizon = NULL) {
  if (!is.data.frame(newdata) || nrow(newdata) == 0) refuse("after a fit comes a data frame of held-out rows")
  need_columns(call("list", stats::terms(fit)[[3]], fit$call$offset), fit, newdata)
  if (inherits(fit, "coxph")) return(cox_predictions(fit, newdata, horizon))
  if (!is.null(horizon)) refuse("a glm takes no `horizon`")
  glm_predictions(fit, newdata)
}

# Anything but a fit stays as it is.
held_out <- function(x, y, given) {
  if (!is_fit(x)) return(list(x = x, y = y))
  predicted <- fit_predictions(x, y, given[["horizon"]])
  outcomes <- if (inherits(x, "coxph")) response(x, y) else glm_outcomes(x, y)
  as_fitted <- if (has_trials(x)) outcomes / trials(x, y) else outcomes
  if (isTRUE(all.equal(as.double(as_fitted), as.double(x$y)))) {
    caution("newdata has the very outcomes that the model was fitted to; they must be held out")
  }
  if (!is.null(x$call$weights) && !uses_weights(x) && is.null(given[["sample_weights"]])) {
    caution("the fit has weights, but the rows of newdata count alike; give `sample_weights` if they should not")
  }
  list(x = predicted, y = outcomes)
}
