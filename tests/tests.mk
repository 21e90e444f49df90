# The test programs. The same test objects are linked against the real CUDA back end and against
# three emulated ones: plain, under AddressSanitizer and UBSan, and under the monitor.

.PHONY: test test-arm test-programs lint

PACKAGES_test := doctest-dev
PACKAGES_emulator := libboost-context-dev
PACKAGES_video := ffmpeg
PACKAGES_lint := clang-format clang-tidy

CASES := $(call objects,obj,$(wildcard tests/cases/*.cpp tests/reference/*.cpp))
KERNEL_TESTS := $(call objects,obj,tests/main.cpp $(wildcard tests/kernels/*.cpp)) $(CASES)
OTHER_TESTS := $(call objects,obj,$(wildcard tests/runtime/*.cpp tests/tools/*.cpp))
PROBE := $(call objects,obj,tests/probe/main.cpp tests/cases/rig.cpp)
$(KERNEL_TESTS) $(OTHER_TESTS): | $(BUILD)/packages/test

# cuDNN 9 is not part of the toolkit. It is looked for beside it, in the system, then in pip's package.
NO_LIBRARIES := $(call objects,obj,tests/libraries/no_libraries.cpp)
PIP_CUDNN = $(shell python3 -c 'import nvidia.cudnn as c; print(*c.__path__)' 2>/dev/null)
CUDNN_HEADERS := $(if $(NVCC),$(firstword $(shell grep -ls 'CUDNN_MAJOR 9' $(addsuffix /cudnn_version.h, \
  $(filter-out -isystem,$(CUDA_INCLUDES)) /usr/include /usr/include/*-linux-gnu $(PIP_CUDNN:=/include)))))
ifneq ($(CUDNN_HEADERS),)
  LIBRARIES := $(call objects,obj,tests/libraries/library_backend.cpp)
  CUDNN_INCLUDE := $(addprefix -isystem ,$(filter-out /usr/include/%,$(dir $(CUDNN_HEADERS))))
  LIBRARY_PATHS := $(filter -L%,$(LIBS)) -L$(dir $(CUDNN_HEADERS))../lib
  LIBRARY_LIBS := $(LIBRARY_PATHS) $(patsubst -L%,-Xlinker -rpath=%,$(LIBRARY_PATHS)) -l:libcudnn.so.9 -lcublas
  $(LIBRARIES): EXTRA_FLAGS := $(CUDNN_INCLUDE)
else
  LIBRARIES := $(NO_LIBRARIES)
endif

$(BUILD)/tests/native: $(KERNEL_TESTS) $(OTHER_TESTS) $(LIBRARIES) $(SCENE) $(IO) $(LIBRARY)
	$(call link,$(LIBRARY_LIBS))

STEPPED := $(call objects,obj,tests/probe/stepped.cpp) $(IO)
$(BUILD)/tests/stepped: $(STEPPED) $(LIBRARY)
	$(link)

$(BUILD)/tests/probe: $(PROBE) $(LIBRARY)
	$(link)

# The emulator's headers come first, and so replace CUDA's and kernels/cuda/ptx.cuh.
EMULATE = -x c++ -Itests/simt/include $(FLAGS) -fno-strict-aliasing -fopenmp-simd -Wno-unknown-pragmas
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
EMULATOR_SOURCES := $(CUDA_SOURCES) $(filter-out %_check.cpp,$(wildcard tests/simt/*.cpp))

$(BUILD)/emulated/%.o: % $(SETTINGS) | $(BUILD)/packages/emulator
	$(call compile,$(CXX) $(EMULATE) -O3)

$(BUILD)/sanitized/%.o: % $(SETTINGS) | $(BUILD)/packages/emulator
	$(call compile,$(CXX) $(EMULATE) -O2 -g1 $(SANITIZE))

# The monitor sees the kernels' accesses through ThreadSanitizer's hooks. These passes would cut a
# 16-byte access into pieces, or move one into a branch.
WATCH := -O1 -g1 -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 -fno-tree-sra \
  -fno-tree-fre -fno-tree-dominator-opts -fno-thread-jumps -fno-tree-ch -fno-tree-sink
$(BUILD)/monitored/%.o: % $(SETTINGS) | $(BUILD)/packages/emulator
	$(call compile,$(CXX) $(EMULATE) $(WATCH))

EMULATED_HOST := $(CORE) $(call objects,emulated,$(filter-out %.cu,$(EMULATOR_SOURCES)))
KERNELS := $(filter %.cu,$(CUDA_SOURCES))
EMULATED := $(BUILD)/tests/libemulated.a
$(EMULATED): $(EMULATED_HOST) $(call objects,emulated,$(KERNELS))
	$(archive)

MONITOR := $(call objects,obj,$(wildcard tests/simt/monitor/*.cpp))
MONITORED := $(BUILD)/tests/libmonitored.a
$(MONITORED): $(EMULATED_HOST) $(call objects,monitored,$(KERNELS))
	$(archive)

$(BUILD)/tests/sanitized: $(KERNEL_TESTS) $(NO_LIBRARIES) $(CORE) $(call objects,sanitized,$(EMULATOR_SOURCES))
	$(call link,$(SANITIZE) -lboost_context)

$(BUILD)/tests/monitored: $(KERNEL_TESTS) $(NO_LIBRARIES) $(MONITOR) $(MONITORED)
	$(call link,-lboost_context)

HOST_TEST_SOURCES := $(wildcard tests/cuda_host/*.cpp)
HOST_TESTS := $(call objects,emulated,$(HOST_TEST_SOURCES))
$(HOST_TESTS): | $(BUILD)/packages/test
$(BUILD)/tests/cuda-host: $(call objects,obj,tests/main.cpp) $(HOST_TESTS) $(SCENE) $(IO) $(EMULATED)
	$(call link,-lboost_context)

$(BUILD)/tests/faftrack-emulated: $(CLI) $(IO) $(EMULATED)
	$(call link,-lboost_context)

$(BUILD)/tests/stepped-emulated: $(STEPPED) $(EMULATED)
	$(call link,-lboost_context)

$(BUILD)/tests/probe-emulated: $(PROBE) $(EMULATED)
	$(call link,-lboost_context)

# A test writes a file with a planted fault into faults/NAME/kernels, and a kernel.cu that includes
# the kernel. That is linked ahead of the real one.
$(BUILD)/faults/%/watched.o: $(BUILD)/faults/%/kernel.cu
	$(call compile,$(CXX) -iquote $(@D) $(EMULATE) $(WATCH))

$(BUILD)/faults/%/plain.o: $(BUILD)/faults/%/kernel.cu
	$(call compile,$(CXX) -iquote $(@D) $(EMULATE) -O2)

$(BUILD)/faults/%/tests: $(BUILD)/faults/%/watched.o $(KERNEL_TESTS) $(NO_LIBRARIES) $(MONITOR) $(MONITORED)
	$(call link,-lboost_context)

$(BUILD)/faults/%/faftrack: $(BUILD)/faults/%/plain.o $(CLI) $(IO) $(EMULATED)
	$(call link,-lboost_context)

$(BUILD)/tests/kernels: $(KERNEL_TESTS) $(NO_LIBRARIES) $(LIBRARY)
	$(link)

# The kernel tests for aarch64, under qemu: on a core with the dot products, and on one without.
PACKAGES_arm := g++-aarch64-linux-gnu qemu-user
ARM := $(abspath $(BUILD))/arm
ARM_HIGHWAY := $(ARM)/highway/usr/lib/aarch64-linux-gnu
$(ARM_HIGHWAY): | $(BUILD)/packages/arm
	@tests/unpack-arm-packages $(ARM)/highway libhwy-dev libhwy1

test-arm: | $(ARM_HIGHWAY)
	@$(MAKE) -s BUILD=$(ARM) NVCC= CXX=aarch64-linux-gnu-g++ LDFLAGS=-L$(ARM_HIGHWAY) LIBS='-pthread -lhwy' \
	  $(ARM)/tests/kernels
	@for cpu in neoverse-n1 cortex-a53; do FAF_SMALL_CASES=1 qemu-aarch64 -cpu $$cpu -L /usr/aarch64-linux-gnu \
	  -E LD_LIBRARY_PATH=$(ARM_HIGHWAY) $(ARM)/tests/kernels --test-suite-exclude=gpu,hardware || exit; done

# CuTe needs the CUDA headers. Without the toolkit, those that pip installs with PyTorch serve.
SITE = $(wildcard $(VENV)/lib/python3*/site-packages)
CUDA_HEADERS = $(or $(filter-out -isystem,$(CUDA_INCLUDES)),$(wildcard $(SITE)/nvidia/cu*/include))
CUTE_INCLUDES = $(addprefix -isystem ,$(SITE)/cutlass_library/source/include $(CUDA_HEADERS) $(CUDA_HEADERS:=/cccl))
$(BUILD)/tests/fragments: tests/simt/fragments_check.cpp tests/simt/fragments.h | $(VENV)/installed $(BUILD)/packages/test
	@mkdir -p $(@D) && echo "compile $@"
	@$(CXX) $(FLAGS) $(CUTE_INCLUDES) $< -o $@

# Some toolkits lack cuobjdump and nvdisasm, so they come from pip.
CUDA_TOOLS = $(abspath $(SITE))/nvidia/cu13/bin

test-programs: $(BUILD)/faftrack $(BUILD)/faftrack-demo \
  $(addprefix $(BUILD)/tests/,native sanitized monitored cuda-host fragments probe probe-emulated \
    stepped stepped-emulated faftrack-emulated)

# The public toolkits pin packages of their own, so they get another environment.
TOOLKITS ?= $(BUILD)/toolkits
PACKAGES_toolkits := libgl1 libglib2.0-0
$(TOOLKITS)/installed: tests/toolkits.txt | $(addprefix $(BUILD)/packages/,python toolkits)
	@echo "Installing with pip into $(TOOLKITS): the toolkits in $<"
	@python3 -m venv $(TOOLKITS) && $(TOOLKITS)/bin/pip install --quiet --no-compile -r $< && touch $@

test: test-programs $(VENV)/installed $(TOOLKITS)/installed | $(BUILD)/packages/video
	@FAF_BUILD=$(BUILD) FAF_CUDA_TOOLS=$(CUDA_TOOLS) TOOLKITS=$(TOOLKITS) $(VENV)/bin/pytest $(PYTEST_FLAGS)

# clang-tidy reads the CUDA sources as the emulator does. The stamps let make run it in parallel.
SOURCES := $(shell find kernels runtime weights tools tests bench $(wildcard examples) \
  -name '*.[ch]' -o -name '*.cpp' -o -name '*.cu' -o -name '*.cuh')
TIDIED := $(filter %.cpp %.cu,$(SOURCES))
TIDIED := $(if $(CUDNN_HEADERS),$(TIDIED),$(filter-out %/library_backend.cpp,$(TIDIED)))
$(BUILD)/tidy/%.ok: % .clang-tidy $(filter %.h %.cuh,$(SOURCES)) | $(VENV)/installed \
  $(addprefix $(BUILD)/packages/,core test emulator bench lint)
	@mkdir -p $(@D) && echo "tidy    $<"
	@clang-tidy --quiet $< -- -DHWY_COMPILE_ONLY_STATIC -DFAF_KERNELS_CHECKSUM=0 -DFAF_CUDA_ARCHS=90 \
	  $(if $(filter %.cu $(EMULATOR_SOURCES) $(HOST_TEST_SOURCES),$<),$(EMULATE),$(FLAGS) $(CUTE_INCLUDES) $(CUDNN_INCLUDE) $(TIDY_FLAGS)) 2>/dev/null
	@touch $@

lint: $(TIDIED:%=$(BUILD)/tidy/%.ok)
	clang-format --dry-run --Werror $(SOURCES)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy tools/python tools/packaging bench examples
