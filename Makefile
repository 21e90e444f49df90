# make             build/faftrack, and the static and shared libraries
# make install     those, with headers and package files, under PREFIX (tools/packaging/install.mk)
# make python      build/venv, with the module and the Python tools (tools/packaging/python.mk)
# make demo        track a rendered sequence and draw the result
# make test        all tests (tests/tests.mk)
# make lint        formatting and static checks (tests/lint/lint.mk)
# make bench       kernel and frame timings (bench/bench.mk, with gpu-report and gpu-bundle)
#
# NVCC= builds without CUDA. APT=no installs no Debian packages.

SHELL := bash
BUILD ?= build
# The kernels are C++20, which nvcc has from CUDA 12 on.
ifeq ($(origin NVCC),undefined)
  NVCC := $(shell for nvcc in $$(command -v nvcc) /usr/local/cuda/bin/nvcc; do \
    $$nvcc --help 2>/dev/null | grep -q 'c++20' && echo $$nvcc && break; done)
endif
# Only Arm machines can be a Jetson Orin, which runs no other card's code.
CUDA_ARCHS ?= 75 80 $(if $(filter aarch64,$(shell uname -m)),87) 90
CXXFLAGS ?= -O2
MAKEFLAGS += --no-builtin-rules --jobs=$(shell nproc)
ifneq ($(filter clean,$(MAKECMDGOALS)),)
  .NOTPARALLEL:
endif
.DELETE_ON_ERROR:
.PHONY: all demo clean plugins

# Highway compiles each CPU kernel for several instruction sets and picks one at run time. The kernels
# keep vectors in arrays, which the scalable sets do not allow. The sets above AVX3 add nothing that
# they use.
HIGHWAY := '-DHWY_DISABLED_TARGETS=((HWY_AVX3-1)|HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)'
FLAGS = -std=c++20 -I. -Iruntime/include -Wall -Wextra -pthread -fPIC -fno-math-errno $(HIGHWAY)
# -MMD would leave out the kernels' own headers, which are reached through one of Highway's.
DEPENDENCIES := -MD -MP
CORE_LIBS := -pthread -lhwy -lz
TOOL_LIBS := -ljpeg -lstb -lminizip -lpugixml
# The PLUGINS (tools/io/plugin.h) lie beside a program, or else where it was built.
FIND_PLUGINS = -Xlinker --disable-new-dtags -Xlinker -rpath='$$ORIGIN' -Xlinker -rpath="$(abspath $(BUILD))"
LIBS = $(TOOL_LIBS) $(CORE_LIBS) $(FIND_PLUGINS)

# With the bundle at hand, gpu-report takes its libraries from there and installs nothing.
BUNDLE := $(if $(filter gpu-report,$(MAKECMDGOALS)),$(abspath $(wildcard gpu-bundle)))
ifneq ($(BUNDLE),)
  FLAGS += -isystem $(BUNDLE)/include
  LDFLAGS += -L$(BUNDLE)/lib -Wl,-rpath,$(BUNDLE)/lib
endif

objects = $(patsubst %,$(BUILD)/$(1)/%.o,$(2))
CUDA_SOURCES := $(wildcard kernels/*/*.cu) $(wildcard runtime/backends/cuda/*.cpp)
CORE_SOURCES := $(filter-out %/no_cuda.cpp $(CUDA_SOURCES),$(wildcard kernels/*/*.cpp weights/*.cpp \
  runtime/*.cpp runtime/*/*.cpp runtime/*/*/*.cpp))
