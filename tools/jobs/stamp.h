// A results folder records the settings that decided its boxes, so that two runs never mix.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tools/track/setup.h"

namespace faf::jobs {

using Settings = std::map<std::string, std::string>;

// The version, the model's fingerprint, the seed and every parameter.
Settings settings_of(const track::Setup& setup);

// kAuto counts as the CPU. The instruction set and the card's model are left out: they only
// round differently, and a cluster has several.
std::string arithmetic_of(const Options& options);

bool is_stamped(const std::filesystem::path& folder);
// Throws if the folder is stamped with another value of one of these, and names it.
void check_stamp(const std::filesystem::path& folder, const Settings& settings);
// Stamps the folder unless it is, and checks. Of runs that start at once, one's stamp holds.
void stamp(const std::filesystem::path& folder, const Settings& settings);

}  // namespace faf::jobs
