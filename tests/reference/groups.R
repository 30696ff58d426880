# R's adjusted means, contrasts, tests of terms, clustered errors and average effects.
# From the top of the repository: Rscript tests/reference/groups.R
suppressMessages({library(emmeans); library(car); library(lmerTest); library(sandwich)})
emm_options(lmer.df = "satterthwaite", msg.interaction = FALSE, msg.nesting = FALSE)
set.seed(1)
orders <- jsonlite::read_json("datasets/levels.json", simplifyVector = TRUE)
read <- function(name) {
  d <- read.csv(file.path("datasets", paste0(name, ".csv")), stringsAsFactors = TRUE, na.strings = "")
  for (v in names(orders[[name]])) d[[v]] <- factor(d[[v]], orders[[name]][[v]])
  d
}
# `drop` leaves out every so many rows, to unbalance the data.
model <- function(case) {
  d <- read(case$data)
  if (!is.null(case$drop)) d <- d[seq_len(nrow(d)) %% case$drop != 0, ]
  f <- as.formula(case$formula)
  d <- droplevels(d[complete.cases(d[all.vars(f)]), ])
  exact <- glm.control(epsilon = 1e-12, maxit = 100)
  fit <- if (grepl("|", case$formula, fixed = TRUE))
    do.call(lmer, list(f, d, control = lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10))))
  else if (is.null(case$family))
    do.call(lm, list(f, d, weights = if (!is.null(case$weights)) d[[case$weights]]))
  else if (case$family == "negative_binomial") do.call(MASS::glm.nb, list(f, d, control = exact))
  else do.call(glm, list(f, do.call(case$family, as.list(c(link = case$link))), d, control = exact))
  list(fit = fit, d = d)
}
case <- function(data, formula, ...) list(data = data, formula = formula, ...)
numbers <- function(table) unname(as.matrix(table))

groups <- function(case) {
  m <- model(case)
  options <- list(m$fit, case$factor, by = case$by, data = m$d, nesting = NULL, type = "response")
  if (!is.null(case$at)) options$at <- case$at
  if (!is.null(case$at$assets)) options$offset <- log(case$at$assets)  # `at` leaves an offset alone.
  if (!is.null(case$errors)) options$vcov. <- vcovHC(m$fit, case$errors)
  if (grepl("quasi", paste(case$family, ""))) options$df <- df.residual(m$fit)
  grid <- do.call(emmeans, options)
  own <- function(table, skip) as.data.frame(table)[-seq_len(skip + length(case$by))]
  compare <- function(method, adjust) {
    found <- contrast(grid, method, adjust = adjust)
    table <- own(summary(found, infer = TRUE), 1)
    numbers(table[c(1, 2, ncol(table) - 1, ncol(table), 4, 5)])
  }
  k <- nlevels(factor(grid@grid[[case$factor]]))
  weights <- list(first = c(1, rep(-1 / (k - 1), k - 1)), trend = seq_len(k) - (k + 1) / 2)
  c(case, list(means = numbers(own(summary(grid), 1)), tukey = compare("pairwise", "tukey"),
               dunnett = compare("trt.vs.ctrl1", "mvt"), scheffe = compare("pairwise", "scheffe"),
               bonferroni = compare(weights, "bonferroni"), none = compare(weights, "none")))
}

terms_of <- function(case) {
  old <- options(contrasts = c("contr.sum", "contr.poly"))
  fit <- model(case)$fit
  options(old)
  labels <- attr(terms(fit), "term.labels")
  if (isS4(fit)) {
    fit <- model(case)$fit
    return(c(case, lapply(c(sequential = 1, partial = 2, marginal = 3),
                          function(type) numbers(anova(fit, type = type)[3:6]))))
  }
  linear <- is.null(case$family)
  test <- if (linear || grepl("quasi", case$family)) "F" else "LR"
  last <- function(table) numbers(rev(rev(table[labels, ])[c(1, 2 + (test == "LR"))]))
  robust <- function(type) car:::Anova.default(
    fit, type, vcov. = vcovHC(fit, "HC3"), test.statistic = if (test == "F") "F" else "Chisq")
  c(case, list(marginal = last(Anova(fit, type = 3, test.statistic = test)),
               robust = lapply(c(partial = 2, marginal = 3), function(type) numbers(robust(type)[labels, 2:3]))))
}

clusters <- function(case) {
  m <- model(case)
  c(case, list(se = sapply(paste0("HC", 0:3), simplify = FALSE, function(type) unname(sqrt(diag(
    vcovCL(m$fit, cluster = as.integer(factor(m$d[[case$cluster]])), type = type, cadjust = type != "HC0")))))))
}

