# make bench BENCH_FLAGS=--benchmark_filter=conv     times some of the kernels
# make bench-onnx SEQUENCE=folder                    compares a whole frame with ONNX Runtime

.PHONY: bench bench-onnx gpu-report gpu-bundle

PACKAGES_bench := libbenchmark-dev
BENCH := $(call objects,obj,$(wildcard bench/*.cpp))
$(BENCH): | $(BUILD)/packages/bench

$(BUILD)/bench: $(BENCH) $(CASES) $(LIBRARIES) $(SCENE) $(IO) $(LIBRARY)
	$(call link,-lbenchmark $(LIBRARY_LIBS))

bench: $(BUILD)/bench
	@$< --benchmark_min_time=0.1 $(BENCH_FLAGS)

bench-onnx: $(BUILD)/faftrack $(VENV)/installed $(if $(SEQUENCE),,demo)
	@$(VENV)/bin/python bench/onnx_peer.py $< "$(or $(SEQUENCE),$(BUILD)/demo)"

gpu-report: $(addprefix $(BUILD)/,faftrack faftrack-demo bench tests/native)
	@set -o pipefail; PATH="$(dir $(NVCC)):$$PATH" bench/gpu-report $(BUILD) | tee $(BUILD)/gpu-report.md

gpu-bundle: $(addprefix $(BUILD)/packages/,core test bench)
	@bench/gpu-bundle gpu-bundle
