"""SPSO_AP_AD (Yazdani et al., 2023): species of particles, whose number adapts to that of the
peaks, and which sleep once they have converged. It uses only what every user's heuristic is given.
"""

from collections import namedtuple

import numpy as np

import tuner

# A row a particle. `anchor` is where a seed was at the last change, or NaN.
Particles = namedtuple("Particles", "x v p value anchor")


@tuner.compiled
def spso_ap_ad(
    run,
    *,
    members=5,  # of a species
    first_species=10,
    most_species=30,
    constriction=0.729843788,
    cognitive=2.05,
    social=2.05,
    exclusion=0.5,  # these two are shares of the side of the box that each species would get
    convergence=0.3,
    first_sleep=0.7,  # the spread at which a tracker sleeps: at first this share of the shift,
    last_sleep=0.2,  # then less and less, down to this times the root of the dimension
    decay=0.1,
):
    side = np.mean(run.upper - run.lower)
    swarm = newcomers(run, members * first_species)
    shift, species, trackers_before = 1.0, first_species, 0
    least_sleep = last_sleep * np.sqrt(run.size)
    sleep, patience = first_sleep * shift, 1.0
    run.next_generation(swarm.value.min())
    while not run.done:
        swarm, spread = form_species(swarm, members)
        if run.changed:
            shift = react(run, swarm, members, np.flatnonzero(spread < shift), shift)
            sleep, patience = first_sleep * shift, 1.0
            run.next_generation(swarm.value.min())
            continue

        favoured = np.arange(len(spread)) == np.argmax(spread < shift)  # the best tracker
        kept = stand_apart(swarm.p[::members], exclusion * side / species ** (1 / run.size))
        if not kept.all():
            swarm = take(swarm, np.flatnonzero(np.repeat(kept, members)))
            spread, favoured = spread[kept], favoured[kept]

        tracking = spread < shift
        if tracking.sum() > trackers_before:
            sleep = first_sleep * shift
        trackers_before = tracking.sum()
        drowsy = tracking & (spread <= sleep)
        awake = ~drowsy | favoured
        if tracking.any() and (drowsy == tracking).all() and sleep > least_sleep:
            patience *= decay
            sleep = least_sleep + (first_sleep * shift - least_sleep) * patience

        species = len(spread)
        converged = (spread <= convergence * side / species ** (1 / run.size)).all()
        if converged and species >= most_species:
            swarm = join(take(swarm, np.arange((species - 1) * members)), newcomers(run, members))
            awake[-1] = True
        for seed in np.flatnonzero(awake) * members:
            for i in range(seed, seed + members):
                fly(run, swarm, i, seed, constriction, cognitive, social)
        if converged and species < most_species:
            swarm = join(swarm, newcomers(run, members))
        run.next_generation(swarm.value.min())


@tuner.compiled
def newcomers(run, count):
    x = run.new_points(count)
    for i in range(count):
        run.randomize(x[i])
    return Particles(x, np.zeros_like(x), x.copy(), values_of(run, x), np.full_like(x, np.nan))


@tuner.compiled
def values_of(run, points):
    values = np.full(len(points), np.inf)
    for i in range(len(points)):
        if not run.cut_short():
            values[i] = run.evaluate(points[i])
    return values


@tuner.compiled
def take(swarm, rows):
    x, v, p, value, anchor = swarm
    return Particles(x[rows], v[rows], p[rows], value[rows], anchor[rows])


@tuner.compiled
def join(one, other):
    return Particles(
        np.concatenate((one.x, other.x)),
        np.concatenate((one.v, other.v)),
        np.concatenate((one.p, other.p)),
        np.concatenate((one.value, other.value)),
        np.concatenate((one.anchor, other.anchor)),
    )


@tuner.compiled
def squared_distance(points, i, j):
    total = 0.0
    for gene in range(points.shape[1]):
        total += (points[i, gene] - points[j, gene]) ** 2
    return total


@tuner.compiled
def form_species(swarm, members):
    """The particles sorted into species, best first and each led by its seed; and their spreads."""
    count = len(swarm.value)
    order, key, spread = np.arange(count), np.empty(count), np.empty(count // members)
    for seed in range(0, count, members):
        for i in range(seed, count):
            key[i] = swarm.value[order[i]]
        bring_forward(order, key, seed)
        for i in range(seed, count):
            key[i] = squared_distance(swarm.p, order[seed], order[i])
        for i in range(seed + 1, seed + members):
            bring_forward(order, key, i)
        spread[seed // members] = np.sqrt(key[seed + members - 1])
    return take(swarm, order), spread


@tuner.compiled
def bring_forward(order, key, start):
    """One step of a selection sort."""
    least = start
    for i in range(start + 1, len(key)):
        if key[i] < key[least]:
            least = i
    order[start], order[least] = order[least], order[start]
    key[start], key[least] = key[least], key[start]


@tuner.compiled
def stand_apart(seeds, reach):
    """For each seed, whether no better one is within reach."""
    apart = np.ones(len(seeds), np.bool_)
    for i in range(len(seeds)):
        for better in range(i):
            apart[i] &= squared_distance(seeds, i, better) >= reach**2
    return apart


@tuner.compiled
def fly(run, swarm, i, seed, constriction, cognitive, social):
    if run.cut_short():
        return
    x, v, p = swarm.x, swarm.v, swarm.p
    for gene in range(run.size):
        pull = cognitive * run.draw.uniform() * (p[i, gene] - x[i, gene])
        pull += social * run.draw.uniform() * (p[seed, gene] - x[i, gene])
        v[i, gene] = constriction * (v[i, gene] + pull)
        x[i, gene] += v[i, gene]
    clip(run, x[i], v[i])
    value = run.evaluate(x[i])
    if value < swarm.value[i]:
        swarm.value[i] = value
        for gene in range(run.size):
            p[i, gene] = x[i, gene]


@tuner.compiled
def clip(run, x, v):
    for gene in range(run.size):
        if not run.lower[gene] <= x[gene] <= run.upper[gene]:
            x[gene], v[gene] = min(max(x[gene], run.lower[gene]), run.upper[gene]), 0.0


@tuner.compiled
def react(run, swarm, members, trackers, shift):
    """Scatter the trackers round their seeds and evaluate all anew. Returns the shift observed."""
    x, v, p, value, anchor = swarm
    total, count = 0.0, 0
    for seed in trackers * members:
        for i in range(seed, seed + members):
            if not np.isnan(anchor[i, 0]):
                total, count = total + np.sqrt(np.sum((anchor[i] - p[seed]) ** 2)), count + 1
                anchor[i, 0] = np.nan
                break
    shift = total / count if count else shift
    for seed in trackers * members:
        for i in range(seed, seed + members):
            direction = run.rng.standard_normal(run.size)
            step = 0.0 if i == seed else shift / np.sqrt(np.sum(direction**2))
            for gene in range(run.size):
                x[i, gene] = p[seed, gene] + step * direction[gene]
                anchor[seed, gene] = p[seed, gene]
            clip(run, x[i], v[i])
    for i, fresh in enumerate(values_of(run, x)):
        value[i] = fresh
        for gene in range(run.size):
            p[i, gene] = x[i, gene]
    return shift
