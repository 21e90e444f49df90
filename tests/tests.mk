# The test programs. The same test objects are linked against the real CUDA back end and against
# three emulated ones: plain, under AddressSanitizer and UBSan, and under the monitor.

.PHONY: test test-arm test-programs

PACKAGES_test := doctest-dev
PACKAGES_emulator := libboost-context-dev
PACKAGES_video := ffmpeg
PACKAGES_ccache := ccache

CASES := $(call objects,obj,$(wildcard tests/cases/*.cpp tests/reference/*.cpp))
KERNEL_TESTS := $(call objects,obj,tests/main.cpp $(wildcard tests/kernels/*.cpp)) $(CASES)
KEYS := $(call objects,obj,$(wildcard tools/keys/*.cpp))
OTHER_TESTS := $(call objects,obj,$(wildcard tests/runtime/*.cpp tests/tools/*.cpp))
PROBE := $(call objects,obj,tests/probe/main.cpp tests/cases/rig.cpp)
$(KERNEL_TESTS) $(OTHER_TESTS): | $(BUILD)/packages/test

# These spend their time in the library, and compile faster with less optimisation.
$(BUILD)/obj/tests/%_test.cpp.o $(BUILD)/obj/tests/%_target.cpp.o $(BUILD)/obj/tests/main.cpp.o: private EXTRA_FLAGS := -Og

# The test of a git URL builds the product again in another folder, and ccache gives it these objects.
ifneq ($(filter test test-programs,$(MAKECMDGOALS)),)
  $(SETTINGS): | $(BUILD)/packages/ccache
endif

# cuDNN 9 is not part of the toolkit, and cuBLAS is not of every one. Each is looked for beside it, in
# the system, then in pip's packages, whose libraries have only their versioned names.
NO_LIBRARIES := $(call objects,obj,tests/libraries/no_libraries.cpp)
ifneq ($(NVCC),)
  PIP_NVIDIA := $(shell python3 -c 'import nvidia; print(*nvidia.__path__)' 2>/dev/null)
  LIBRARY_INCLUDES := $(filter-out -isystem,$(CUDA_INCLUDES)) /usr/include $(wildcard /usr/include/*-linux-gnu \
    $(PIP_NVIDIA:=/*/include))
  # Of a header $(1) that defines the macro $(2) as the major version $(3) of the library $(4): its
  # folder, the library's folder, and the library's name.
  find_library = $(shell for folder in $(LIBRARY_INCLUDES); do \
    name=$(4).so.$$(sed -n 's/^.define $(2) *\($(3)\) *$$/\1/p' $$folder/$(1) 2>/dev/null); \
    for lib in $$folder/../lib{,64} $$(dirname $$($(CXX) -print-file-name=$$name)); do \
      [ -e $$lib/$$name ] && echo $$folder $$lib $$name && exit; done; done)
  CUDNN := $(call find_library,cudnn_version.h,CUDNN_MAJOR,9,libcudnn)
  CUBLAS := $(call find_library,cublas_api.h,CUBLAS_VER_MAJOR,[0-9]*,libcublas)
endif
both_libraries = $(word $(1),$(CUDNN)) $(word $(1),$(CUBLAS))
CUDNN_HEADERS := $(and $(CUBLAS),$(CUDNN))
ifneq ($(CUDNN_HEADERS),)
  LIBRARIES := $(call objects,obj,tests/libraries/library_backend.cpp)
  # pip's folders may hold another release's runtime headers, so the toolkit's are read first.
  CUDNN_INCLUDE := $(addprefix -isystem ,$(filter-out /usr/include%,$(call both_libraries,1))) -include cuda_runtime.h
  LIBRARY_LIBS := $(foreach folder,$(call both_libraries,2),-L$(folder) -Xlinker -rpath=$(folder)) \
    $(addprefix -l:,$(call both_libraries,3))
  $(LIBRARIES): private EXTRA_FLAGS := $(CUDA_INCLUDES) $(CUDNN_INCLUDE)
else
  LIBRARIES := $(NO_LIBRARIES)
endif

