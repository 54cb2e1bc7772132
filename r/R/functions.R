# One function for each thing that the library computes.

run <- function(command, name, predictions, y, given, stored = NULL) {
  if (is.null(y) && !is_fit(predictions)) refuse("the outcomes are missing")
  native(command, name, list(as_model(predictions, y, given)), stored)
}

report <- function(predictions, y = newdata, ..., newdata = NULL) {
  if (!is.null(newdata) && !(is_fit(predictions) && missing(y))) refuse("`newdata` goes with a fit, instead of `y`")
  result(run("report", "", predictions, y, list(...)), "report")
}

estimate <- function(predictions, y, name, ...) result(run("estimate", name, predictions, y, list(...)), "estimate")

test <- function(predictions, y, name = "exact", ...) result(run("test", name, predictions, y, list(...)), "test")

diagram <- function(predictions, y, ...) result(run("diagram", "", predictions, y, list(...)), "diagram")

# As mean does, a single number is NA if any value is.
single <- function(name) {
  function(predictions, y, ..., na.rm = FALSE) { # nolint: object_name_linter.
    given <- list(...)
    if (!is.null(given[["by"]])) refuse("a single number takes no `by`; estimate has the groups")
    held <- held_out(predictions, y, given)
    columns <- c(list(held$y), given[c("sample_weights", "event", "entry")])
    needed <- c(as_predictions(held$x)$parameters, plain(columns))
    has_gaps <- any(vapply(needed, anyNA, TRUE))
    if (has_gaps && !na.rm && !isTRUE(given[["skip_missing_members"]])) return(NA_real_)
    result(run("value", name, held$x, held$y, list(..., na.rm = na.rm)), "estimate")$value
  }
}

ece <- single("ece")
mce <- single("mce")
skce <- single("skce")
brier <- single("brier")
log_loss <- single("log-loss")
crps <- single("crps")

recalibrate <- function(predictions, y, method = NULL, ...) {
  result(run("recalibrate", "", predictions, y, list(method = method, ...)), "map")
}

# Rows with a missing value come back as NA, as from any predict method.
predict.calibrant_map <- function(object, newdata, ...) {
  given <- as_predictions(newdata)
  model <- as_model(given, NULL, list(..., na.rm = TRUE))
  reply <- withCallingHandlers(
    native("apply", models = list(model), stored = attr(object, "more")),
    calibrant_warning = function(w) if (any(vapply(given$parameters, anyNA, TRUE))) invokeRestart("muffleWarning")
  )
  rows <- match(seq_len(max(vapply(given$parameters, NROW, 1L))), unlist(reply$fields$rows) + 1)
  shaped <- function(values, axes) {
    values <- matrix(values, nrow = length(reply$fields$rows), byrow = TRUE)[rows, , drop = FALSE]
    axes <- unlist(axes)
    if (ncol(values) == 1) return(values[, 1])
    # The library's last axis varies fastest, and R's first.
    aperm(array(t(values), c(rev(axes), length(rows))))
  }
  parameters <- Map(shaped, reply$arrays, reply$fields$axes)
  names(parameters) <- gsub("-", "_", unlist(reply$fields$names))
  if (given$family == "categorical" && !is.null(parameters$probs)) {
    first <- given$parameters[[1]]
    dimnames(parameters$probs) <- if (is.data.frame(first)) list(NULL, names(first)) else dimnames(first)
  }
  if (!inherits(newdata, "calibrant_predictions") && !is.null(parameters$probs)) return(parameters$probs)
  is_long <- !is.null(given$extras$long)
  layout <- if (is_long) given$extras[c("long", "key")] else list(levels = unlist(reply$fields$levels))
  kept <- given$extras[names(given$extras) %in% c("positive", "times")]
  do.call(predictions, c(reply$fields$family, parameters, layout, kept))
}

# With three arguments, the first has all models: as a named list, or one below the other.
compare <- function(first, second, y, score, ...) {
  if (!missing(second) && !missing(y) && !missing(score)) {
    both <- lapply(list(first, second), as_model, y, list(...))
    return(result(native("compare", score, both), "comparison"))
  }
  if (missing(score)) score <- y
  if (!missing(second)) y <- second
  is_listed <- is.list(first) && !is.object(first)
  if (is_listed == !is.null(list(...)[["model"]]) || is_listed && is.null(names(first))) {
    refuse("give two models, a named list of models, or one long table with `model` and `key`")
  }
  if (!is_listed) first <- list(models = first)
  named <- function(name, x) c(as_model(x, y, list(...)), name = enc2utf8(name))
  result(native("rank", score, unname(Map(named, names(first), first))), "ranking")
}

monitor <- function(predictions, y, state = NULL, ...) {
  if (!is.null(state) && !inherits(state, "calibrant_monitor")) refuse("state must be what monitor returned")
  result(run("monitor", "", predictions, y, list(...), attr(state, "more")), "monitor")
}