CORE := $(call objects,obj,$(CORE_SOURCES))
IO := $(call objects,obj,$(wildcard tools/io/*.cpp tools/track/*.cpp))
CLI := $(call objects,obj,$(wildcard $(patsubst %,tools/%/*.cpp,cli eval jobs keys trax ui)))
SCENE := $(call objects,obj,tools/demo/scene.cpp)
VERSION := $(shell sed -n 's/.*kVersion = "\(.*\)";/\1/p' runtime/include/faf/tracker.h)
LIBRARY := $(BUILD)/libfaftrack.a
# A minor version may change the binary interface.
SHARED_LIBRARY := $(BUILD)/libfaftrack.so.$(basename $(VERSION))

ifneq ($(NVCC),)
  # nvcc knows where its headers and libraries are, however it was packaged.
  NVCC_SETTINGS := $(subst ",,$(shell $(NVCC) --dryrun none.cu 2>&1 | grep -E '^.\$$ (INCLUDES|LIBRARIES)='))
  NVCC_SETTINGS := $(patsubst INCLUDES=%,%,$(NVCC_SETTINGS))
  CUDA_INCLUDES := $(patsubst -I%,-isystem %,$(filter -I%,$(NVCC_SETTINGS)))
  CORE_LIBS += $(filter-out %stubs,$(filter -L%,$(NVCC_SETTINGS))) -lcudart_static -ldl -lrt
  GPU := $(call objects,obj,$(CUDA_SOURCES))
else
  GPU := $(call objects,obj,runtime/backends/no_cuda.cpp)
endif
NVCC_FLAGS := -std=c++20 -O3 -lineinfo -I. -Xcompiler -fPIC \
  $(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
  -gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))

all: $(BUILD)/faftrack $(LIBRARY) $(SHARED_LIBRARY)
ifeq ($(NVCC),)
	@echo "No nvcc of CUDA 12 or later was found: built the CPU back end only."
endif

demo: $(BUILD)/faftrack-demo $(BUILD)/faftrack
	@$< $(BUILD)/demo

clean:
	rm -rf $(BUILD) gpu-bundle $(MODULE)

# $(BUILD)/packages/NAME stands for the Debian packages in PACKAGES_NAME, or else those in FALLBACK_NAME.
PACKAGES_core := g++ libhwy-dev libfmt-dev libjpeg-dev libstb-dev libminizip-dev libpugixml-dev zlib1g-dev nlohmann-json3-dev libcli11-dev
.PRECIOUS: $(BUILD)/packages/%
$(BUILD)/packages/%: FORCE
	@mkdir -p $(@D)
	@$(if $(BUNDLE)$(filter no,$(APT)),,echo "$(PACKAGES_$*)" | cmp -s - $@ || \
	  { tools/install-packages $(PACKAGES_$*) $(if $(FALLBACK_$*),|| tools/install-packages $(FALLBACK_$*)) && \
	    echo "$(PACKAGES_$*)" > $@; })

# Writes a text to the target, unless it is there already.
keep = echo "$(1)" | cmp -s - $@ || echo "$(1)" > $@

# Changes when the compiler settings do, so that nothing stale is linked.
SETTINGS := $(BUILD)/settings
$(SETTINGS): FORCE | $(BUILD)/packages/core
	@$(call keep,$(CXX) $(CXXFLAGS) $(FLAGS) $(DEPENDENCIES) $(NVCC) $(NVCC_FLAGS))
FORCE:

define compile
@mkdir -p $(@D)
@echo "compile $@"
@$(1) $(DEPENDENCIES) -c $< -o $@
endef

archive = @mkdir -p $(@D) && rm -f $@ && $(AR) qcs $@ $^

define link
@mkdir -p $(@D)
@echo "link    $@"
@$(CXX) $(LDFLAGS) $^ $(1) $(LIBS) -o $@
endef

# Each VARIANT of the objects has a folder, and FLAGS_VARIANT. The product's is obj. A variant's
# objects depend on $(call precompiled,VARIANT), and $(call cxx,VARIANT) compiles them.
VARIANTS := obj emulated sanitized monitored threaded
FLAGS_obj = $(FLAGS) $(CXXFLAGS)
STANDARD_HEADERS := tools/standard_headers.h
ifeq ($(CXX),g++)
  CCACHE = $(shell command -v ccache)
  # ccache reads the .sum file in place of the precompiled header, whose bytes differ on each build.
  export CCACHE_PCH_EXTSUM := true
  export CCACHE_DEPEND := true
  export CCACHE_SLOPPINESS := pch_defines,time_macros
  export CCACHE_BASEDIR := $(CURDIR)
  precompiled = $(BUILD)/$(1)/standard_headers.h.gch
  cxx = $(CCACHE) $(CXX) $(FLAGS_$(1)) -fpch-preprocess -Winvalid-pch -include $(basename $(precompiled))
else
  precompiled = $(SETTINGS)
  cxx = $(CXX) $(FLAGS_$(1))
endif

$(VARIANTS:%=$(BUILD)/%/standard_headers.h.gch): $(BUILD)/%/standard_headers.h.gch: $(STANDARD_HEADERS) $(SETTINGS)
	$(call compile,$(CXX) $(FLAGS_$*) -x c++-header)
	@cp $< $(@D) && $(CXX) $(FLAGS_$*) -E -dD $< | cksum > $@.sum

$(BUILD)/obj/%.cpp.o: %.cpp $(call precompiled,obj)
	$(call compile,$(call cxx,obj) $(EXTRA_FLAGS))

$(BUILD)/obj/%.cu.o: %.cu $(SETTINGS)
	$(call compile,$(NVCC) $(NVCC_FLAGS))

$(GPU): private EXTRA_FLAGS := $(CUDA_INCLUDES)

# The loops over a frame's pixels are left to the compiler to vectorise.
$(IO): private EXTRA_FLAGS := -O3

# ccache cannot see the files that the assembler includes.
$(BUILD)/obj/weights/builtin.cpp.o: $(wildcard weights/*.safetensors)
$(BUILD)/obj/weights/builtin.cpp.o: private CCACHE :=

# What a GPU's cache holds is only good for the code that it was found with.
GPU_CODE := $(sort $(wildcard kernels/*/*.h kernels/*/*.cuh kernels/*/cuda_*.cpp) $(CUDA_SOURCES)) $(SETTINGS)
$(BUILD)/obj/runtime/backends/gpu_cache.cpp.o: $(GPU_CODE)
$(BUILD)/obj/runtime/backends/gpu_cache.cpp.o: private EXTRA_FLAGS = \
  -DFAF_KERNELS_CHECKSUM=$$(cat $(GPU_CODE) | cksum | cut -d' ' -f1)U \
  -DFAF_CUDA_ARCHS=$$(printf %s, $(CUDA_ARCHS))

$(LIBRARY): $(CORE) $(GPU)
	$(archive)

# Its copy of the CUDA runtime stays private, and so cannot meet the program's.
$(SHARED_LIBRARY): private LIBS = $(CORE_LIBS)
$(SHARED_LIBRARY): $(CORE) $(GPU)
	$(call link,-shared -Xlinker -soname=$(@F) -Xlinker --exclude-libs=ALL -Xlinker -Bsymbolic-functions -z defs)

$(BUILD)/faftrack: $(CLI) $(IO) $(LIBRARY) | plugins
	$(link)

$(BUILD)/faftrack-demo: $(call objects,obj,tools/demo/main.cpp) $(SCENE) $(IO) $(LIBRARY)
	$(link)

include tools/video/video.mk tools/packaging/install.mk tools/packaging/python.mk
include tests/tests.mk bench/bench.mk $(wildcard tests/*/*.mk bench/*/*.mk)
include tools/ui/ui.mk
# gpu-report reads only images, and its bundle has none of their libraries.
plugins: $(if $(filter gpu-report,$(MAKECMDGOALS)),,$(PLUGINS))
-include $(shell find $(addprefix $(BUILD)/,$(VARIANTS) faults lint python) -name '*.d' 2>/dev/null)
