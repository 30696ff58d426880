# R's answers for selecting, validating and resampling generalized linear models, and for the
# bands of smoothers. From the top of the repository: Rscript tests/reference/logistic.R
suppressMessages({library(MASS); library(boot); library(pROC); library(mgcv)})
load_data <- function(name) read.csv(file.path("datasets", paste0(name, ".csv")))

model <- function(data, formula, family, link = NULL) {
  d <- load_data(data)
  d[] <- lapply(d, function(x) if (!is.character(x)) x else factor(x, if (data == "Insurance") unique(x) else sort(unique(x))))
  fitter <- function(f, rows = d) do.call(
    if (family == "negative_binomial") glm.nb else glm,
    c(list(as.formula(f), data = rows, control = glm.control(1e-12, 100)),
      if (family != "negative_binomial") list(family = do.call(family, as.list(link)))))
  full <- fitter(formula); n <- nrow(d); y <- full$y; w <- full$prior.weights
  found <- list(data = data, formula = formula, family = family, link = link)

  terms <- attr(terms(full), "term.labels")
  offset <- grep("^offset", rownames(attr(terms(full), "factors")), value = TRUE)
  with_terms <- function(own) fitter(reformulate(c("1", own, offset), as.formula(formula)[[2]]))
  search <- function(start, direction, k) {
    end <- stepAIC(start, formula(full), direction = direction, k = k, trace = 0)
    list(terms = I(attr(terms(end), "term.labels")), aic = AIC(end), bic = BIC(end))
  }
  found$both <- search(full, "both", 2)
  found$forward <- search(with_terms(NULL), "forward", log(n))
  drops <- dropterm(full, test = "Chisq")[-1, ]
  found$drop_p <- as.list(setNames(drops[["Pr(Chi)"]], rownames(drops)))
  sets <- unlist(lapply(seq_along(terms), combn, x = terms, simplify = FALSE), FALSE)
  fits <- lapply(Filter(function(own) all(unlist(strsplit(own, ":")) %in% own), sets), with_terms)
  found$subsets <- as.list(tapply(sapply(fits, AIC), sapply(fits, `[[`, "rank") - 1, min))

  fold <- (seq_len(n) - 1) %% 5; held <- numeric(n)
  for (k in 0:4) held[fold == k] <- predict(fitter(formula, d[fold != k, ]), d[fold == k, ], "response")
  judge <- if (family == "binomial") binomial() else poisson()
  found$cv <- c(weighted.mean((y - held)^2, w), sum(judge$dev.resids(y, held, w)) / sum(w))

  # Resamples that any language can make again.
  rows <- outer(1:40, seq_len(n), function(r, j) (7919 * r + 31 * j * j + 17 * r * j) %% 10007 %% n)
  draws <- t(apply(rows, 1, function(i) coef(fitter(formula, d[i + 1, ]))))
  found$bootstrap_se <- unname(apply(draws, 2, sd))
  resampled <- boot(d, function(d, i) coef(full), 40); resampled$t <- draws
  # One Newton step towards leaving out each case.
  L <- (model.matrix(full) %*% summary(full)$cov.unscaled)[, 2] * sqrt(full$weights) *
    residuals(full, "pearson") / (1 - hatvalues(full))
  found$bca <- boot.ci(resampled, 0.6, "bca", index = 2, L = L - mean(L))$bca[4:5]

  if (family == "binomial") {
    counts <- round(c(w * y, w * (1 - y))); event <- rep(rep(1:0, each = n), counts)
    each_trial <- function(p) rep(rep(round(p, 10), 2), counts)
    curve <- function(p) roc(event, each_trial(p), direction = "<", quiet = TRUE)
    own <- curve(fitted(full)); p <- each_trial(fitted(full))
    found$roc <- c(auc(own), sqrt(var(own)), unlist(coords(own, 0.4, ret = c("sens", "spec"))))
    found$held_out_auc <- c(auc(curve(held)))
    group <- droplevels(cut(p, c(-1, unique(quantile(p, 1:5 / 5, type = 1)))))
    found$calibration <- unname(t(sapply(split(seq_along(p), group), function(i) c(
      length(i), mean(p[i]), mean(event[i]),
      suppressWarnings(prop.test(sum(event[i]), length(i), correct = FALSE))$conf.int))))
  }
  found
}

