# make calibrate SEQUENCES=folder [CALIBRATE_FLAGS=--model=mine.safetensors]
#     fits the weights of the choice among candidates and of the score, and prints them

.PHONY: calibrate

$(BUILD)/evidence: $(call objects,obj,bench/choice/evidence.cpp) $(IO) $(LIBRARY)
	$(link)

calibrate: $(BUILD)/faftrack $(BUILD)/evidence $(VENV)/installed
	@$(VENV)/bin/python bench/peers/calibrate.py $(BUILD) "$(SEQUENCES)" $(CALIBRATE_FLAGS)
