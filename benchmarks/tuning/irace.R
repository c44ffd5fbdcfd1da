# Runs irace, asking the parent process for the cost and the time of every run.
# Arguments: the parameter table, the initial configurations' table (may be empty), and further
# options of the scenario as an R list.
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
      c(experiment$bound, NA)[1], configuration = experiment$configuration)
  reply <- as.list(scan(text = readLines(replies, 1), quiet = TRUE))
  setNames(reply, c("cost", "time")[seq_along(reply)])
}

# irace would give a batch to its workers, and wait for all of it.
run_batch <- function(experiments, exec_target_runner, scenario, target_runner) {
  cat("BATCH\n")
  lapply(experiments, exec_target_runner, scenario = scenario, target_runner = target_runner)
}

scenario <- c(eval(str2lang(arguments[3])), list(
  parameters = parameters, targetRunner = run, targetRunnerParallel = run_batch, logFile = "",
  quiet = TRUE
))
if (nzchar(arguments[2])) {
  scenario$initConfigurations <- readConfigurationsFile(text = arguments[2], parameters = parameters)
}
say("BEST", configuration = irace(defaultScenario(scenario))[1, ])
