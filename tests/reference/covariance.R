# R's answers for fits that carry a sandwich covariance, for a series with gaps, for a weighted
# inverse response plot, and for subsets of terms that differ in width.
# From the top of the repository: Rscript tests/reference/covariance.R
suppressMessages({library(car); library(sandwich); library(lmtest)})
read <- function(name) read.csv(file.path("datasets", paste0(name, ".csv")),
                                stringsAsFactors = TRUE, na.strings = "")

# Clusters are runs of 7 rows. Their t and F have one degree of freedom less than their number.
clusters <- function(fit) (seq_len(nobs(fit)) - 1) %/% 7
estimators <- list(
  HC0 = function(fit) vcovHC(fit, "HC0"), HC1 = function(fit) vcovHC(fit, "HC1"),
  HC2 = function(fit) vcovHC(fit, "HC2"), HC3 = function(fit) vcovHC(fit, "HC3"),
  cluster = function(fit) vcovCL(fit, cluster = clusters(fit), type = "HC1"),
  HAC = function(fit) NeweyWest(fit, lag = 3, prewhite = FALSE))

tables <- function(name, formulas, family = NA, weights = NA) {
  d <- read(name)
  d <- d[complete.cases(d[all.vars(as.formula(formulas[3]))]), ]
  w <- if (is.na(weights)) NULL else eval(parse(text = weights), d)
  linear <- is.na(family)
  model <- function(f) if (linear) do.call(lm, list(as.formula(f), data = d, weights = w)) else
    do.call(glm, list(as.formula(f), family, d, control = list(epsilon = 1e-15, maxit = 50)))
  fits <- lapply(formulas, model)
  fit <- fits[[3]]
  test <- if (linear) "F" else "Chisq"
  lapply(names(estimators), function(kind) {
    V <- estimators[[kind]](fit)
    df <- if (!linear) Inf else if (kind == "cluster") max(clusters(fit)) else df.residual(fit)
    X <- model.matrix(fit)
    assign <- attr(X, "assign")
    hypothesis <- function(L) {
      h <- car:::linearHypothesis.default(fit, L, vcov. = V, test = test, error.df = df)
      c(h[2, test], h[2, ncol(h)])
    }
    R <- qr.R(fit$qr)  # Its rows are the hypotheses of the sequential table.
    eta <- drop(X[1:3, ] %*% coef(fit))
    variance <- diag(X[1:3, ] %*% V %*% t(X[1:3, ]))
    limits <- function(v) family(fit)$linkinv(eta + outer(qt(0.975, df) * sqrt(v), c(-1, 1)))
    list(data = name, formulas = formulas, family = family, weights = weights, kind = kind,
      coefficients = unname(cbind(coeftest(fit, V, df)[, 2:4], coefci(fit, vcov. = V, df = df))),
      confidence = unname(limits(variance)),
      prediction = if (linear) unname(limits(variance + sigma(fit)^2 / if (is.null(w)) 1 else w[1:3])),
      overall = hypothesis(diag(ncol(X))[-1, ]),
      sequential = t(sapply(1:max(assign), function(j) hypothesis(R[assign == j, , drop = FALSE]))),
      partial = car:::Anova.II.default(fit, V, test, error.df = df)[1:max(assign), test],
      nested = waldtest(fits[[1]], fits[[2]], fit, vcov = estimators[[kind]], test = test)[-1, test])
  })
}

ozone <- lm(Ozone ~ Wind + Temp, read("airquality"), na.action = na.exclude)
e <- unname(residuals(ozone))
cars <- lm(dist ~ speed, read("cars"), weights = 1 / speed^2)
inverse <- function(power)
  deviance(lm(fitted(cars) ~ bcPower(cars$model$dist, power), weights = weights(cars)))
mtcars <- read("mtcars")
terms <- c("wt", "hp", "qsec", "factor(cyl)", "factor(carb)", "factor(gear)", "am")
subsets <- lapply(0:127, function(m) lm(reformulate(c("1", terms[bitwAnd(m, 2^(0:6)) > 0]), "mpg"), mtcars))

answers <- list(
  tables = c(
    tables("Prestige", paste("prestige ~", c("income", "income + type", "income * type + women"))),
    tables("cars", paste("dist ~", c("1", "speed", "speed + I(speed^2)")), weights = "1 / speed"),
    tables("Mroz", paste("lfp ~", c("k5", "k5 + wc", "k5 * wc + age")), "binomial"),
    tables("mtcars", paste("carb ~", c("1", "wt", "wt + hp")), "poisson")),
  gaps = list(acf = drop(acf(e, 8, na.action = na.pass, plot = FALSE)$acf),
              mean_square_step = mean(diff(e)^2, na.rm = TRUE), rss = deviance(ozone)),
  inverse = list(power = optimize(inverse, c(-3, 3), tol = 1e-8)$minimum, rss = sapply(-1:1, inverse)),
  subsets = list(aic = min(sapply(subsets, AIC)), bic = min(sapply(subsets, BIC)),
                 adj_r2 = max(sapply(subsets, function(fit) summary(fit)$adj.r.squared))))
jsonlite::write_json(answers, "tests/reference/covariance.json", auto_unbox = TRUE, digits = I(10))
