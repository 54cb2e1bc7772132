# From what users hold to the columns and options that the library takes.

predictions <- function(family, ...) {
  if (is_fit(family)) return(fit_predictions(family, ...))
  given <- plain(Filter(Negate(is.null), list(...)))
  if (length(given) == 0 || is.null(names(given)) || !all(nzchar(names(given)))) {
    refuse("name each parameter, as in predictions(\"normal\", mean = m, sd = s)")
  }
  is_extra <- names(given) %in% c("levels", "times", "long", "key", "positive", "top_labels")
  parts <- list(family = gsub("_", "-", family), parameters = given[!is_extra], extras = given[is_extra])
  structure(parts, class = "calibrant_predictions")
}

print.calibrant_predictions <- function(x, ...) {
  rows <- max(vapply(x$parameters, NROW, 1L))
  cat("<", rows, " ", x$family, " predictions: ", toString(names(x$parameters)), ">\n", sep = "")
  invisible(x)
}

# As tidymodels gives them: a column for each class, or a survival curve in each cell.
from_tidymodels <- function(table) {
  if (is.list(table[[".pred"]])) {
    times <- table$.pred[[1]]$.eval_time
    is_alike <- vapply(table$.pred, function(curve) identical(curve$.eval_time, times), TRUE)
    if (is.null(times) || !all(is_alike)) refuse("the curves in .pred must all have the same .eval_time")
    survival <- do.call(rbind, lapply(table$.pred, `[[`, ".pred_survival"))
    return(predictions("survival-curve", survival = survival, times = times))
  }
  table <- as.data.frame(table)[startsWith(names(table), ".pred_") & names(table) != ".pred_class"]
  if (ncol(table) == 0) refuse("there are no probabilities among the .pred columns; predict with type = \"prob\"")
  names(table) <- substring(names(table), 7)
  if (ncol(table) == 1) predictions("bernoulli", probs = table[[1]], positive = names(table)) else as_predictions(table)
}

as_predictions <- function(x) {
  if (inherits(x, "calibrant_predictions")) return(x)
  if (is.data.frame(x) && any(startsWith(names(x), ".pred"))) return(from_tidymodels(x))
  if (is.factor(x) || is.character(x)) refuse("the predictions come first, as probabilities, and the outcomes second")
  if (is_fit(x)) refuse("give the fit's predictions, as predictions(fit, newdata)")
  if (is.list(x) && !is.null(x[["call"]])) {
    refuse(paste("only a glm or a coxph fit is taken as it is; for this", class(x)[1], "use predictions(family, ...)"))
  }
  predictions(if (NCOL(x) > 1) "categorical" else "bernoulli", probs = x)
}

# Durations that are compared with the outcomes take their unit.
in_units_of <- function(x, y) {
  if (is.data.frame(x)) x[] <- lapply(x, in_units_of, y)
  if (inherits(x, "difftime") && inherits(y, "difftime")) units(x) <- units(y)
  x
}

spelled <- function(given) {
  words <- Map(function(name, value) {
    if (is.logical(value)) value <- tolower(value)
    paste(as_text(value, is_shown = TRUE), collapse = switch(name, lens = "|", ignore_label = "\n", ","))
  }, names(given), given)
  stats::setNames(words, gsub("_", "-", sub("^na.rm$", "drop_missing", as.character(names(given)))))
}

# The events and entry times of a Surv object. In its multi-state forms, `cause` names a state.
with_follow_up <- function(y, given) {
  type <- attr(y, "type")
  if (!type %in% c("right", "counting", "mright", "mcounting")) {
    refuse("times that are left-censored or interval-censored are not supported")
  }
  own <- intersect(c("event", "censored", if (ncol(y) == 3) "entry"), names(given))
  if (length(own) > 0) refuse(paste0("the Surv object already says what `", own[1], "` would"))
  given$event <- unclass(y)[, "status"]
  if (ncol(y) == 3) given$entry <- unclass(y)[, "start"]
  states <- attr(y, "states")
  if (length(states) == 0 || length(states) == 1 && is.null(given[["cause"]])) return(given)
  cause <- match(as.character(given[["cause"]]), states)
  if (length(cause) != 1 || is.na(cause)) {
    refuse(paste("for competing risks, `cause` must name the predicted state, one of", toString(states)))
  }
  utils::modifyList(given, list(cause = cause, censored = 0))
}

# No two models would share a task whose key names the model.
without_model <- function(key, model) if (is.list(key)) Filter(function(part) !identical(part, model), key) else key

class_order <- function(y) if (is.ordered(y)) list(labelled("order", "order", levels(y)))

as_model <- function(x, y, given) {
  if (length(given) > 0 && (is.null(names(given)) || !all(nzchar(names(given))))) refuse("name each further argument")
  held <- held_out(x, y, given)
  model <- as_predictions(held$x)
  y <- held$y
  given <- Filter(Negate(is.null), utils::modifyList(model$extras, plain(given)))
  order <- class_order(y)
  y <- plain(y)
  if (inherits(y, "Surv")) {
    given <- with_follow_up(y, given)
    y <- unclass(y)[, ncol(y) - 1]
  }
  if (is.data.frame(y) && ncol(y) == 1) y <- y[[1]]
  model$parameters <- lapply(model$parameters, in_units_of, y)
  for (name in intersect(c("horizon", "times", "entry"), names(given))) given[[name]] <- in_units_of(given[[name]], y)
  top <- given$top_labels
  given$top_labels <- NULL
  texts <- list(top_labels = top, sequences = if (model$family == "sequences") model$parameters$members)
  texts <- Filter(Negate(is.null), texts)
  if (!is.null(texts$sequences)) model$parameters$members <- NULL
  settled <- list(model = model, y = if (length(texts) > 0) as_text(y), given = given)
  if (length(texts) == 0) settled <- with_classes(model, y, given)
  y <- settled$y
  rows <- if (is.null(y)) max(vapply(model$parameters, NROW, 1L)) else NROW(y)
  parameter <- function(name, x) numbers("parameter", gsub("_", "-", name), x, rows)
  columns <- unname(Map(parameter, names(model$parameters), settled$model$parameters))
  if (!is.null(y)) {
    columns <- c(columns, list(if (is.factor(y) || is.character(y)) labelled("y", "y", y) else numbers("y", "y", y)))
  }
  for (role in names(texts)) {
    cells <- labelled(role, role, as.vector(t(as.matrix(texts[[role]]))))
    columns <- c(columns, list(utils::modifyList(cells, list(axes = I(NCOL(texts[[role]]))))))
  }
  roles <- c("sample_weights", "cluster", "time", "id", "by", "features", "event", "entry", "long", "key", "model")
  given$key <- without_model(given[["key"]], given[["model"]])
  for (role in intersect(roles, names(given))) columns <- c(columns, beside(role, given[[role]]))
  options <- spelled(settled$given[!names(settled$given) %in% roles])
  list(family = model$family, columns = c(columns, order), options = options)
}
