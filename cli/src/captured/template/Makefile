# make run                      builds the program, runs it and checks the result
# make run PLATFORM=portable    uses the platform whose name contains that
# make run TOLERANCE=1e-5       lets floating-point numbers differ by that share

CFLAGS ?= -O1 -g -Wall -Wextra
# By its full name, the loader links without a development package.
LDLIBS ?= -l:libOpenCL.so.1 -lm

launch: main.c host.c host.h opencl.h
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ main.c host.c $(LDLIBS)

run: launch
	./launch

clean:
	rm -f launch

.PHONY: run clean
