# The charts of plot.R, drawn by ggplot2.

utils::globalVariables(".data")

series_layer <- function(series, x, y, low) {
  table <- data.frame(name = series$id, panel = series$panel, x = x, y = y, low = if (length(low) > 0) low else 0)
  layer <- function(geom, mapping, ...) geom(mapping, table, ...)
  stroke <- ggplot2::aes(.data$x, .data$y, colour = .data$name)
  area <- ggplot2::aes(.data$x, ymin = .data$low, ymax = .data$y, fill = .data$name)
  ranges <- ggplot2::aes(.data$x, ymin = .data$low, ymax = .data$y, colour = .data$name)
  thickness <- if (is.null(series[["colour"]])) 1.5 else 0.4
  switch(series$mark,
    band = layer(ggplot2::geom_ribbon, area),
    ranges = layer(ggplot2::geom_linerange, ranges, linewidth = thickness, key_glyph = "path"),
    bars = {
      table$half <- half_widths(series$x)
      sides <- ggplot2::aes(xmin = .data$x - .data$half, xmax = .data$x + .data$half)
      layer(ggplot2::geom_rect, utils::modifyList(area[-1], sides))
    },
    ideal = layer(ggplot2::geom_path, stroke, linetype = 2),
    points = layer(ggplot2::geom_point, stroke, size = if (length(x) > 60) 0.6 else 1.8),
    alerts = layer(ggplot2::geom_point, stroke, shape = 18, size = 2.5),
    list(
      if (length(x) > 1) layer(ggplot2::geom_path, stroke, linewidth = 0.8),
      if (length(x) <= most_dots) layer(ggplot2::geom_point, stroke, show.legend = FALSE)
    )
  )
}

# The series of all panels. Those of one name and colour share an id, and so a key in the legend.
keyed_series <- function(panels) {
  titles <- make.unique(vapply(panels, function(panel) toString(panel[["title"]]), ""))
  keyed <- function(panel, title) {
    key <- function(each, fill) c(each, list(fill = fill, id = paste(each$name, fill), panel = factor(title, titles)))
    Map(key, panel$series, series_colours(panel$series))
  }
  do.call(c, Map(keyed, panels, titles))
}

chart_ggplot <- function(chart) {
  panels <- shown_panels(chart)
  panel <- list(y = panels[[1]]$y, series = keyed_series(panels))
  place <- if (panel$y$scale == "logarithmic") placing(panel) else identity
  along <- if (chart$x$scale == "dates") function(x) .POSIXct(x, "UTC") else identity
  layers <- lapply(panel$series, function(each) series_layer(each, along(each$x), place(each$y), place(each$low)))
  field <- function(name) vapply(panel$series, `[[`, "", name)
  by_id <- function(name) stats::setNames(field(name), field("id"))[!duplicated(field("id"))]
  labels <- Filter(nzchar, by_id("name"))
  manual <- function(scale) scale(name = NULL, values = by_id("fill"), breaks = names(labels), labels = labels)
  is_filled <- field("mark") %in% c("band", "bars")
  ticks <- chart$x$names
  caption <- if (length(box_lines(chart)) > 0) paste(box_lines(chart), collapse = "\n")
  ggplot2::ggplot() + layers + list(
    if (!all(is_filled)) manual(ggplot2::scale_colour_manual),
    if (any(is_filled)) manual(ggplot2::scale_fill_manual),
    if (chart$x$scale == "logarithmic") ggplot2::scale_x_log10(),
    if (!is.null(ticks)) ggplot2::scale_x_continuous(breaks = seq_along(ticks) - 1, labels = ticks),
    if (!is.null(ticks)) ggplot2::guides(x = ggplot2::guide_axis(n.dodge = 2)),
    switch(panel$y$scale, logarithmic = ggplot2::scale_y_log10(), root = ggplot2::scale_y_sqrt()),
    if (length(panels) > 1) ggplot2::facet_wrap("panel", ncol = ceiling(sqrt(length(panels))), scales = "free_x"),
    ggplot2::labs(title = chart$title, caption = caption, x = chart$x$label, y = panel$y$label)
  )
}

simplex_ggplot <- function(figure) {
  corners <- data.frame(x = simplex_corners[, 1], y = simplex_corners[, 2], class = figure$classes)
  ends <- function(field) do.call(rbind, lapply(figure$bins, `[[`, field)) %*% simplex_corners
  bins <- data.frame(from = ends("mean_prediction"), to = ends("frequency"), rows = frame(figure$bins)$count)
  arrows <- ggplot2::aes(xend = .data$to.1, yend = .data$to.2, linewidth = .data$rows)
  ggplot2::ggplot(bins, ggplot2::aes(.data$from.1, .data$from.2)) + list(
    ggplot2::geom_polygon(ggplot2::aes(.data$x, .data$y), corners, fill = NA, colour = "black"),
    ggplot2::geom_text(ggplot2::aes(.data$x, .data$y, label = .data$class), corners, vjust = c(1.5, 1.5, -0.5)),
    ggplot2::geom_segment(arrows, colour = line_colours[2], arrow = ggplot2::arrow(length = ggplot2::unit(2, "mm"))),
    ggplot2::geom_point(size = 1),
    ggplot2::scale_linewidth(range = c(0.3, 1.2)),
    ggplot2::coord_fixed(xlim = c(-0.05, 1.05), clip = "off"),
    ggplot2::labs(title = figure$title, caption = "Arrows lead from the mean prediction to the observed frequencies."),
    ggplot2::theme_void()
  )
}

autoplot.calibrant_result <- function(object, which = 1, ...) { # nolint: object_name_linter.
  if (length(which) != 1 || ...length() > 0) refuse("autoplot takes only `which`, the number of one diagram")
  figure <- figures_of(object, which)[[1]]
  if (figure$kind == "simplex") simplex_ggplot(figure) else chart_ggplot(as_chart(figure))
}
