site:
	node bin/press.js

check:
	node --test

.PHONY: site check
