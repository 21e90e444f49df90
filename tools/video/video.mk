# The plugin that decodes and encodes video. It links the system's FFmpeg, from 5.1 on.

PACKAGES_libav := libavformat-dev libavcodec-dev libavfilter-dev libavdevice-dev libtiff-dev libwebp-dev
PLUGIN_PACKAGES += $(PACKAGES_libav)
PLUGINS += $(BUILD)/libfaftrack-video.so

VIDEO_SOURCES := $(wildcard tools/video/*.cpp)
VIDEO := $(call objects,obj,$(VIDEO_SOURCES))
$(VIDEO) $(VIDEO_SOURCES:%=$(BUILD)/lint/%.ok): | $(BUILD)/packages/libav
# Some systems keep FFmpeg's headers in a folder of their own.
$(VIDEO): private EXTRA_FLAGS = $$(pkg-config --cflags-only-I libavformat 2>/dev/null)

$(BUILD)/libfaftrack-video.so: private LIBS = -pthread -ldl -lavformat -lavcodec -lavfilter -lavutil -ltiff -lwebpdemux -lwebp
$(BUILD)/libfaftrack-video.so: $(VIDEO) $(call objects,obj,kernels/core/format.cpp)
	$(call link,-shared -z defs)