band <- function(data, formula, method, ...) {
  d <- load_data(data); f <- as.formula(formula); options <- list(...)
  new <- as.data.frame(lapply(d[all.vars(f)[-1]], function(x) min(x) + diff(range(x)) * c(1, 8, 15) / 20))
  x <- d[[all.vars(f)[2]]]; y <- d[[all.vars(f)[1]]]
  if (method == "loess") {
    fit <- loess(f, d, ..., control = loess.control(statistics = "exact"))
    found <- predict(fit, new, se = TRUE)
    found <- list(fit = found$fit, se = found$se.fit, sigma = found$residual.scale, df = found$df)
  } else if (method == "local_polynomial") {
    hat <- function(at) t(sapply(at, function(a) lm.wfit(
      cbind(1, x - a), diag(length(x)), dnorm(x, a, options$bandwidth))$coefficients[1, ]))
    rest <- diag(length(x)) - hat(x); df <- sum(rest^2); sigma <- sqrt(sum((rest %*% y)^2) / df)
    L <- hat(new[[1]])
    found <- list(fit = c(L %*% y), se = sigma * sqrt(rowSums(L^2)), sigma = sigma, df = df)
  } else {
    count <- min(length(unique(x)) %/% 4, 35); knots <- quantile(unique(x), 1:count / (count + 1))
    columns <- function(x) list(x = x, Z = pmax(outer(x, knots, "-"), 0)^2)
    fit <- gam(y ~ x + I(x^2) + Z, data = c(list(y = y), columns(x)), method = "REML",
               paraPen = list(Z = list(diag(count))), control = gam.control(newton = list(conv.tol = 1e-9)))
    found <- predict(fit, columns(new[[1]]), se.fit = TRUE)
    found <- list(fit = found$fit, se = found$se.fit, sigma = sqrt(fit$sig2), df = nrow(d) - sum(fit$edf))
  }
  t <- qt(0.975, found$df)
  list(data = data, formula = formula, method = method, options = options, new = as.list(new),
       fit = unname(c(found$fit)), confidence = unname(c(t * found$se)),
       prediction = unname(c(t * sqrt(found$se^2 + found$sigma^2))))
}

answers <- list(
  models = list(
    model("Mroz", "lfp ~ k5 + k618 + age + wc + hc + lwg + inc", "binomial"),
    model("birthwt", "low ~ age + lwt + factor(race) + smoke + ui + ftv + age:smoke", "binomial"),
    model("Wells", "switch ~ arsenic + distance + education + association", "binomial", "probit"),
    model("menarche", "cbind(Menarche, Total - Menarche) ~ Age + I(Age^2)", "binomial"),
    model("Insurance", "Claims ~ factor(District) + Group + Age + offset(log(Holders))", "poisson"),
    model("quine", "Days ~ Eth + Sex + Age + Lrn", "negative_binomial")),
  bands = list(
    band("cars", "dist ~ speed", "loess"),
    band("mcycle", "accel ~ times", "loess", span = 0.3, degree = 1),
    band("faithful", "waiting ~ eruptions", "loess", span = 0.5, degree = 0),
    band("Prestige", "prestige ~ education + income", "loess"),
    band("swiss", "Fertility ~ Agriculture + Examination + Catholic", "loess", degree = 1),
    band("cars", "dist ~ speed", "local_polynomial", bandwidth = 3),
    band("mcycle", "accel ~ times", "local_polynomial", bandwidth = 1.5),
    band("faithful", "waiting ~ eruptions", "local_polynomial", bandwidth = 0.3),
    band("mcycle", "accel ~ times", "penalized_spline"),
    band("faithful", "waiting ~ eruptions", "penalized_spline"),
    band("Prestige", "prestige ~ education", "penalized_spline")))
jsonlite::write_json(answers, "tests/reference/logistic.json", auto_unbox = TRUE, digits = I(10), null = "null")
