# What tests/tools/workers_test.cpp calls.
$(BUILD)/tests/native: $(call objects,obj,tools/jobs/workers.cpp)

# tests/python/test_cluster.py calls ps.
PACKAGES_cluster := procps
test-programs: | $(BUILD)/packages/cluster
