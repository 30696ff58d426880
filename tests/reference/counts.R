# Offsets, quasi-likelihood, the negative binomial and other links. Run from the repository's root:
#   Rscript tests/reference/counts.R
suppressMessages({library(MASS); library(car); library(sandwich)})
levels <- jsonlite::read_json("datasets/levels.json", simplifyVector = TRUE)
data <- function(name) {
  d <- read.csv(sprintf("datasets/%s.csv", name))
  for (column in intersect(names(d), names(levels[[name]]))) d[[column]] <- factor(d[[column]], levels[[name]][[column]])
  d
}
exact <- glm.control(epsilon = 1e-14, maxit = 200)
models <- list(
  list("Insurance", "Claims ~ District + Age + offset(log(Holders))", c("poisson", "quasipoisson")),
  list("quine", "Days ~ Sex + Eth * Age", c("quasipoisson", "negative_binomial")),
  list("gala", "Species ~ log(Elevation) + Nearest + offset(log(Area) / 3)", c("poisson", "quasipoisson", "negative_binomial")),
  list("Mmmec", "deaths ~ nation + uvb + offset(log(expected))", c("poisson", "negative_binomial")),
  list("Ornstein", "interlocks ~ nation + log(assets)", "negative_binomial", weights = "assets^0.1"),
  list("menarche", "cbind(Menarche, Total - Menarche) ~ Age", c("probit", "cloglog", "quasibinomial")),
  list("birthwt", "low ~ factor(race) + smoke + offset(-log(lwt))", c("binomial", "probit", "cloglog", "quasibinomial")),
  list("orings", "cbind(damaged, undamaged) ~ temperature", c("probit", "cloglog", "quasibinomial")),
  list("trees", "log(Volume) ~ log(Height) + offset(2 * log(Girth))", "gaussian"),
  list("mtcars", "mpg ~ factor(cyl) + hp + offset(-3 * wt)", "gaussian", weights = "disp^-1"),
  list("Prestige", "prestige ~ women + log(income) + offset(4 * education)", "gaussian")
)

# The coefficient at which the deviance has risen by z^2 dispersions. confint() interpolates this.
limits <- function(fit, dispersion) {
  X <- model.matrix(fit)
  base <- if (is.null(fit$offset)) 0 else fit$offset
  t(sapply(seq_len(ncol(X)), function(j) {
    rise <- function(b) suppressWarnings(glm.fit(
      X[, -j, drop = FALSE], fit$y, fit$prior.weights, etastart = fit$linear.predictors,
      offset = base + b * X[, j], family = fit$family, control = exact
    ))$deviance - fit$deviance - qchisq(0.95, 1) * dispersion
    reach <- 3 * sqrt(vcov(fit)[j, j])
    sapply(c(-1, 1), function(side) uniroot(rise, coef(fit)[j] + c(0, side * reach), tol = 1e-12)$root)
  }))
}

answers <- list()
for (model in models) for (kind in model[[3]]) {
  d <- data(model[[1]])
  d$w <- if (is.null(model$weights)) 1 else eval(parse(text = model$weights), d)
  link <- if (kind %in% c("probit", "cloglog")) kind
  family <- if (is.null(link)) kind else "binomial"
  fitted_by <- function(formula) switch(family,
    gaussian = lm(formula, d, weights = w),
    negative_binomial = glm.nb(formula, d, weights = w, control = glm.control(1e-11, 200)),
    glm(formula, if (is.null(link)) family else binomial(link), d, weights = w, control = exact)
  )
  fit <- fitted_by(as.formula(model[[2]]))
  last <- tail(labels(terms(fit)), 1)
  smaller <- fitted_by(update(formula(fit), paste(". ~ . -", last)))
  linear <- family == "gaussian"
  test <- if (linear || startsWith(family, "quasi")) "F" else "Chisq"
  table <- suppressWarnings(anova(fit, test = test))
  rows <- c(1, 7, nrow(d))
  new <- predict(fit, d[rows, ], se.fit = TRUE)
  answer <- list(
    data = model[[1]], formula = model[[2]], family = family, link = link, weights = model$weights,
    smaller = paste(deparse(formula(smaller), 500), collapse = ""),
    table = unname(coef(summary(fit))), deviance = deviance(fit), aic = AIC(fit),
    sequential = c(na.omit(table[[ncol(table)]])),
    partial = c(na.omit(Anova(fit, test.statistic = if (test == "F") "F" else "LR")[[if (test == "F") "Pr(>F)" else "Pr(>Chisq)"]])),
    nested = tail(unlist(anova(smaller, fit, test = test)[2, ]), 1),
    hc3 = unname(sqrt(diag(vcovHC(fit)))), rows = rows - 1, eta = unname(new$fit), eta_se = unname(new$se.fit),
    influence = unname(cbind(fitted(fit), hatvalues(fit), rstandard(fit), rstudent(fit), cooks.distance(fit), dffits(fit))[rows, ])
  )
  answer$nested <- as.numeric(answer$nested)
  if (!linear) answer <- c(answer, list(
    null_deviance = fit$null.deviance, dispersion = summary(fit)$dispersion, theta = fit$theta, theta_se = fit$SE.theta,
    limits = limits(fit, summary(fit)$dispersion), confint = unname(suppressWarnings(suppressMessages(confint(fit))))
  ))
  answers[[paste(model[[1]], kind)]] <- Filter(Negate(is.null), answer)
}
lines <- sapply(answers, jsonlite::toJSON, digits = I(10), auto_unbox = TRUE, na = "null")
writeLines(c("{", paste0('"', names(lines), '": ', lines, collapse = ",\n"), "}"), "tests/reference/counts.json")
