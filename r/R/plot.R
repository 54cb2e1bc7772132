# Diagrams in base graphics. All but the simplex become the series of a chart.

line_colours <- c("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
mark_colours <- c(
  rival = "#d55e00", ideal = "#555555", band = "#c4c4c4aa", ranges = "#c4c4c4", bars = "#8fbfdf",
  points = "#0072b2", alerts = "#d55e00"
)
# A line of up to this many points shows each.
most_dots <- 20
# A line through bins of fewer rows would draw the eye to noise.
fewest_joined <- 5
simplex_corners <- rbind(c(0, 0), c(1, 0), c(0.5, sqrt(0.75)))

as_chart <- function(figure) {
  if (figure$kind == "chart") return(figure)
  bins <- frame(figure$bins)
  series <- function(name, mark, x, y, low = NULL) list(name = name, mark = mark, x = x, y = y, low = low)
  if (figure$kind == "pit") {
    x <- bins$level - 0.5 / nrow(bins)
    labels <- c("PIT value", "Share of the outcomes")
    seen <- list(series("observed", "bars", x, bins$frequency), series("ideal", "ideal", 0:1, rep(1 / nrow(bins), 2)))
    scale <- "linear"
  } else {
    x <- bins$mean_prediction
    labels <- c("Predicted probability", "Observed frequency")
    is_sparse <- bins$count < fewest_joined
    runs <- unname(split(which(!is_sparse), cumsum(is_sparse)[!is_sparse]))
    joins <- lapply(runs, function(run) c(series("", "line", x[run], bins$frequency[run]), colour = 0))
    points <- series("observed", "points", x, bins$frequency)
    seen <- c(list(series("ideal", "ideal", range(x), range(x))), joins, list(points))
    scale <- if (x[1] > 0 && stats::median(x) < 0.05 && max(x) > 10 * x[1]) "logarithmic" else "linear"
  }
  ranges <- series("95% if calibrated", "ranges", x, bins$calibrated_range_high, bins$calibrated_range_low)
  all <- append(seen, list(ranges), after = as.integer(figure$kind == "pit"))
  panel <- list(y = list(label = labels[2], scale = scale), series = all)
  list(title = figure$title, x = list(label = labels[1], scale = scale), panels = list(panel))
}

half_widths <- function(x) if (length(x) > 1) 0.44 * diff(x)[c(1, seq_along(x)[-1] - 1)] else 0.4

series_colours <- function(all) {
  marks <- vapply(all, `[[`, "", "mark")
  is_line <- !marks %in% names(mark_colours)
  own <- vapply(all, function(series) if (is.null(series[["colour"]])) NA_real_ else series[["colour"]], 1)
  number <- ifelse(is.na(own) & is_line, cumsum(is_line) - 1, own)
  numbered <- paste0(line_colours[number %% length(line_colours) + 1], ifelse(marks == "band", "33", ""))
  ifelse(is.na(number), mark_colours[marks], numbered)
}

# Panels with titles are equals. Of others, only the main one is drawn.
shown_panels <- function(chart) if (is.null(chart$panels[[1]][["title"]])) chart$panels[1] else chart$panels

box_lines <- function(chart) vapply(chart[["table"]], paste, "", collapse = "  ")

heights_of <- function(panel) {
  c(unlist(lapply(panel$series, `[`, c("y", "low"))), if ("bars" %in% vapply(panel$series, `[[`, "", "mark")) 0)
}

# On a logarithmic axis, a height of 0 lies on the edge.
placing <- function(panel) {
  least <- min(Filter(function(y) y > 0, heights_of(panel)), 1)
  switch(panel$y$scale, root = sqrt, logarithmic = function(y) pmax(y, least), identity)
}

draw_series <- function(mark, x, y, low, colour) {
  half <- half_widths(x)
  thickness <- if (colour == mark_colours[["ranges"]]) 5 else 1
  switch(mark,
    band = graphics::polygon(c(x, rev(x)), c(y, rev(low)), col = colour, border = NA),
    ranges = graphics::segments(x, low, x, y, col = colour, lwd = thickness, lend = "butt"),
    bars = graphics::rect(x - half, 0, x + half, y, col = colour, border = NA),
    ideal = graphics::lines(x, y, col = colour, lty = 2),
    points = graphics::points(x, y, col = colour, pch = 16, cex = if (length(x) > 60) 0.4 else 1),
    alerts = graphics::points(x, y, col = colour, pch = 18, cex = 1.3),
    graphics::lines(x, y, col = colour, lwd = 2, type = if (length(x) <= most_dots) "o" else "l", pch = 16)
  )
}

draw_axes <- function(chart, x, y, ...) {
  scale <- chart$panels[[1]]$y$scale
  log <- paste0(if (chart$x$scale == "logarithmic") "x", if (scale == "logarithmic") "y", "")
  own <- list(
    x = if (chart$x$scale == "dates") as.POSIXct(range(x), origin = "1970-01-01", tz = "UTC") else range(x),
    y = range(y), type = "n", log = log, main = chart$title, xlab = chart$x$label, ylab = chart$panels[[1]]$y$label,
    xaxt = if (is.null(chart$x$names)) "s" else "n", yaxt = if (scale == "root") "n" else "s"
  )
  do.call(graphics::plot, utils::modifyList(own, list(...)))
  if (!is.null(chart$x$names)) graphics::axis(1, seq_along(chart$x$names) - 1, chart$x$names)
  if (scale == "root") graphics::axis(2, pretty(y), pretty(y)^2)
}

# Of a chart with one panel.
draw_panel <- function(chart, ...) {
  all <- chart$panels[[1]]$series
  marks <- vapply(all, `[[`, "", "mark")
  place <- placing(chart$panels[[1]])
  draw_axes(chart, unlist(lapply(all, `[[`, "x")), place(heights_of(chart$panels[[1]])), ...)
  colours <- series_colours(all)
  for (k in seq_along(all)) {
    draw_series(marks[k], all[[k]]$x, place(all[[k]]$y), place(as.numeric(all[[k]]$low)), colours[k])
  }
  names <- vapply(all, `[[`, "", "name")
  is_listed <- nzchar(names) & !duplicated(paste(names, colours))
  if (!any(is_listed)) return()
  graphics::legend(
    if (isTRUE(chart$key %in% c("rootogram", "decision"))) "topright" else "topleft",
    legend = names[is_listed], fill = colours[is_listed], border = NA, bg = "#ffffffcc", box.lty = 0, cex = 0.8
  )
  if (length(box_lines(chart)) > 0) graphics::legend("bottomright", legend = box_lines(chart), bty = "n", cex = 0.8)
}

draw_chart <- function(chart, ...) {
  panels <- shown_panels(chart)
  if (length(panels) == 1) return(draw_panel(chart, ...))
  columns <- ceiling(sqrt(length(panels)))
  layout <- c(ceiling(length(panels) / columns), columns)
  before <- graphics::par(mfrow = layout, mar = c(3, 3, 2, 1), mgp = c(1.8, 0.6, 0), oma = c(0, 0, 2, 0))
  on.exit(graphics::par(before))
  for (panel in panels) draw_panel(list(title = panel$title, key = chart$key, x = chart$x, panels = list(panel)), ...)
  graphics::title(chart$title, outer = TRUE)
}

draw_simplex <- function(figure) {
  corners <- simplex_corners
  graphics::plot(corners, type = "n", asp = 1, axes = FALSE, xlab = "", ylab = "", main = figure$title)
  graphics::polygon(corners)
  graphics::text(corners, figure$classes, pos = c(1, 1, 3), xpd = TRUE)
  most <- max(vapply(figure$bins, `[[`, 1, "count"))
  for (bin in figure$bins) {
    ends <- rbind(bin$mean_prediction, bin$frequency) %*% corners
    graphics::points(ends[1, , drop = FALSE], pch = 16, cex = 0.6)
    if (stats::dist(ends) > 0.01) {
      width <- 0.5 + 2 * sqrt(bin$count / most)
      graphics::arrows(ends[1, 1], ends[1, 2], ends[2, 1], ends[2, 2], 0.06, col = line_colours[2], lwd = width)
    }
  }
}

figures_of <- function(x, which) {
  figures <- switch(class(x)[1],
    calibrant_ranking = ,
    calibrant_report = x$figures,
    calibrant_diagram = list(as_r(parse_json(attr(x, "more")))),
    Filter(Negate(is.null), list(x[["figure"]], x[["error_figure"]]))
  )
  if (!all(which %in% seq_along(figures))) refuse(paste("this result has", length(figures), "diagrams"))
  figures[which]
}

plot.calibrant_result <- function(x, which = 1, ...) {
  for (figure in figures_of(x, which)) {
    if (figure$kind == "simplex") draw_simplex(figure) else draw_chart(as_chart(figure), ...)
  }
  invisible(x)
}
