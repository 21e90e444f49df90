# make bench BENCH_FLAGS=--benchmark_filter=conv     times some of the kernels
# make bench-process                                 times the whole command, with its memory
# make bench-video                                   times video input, --live, and a stream of 100,000 frames
# make bench-peers SEQUENCES=otb NANOTRACK=folder    compares with other engines and trackers
# make bench-absence SEQUENCES=otb NANOTRACK=folder  hides the target, and sees who notices
# make bench-keys SEQUENCES=otb                      fills between key frames, and scores that
# make gpu-model                                     counts each CUDA kernel's work, without a GPU

.PHONY: bench bench-process bench-video bench-peers bench-absence bench-keys gpu-model gpu-report gpu-bundle

PACKAGES_bench := libbenchmark-dev
BENCH := $(call objects,obj,$(filter-out %/no_gpu_probes.cpp,$(wildcard bench/*.cpp)) \
  $(if $(NVCC),bench/gpu_probes.cu,bench/no_gpu_probes.cpp))
$(BENCH): | $(BUILD)/packages/bench

$(BUILD)/bench: $(BENCH) $(CASES) $(LIBRARIES) $(SCENE) $(IO) $(LIBRARY)
	$(call link,-lbenchmark $(LIBRARY_LIBS))

bench: $(BUILD)/bench
	@$< --benchmark_min_time=0.1 $(BENCH_FLAGS)

PACKAGES_time := time
bench-process: demo $(VENV)/installed | $(BUILD)/packages/time
	@$(VENV)/bin/python bench/process.py $(BUILD)

bench-video: demo module | $(BUILD)/packages/video
	@$(VENV)/bin/python bench/video.py $(BUILD)

# CSRT is in OpenCV's contrib build, which cannot share an environment with the plain one.
PEERS := $(BUILD)/peers
$(PEERS)/installed: | $(VENV)/installed
	@echo "Installing with pip into $(PEERS): OpenVINO and OpenCV"
	@$(VENV)/bin/pip install --quiet --no-deps --target $(PEERS) openvino opencv-contrib-python-headless && touch $@

bench-peers: $(BUILD)/faftrack $(BUILD)/bench $(PEERS)/installed
	@PYTHONPATH=$(PEERS) $(VENV)/bin/python bench/peers/compare.py $(BUILD) weights/faf.safetensors \
	  $(if $(SEQUENCES),--sequences="$(SEQUENCES)" --nanotrack="$(NANOTRACK)")

bench-absence: $(BUILD)/faftrack $(PEERS)/installed
	@PYTHONPATH=$(PEERS) $(VENV)/bin/python bench/peers/absence.py $(BUILD) "$(SEQUENCES)" \
	  $(if $(NANOTRACK),--nanotrack="$(NANOTRACK)")

bench-keys: $(BUILD)/faftrack $(VENV)/installed
	@$(VENV)/bin/python bench/peers/keys.py $(BUILD) "$(SEQUENCES)" $(BENCH_FLAGS)

$(BUILD)/gpu-counts: $(call objects,obj,bench/gpu_model/counts.cpp) $(SCENE) $(IO) $(MONITOR) $(MONITORED)
	$(call link,-lboost_context)

gpu-model: $(BUILD)/gpu-counts $(LIBRARY) $(VENV)/installed
	@$(VENV)/bin/python bench/gpu_model/table.py $< $(LIBRARY) $(CUDA_TOOLS)/cuobjdump

gpu-report: $(addprefix $(BUILD)/,faftrack faftrack-demo bench tests/native tests/stepped)
	@set -o pipefail; PATH="$(dir $(NVCC)):$$PATH" bench/gpu-report $(BUILD) | tee $(BUILD)/gpu-report.md

gpu-bundle: $(addprefix $(BUILD)/packages/,core test bench)
	@bench/gpu-bundle gpu-bundle
