"""A short run of the simulation, which also holds its shortcut to what a real rollout does."""

import runpy
from pathlib import Path

import numpy as np

SIMULATION = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/production_simulation.py"))


def test_a_candidate_that_fails_8_percent_is_soon_rolled_back():
    world = SIMULATION["World"]("", rate=0.01, extra=0.07)
    met = SIMULATION["outcomes"](world, 30, np.random.default_rng(1))["roll_back"]
    assert len(met) == 30
    assert np.median(met) <= 250


def test_a_release_that_lies_ten_times_as_often_raises_an_alert_on_its_first_day():
    assert SIMULATION["conversations_until_alert"](np.random.default_rng(1)) < 400
