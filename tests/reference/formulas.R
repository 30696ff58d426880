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
  list(arithmetic = arithmetic, at = at, splines = splines, margins = margins,
       hc3 = unname(sqrt(diag(sandwich::vcovHC(robust, "HC3"))))),
  "tests/reference/formulas.json", auto_unbox = TRUE, digits = I(12), null = "null", pretty = TRUE)
