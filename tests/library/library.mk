# The library under ThreadSanitizer, and its memory over many trackers. test_library.py runs both.

# One instruction set keeps the build short, and the kernels quick enough to instrument.
FLAGS_threaded := $(FLAGS) -O1 -g1 -fsanitize=thread -DHWY_COMPILE_ONLY_STATIC \
  $(if $(findstring x86_64,$(shell $(CXX) -dumpmachine)),-march=haswell -maes)
$(BUILD)/threaded/%.o: % $(call precompiled,threaded)
	$(call compile,$(call cxx,threaded))

# GCC 12 can crash at -O2 on a header that was precompiled at -O1.
$(BUILD)/threaded/kernels/%.o: kernels/% $(SETTINGS)
	$(call compile,$(CCACHE) $(CXX) $(FLAGS_threaded) -O2)

THREADED := $(call objects,threaded,tests/library/threads.cpp runtime/backends/no_cuda.cpp \
  $(filter-out %/c_api.cpp %/kernels.cpp %/tensors.cpp kernels/tensor/% %/gpu_cache.cpp %/builtin.cpp, \
    $(CORE_SOURCES)))
$(BUILD)/tests/threads: $(THREADED) $(filter %/gpu_cache.cpp.o %/builtin.cpp.o,$(CORE))
	$(call link,-fsanitize=thread)

$(BUILD)/tests/leaks: $(call objects,obj,tests/library/leaks.cpp) $(LIBRARY)
	$(link)

$(BUILD)/tests/cuda-host: $(call objects,obj,$(wildcard tests/reference/*.cpp))

test-programs: $(BUILD)/tests/threads $(BUILD)/tests/leaks

# test_ops.py sends faftrack.ops through the emulator with this.
EMULATED_OPS := tests/library/emulated_ops.cpp
$(BUILD)/tests/emulated_ops.so: $(call objects,python,$(EMULATED_OPS) tools/python/bindings/kernels.cpp) \
  $(BUILD)/python/nanobind.o $(EMULATED)
	$(call link,-shared -Xlinker -Bsymbolic -lboost_context)
$(BUILD)/lint/$(EMULATED_OPS).ok: private TIDY_INCLUDES = $(PYTHON_INCLUDES)
$(BUILD)/lint/$(EMULATED_OPS).ok: $(NANOBIND)/copied

test-programs: $(BUILD)/tests/emulated_ops.so
