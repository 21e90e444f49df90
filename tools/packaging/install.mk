# make install PREFIX=DIR [DESTDIR=STAGE]. The installed tree names no path of its own, so it may move.

.PHONY: install
PREFIX ?= /usr/local

# What a program that links the static library needs besides.
STATIC_LIBS := $(CORE_LIBS) -lstdc++ -lm
PACKAGE_FILES := $(addprefix $(BUILD)/package/,faftrack.pc faftrack-config.cmake faftrack-config-version.cmake)
$(BUILD)/package/%: tools/packaging/%.in runtime/include/faf/tracker.h Makefile $(SETTINGS)
	@mkdir -p $(@D)
	@sed -e 's|@VERSION@|$(VERSION)|' -e 's|@SERIES@|$(basename $(VERSION))|' -e 's|@STATIC_LIBS@|$(STATIC_LIBS)|' $< > $@

$(BUILD)/package/faftrack: private FIND_PLUGINS = -Xlinker -rpath='$$ORIGIN/../lib/faftrack'
$(BUILD)/package/faftrack: $(CLI) $(IO) $(LIBRARY)
	$(link)

# The shell expands these, so that a folder's name may hold any character.
install: export FAF_ROOT = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
install: all $(BUILD)/package/faftrack $(PACKAGE_FILES)
	@install -D -m 755 -t "$$FAF_ROOT/bin" $(BUILD)/package/faftrack
	@for plugin in $(PLUGINS); do install -D -m 644 -t "$$FAF_ROOT/lib/faftrack" $$plugin || exit; done
	@install -D -m 644 -t "$$FAF_ROOT/lib" $(LIBRARY) $(SHARED_LIBRARY)
	@ln -sf $(notdir $(SHARED_LIBRARY)) "$$FAF_ROOT/lib/libfaftrack.so"
	@install -D -m 644 -t "$$FAF_ROOT/include/faf" runtime/include/faf/*.h
	@install -D -m 644 -t "$$FAF_ROOT/lib/pkgconfig" $(filter %.pc,$^)
	@install -D -m 644 -t "$$FAF_ROOT/lib/cmake/faftrack" $(filter %.cmake,$^)
	@install -D -m 644 -t "$$FAF_ROOT/share/doc/faftrack" LICENSE
	@install -m 644 weights/README.md "$$FAF_ROOT/share/doc/faftrack/model-card.md"
	@echo "Installed faftrack $(VERSION) in $$FAF_ROOT"
