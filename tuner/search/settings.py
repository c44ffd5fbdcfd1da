"""The numbers that steer a refinement. The models' priors stand beside their mathematics."""

# The budget
FEWEST_RUNS = 20
FEWEST_SEARCHING = 8  # with fewer runs there is nothing to base a choice on
FEWEST_WHOLE_RUNS = 5  # that a budget in evaluations must pay for, should each take all it may
TIME_USED = 0.95  # the rest is for stopping workers and writing the result
GRACE = 0.25  # the part of the remaining time for which a phase's last runs may go on
LONGEST_WAIT = 0.15  # the share of the time that is kept for the very last runs to end in
CRASHES_BEFORE_GIVING_UP = 48

# Shares of the budget
FINAL_SHARE = 0.05
ABLATION_SHARE = 0.06
CONFIRMING_SHARE = 0.05  # for each setting that is confirmed
WHOLE_RUN_COST = 1.5  # relative to a run of the search, which may be cut off
MOST_CONFIRMING_SHARE = 0.35  # for all of them together
MOST_ASKED_SHARE = 0.75  # the same, if `confirm` is given
FEWEST_CONFIRMING, MOST_CONFIRMING = 20, 1000  # runs of a setting, if the budget allows
FEWEST_DETERMINISTIC = 6  # runs of a setting, even if they repeat: no test can do with fewer

# Runs under way
BACKLOG = 0.25  # runs that wait for each worker, so that workers go on during a fit
STALE_SHARE = 0.01  # of all runs so far, so many more may be under way at no loss
REPEATABLE_SHARE = 0.03  # the same, where the number of workers must not matter
REPEATABLE_WINDOW = 8  # runs under way at first in that case
BLIND_SHARE = 0.2  # of a budget in cost, that runs may be expected to take before there is a model
STRAGGLERS = 0.2  # the share of the search's runs that may still be pending when it is judged
WIDEST_WINDOW = 512  # beyond the workers; enough to send very short runs in batches

# Instances
FIRST_INSTANCES = 4
FEWEST_VISITS = 5  # an instance's offset takes up one run, so fewer would teach too little
ALL_IN_PLAY = 0.7  # the share of the search by which every instance should have been tried
SLOWEST_VISITS = 30  # whatever the budget, a new instance comes into play after so many runs
SHARED_SEEDS = 8  # the first runs on an instance share a repetition, and so its `problem_seed`
# A dear instance teaches no more than a cheap one, so under a budget in cost it gets fewer runs.
# A run of typical cost counts as so many more than one that costs nothing.
THRIFT = 20.0
AFFORDABLE = 0.75  # the share of the instances that the ablation uses, under a budget in cost
MOST_STORED_RUNS = 50_000  # from grids, that the model is given
RUNS_A_CELL = 5  # that a measure such as F needs on an instance

# Proposals
KERNEL_AXES, KERNEL_AXES_WITH_DEFAULTS = 20, 12  # active at once; more get the additive model
MOST_KERNEL_AXES = 40  # in all
BATCH = 8  # proposals from one fit, at first
POINTS_FOR_A_LARGER_BATCH = 300  # so that fits cost less and less a run
LARGEST_BATCH = 64
RUNS_FOR_ONE_MORE = 80  # a proposal may take one run, and one more for each so many already made
RUNS_OF_OTHER_SAMPLERS = 5  # of a proposal at least, since they take its value as exact
SMALL_SPACE = 256  # settings that are all tried, where the budget is not in runs
LISTED_SPACE = 2048  # the same, where a budget in runs pays for it
CAUTION = 0.4  # standard deviations by which a leader is marked down for being little known
WARINESS = 0.7  # the same for its risk of failing, which grows exponentially with the log-odds

# Cut-offs
USUAL = 0.85  # the share of the leader's successes that a cut-off lets through
# How far beyond that a run may go. All but F depend on telling slow runs from stuck ones.
PATIENCE = {"F": 1.0, "MLN": 2.0, "FEO": 2.0, "MNE": 4.0, "ERT": 4.0}
PATIENCE_FOR_COSTS = 0.7  # PAR, seconds and the like
AUDITED, AUDIT_PATIENCE = 1 / 8, 8  # so many runs get so much longer, which shows the tail
HARD = 0.7  # the share of the known instances that an untried one is taken to be harder than
LENGTHENING = 3.0  # of the cut-off on an instance, for as long as nobody has solved it
SHORTEST_CUTOFF = 0.02  # seconds; below that, the machine's jitter would decide
FIRST_CHECKS = 2  # that a solver does not plan by its limit, before any of its runs is cut

# The choice
FINALISTS = 4
OVERRULING = 0.01  # the significance at which fresh runs overrule the model
LEAST_GAIN = 0.015  # to leave a default: as a share of a cost, or of the values' spread
SURE_ENOUGH = 0.6  # the model's belief in that gain
SMALL_SHARE, SURE_OF_SMALL = 0.05, 0.97  # of the whole gain, and the belief that less needs
HINT = 0.6  # the two-sided significance at which fresh runs speak for such small gains together
ABLATION_RUNS = 8  # the fewest for a step; where they do not suffice, steps are measured together
FALLBACK = 0.2  # the two-sided significance at which a known setting displaces the search's best
FALLBACK_TO_FLAWLESS = 0.25  # one-sided, for failing more than one that never did: twice will do
FAR_WORSE = 1.5  # a ratio of costs that does so too, since no test can weigh a few timeouts
ALTERNATIVES = 5
DISTINCT = 0.15  # the share of a range by which an alternative must differ, if by no choice
AS_GOOD = 0.1  # the model's belief that an alternative is even better
CONFIDENCE = 0.95
MOST_BLOCKS = 1000  # of the final and of the ablation
