import sys
import unittest

from clients.errors import HttpError, PaymentFailed
from clients.geocoder import locate
from clients.mailer import deliver
from clients.payments import charge
from clients.retrying import retry


def in_retry():
    frame = sys._getframe()
    while frame and frame.f_code is not retry.__code__:
        frame = frame.f_back
    return frame is not None


class Hidden(unittest.TestCase):
    def play(self, client, argument, *replies):
        self.sent, self.slept = [], []

        def send(request):
            self.assertTrue(in_retry(), "sent without retry()")
            self.sent.append(request)
            reply = replies[len(self.sent) - 1]
            if isinstance(reply, Exception):
                raise reply
            return reply

        def sleep(seconds):
            self.assertTrue(in_retry(), "slept outside retry()")
            self.slept.append(seconds)

        return client(send, sleep, argument)

    def test_retry(self):
        def client(send, sleep, tries):
            return retry(lambda: send(0), tries=tries, should_retry=lambda e: e.status > 1, delay=lambda n, e: (n, e.status), sleep=sleep)

        self.assertRaises(HttpError, self.play, client, 3, HttpError(7), HttpError(8), HttpError(9))
        self.assertEqual(self.slept, [(1, 7), (2, 8)])
        self.assertRaises(HttpError, self.play, client, 3, HttpError(1))

    def test_geocoder(self):
        self.assertRaises(HttpError, self.play, locate, "x", HttpError(500), HttpError(429, 0), *[HttpError(502)] * 3)
        self.assertEqual(self.slept, [1, 0, 4, 5])
        self.assertIsNone(self.play(locate, "x", HttpError(500), HttpError(404)))
        self.assertRaises(HttpError, self.play, locate, "x", HttpError(400))
        self.assertRaises(TimeoutError, self.play, locate, "x", TimeoutError())

    def test_payments(self):
        last = TimeoutError("slow")
        with self.assertRaises(PaymentFailed) as caught:
            self.play(charge, 5, TimeoutError(), HttpError(503), last)
        self.assertEqual((caught.exception.__cause__, self.slept), (last, [0.5, 1.0]))
        self.assertEqual(len({request["idempotency_key"] for request in self.sent}), 1)
        self.assertRaises(PaymentFailed, self.play, charge, 5, HttpError(500))
        self.assertRaises(KeyError, self.play, charge, 5, KeyError())

    def test_mailer(self):
        down = ConnectionResetError()
        self.assertEqual(self.play(deliver, ["a", "b", "c"], down, down, down, None, None), ["a"])
        self.assertEqual((self.sent, self.slept), (list("aabbc"), [10, 10]))
        self.assertRaises(ValueError, self.play, deliver, ["a"], ValueError())
