# An ordinary Makefile:  make NVCC="cudac nvcc"
NVCC ?= nvcc
OBJECTS = main.o scale.o

scale: $(OBJECTS)
	+$(NVCC) $^ -o $@

# The + lets cudac take its extra jobs from make.
%.o: %.cu
	+$(NVCC) -O2 -MMD -MP -c $< -o $@

-include $(OBJECTS:.o=.d)
