from uuid import uuid4

from .errors import HttpError, PaymentFailed
from .retrying import retry


def _is_passing(error):
    return isinstance(error, TimeoutError) or (isinstance(error, HttpError) and error.status == 503)


def charge(send, sleep, cents):
    request = {"cents": cents, "idempotency_key": str(uuid4())}
    try:
        return retry(lambda: send(request), tries=3, should_retry=_is_passing, delay=lambda n, _: n * 0.5, sleep=sleep)
    except (HttpError, TimeoutError) as error:
        raise PaymentFailed(str(error)) from error
