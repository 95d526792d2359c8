import unittest
from unittest.mock import Mock

from clients.errors import HttpError
from clients.geocoder import locate


class ClientsTest(unittest.TestCase):
    def test_geocoder_tries_again(self):
        send = Mock(side_effect=[HttpError(500), (52.5, 13.4)])
        self.assertEqual(locate(send, Mock(), "Berlin"), (52.5, 13.4))
