# A program for each fault in faults.toml, which test_planted_faults.py runs. plant.py writes the
# broken file under faults/NAME, with a kernel.cu that includes it. That is linked ahead of the real kernel.

faults_in = $(patsubst %,$(BUILD)/faults/%,$(shell sed -n 's/^\[$(1)\.\(.*\)\]$$/\1/p' tests/faults/faults.toml))
TEST_FAULTS := $(call faults_in,tests)
CHECK_FAULTS := $(call faults_in,first_use)

$(addsuffix /kernel.cu,$(TEST_FAULTS) $(CHECK_FAULTS)): $(BUILD)/faults/%/kernel.cu: tests/faults/plant.py \
  tests/faults/faults.toml $(wildcard kernels/*/*.cu kernels/*/*.cuh) | $(BUILD)/packages/python
	@python3 $< $* $(@D)

$(TEST_FAULTS:=/kernel.o): %.o: %.cu $(call precompiled,monitored) | $(BUILD)/packages/emulator
	$(call compile,$(call cxx,monitored) -iquote $(@D))

$(CHECK_FAULTS:=/kernel.o): %.o: %.cu $(call precompiled,emulated) | $(BUILD)/packages/emulator
	$(call compile,$(call cxx,emulated) -O2 -iquote $(@D))

$(TEST_FAULTS:=/tests): %/tests: %/kernel.o $(KERNEL_TESTS) $(NO_LIBRARIES) $(MONITOR) $(MONITORED)
	$(call link,-lboost_context)

$(CHECK_FAULTS:=/faftrack): %/faftrack: %/kernel.o $(CLI) $(IO) $(EMULATED)
	$(call link,-lboost_context)

test-programs: $(TEST_FAULTS:=/tests) $(CHECK_FAULTS:=/faftrack)
