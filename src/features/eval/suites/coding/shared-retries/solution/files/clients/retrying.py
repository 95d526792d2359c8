def retry(attempt, *, tries, should_retry, delay, sleep):
    for number in range(1, tries + 1):
        try:
            return attempt()
        except Exception as error:
            if number == tries or not should_retry(error):
                raise
            sleep(delay(number, error))
