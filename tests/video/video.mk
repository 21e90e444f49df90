$(BUILD)/tests/random-access: $(call objects,obj,tests/video/random_access.cpp) $(IO) $(LIBRARY) | plugins
	$(link)

test-programs: $(BUILD)/tests/random-access
