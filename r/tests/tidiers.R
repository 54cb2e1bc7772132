library(calibrant)

same <- function(a, b) stopifnot(isTRUE(all.equal(a, b, check.attributes = FALSE)))
refused <- function(call, cause) stopifnot(grepl(cause, tryCatch(call, calibrant_error = conditionMessage)))

set.seed(1)
odds <- rnorm(400)
y <- rbinom(400, 1, plogis(odds))
risk <- plogis(2 * odds)
found <- report(risk, y)
ranking <- compare(list(bold = risk, true = plogis(odds)), y, "brier")

if (requireNamespace("generics")) {
  tidy <- generics::tidy
  same(with(tidy(found), estimate[term == "brier"]), mean((risk - y)^2))
  same(with(tidy(found), estimate[term == "slope"]), coef(glm(y ~ qlogis(risk), binomial))[[2]])
  same(tidy(found, "findings")$p.value[1], found$findings[[1]]$p_value)
  same(generics::glance(found)[c("p.value", "conclusion")], data.frame(found$p_value, "rejected"))
  same(tidy(estimate(risk, y, "brier"))$std.error, sd((risk - y)^2) / 20)
  same(sort(tidy(estimate(risk, y, "brier", by = odds > 0))$estimate), sort(c(tapply((risk - y)^2, odds > 0, mean))))
  same(names(tidy(test(risk, y)))[1:3], c("term", "statistic", "p.value"))
  same(tidy(compare(risk, plogis(odds), y, "brier"))$estimate, mean((risk - y)^2 - (plogis(odds) - y)^2))
  same(tidy(ranking)$term, c("true", "bold"))
  stopifnot(with(tidy(ranking), conf.low < estimate & estimate < conf.high))
  same(tidy(recalibrate(risk, y, "temperature"))$term, "temperature")
  refused(tidy(found, conf.level = 0.9), "95%")
}

if (requireNamespace("ggplot2")) {
  autoplot <- ggplot2::autoplot
  binned <- diagram(risk, y, bins = 4)
  layers <- ggplot2::ggplot_build(autoplot(binned))$data
  same(layers[[length(layers)]]$y, c(tapply(y, cut(risk, 0:4 / 4), mean)))
  refused(autoplot(found, which = 99), "diagrams")

  # Every kind of diagram is drawn, and no point is dropped with a warning.
  probs <- proportions(matrix(rexp(1200), 400), 1)
  results <- list(
    found, ranking, monitor(risk, y), diagram(risk, y, by = odds > 0),
    report(risk / 100, rbinom(400, 1, risk / 50)),
    report(probs, apply(probs, 1, function(p) sample(3, 1, prob = p))),
    report(predictions("poisson", mean = 2), rpois(400, 2), time = as.Date("2024-01-01") + 1:400)
  )
  options(warn = 2)
  for (result in results) {
    for (k in seq_len(max(length(result$figures), 1))) print(autoplot(plot(result, k), k))
  }
}
