import unittest

from tenants.registry import Registry


class RegistryTest(unittest.TestCase):
    def test_layers(self):
        registry = Registry()
        registry.add("acme", "team", {"seats": None, "exports": {"daily": 50}})
        settings = registry.settings("acme")
        self.assertEqual((settings["seats"], settings["exports"]), (25, {"formats": ["csv"], "daily": 50}))
