# Prints what pROC and base R make of the scores that record_metrics.py simulates.
suppressPackageStartupMessages(library(pROC))
rows <- read.csv(commandArgs(trailingOnly = TRUE)[1])
show <- function(name, value) cat(name, format(unname(value), digits = 17), "\n")

curve <- function(score) roc(rows$label, score, direction = "<", quiet = TRUE)
show("delong_variance", var(curve(rows$score), method = "delong"))
paired <- roc.test(curve(rows$score), curve(rows$other), method = "delong", paired = TRUE)
show("paired_p", paired$p.value)
show("paired_low", paired$conf.int[1])
show("paired_high", paired$conf.int[2])

flagged <- rows$score >= 0.3
wilson <- prop.test(sum(rows$label[flagged]), sum(flagged), correct = FALSE)$conf.int
show("ppv_low", wilson[1])
show("ppv_high", wilson[2])

# The last coefficient of a weighted logistic fit, and its sandwich error over patients.
show_fit <- function(name, formula) {
  fit <- glm(formula, quasibinomial, rows, weights = weight / mean(weight), control = list(epsilon = 1e-14))
  x <- model.matrix(fit)
  bread <- solve(crossprod(x, x * fit$prior.weights * fitted(fit) * (1 - fitted(fit))))
  meat <- crossprod(rowsum(x * fit$prior.weights * (rows$label - fitted(fit)), rows$patient))
  show(name, coef(fit)[ncol(x)])
  show(paste0(name, "_se"), sqrt(diag(bread %*% meat %*% bread))[ncol(x)])
}
show_fit("slope", label ~ qlogis(score))
show_fit("intercept", label ~ offset(qlogis(score)))
