# Results: lists with the fields of the JSON, whose positions count from 1.

may_be_infinite <- c("value", "statistic", "calibration", "remainder", "low", "high", "score", "relative_skill")

as_r <- function(x, name = "") {
  if (!is.list(x)) {
    if (name %in% may_be_infinite && is.character(x)) return(as.numeric(x))
    return(if (name %in% c("index", "element")) x + 1L else x)
  }
  if (!is.null(names(x))) return(Map(as_r, x, names(x)))
  if (length(x) == 0 || any(vapply(x, is.list, TRUE))) return(lapply(x, as_r))
  if (name == "rows") unlist(x) + 1L else unlist(x)
}

result <- function(reply, kind) {
  class <- paste0("calibrant_", c(kind, "result"))
  structure(as_r(reply$fields), json = reply$json, text = reply$text, more = reply$more, class = class)
}

# A row for each record, with its single values and the ends of its ranges.
frame <- function(records) {
  flat <- function(record) {
    is_range <- vapply(record, function(x) is.list(x) && identical(names(x), c("low", "high")), TRUE)
    c(Filter(function(x) is.atomic(x) && length(x) == 1, record), unlist(record[is_range], recursive = FALSE))
  }
  rows <- lapply(records, flat)
  names <- unique(unlist(lapply(rows, names)))
  cells <- function(name) unlist(lapply(rows, function(row) if (is.null(row[[name]])) NA else row[[name]]))
  as.data.frame(stats::setNames(lapply(names, cells), sub(".", "_", names, fixed = TRUE)))
}

series_frame <- function(chart) {
  parts <- lapply(unlist(lapply(chart$panels, `[[`, "series"), recursive = FALSE), function(each) {
    data.frame(series = each$name, x = each$x, y = each$y, low = if (is.null(each$low)) NA else each$low)
  })
  do.call(rbind, parts)
}

records <- function(x, what) {
  if (!is.null(what)) return(x[[what]])
  own <- unclass(x)[names(x) != "format_version"]
  switch(class(x)[1],
    calibrant_report = c(x$errors, x$scores, x$measures),
    calibrant_map = x$parameters,
    calibrant_ranking = x$models,
    calibrant_diagram = x$bins,
    if (is.null(x[["groups"]])) list(own) else x$groups
  )
}

# nolint start: object_name_linter.
as.data.frame.calibrant_result <- function(x, row.names = NULL, optional = FALSE, what = NULL, ...) {
  if (identical(x[["kind"]], "chart")) series_frame(x) else frame(records(x, what))
}
# nolint end

print.calibrant_result <- function(x, ...) {
  cat(attr(x, "text"), "\n", sep = "")
  invisible(x)
}

summary.calibrant_result <- function(object, ...) {
  parts <- intersect(c("errors", "scores", "measures", "coverage", "findings", "groups", "candidates"), names(object))
  tables <- lapply(stats::setNames(nm = parts), function(part) frame(object[[part]]))
  c(list(overall = frame(list(unclass(object)[names(object) != "format_version"]))), Filter(nrow, tables))
}

to_json <- function(x) attr(x, "json")

# The file is written beside its place and then moved there, so it is whole or absent.
save_result <- function(x, path) {
  is_page <- grepl("\\.(html?|md)$", path, ignore.case = TRUE)
  kind <- sub("calibrant_", "", class(x)[1], fixed = TRUE)
  form <- if (grepl("md$", tolower(path))) "markdown" else "page"
  if (is_page && !kind %in% c("report", if (form == "page") c("ranking", "monitor"))) {
    refuse("only a report can be saved as a page or as Markdown, and a ranking or a monitor as a page")
  }
  text <- attr(x, if (kind %in% c("map", "monitor") && !is_page) "more" else "json")
  if (is_page) text <- native(form, kind, stored = text)$more
  draft <- tempfile(".calibrant", dirname(path))
  on.exit(unlink(draft))
  writeBin(charToRaw(enc2utf8(text)), draft)
  if (!file.rename(draft, path)) refuse(paste("cannot write", path))
  invisible(x)
}

read_stored <- function(command, path) {
  native(command, stored = paste(readLines(path, warn = FALSE, encoding = "UTF-8"), collapse = "\n"))
}

load_map <- function(path) {
  reply <- read_stored("map", path)
  result(utils::modifyList(reply, list(more = reply$json, text = paste("A map by", reply$fields$method))), "map")
}

load_monitor <- function(path) result(read_stored("state", path), "monitor")
