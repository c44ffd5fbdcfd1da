# Runs irace once for each budget, asking the parent process for the cost of every run.
# Arguments: parameter table, number of instances, seed, budgets.
suppressMessages(library(irace))
arguments <- commandArgs(trailingOnly = TRUE)
parameters <- readParameters(text = arguments[1], digits = 8)
replies <- file("stdin", "r")

say <- function(..., configuration) {
  cat(..., vapply(configuration[parameters$names], as.character, ""), "\n")
  flush(stdout())
}

run <- function(experiment, scenario) {
  say("RUN", experiment$instance, experiment$seed, experiment$id_configuration,
      configuration = experiment$configuration)
  list(cost = as.numeric(readLines(replies, 1)))
}

for (budget in as.integer(arguments[-(1:3)])) {
  elites <- irace(defaultScenario(list(
    parameters = parameters, targetRunner = run, instances = seq_len(as.integer(arguments[2])),
    maxExperiments = budget, seed = as.integer(arguments[3]) + 1, logFile = "", quiet = TRUE
  )))
  say("BEST", budget, configuration = elites[1, ])
}
