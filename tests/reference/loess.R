# Writes loess.json. From the project's root: Rscript tests/reference/loess.R
# The data are made by arithmetic, which the test repeats, so that they need not be stored.
make <- function(n, p, shape) {
  u <- outer(1:n, sqrt(c(2, 3, 5, 7))[1:p]) %% 1
  switch(shape, even = u, skewed = 1 / (1.02 - u), tied = floor(u * rep(9 + 2 * 1:p, each = n)))
}

one <- function(n, p, shape, span, degree, robust, weighted) {
  x <- make(n, p, shape)
  y <- sin(rowSums(x)) + tan(1:n) / 10
  w <- if (weighted) 1 + 1:n %% 3 else rep(1, n)
  fit <- suppressWarnings(loess(y ~ x, weights = w, span = span, degree = degree,
    family = if (robust) "symmetric" else "gaussian", statistics = "none"))
  some <- 1:8 * (n %/% 8)
  list(n = n, p = p, shape = shape, weighted = weighted,
       options = list(span = span, degree = degree, robust = robust),
       fitted = unname(fitted(fit)[some]), squares = sum(fitted(fit)^2),
       predicted = unname(predict(fit, (x[some, ] + x[some - 1, ]) / 2)))
}

set.seed(1)
grid <- expand.grid(p = 2:4, shape = c("even", "skewed", "tied"), degree = 0:2, stringsAsFactors = FALSE)
size <- nrow(grid)
cases <- Map(one, sample(150:400, size), grid$p, grid$shape, sample(c(0.3, 0.5, 0.75, 1.5), size, TRUE),
             grid$degree, runif(size) < 0.5, runif(size) < 0.5)
cases <- c(cases, list(one(9000, 2, "even", 0.05, 2, FALSE, FALSE),
                       one(160, 4, "even", 0.2, 1, FALSE, FALSE),  # meets the limit on vertices
                       one(40, 2, "even", 0.1, 0, FALSE, FALSE)))  # cuts even a cell of one case
lines <- sapply(cases, jsonlite::toJSON, auto_unbox = TRUE, digits = I(12))
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), "tests/reference/loess.json")
