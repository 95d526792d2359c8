from .retrying import retry


def _is_passing(error):
    return isinstance(error, ConnectionError)


def deliver(send, sleep, messages):
    """Returns the messages that could not be sent."""
    unsent = []
    for message in messages:
        try:
            retry(lambda: send(message), tries=2, should_retry=_is_passing, delay=lambda *_: 10, sleep=sleep)
        except ConnectionError:
            unsent.append(message)
    return unsent
