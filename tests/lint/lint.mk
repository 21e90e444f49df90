# make lint                       clang-format, clang-tidy, ruff and mypy, with all their findings
# make tidy FILES="a.cpp b.cu"    only clang-tidy, on these
#
# Each check leaves its output in NAME.log, and NAME.ok if it passed. clang-tidy runs again on a file
# that failed, or if the file or one of its headers has changed.

.PHONY: lint tidy
LINT := $(BUILD)/lint

# From release 21 on, clang-tidy skips system headers, and is several times as fast.
PACKAGES_lint := clang-format clang-tidy-22
FALLBACK_lint := clang-format clang-tidy
CLANG_TIDY = $(firstword $(shell command -v clang-tidy-22 clang-tidy))

SOURCES := $(shell find kernels runtime weights tools tests bench examples \
  -name '*.[ch]' -o -name '*.cpp' -o -name '*.cu' -o -name '*.cuh')
FILES = $(filter-out $(if $(CUDNN_HEADERS),,%/library_backend.cpp),$(filter %.cpp %.cu,$(SOURCES)))
TIDIED := $(FILES:%=$(LINT)/%.ok)

define check
@mkdir -p $(@D) && rm -f $@ && echo "lint    $(@:$(LINT)/%.ok=%)"
@! { $(1); } > $(@:.ok=.log) 2>&1 || touch $@
endef

# A finding in a header is printed once, however many files include it.
report = @logs=$$(for ok in $^; do [ -e $$ok ] || echo $${ok%.ok}.log; done); [ -z "$$logs" ] || { \
  awk 'FNR == 1 { show = 1 } /: (error|warning): / { show = !seen[$$0]++ } show' $$logs; \
  echo "Failed:" $$logs; exit 1; }

TIDY_FLAGS = $(FLAGS) -DHWY_COMPILE_ONLY_STATIC -DFAF_KERNELS_CHECKSUM=0 -DFAF_CUDA_ARCHS=90

# Only the clang of clang-tidy's own release can precompile for it.
$(LINT)/standard_headers.pch: $(STANDARD_HEADERS) $(SETTINGS) | $(BUILD)/packages/lint
	$(call compile,$(dir $(realpath $(CLANG_TIDY)))clang++ $(TIDY_FLAGS) -fpch-instantiate-templates -x c++-header)

# clang-tidy reads the CUDA sources as the emulator does. Only these need other headers.
TIDY_INCLUDES = -Itests/simt/include -Wno-unknown-pragmas
$(LINT)/tests/libraries/library_backend.cpp.ok: private TIDY_INCLUDES = $(CUDA_INCLUDES) $(CUDNN_INCLUDE)
$(LINT)/tests/simt/fragments_check.cpp.ok: private TIDY_INCLUDES = $(CUTE_INCLUDES)
$(LINT)/tests/simt/fragments_check.cpp.ok: | $(VENV)/installed
$(BINDING_SOURCES:%=$(LINT)/%.ok): private TIDY_INCLUDES = $(PYTHON_INCLUDES)
$(BINDING_SOURCES:%=$(LINT)/%.ok): $(NANOBIND)/copied

# The static analyzer is the slowest check, so it reads only the product, and stops early in each function.
ANALYZER := $(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=5000)
$(LINT)/tests/%.ok $(LINT)/bench/%.ok: private ANALYZER := '--checks=-clang-analyzer-*'

# clang-tidy drops -MD, but not the preprocessor's own flags.
$(TIDIED): $(LINT)/%.ok: % .clang-tidy $(LINT)/standard_headers.pch | $(addprefix $(BUILD)/packages/,test emulator bench)
	$(call check,$(CLANG_TIDY) --quiet $(ANALYZER) $< -- -x c++ $(TIDY_INCLUDES) $(TIDY_FLAGS) \
	  -include-pch $(LINT)/standard_headers.pch $(TIDY_DEPENDENCIES))
TIDY_DEPENDENCIES = -Wp,-dependency-file,$(@:.ok=.d),-MT,$@,-MP

$(LINT)/clang-format.ok: FORCE | $(BUILD)/packages/lint
	$(call check,clang-format --dry-run --Werror $(SOURCES))

$(LINT)/ruff-check.ok: FORCE | $(VENV)/installed
	$(call check,$(VENV)/bin/ruff check .)

$(LINT)/ruff-format.ok: FORCE | $(VENV)/installed
	$(call check,$(VENV)/bin/ruff format --check .)

# mypy reads the module's stubs.
$(LINT)/mypy.ok: FORCE | module
	$(call check,$(VENV)/bin/mypy tools/python tools/packaging tests/faults bench examples)

tidy: $(TIDIED)
	$(report)

# mypy is the longest job, so it starts first.
lint: $(patsubst %,$(LINT)/%.ok,mypy ruff-check ruff-format clang-format) $(TIDIED)
	$(report)
