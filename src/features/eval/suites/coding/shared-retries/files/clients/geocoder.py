from .errors import HttpError


def locate(send, sleep, address):
    wait = 1
    for left in reversed(range(5)):
        try:
            return send({"address": address})
        except HttpError as error:
            if error.status == 404:
                return None
            if left == 0 or (error.status < 500 and error.status != 429):
                raise
            sleep(wait if error.retry_after is None else error.retry_after)
            wait = min(wait * 2, 5)
