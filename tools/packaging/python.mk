# make python   the developers' environment: this checkout's module and commands, PyTorch, the test tools
# make module   only the module, beside its Python source
# pip makes wheel-files, through build_hook.py, with FOR_PYTHON set to its own interpreter.

.PHONY: python module wheel-files

# The build hook builds nothing here, as this make may be at work on the same files. uv unpacks
# PyTorch several times as fast as pip, but does not read pip's settings, such as a mirror.
VENV ?= $(BUILD)/venv
PACKAGES_python := python3 python3-dev python3-venv
$(VENV)/installed: pyproject.toml | $(BUILD)/packages/python
	@echo "Installing into $(VENV): this project, PyTorch, and the test and benchmark tools"
	@python3 -m venv $(VENV) && $(VENV)/bin/pip install --quiet uv
	@export FAF_NO_BUILD=1; $(VENV)/bin/uv pip install --quiet --python $(VENV) --editable '.[test,bench]' || \
	  $(VENV)/bin/pip install --quiet --editable '.[test,bench]'
	@touch $@

python: module $(BUILD)/faftrack
	@ln -sfr $(BUILD)/faftrack $(VENV)/bin/faftrack

ifndef FOR_PYTHON
  FOR_PYTHON := $(VENV)/bin/python
  $(BUILD)/python/settings: | $(VENV)/installed
endif
ask_python = $(shell "$(FOR_PYTHON)" -c 'import nanobind, sysconfig; print($(1))')
NANOBIND := $(BUILD)/python/nanobind-source
PYTHON_INCLUDES = -isystem "$(call ask_python,sysconfig.get_path("include"))" \
  -isystem $(NANOBIND)/include -isystem $(NANOBIND)/ext/robin_map/include
PYTHON_FLAGS = $(FLAGS) $(CXXFLAGS) $(PYTHON_INCLUDES) -fvisibility=hidden -fno-strict-aliasing -DNDEBUG

$(BUILD)/python/settings: FORCE
	@mkdir -p $(@D)
	@$(call keep,$(call ask_python,sysconfig.get_config_var("SOABI") + " " + nanobind.__version__))

# pip puts nanobind in a new folder each time. With a copy, make and ccache can reuse the objects.
$(NANOBIND)/copied: $(BUILD)/python/settings
	@rm -rf $(@D) && cp -rL "$(call ask_python,*nanobind.__path__)" $(@D) && touch $@

$(BUILD)/python/%.cpp.o: %.cpp $(SETTINGS) $(NANOBIND)/copied
	$(call compile,$(CCACHE) $(CXX) $(PYTHON_FLAGS))

$(BUILD)/python/nanobind.o: $(SETTINGS) $(NANOBIND)/copied
	@echo "compile $@"
	@$(CCACHE) $(CXX) $(PYTHON_FLAGS) -w -c $(NANOBIND)/src/nb_combined.cpp -o $@

# This build's library, whatever LD_LIBRARY_PATH holds.
FIND_LIBRARY := -Xlinker --disable-new-dtags -Xlinker -rpath="$(abspath $(BUILD))"
BINDING_SOURCES := $(wildcard tools/python/bindings/*.cpp)
BINDINGS := $(call objects,python,$(BINDING_SOURCES))
$(BUILD)/python/_native.so: private LIBS = -pthread
$(BUILD)/python/_native.so: $(BINDINGS) $(BUILD)/python/nanobind.o $(SHARED_LIBRARY)
	$(call link,-shared $(FIND_LIBRARY))

# The stubs are read off the module, and so cannot fall behind it. stubgen leaves three types out.
$(BUILD)/python/_native.pyi: $(BUILD)/python/_native.so
	@"$(FOR_PYTHON)" -m nanobind.stubgen --quiet --import $(@D) --module _native --output-file $@
	@sed -i -e 's/\(str | \)*os.PathLike/str | os.PathLike[str]/' -e 's/\*\*parameters)/**parameters: float)/' \
	  -e '$$a __version__: str' $@

NATIVE := $(addprefix $(BUILD)/python/,_native.so _native.pyi)
MODULE := $(NATIVE:$(BUILD)/python/%=tools/python/faftrack/%)
module: $(NATIVE)
	@ln -sfr $^ tools/python/faftrack

# A wheel's command and module share one library, and so one copy of the weights.
$(BUILD)/python/faftrack: private LIBS = $(TOOL_LIBS) $(filter-out -lcudart_static,$(CORE_LIBS))
$(BUILD)/python/faftrack: $(CLI) $(IO) $(SHARED_LIBRARY)
	$(call link,$(FIND_LIBRARY))

wheel-files: $(BUILD)/python/faftrack $(NATIVE) plugins
	@"$(FOR_PYTHON)" tools/packaging/stage_wheel.py $(BUILD)/python $(BUILD)/wheel \
	  --plugins $(PLUGINS) --packages $(filter %-dev,$(PACKAGES_core) $(CARRIED_PACKAGES))

.PHONY: missing-packages
missing-packages:
	@tools/install-packages --only-name $(PACKAGES_core) $(PLUGIN_PACKAGES) \
	  $(if $(wildcard $(call ask_python,sysconfig.get_path("include"))/Python.h),,python3-dev)