$(BUILD)/tests/native: $(KERNEL_TESTS) $(OTHER_TESTS) $(LIBRARIES) $(SCENE) $(KEYS) $(IO) $(LIBRARY)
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

FLAGS_emulated = $(EMULATE) -O3
$(BUILD)/emulated/%.o: % $(call precompiled,emulated) | $(BUILD)/packages/emulator
	$(call compile,$(call cxx,emulated))

FLAGS_sanitized = $(EMULATE) -O2 -g1 $(SANITIZE)
$(BUILD)/sanitized/%.o: % $(call precompiled,sanitized) | $(BUILD)/packages/emulator
	$(call compile,$(call cxx,sanitized))

# The monitor sees the kernels' accesses through ThreadSanitizer's hooks. These passes would cut a
# 16-byte access into pieces, or move one into a branch.
FLAGS_monitored = $(EMULATE) -O1 -g1 -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 \
  -fno-tree-sra -fno-tree-fre -fno-tree-dominator-opts -fno-thread-jumps -fno-tree-ch -fno-tree-sink
$(BUILD)/monitored/%.o: % $(call precompiled,monitored) | $(BUILD)/packages/emulator
	$(call compile,$(call cxx,monitored))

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
$(BUILD)/tests/cuda-host: $(call objects,obj,tests/main.cpp tests/runtime/gpu_tracker_test.cpp) $(HOST_TESTS) \
  $(SCENE) $(IO) $(EMULATED)
	$(call link,-lboost_context)

$(BUILD)/tests/faftrack-emulated: $(CLI) $(IO) $(EMULATED)
	$(call link,-lboost_context)

$(BUILD)/tests/stepped-emulated: $(STEPPED) $(EMULATED)
	$(call link,-lboost_context)

$(BUILD)/tests/probe-emulated: $(PROBE) $(EMULATED)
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
SITE = $(shell echo $(VENV)/lib/python3*/site-packages)
CUDA_HEADERS = $(or $(filter-out -isystem,$(CUDA_INCLUDES)),$(wildcard $(SITE)/nvidia/cu*/include))
CUTE_INCLUDES = $(addprefix -isystem ,$(SITE)/cutlass_library/source/include $(CUDA_HEADERS) $(CUDA_HEADERS:=/cccl))
$(BUILD)/tests/fragments: tests/simt/fragments_check.cpp tests/simt/fragments.h | $(VENV)/installed $(BUILD)/packages/test
	@mkdir -p $(@D) && echo "compile $@"
	@$(CXX) $(FLAGS) $(CUTE_INCLUDES) $< -o $@

# Some toolkits lack cuobjdump and nvdisasm, so they come from pip.
CUDA_TOOLS = $(abspath $(SITE))/nvidia/cu13/bin

# The public toolkits pin packages of their own, so they get another environment.
TOOLKITS ?= $(BUILD)/toolkits
PACKAGES_toolkits := libgl1 libglib2.0-0
$(TOOLKITS)/installed: tests/toolkits.txt | $(addprefix $(BUILD)/packages/,python toolkits)
	@echo "Installing with pip into $(TOOLKITS): the toolkits in $<"
	@python3 -m venv $(TOOLKITS) && $(TOOLKITS)/bin/pip install --quiet --no-compile -r $< && touch $@

# Everything that the tests need. The installs come first, and so run beside the compilers.
test-programs: $(VENV)/installed $(TOOLKITS)/installed $(BUILD)/faftrack $(BUILD)/faftrack-demo \
  $(addprefix $(BUILD)/tests/,native sanitized monitored cuda-host fragments probe probe-emulated \
    stepped stepped-emulated faftrack-emulated) | $(BUILD)/packages/video

# One worker runs all of a file's tests, as they share fixtures. Packages are installed without
# bytecode, so Python must keep what it compiles.
test: test-programs
	@FAF_BUILD=$(BUILD) FAF_CUDA_TOOLS=$(CUDA_TOOLS) TOOLKITS=$(TOOLKITS) PYTHONDONTWRITEBYTECODE= \
	  $(VENV)/bin/pytest --numprocesses=auto --maxprocesses=8 --dist=loadfile --no-loadscope-reorder \
	  --durations=15 $(PYTEST_FLAGS)
