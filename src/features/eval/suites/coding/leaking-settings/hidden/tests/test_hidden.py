import unittest

from tenants.registry import Registry


class Hidden(unittest.TestCase):
    def setUp(self):
        self.registry = Registry()
        self.registry.add("globex", "team")

    def test_nested_override(self):
        self.registry.add("acme", overrides={"mail": {"sender": "a@acme.example", "smtp": {"port": 587}}})
        self.assertEqual(self.registry.settings("acme")["mail"]["smtp"], {"host": "localhost", "port": 587})
        mail = self.registry.settings("globex")["mail"]
        self.assertEqual((mail["sender"], mail["smtp"]["port"]), ("hello@example.com", 25))

    def test_result_is_the_callers_own(self):
        self.registry.add("acme", "team", {"hooks": [{"url": "a"}]})
        mine = self.registry.settings("acme")
        mine["origins"].append("x")
        mine["exports"]["formats"].append("x")
        mine["hooks"][0]["url"] = "x"
        again = self.registry.settings("acme")
        self.assertEqual(
            (again["origins"], again["exports"]["formats"], again["hooks"]),
            (["https://example.com"], ["csv"], [{"url": "a"}]),
        )

    def test_tenants_added_without_overrides(self):
        self.registry.add("acme")
        self.registry.override("acme", "seats", 99)
        self.assertEqual([self.registry.settings(name)["seats"] for name in ("acme", "globex")], [99, 25])

    def test_overrides_are_taken_as_they_are(self):
        template = {"mail": {"sender": "one"}}
        self.registry.add("one", overrides=template)
        template["mail"]["sender"] = "two"
        self.assertEqual(self.registry.settings("one")["mail"]["sender"], "one")

    def test_none_and_lists(self):
        self.registry.add("acme", overrides={"origins": [], "sso": {"url": None, "on": False}})
        settings = self.registry.settings("acme")
        self.assertEqual((settings["origins"], settings["sso"]), ([], {"on": False}))
