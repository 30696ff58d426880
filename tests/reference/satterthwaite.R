# Writes satterthwaite.json. From the project's root: Rscript tests/reference/satterthwaite.R
suppressMessages({library(lmerTest); library(nlme); library(numDeriv)})

# Five groups of ten. "level" has no spread between groups, and "tied" no spread in the slopes.
set.seed(4)
simulated <- data.frame(g = rep(1:5, each = 10), x = rep(0:9, 5))
noise <- round(rnorm(50), 2)
simulated$level <- round(noise - 0.8 * ave(noise, simulated$g) + 0.2 * simulated$x, 2)
simulated$tied <- round(noise + simulated$g * (1 + simulated$x / 20), 2)

# `without` leaves out every so-many-th row, to make gaps and unequal groups.
load_data <- function(data, without) {
  d <- if (data == "simulated") simulated else read.csv(file.path("datasets", paste0(data, ".csv")))
  if (data == "Orthodont") d$Sex <- factor(d$Sex, c("Male", "Female"))
  if ("Diet" %in% names(d)) d$Diet <- factor(d$Diet)
  if (is.null(without)) d else d[seq_len(nrow(d)) %% without != 0, ]
}
tight <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10))

by_lmertest <- function(data, formula, reml = TRUE, without = NULL) {
  d <- load_data(data, without)
  fit <- suppressMessages(lmer(as.formula(formula), d, REML = reml, control = tight))
  table <- coef(summary(fit))
  last <- contest1D(fit, model.matrix(fit)[nrow(d), ], confint = TRUE)
  terms <- anova(fit, type = 2)
  list(data = data, formula = formula, reml = reml, without = without, singular = isSingular(fit),
       df = I(unname(table[, "df"])), p = I(unname(table[, "Pr(>|t|)"])), last_df = last$df,
       last_interval = c(last$lower, last$upper),
       last_term = unname(unlist(terms[nrow(terms), c("F value", "DenDF", "Pr(>F)")])))
}

# lmerTest has no correlated errors. These cases follow the definition, with whole matrices and at
# nlme's estimates. `covariance` gives Var(y) from the parameters `at`.
by_definition <- function(data, formula, options, without, d, fit, at, covariance) {
  X <- model.matrix(formula(fit), d); y <- getResponse(fit)
  solved <- function(par) {
    V <- covariance(par); W <- solve(V); C <- solve(t(X) %*% W %*% X)
    beta <- C %*% t(X) %*% W %*% y; e <- y - X %*% beta
    list(beta = c(beta), variance = unname(diag(C)),
         deviance = c(determinant(V)$modulus - determinant(C)$modulus + t(e) %*% W %*% e))
  }
  stopifnot(abs(solved(at)$deviance + (nrow(X) - ncol(X)) * log(2 * pi) + 2 * logLik(fit)) < 1e-6)
  A <- 2 * solve(hessian(function(par) solved(par)$deviance, at, method.args = list(d = 0.01)))
  spread <- function(name) { J <- jacobian(function(par) solved(par)[[name]], at); rowSums(J %*% A * J) }
  variance <- solved(at)$variance
  list(data = data, formula = formula, options = options, without = without,
       df = 2 * variance^2 / spread("variance"), se = sqrt(variance),
       widened_se = sqrt(variance + 2 * spread("beta")))
}
natural <- function(part) unname(coef(part, FALSE))
same <- function(g) outer(g, g, "==")
apart <- function(t) abs(outer(t, t, "-"))
defined <- list()

d <- load_data("LakeHuron", NULL); fit <- gls(level ~ I(year - 1900), d, corAR1(0.5, ~ year))
defined$series <- by_definition("LakeHuron", "level ~ I(year - 1900)", list(time = "year"), NULL, d, fit,
  c(fit$sigma, natural(fit$modelStruct$corStruct)), function(p) p[1]^2 * p[2]^apart(d$year))

d <- load_data("sleepstudy", 7)
fit <- lme(Reaction ~ Days, d, ~ 1 | Subject, corAR1(0.5, ~ Days | Subject))
defined$ar1 <- by_definition("sleepstudy", "Reaction ~ Days + (1 | Subject)",
  list(correlation = "ar1", time = "Days"), 7, d, fit,
  c(fit$sigma, natural(fit$modelStruct$corStruct), getVarCov(fit)),
  function(p) same(d$Subject) * (p[1]^2 * p[2]^apart(d$Days) + p[3]))

d <- load_data("Orthodont", 7)
fit <- lme(distance ~ age, d, ~ 1 | Subject, weights = varIdent(form = ~ 1 | Sex))
defined$variance <- by_definition("Orthodont", "distance ~ age + (1 | Subject)",
  list(variance = "Sex"), 7, d, fit,
  c(fit$sigma * coef(fit$modelStruct$varStruct, FALSE, allCoef = TRUE)[levels(d$Sex)], getVarCov(fit)),
  function(p) diag(p[as.integer(d$Sex)]^2) + p[3] * same(d$Subject))

d$k <- as.integer(factor(d$age))
fit <- gls(distance ~ age * Sex, d, corSymm(form = ~ k | Subject))
defined$unstructured <- by_definition("Orthodont", "distance ~ age * Sex",
  list(correlation = "unstructured", group = "Subject", time = "age"), 7, d, fit,
  c(fit$sigma, natural(fit$modelStruct$corStruct)), function(p) {
    R <- matrix(0, 4, 4); R[lower.tri(R)] <- p[-1]
    p[1]^2 * (R + t(R) + diag(4))[d$k, d$k] * same(d$Subject)
  })

jsonlite::write_json(list(simulated = as.list(simulated), defined = defined, lmertest = list(
  by_lmertest("sleepstudy", "Reaction ~ Days + (Days | Subject)"),
  by_lmertest("sleepstudy", "Reaction ~ Days + (Days | Subject)", without = 7),
  by_lmertest("sleepstudy", "Reaction ~ Days + (0 + Days | Subject)", FALSE, 7),
  by_lmertest("Orthodont", "distance ~ age * Sex + (1 | Subject)", without = 7),
  by_lmertest("ChickWeight", "weight ~ Time * Diet + (Time | Chick)"),
  by_lmertest("Oxboys", "height ~ age + I(age^2) + (age + I(age^2) | Subject)", without = 5),
  by_lmertest("simulated", "level ~ x + (1 | g)"),
  by_lmertest("simulated", "level ~ x + (x | g)", without = 7),
  by_lmertest("simulated", "tied ~ x + (x | g)", without = 7)
)), "tests/reference/satterthwaite.json", auto_unbox = TRUE, digits = I(10), null = "null", pretty = TRUE)
