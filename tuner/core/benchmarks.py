"""Problems that have a number in a public suite, which IOHprofiler's logs go by."""

from typing import NamedTuple

BBOB = "BBOB"


class Benchmark(NamedTuple):
    suite: str
    function: int
    name: str


_BBOB_NAMES = """
    Sphere Ellipsoid Rastrigin BuecheRastrigin LinearSlope AttractiveSector StepEllipsoid Rosenbrock
    RosenbrockRotated EllipsoidRotated Discus BentCigar SharpRidge DifferentPowers RastriginRotated
    Weierstrass Schaffers10 Schaffers1000 GriewankRosenbrock Schwefel Gallagher101 Gallagher21
    Katsuura LunacekBiRastrigin
"""
BBOB_FUNCTIONS = {
    number: Benchmark(BBOB, number, name) for number, name in enumerate(_BBOB_NAMES.split(), 1)
}
