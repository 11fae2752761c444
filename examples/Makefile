# -g lets RankScope name source lines and struct fields. Nothing else here is for its sake.
MPICC ?= mpicc
MPIFC ?= mpif90
CFLAGS ?= -g -O1 -Wall -Wextra
FFLAGS ?= -g -O1 -Wall

all: particles heat pi

particles: particles.c
	$(MPICC) $(CFLAGS) $< -o $@ -lOpenCL -lm

heat: heat.c
	$(MPICC) $(CFLAGS) $< -o $@ -lm

pi: pi.f90
	$(MPIFC) $(FFLAGS) $< -o $@

clean:
	rm -f particles heat pi

.PHONY: all clean
