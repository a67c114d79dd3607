"""Engines whose time a test moves on."""

import time

from sameplace.engine.retention.expiry import expire
from sameplace.engine.retention.policy import set_retention

DAY = 86_400
AGE = 30 * DAY


class Clock:
    def __init__(self):
        self.now = time.time()

    def __call__(self):
        return self.now


def with_retention(engine):
    engine.clock = Clock()
    set_retention(engine, AGE)
    return engine


def after(engine, days):
    """Let time pass, and return how many records then expire."""
    engine.clock.now += days * DAY
    return expire(engine)
