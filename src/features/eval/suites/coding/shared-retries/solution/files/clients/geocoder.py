from .errors import HttpError
from .retrying import retry


def _is_passing(error):
    return isinstance(error, HttpError) and (error.status >= 500 or error.status == 429)


def _delay(failures, error):
    return min(2 ** (failures - 1), 5) if error.retry_after is None else error.retry_after


def locate(send, sleep, address):
    try:
        return retry(lambda: send({"address": address}), tries=5, should_retry=_is_passing, delay=_delay, sleep=sleep)
    except HttpError as error:
        if error.status == 404:
            return None
        raise