# By definition: move the data, average the predictions, and differentiate in the coefficients.
effects <- function(case) {
  m <- model(case)
  mixed <- isS4(m$fit)
  b <- if (mixed) fixef(m$fit) else coef(m$fit)
  right <- delete.response(terms(m$fit))
  known <- .getXlevels(right, model.frame(right, m$d))
  average <- function(v, value) {
    m$d[[v]] <- value
    frame <- model.frame(right, m$d, xlev = known)
    X <- model.matrix(right, frame)
    offset <- if (is.null(model.offset(frame))) 0 else model.offset(frame)
    function(b) mean(family(m$fit)$linkinv(drop(X %*% b) + offset))
  }
  effect <- function(up, down, width = 1) {
    f <- function(b) (up(b) - down(b)) / width
    V <- as.matrix(vcov(m$fit))
    g <- sapply(seq_along(b), function(j) {
      step <- 1e-3 * sqrt(V[j, j]) * (seq_along(b) == j)
      (f(b + step) - f(b - step)) / (2 * sum(step))
    })
    c(f(b), sqrt(drop(g %*% V %*% g)))
  }
  rows <- lapply(case$variables, function(v) {
    x <- m$d[[v]]
    if (is.factor(x)) t(sapply(levels(x)[-1], function(l) effect(average(v, l), average(v, levels(x)[1]))))
    else effect(average(v, x + 1e-4 * sd(x)), average(v, x - 1e-4 * sd(x)), 2e-4 * sd(x))
  })
  c(case, list(effects = numbers(do.call(rbind, rows))))
}

chicks <- "weight ~ Diet * Time + (Time | Chick)"
rates <- "interlocks ~ nation + sector + offset(log(assets))"
answers <- list(
  groups = lapply(list(
    case("ToothGrowth", "len ~ supp * factor(dose)", factor = "dose", by = "supp"),
    case("Salaries", "log(salary) ~ rank * sex + discipline + poly(yrs.service, 2)", factor = "rank"),
    case("Salaries", "salary ~ rank * yrs.service + sex", factor = "rank", by = "yrs.service",
         at = list(yrs.service = c(3, 8)), errors = "HC3"),
    case("UN", "lifeExpF ~ region + log(ppgdp)", factor = "region", weights = "pctUrban"),
    case("birthwt", "low ~ factor(race) * smoke + lwt", family = "binomial", factor = "race"),
    case("birthwt", "low ~ factor(race) + smoke", family = "binomial", link = "probit", factor = "race"),
    case("Ornstein", "interlocks ~ nation + sector + log(assets)", family = "poisson", factor = "sector"),
    case("Ornstein", rates, family = "quasipoisson", factor = "nation"),
    case("Ornstein", rates, family = "negative_binomial", factor = "nation", at = list(assets = 1000)),
    case("ChickWeight", chicks, factor = "Diet"),
    case("BodyWeight", "weight ~ Diet * Time + (1 | Rat)", drop = 7, factor = "Diet"),
    case("Orthodont", "distance ~ Sex * factor(age) + (1 | Subject)", drop = 7, factor = "age", by = "Sex")
  ), groups),
  terms = lapply(list(
    case("Salaries", "salary ~ rank * discipline * sex"),
    case("Prestige", "prestige ~ type * income + education", weights = "education"),
    case("ToothGrowth", "len ~ supp * factor(dose)", drop = 7),
    case("birthwt", "low ~ factor(race) * factor(smoke) + lwt", family = "binomial"),
    case("Salaries", "yrs.service ~ rank * sex + offset(log(yrs.since.phd))", family = "quasipoisson"),
    case("ChickWeight", chicks),
    case("BodyWeight", "weight ~ Diet * factor(Time) + (1 | Rat)", drop = 7),
    case("Orthodont", "distance ~ Sex * factor(age) + (1 | Subject)", drop = 7)
  ), terms_of),
  clusters = lapply(list(
    case("ChickWeight", "weight ~ Diet * Time", cluster = "Chick"),
    case("sleepstudy", "Reaction ~ Days", cluster = "Subject"),
    case("Salaries", "salary ~ rank + sex + discipline", cluster = "yrs.service"),
    case("Wells", "arsenic ~ education", cluster = "distance", drop = 2),
    case("Mroz", "lfp ~ k5 + wc + inc", family = "binomial", cluster = "age")
  ), clusters),
  effects = lapply(list(
    case("Prestige", "prestige ~ type * log(income) + poly(education, 2)", variables = c("type", "income", "education")),
    case("Wells", "switch ~ distance * arsenic + association * log(arsenic)", family = "binomial",
         variables = c("distance", "arsenic", "association")),
    case("Mroz", "lfp ~ wc * age + I(age^2)", family = "binomial", link = "probit", variables = c("wc", "age")),
    case("Ornstein", "interlocks ~ nation + log(assets) + offset(log(assets))", family = "quasipoisson",
         variables = c("nation", "assets")),
    case("ChickWeight", chicks, variables = c("Diet", "Time"))
  ), effects))
jsonlite::write_json(answers, "tests/reference/groups.json", auto_unbox = TRUE, digits = I(8))
