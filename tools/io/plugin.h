// Parts of the command whose libraries take longer to load than a short run on images takes. Each
// is a file libfaftrack-NAME.so, which is loaded on first use.
#pragma once

#include <string>

namespace faf::io {

// The plugin's symbol faftrack_NAME_library. An error says what the plugin `needs` to be installed.
const void* load_plugin(const std::string& name, const std::string& needs);

}  // namespace faf::io
