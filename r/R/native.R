# The calls into the library, and its errors and warnings as conditions.

refuse <- function(message, class = NULL) {
  stop(errorCondition(message, class = c(class, "calibrant_error"), call = NULL))
}

caution <- function(message) warning(warningCondition(message, class = "calibrant_warning", call = NULL))

parse_json <- function(json) {
  jsonlite::parse_json(json, simplifyVector = FALSE)
}

# Each column's numbers travel beside the JSON, which holds their position.
native <- function(command, name = "", models = list(), stored = NULL) {
  arrays <- list()
  for (m in seq_along(models)) {
    for (k in seq_along(models[[m]]$columns)) {
      values <- models[[m]]$columns[[k]]$values
      if (!is.null(values)) {
        models[[m]]$columns[[k]]$values <- NULL
        models[[m]]$columns[[k]]$array <- length(arrays)
        arrays <- c(arrays, list(values))
      }
    }
  }
  request <- list(command = command, name = gsub("_", "-", name), models = models, stored = stored)
  job <- .Call(wrap__start, as.character(jsonlite::toJSON(request, auto_unbox = TRUE, null = "null")), arrays)
  on.exit(.Call(wrap__cancel, job))
  repeat {
    reply <- .Call(wrap__wait, job)
    if (length(reply) > 0) break
    # Lets R see an interrupt.
    Sys.sleep(0.001)
  }
  if (!is.null(reply$error)) refuse(reply$error, if (reply$degenerate) "calibrant_degenerate")
  reply$fields <- if (nzchar(reply$json)) parse_json(reply$json)
  for (message in reply$fields$warnings) caution(message)
  reply
}

named_table <- function(name) {
  table <- frame(native("tables")$fields[[name]])
  column <- if (name == "options") "name" else "parameters"
  table[[column]] <- sub("drop_missing", "na.rm", gsub("-", "_", table[[column]]))
  table
}

arguments <- function() named_table("options")

families <- function() named_table("families")
