# Results as tables with broom's names for the columns.

# Each name goes to the first of these fields that a table has. A ranking's interval is that of its relative skill.
broom_names <- list(
  term = c("key", "measure", "name"),
  estimate = c("relative_skill", "difference", "value", "size"),
  std.error = "standard_error",
  conf.low = c("bounds_low", "interval_low"),
  conf.high = c("bounds_high", "interval_high"),
  statistic = "statistic",
  p.value = "p_value"
)

as_broom <- function(table) {
  for (name in names(broom_names)) {
    names(table)[names(table) %in% intersect(broom_names[[name]], names(table))[1]] <- name
  }
  first <- intersect(c("group", names(broom_names)), names(table))
  table[setdiff(c(first, names(table)), c("assumptions", "warnings", "cautions"))]
}

# nolint start: object_name_linter.
tidy.calibrant_result <- function(x, what = NULL, ...) {
  if (...length() > 0) refuse("tidy takes only `what`; its intervals are always there, and hold 95%")
  as_broom(as.data.frame(x, what = what))
}

glance.calibrant_result <- function(x, ...) as_broom(summary(x)$overall)
# nolint end
