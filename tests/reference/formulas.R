# R's answers for formulas that Python would read otherwise, and for average marginal effects.
# From the project's root:
#   Rscript tests/reference/formulas.R
library(jsonlite)
library(splines)

d <- read.csv("datasets/mtcars.csv")
d$manual <- d$am == 1
d$straight <- d$vs == 1

terms <- c(
  "I((wt > 2.5) + (wt > 3.5))", "I((wt > 2.5) - (hp > 150))", "I(manual + straight)",
  "I(manual - straight)", "I(-manual)", "I(manual * straight)", "I(2^manual + straight^2)",
  "I(manual / (1 + straight))", "I(wt * (manual + straight))", "exp(manual)", "sqrt(manual + straight)",
  "I((manual + straight) == 2)", "I((manual | straight) + (manual & straight))",
  "ifelse(manual + straight > 1, wt, 0)", "I(pmax(manual, straight) + manual)", "log1p(wt > 3)")
arithmetic <- sapply(terms, function(term) unname(coef(lm(reformulate(term, "mpg"), d))),
                     simplify = FALSE)

at <- c(0.5, 1.513, 3, 5.424, 7)
splines <- sapply(c("bs(wt, df = 3)", "bs(wt, df = 6)", "bs(wt, df = 4, degree = 1)"), function(term)
  unname(suppressWarnings(predict(lm(reformulate(term, "mpg"), d), data.frame(wt = at)))),
  simplify = FALSE)

inside <- c(1.513, 2, 3.44, 5.424)
divided <- sapply(c(
  "ns(wt, df = 4)", "ns(wt, 1)", "ns(wt, 2)", "ns(wt, df = 7)", "ns(wt, knots = c(3.5, 2.5))", "ns(wt, knots = 3)",
  "ns(wt, df = 3, Boundary.knots = c(2, 4))", "ns(wt, df = 4, intercept = TRUE) - 1", "ns(log(wt), 3)",
  "bs(wt, knots = c(3.5, 2.5))", "bs(wt, knots = 3, Boundary.knots = c(1, 6))",
  "cut(wt, 3)", "cut(wt, c(-Inf, 2, 3.44, Inf))", "cut(wt, breaks = c(6, 1, 3.44), right = FALSE)",
  "cut(wt, c(1.513, 3, 6), include.lowest = TRUE)", "cut(wt, c(1, 3, 5.424), include.lowest = TRUE, right = FALSE)",
  "cut(wt, c(1, 2, 4, 6), labels = c('light', 'medium', 'heavy'))", "cut(wt, 4, labels = FALSE)"
), function(term) {
  fit <- lm(reformulate(term, "mpg"), d)
  # R would divide the new rows' own range afresh, so cut is predicted at rows that were fitted.
  new <- if (startsWith(term, "ns")) at else inside
  rows <- c(1, 5, 16, 28)
  predicted <- if (startsWith(term, "cut")) fitted(fit)[rows] else predict(fit, data.frame(wt = new))
  list(coef = unname(coef(fit)), at = if (startsWith(term, "cut")) d$wt[rows] else new,
       predicted = unname(predicted), levels = gsub(" ", "", unlist(fit$xlevels, use.names = FALSE)))
}, simplify = FALSE)

# The estimate and delta-method error of each effect, from predict() alone.
effects <- function(formula, family, slopes, changes = list(), weights = NULL) {
  w <- if (is.null(weights)) rep(1, nrow(d)) else d[[weights]]
  fit <- do.call(glm, list(as.formula(formula), family, d, w, control = list(epsilon = 1e-14)))
  mean_at <- function(b, name, value) {
    fit$coefficients <- b
    weighted.mean(predict(fit, replace(d, name, value), type = "response"), w)
  }
  delta <- function(effect) {
    b <- coef(fit)
    h <- 1e-4 * sqrt(diag(vcov(fit)))
    gradient <- sapply(seq_along(b), function(j) {
      step <- replace(0 * b, j, h[j])
      (effect(b + step) - effect(b - step)) / (2 * h[j])
    })
    c(effect(b), sqrt(gradient %*% vcov(fit) %*% gradient))
  }
  slope <- function(name) delta(function(b) {
    h <- 1e-4 * sd(d[[name]])
    (mean_at(b, name, list(d[[name]] + h)) - mean_at(b, name, list(d[[name]] - h))) / (2 * h)
  })
  change <- function(x) delta(function(b) mean_at(b, x[[1]], x[[3]]) - mean_at(b, x[[1]], x[[2]]))
  list(formula = formula, family = family, weights = weights,
       effects = c(sapply(slopes, slope, simplify = FALSE), lapply(changes, change)))
}
margins <- list(
  effects("vs ~ wt + hp", "binomial", c("wt", "hp")),
  effects("vs ~ wt * drat", "binomial", c("wt", "drat")),
  effects("am ~ mpg + I(mpg^2) + log(hp)", "binomial", c("mpg", "hp")),
  effects("vs ~ mpg * manual", "binomial", "mpg", list("manual[T.True]" = list("manual", FALSE, TRUE))),
  effects("carb ~ poly(hp, 2) + factor(cyl)", "poisson", "hp",
          list("factor(cyl)[T.6]" = list("cyl", 4, 6), "factor(cyl)[T.8]" = list("cyl", 4, 8))),
  effects("vs ~ wt + hp", "binomial", c("wt", "hp"), weights = "carb"))

robust <- glm(vs ~ wt + hp, binomial, d, control = list(epsilon = 1e-14))
write_json(
  list(arithmetic = arithmetic, at = at, splines = splines, divided = divided, margins = margins,
       hc3 = unname(sqrt(diag(sandwich::vcovHC(robust, "HC3"))))),
  "tests/reference/formulas.json", auto_unbox = TRUE, digits = I(12), null = "null", pretty = TRUE)
