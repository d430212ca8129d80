HIPCC = wavekit cc
HIPFLAGS = -O2 -std=c++17 --offload-arch=$(ARCH)
ARCH = gfx900

quadtree: quadtree.o
	$(HIPCC) $^ -o $@

%.o: %.hip
	$(HIPCC) $(HIPFLAGS) -MMD -MP -c $< -o $@

check: quadtree
	wavekit exec --arch $(ARCH) -- ./quadtree

.PHONY: check
-include quadtree.d
