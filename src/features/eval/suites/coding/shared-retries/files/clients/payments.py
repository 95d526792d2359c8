from uuid import uuid4

from .errors import HttpError, PaymentFailed


def charge(send, sleep, cents):
    request = {"cents": cents, "idempotency_key": str(uuid4())}
    retries = 0
    while True:
        try:
            return send(request)
        except (HttpError, TimeoutError) as error:
            declined = isinstance(error, HttpError) and error.status != 503
            if declined or retries == 2:
                raise PaymentFailed(str(error)) from error
            retries += 1
            sleep(retries * 0.5)
