# The page of `faftrack ui`: its files, its HTTP plugin, and the browser that tests it.
#
# make bench-ui    times jumps in a ten-minute video, in the browser

.PHONY: bench-ui

# ccache cannot see the files that the assembler includes. The folder changes with their names.
PAGE_FILES := $(wildcard tools/ui/page/*)
$(BUILD)/obj/tools/ui/page_files.cpp.o: tools/ui/page $(PAGE_FILES)
$(BUILD)/obj/tools/ui/page_files.cpp.o: private override CCACHE :=
$(BUILD)/obj/tools/ui/page_files.cpp.o: private EXTRA_FLAGS := -DFAF_PAGE_FILES='"$(notdir $(PAGE_FILES))"'
$(LINT)/tools/ui/page_files.cpp.ok: private TIDY_INCLUDES = -DFAF_PAGE_FILES='""'

# The classes' layout depends on the definitions that the library was built with.
PACKAGES_http := libcpp-httplib-dev pkgconf
HTTP_FLAGS = $$(pkg-config --cflags cpp-httplib)
HTTP := $(call objects,obj,tools/ui/http/server.cpp)
$(HTTP) $(LINT)/tools/ui/http/server.cpp.ok: | $(BUILD)/packages/http
$(HTTP): private EXTRA_FLAGS = $(HTTP_FLAGS) -fvisibility=hidden
$(LINT)/tools/ui/http/server.cpp.ok: private TIDY_INCLUDES = $(HTTP_FLAGS)
$(BUILD)/libfaftrack-http.so: private LIBS = -pthread $$(pkg-config --libs cpp-httplib)
$(BUILD)/libfaftrack-http.so: $(HTTP)
	$(call link,-shared -z defs)

PLUGINS += $(BUILD)/libfaftrack-http.so
PLUGIN_PACKAGES += $(PACKAGES_http)
CARRIED_PACKAGES += libcpp-httplib-dev libssl-dev libbrotli-dev

# Playwright comes with the Python environment, and drives Debian's browser rather than its own.
PACKAGES_browser := chromium-headless-shell fonts-dejavu-core
FALLBACK_browser := chromium fonts-dejavu-core
test-programs: | $(BUILD)/packages/browser

bench-ui: demo $(VENV)/installed | $(addprefix $(BUILD)/packages/,video browser)
	@$(VENV)/bin/python bench/ui.py $(BUILD)
