# make fuzz    libFuzzer on each parser in turn, under AddressSanitizer and UBSan. It needs clang.
#              FUZZ="image trax" chooses targets, and FUZZ_SECONDS is for each.
#
# A file NAME_target.cpp is a target. properties_test.cpp runs them all in `make test`.

.PHONY: fuzz

FUZZ_TARGETS := $(wildcard tests/fuzz/*_target.cpp)
FUZZ ?= $(FUZZ_TARGETS:tests/fuzz/%_target.cpp=%)
FUZZ_SECONDS ?= 600
FUZZ_CXX ?= clang++
PACKAGES_fuzz := clang libclang-rt-dev

# The tools are linked from an archive, so that a program takes only what it calls.
FUZZED_TOOLS := $(wildcard $(patsubst %,tools/%/*.cpp,io track eval jobs keys trax))
$(BUILD)/tests/libtools.a: $(call objects,obj,$(FUZZED_TOOLS))
	$(archive)

PROPERTIES := $(call objects,obj,tests/main.cpp tests/fuzz/properties_test.cpp $(FUZZ_TARGETS))
$(PROPERTIES): | $(BUILD)/packages/test
$(BUILD)/tests/properties: $(PROPERTIES) $(BUILD)/tests/libtools.a $(LIBRARY)
	$(link)

test-programs: $(BUILD)/tests/properties

# The kernels are built for this processor alone. Tracing them would only slow the search.
FUZZ_FLAGS := -O1 -g1 $(SANITIZE) -D_GLIBCXX_ASSERTIONS
$(BUILD)/fuzz/%.o: FUZZ_EXTRA = -fsanitize=fuzzer-no-link
$(BUILD)/fuzz/kernels/%.o: FUZZ_EXTRA = -march=native -DHWY_COMPILE_ONLY_STATIC
$(BUILD)/fuzz/%.o: % $(SETTINGS) | $(BUILD)/packages/fuzz
	$(call compile,$(FUZZ_CXX) $(FLAGS) $(FUZZ_FLAGS) $(FUZZ_EXTRA))

FUZZ_PLAIN := weights/builtin.cpp runtime/backends/gpu_cache.cpp runtime/backends/no_cuda.cpp
FUZZED := $(call objects,fuzz,$(filter-out $(FUZZ_PLAIN),$(CORE_SOURCES)) $(FUZZED_TOOLS))
$(BUILD)/fuzz/libfuzzed.a: $(FUZZED) $(call objects,obj,$(FUZZ_PLAIN))
	$(archive)

# A traced copy of stb_image leads the search through it, to the code around it.
$(BUILD)/fuzz/stb_image.o: $(SETTINGS) | $(BUILD)/packages/fuzz
	@mkdir -p $(@D) && echo '#include <stb/stb_image.h>' | $(FUZZ_CXX) -x c -O1 -g1 \
	  -DSTB_IMAGE_IMPLEMENTATION -fsanitize=address,fuzzer-no-link -c - -o $@

FUZZ_ENTRIES := $(call objects,fuzz,tests/fuzz/main.cpp $(FUZZ_TARGETS))
$(BUILD)/fuzz/fuzzer: private CXX := $(FUZZ_CXX)
$(BUILD)/fuzz/fuzzer: $(FUZZ_ENTRIES) $(BUILD)/fuzz/stb_image.o $(BUILD)/fuzz/libfuzzed.a
	$(call link,$(SANITIZE) -fsanitize=fuzzer)

# The largest frame allowed takes 805 MB, and its decoder as much again or more.
fuzz: $(BUILD)/fuzz/fuzzer
	@for name in $(FUZZ); do corpus=$(BUILD)/fuzz/corpus/$$name; \
	  FAF_FUZZ=$$name FAF_SEEDS=$$corpus $< $$corpus -max_total_time=$(FUZZ_SECONDS) -timeout=60 \
	    -rss_limit_mb=8192 -print_final_stats=1 -print_funcs=0 -artifact_prefix=$(BUILD)/fuzz/$$name- || exit; done

-include $(wildcard $(FUZZED:.o=.d) $(FUZZ_ENTRIES:.o=.d))
