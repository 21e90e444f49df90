# make bench-targets [TARGETS_FLAGS=--threads=2]   the cost of a target by the command, C++ and Python

.PHONY: bench-targets

$(BUILD)/time-calls: $(call objects,obj,bench/targets/time_calls.cpp) $(IO) $(LIBRARY)
	$(link)

bench-targets: demo module $(BUILD)/time-calls
	@$(VENV)/bin/python bench/targets/per_target.py $(BUILD) $(TARGETS_FLAGS)
