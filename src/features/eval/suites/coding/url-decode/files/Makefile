test:
	$(CC) -std=c11 -Wall -Isrc -o test_url tests/test_url.c src/*.c
	./test_url

.PHONY: test
