test:
	$(CC) -std=c11 -Wall -Isrc -o test_frame tests/test_frame.c src/*.c
	./test_frame

.PHONY: test
