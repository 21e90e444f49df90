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
// Its first run had --exact.
bool is_stamped_exact(const std::filesystem::path& folder);
// The first release's `eval` kept none.
bool has_receipts_for_all(const std::filesystem::path& folder);
// For a folder of an earlier release's model or parameters: those, wherever the user chose none.
std::optional<track::Setup> earlier_releases_setup(const std::filesystem::path& folder,
                                                   track::Setup setup);

// Throws if the folder is stamped with another value of one of these, and names it.
void check_stamp(const std::filesystem::path& folder, const Settings& settings);
// Stamps the folder unless it is, and checks. Of runs that start at once, one's stamp holds.
void stamp(const std::filesystem::path& folder, const Settings& settings, bool exact);

}  // namespace faf::jobs
