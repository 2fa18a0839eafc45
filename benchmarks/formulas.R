# Usage: Rscript formulas.R FOLDER. Prints the least CPU seconds of five runs for each case in FOLDER/lme4.json.
folder <- commandArgs(trailingOnly = TRUE)[1]
if (!suppressMessages(require(lmerTest) && require(jsonlite))) {
  cat("absent")
  quit()
}
reference <- read_json(file.path(folder, "lme4.json"))
for (case in reference$cases) {
  data <- read.csv(file.path(folder, paste0(case$data, ".csv")), check.names = FALSE, encoding = "UTF-8")
  factors <- reference$factors[[case$data]]
  for (name in names(factors)) {
    data[[name]] <- factor(data[[name]], unlist(factors[[name]]$levels), ordered = factors[[name]]$ordered)
  }
  formula <- as.formula(case$formula)
  seconds <- replicate(5, {
    time <- system.time(suppressMessages(suppressWarnings({
      model <- if (case$kind == "glmer") glmer(formula, data, binomial) else lmer(formula, data)
      coefficients <- coef(summary(model))
    })), gcFirst = FALSE)
    time[[1]] + time[[2]]
  })
  cat(min(seconds), "\n")
}
