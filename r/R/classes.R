# Which class an outcome means, by R's conventions.

# The names without the prefix and the suffix that all share, but for digits at their inner ends.
stems <- function(names) {
  shared <- function(cut) {
    size <- 0
    while (size < min(nchar(names)) && length(unique(cut(size + 1))) == 1) size <- size + 1
    cut(size)[1]
  }
  if (length(names) < 2 || anyNA(names)) return(names)
  prefix <- sub("[0-9]+$", "", shared(function(size) substring(names, 1, size)))
  suffix <- sub("^[0-9]+", "", shared(function(size) substring(names, nchar(names) - size + 1)))
  substring(names, nchar(prefix) + 1, nchar(names) - nchar(suffix))
}

as_numeral <- function(x) if (is.numeric(x)) as.double(x) else suppressWarnings(as.numeric(as.character(x)))

# Whether the label is the name, or words of it.
is_named_after <- function(names, label) {
  words <- function(text) paste0("_", gsub("[^[:alnum:]]", "_", tolower(text)), "_")
  grepl(words(label), words(names), fixed = TRUE)
}

# A factor's second level is the event, as in glm, unless the column's name says otherwise.
event_level <- function(name, levels) {
  if (length(name) == 1 && name %in% levels) return(name)
  if (length(name) == 1 && is_named_after(name, levels[1]) && !is_named_after(name, levels[2])) {
    refuse(sprintf(
      "the column %s is named after the first level, but the second is the event; give positive = \"%s\" or \"%s\"",
      name, levels[1], levels[2]
    ))
  }
  levels[2]
}

# Numbers count from 1, unless they are those in the columns' names.
are_positions <- function(y, names, ignored) {
  labels <- unique(if (is.factor(y)) levels(y) else y[!is.na(y)])
  labels <- labels[!as_text(labels) %in% as_text(ignored)]
  values <- as_numeral(labels)
  numbered <- as_numeral(stems(names))
  # Text, and a factor that has a level 0, are left to the library's rules.
  if (!is.numeric(y) && (anyNA(values) || 0 %in% values)) return(FALSE)
  if (is.numeric(y) && identical(numbered, as.double(seq_along(names)))) return(TRUE)
  if (all(values %in% numbered) || all(labels %in% names)) return(FALSE)
  if (!anyNA(numbered) && is.unsorted(numbered)) {
    refuse(paste0("the columns are numbered in another order (", toString(names, 60), "), but not as the outcomes are"))
  }
  TRUE
}

# haven's value labels stand for the codes if the columns, or the positive class, are named after them.
with_value_labels <- function(y, names, given) {
  labels <- names(attr(y, "labels", exact = TRUE))
  is_used <- function(label) {
    label %in% given[["positive"]] || tolower(label) %in% tolower(stems(names)) || any(is_named_after(names, label))
  }
  if (!any(vapply(labels, is_used, TRUE))) return(y)
  replace(value_labels(y), y %in% given[["ignore_label"]], as_text(y[y %in% given[["ignore_label"]]]))
}

counts_from_one <- function(y, probs, given) {
  is_one_hot <- identical(dim(y), dim(probs)) || is.list(y) || is.logical(y)
  names <- if (length(dim(probs)) == 2) as.character(colnames(probs)) else character()
  !is_one_hot && is.null(given[["first_label"]]) && are_positions(y, names, given[["ignore_label"]])
}

# A factor's levels name unnamed columns.
with_classes <- function(model, y, given) {
  first <- model$parameters[[1]]
  if (model$family %in% c("bernoulli", "categorical") && !is.null(y) && is.null(given[["event"]])) {
    y <- with_value_labels(y, if (model$family == "categorical") colnames(first), given)
    if (inherits(y, "integer64")) y <- as.character(y)
  }
  if (model$family == "bernoulli" && nlevels(y) == 2 && is.null(given[["positive"]])) {
    given$positive <- event_level(colnames(first), levels(y))
  }
  if (model$family == "categorical" && !is.null(y) && is.null(given[["long"]])) {
    if (is.null(colnames(first)) && NCOL(first) == nlevels(y)) colnames(first) <- levels(y)
    if (counts_from_one(y, first, given)) given$first_label <- 1
  }
  model$parameters[[1]] <- first
  list(model = model, y = y, given = given)
}
