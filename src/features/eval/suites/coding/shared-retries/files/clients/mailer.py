def deliver(send, sleep, messages):
    """Returns the messages that could not be sent."""
    unsent = []
    for message in messages:
        for number in (1, 2):
            try:
                send(message)
                break
            except ConnectionError:
                if number == 1:
                    sleep(10)
        else:
            unsent.append(message)
    return unsent
