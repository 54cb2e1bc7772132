# Columns as other packages hold them, as the numbers and labels that the library takes.

# Doubles hold every whole number below this.
exact_limit <- 2^53

# Its bits look like tiny doubles, and readRDS does not load the package that reads them.
from_integer64 <- function(x) {
  if (!requireNamespace("bit64", quietly = TRUE)) refuse("integer64 columns need the package bit64")
  values <- suppressWarnings(as.double(x))
  if (is.null(dim(x)) && any(abs(values) >= exact_limit, na.rm = TRUE)) return(x)
  structure(values, dim = dim(x), dimnames = dimnames(x))
}

# haven's codes, with their labels, and NA for those that were declared missing.
from_haven <- function(x) {
  codes <- as.vector(unclass(x))
  range <- attr(x, "na_range")
  codes[codes %in% attr(x, "na_values")] <- NA
  if (!is.null(range)) codes[which(codes >= range[1] & codes <= range[2])] <- NA
  structure(codes, labels = attr(x, "labels", exact = TRUE))
}

plain <- function(x) {
  if (inherits(x, "POSIXlt")) return(as.POSIXct(x))
  if (inherits(x, "integer64")) return(from_integer64(x))
  if (inherits(x, "haven_labelled")) return(from_haven(x))
  if (is.data.frame(x)) x <- as.data.frame(x)
  if (is.data.frame(x) || (is.list(x) && !is.object(x))) x[] <- lapply(x, plain)
  x
}

# Each code's label, or the code itself where it has none of its own.
value_labels <- function(x) {
  labels <- attr(x, "labels", exact = TRUE)
  if (is.null(names(labels))) return(x)
  labels <- labels[!is.na(labels) & !names(labels) %in% names(labels)[duplicated(names(labels))]]
  ifelse(x %in% labels, names(labels)[match(x, labels)], as_text(as.vector(x)))
}

# Text that reads back as the same number, in 15 digits if those do.
digits <- function(x) {
  x <- as.double(x) + 0 # Zero has two signs.
  text <- sprintf("%.15g", x)
  is_whole <- is.finite(x) & x == round(x)
  text[is_whole] <- sprintf("%.0f", x[is_whole])
  rest <- which(is.finite(x) & !is_whole)
  # R's own reader can be off in the last digit.
  read <- unlist(parse_json(paste0("[", paste(text[rest], collapse = ","), "]")))
  inexact <- rest[read != x[rest]]
  text[inexact] <- sprintf("%.17g", x[inexact])
  text
}

# format cuts the fraction of a second off where it should round it.
instants <- function(x, zone) {
  seconds <- as.double(x)
  whole <- floor(seconds)
  part <- pmin(seconds - whole, 1 - 1e-9)
  fraction <- ifelse(whole + round(part, 6) == seconds, sprintf("%.6f", part), sprintf("%.9f", part))
  clock <- function(layout) format(.POSIXct(whole, zone), layout)
  offset <- sub("+00:00", "Z", sub("(..)$", ":\\1", clock("%z")), fixed = TRUE)
  paste0(clock("%Y-%m-%dT%H:%M:%S"), sub("\\.?0*$", "", substring(fraction, 2)), offset)
}

# Equal values are spelt alike in every call, but those that are shown keep their zone and unit.
as_text <- function(x, is_shown = FALSE) {
  if (inherits(x, "Date") && any(unclass(x) %% 1 != 0, na.rm = TRUE)) x <- .POSIXct(unclass(x) * 86400, "UTC")
  if (inherits(x, "difftime")) x <- as.double(x, units = if (is_shown) units(x) else "secs")
  text <- if (inherits(x, "POSIXct")) {
    instants(x, if (is_shown) attr(x, "tzone")[1] else "UTC")
  } else if (is.double(x) && all(oldClass(x) == "AsIs")) {
    digits(x)
  } else {
    as.character(x)
  }
  replace(text, is.na(x), NA)
}

column <- function(role, name, values = NULL, axes = integer(), names = character(), labels = character()) {
  list(role = role, name = name, values = values, axes = I(axes), names = I(enc2utf8(names)), labels = I(labels))
}

# The library reads row after row, and R stores column after column.
numbers <- function(role, name, x, rows = NROW(x)) {
  as_number <- function(part) {
    if (inherits(part, c("integer64", "difftime")) && is.null(dim(part))) as.double(part) else part
  }
  if (is.data.frame(x)) {
    if (length(unique(lapply(x, attr, "units"))) > 1) refuse(paste("the columns of", name, "have different units"))
    x[] <- lapply(x, as_number)
    if (all(vapply(x, function(part) is.numeric(part) || is.logical(part), TRUE))) x <- as.matrix(x)
  }
  x <- if (inherits(x, "difftime")) unclass(x) else as_number(x)
  if (!is.numeric(x) && !is.logical(x)) refuse(paste(name, "must be numbers"))
  if (length(dim(x)) < 2) return(column(role, name, as.double(if (length(x) == 1) rep(x, rows) else x)))
  names <- if (length(dim(x)) == 2) as.character(colnames(x)) else character()
  column(role, name, as.double(aperm(x)), dim(x)[-1], names)
}

labelled <- function(role, name, x) {
  if (NCOL(x) != 1) refuse(paste(name, "must have one value for each row"))
  if (is.data.frame(x)) x <- x[[1]]
  is_shown <- role %in% c("by", "features")
  text <- as_text(if (is_shown) value_labels(x) else x, is_shown)
  column(role, name, labels = enc2utf8(replace(text, is.na(text), "")))
}

feature <- function(role, name, x) {
  are_labels <- !is.null(attr(x, "labels", exact = TRUE)) && all(is.na(x) | x %in% attr(x, "labels"))
  if (is.numeric(x) && !are_labels) numbers(role, name, x) else labelled(role, name, x)
}

time_column <- function(x) {
  if (is.data.frame(x) && ncol(x) == 1) x <- x[[1]]
  if (inherits(x, "difftime")) x <- as.double(x, units = "secs")
  if (inherits(x, "integer64") && length(unique(suppressWarnings(as.double(x)))) < length(unique(as.character(x)))) {
    refuse("some integer64 times differ only beyond their 16th digit; round them, or count them from the first")
  }
  if (is.numeric(x)) numbers("time", "time", x) else labelled("time", "time", x)
}

each_column <- function(role, table, convert) {
  if (is.matrix(table)) table <- as.data.frame(table)
  if (!is.list(table)) table <- list(table)
  names <- if (is.null(names(table))) rep(if (role == "by") "subgroup" else "feature", length(table)) else names(table)
  unname(Map(function(name, x) convert(role, name, x), names, table))
}

beside <- function(role, x) {
  switch(role,
    by = each_column(role, x, labelled),
    features = each_column(role, x, feature),
    key = {
      parts <- lapply(each_column(role, x, labelled), `[[`, "labels")
      list(column(role, role, labels = do.call(paste, c(parts, sep = ", "))))
    },
    time = list(time_column(x)),
    long = ,
    event = list(if (is.factor(x) || is.character(x)) labelled(role, role, x) else numbers(role, role, x)),
    model = ,
    cluster = ,
    id = list(labelled(role, role, x)),
    list(numbers(role, role, x))
  )
}
