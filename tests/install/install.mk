# What test_install.py, test_wheel.py and test_module.py need. The first two run make and pip themselves.

PACKAGES_install := cmake git pkg-config
test-programs: module $(SHARED_LIBRARY) $(BUILD)/time-calls | $(BUILD)/packages/install
