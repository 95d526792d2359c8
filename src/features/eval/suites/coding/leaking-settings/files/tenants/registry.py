from .defaults import DEFAULTS, PLANS
from .merge import merge


class Registry:
    def __init__(self):
        self._tenants = {}

    def add(self, name, plan="free", overrides={}):
        if plan not in PLANS:
            raise KeyError(plan)
        self._tenants[name] = (plan, overrides)

    def override(self, name, key, value):
        """Sets one top-level override."""
        self._tenants[name][1][key] = value

    def settings(self, name):
        plan, overrides = self._tenants[name]
        return merge(merge(DEFAULTS, PLANS[plan]), overrides)
