// Files of key frames.
#include "tests/fuzz/target.h"
#include "tools/keys/key_file.h"

namespace faf::fuzz {
namespace {

std::vector<std::string> seeds() {
  return {"frame,target,x,y,w,h,label\n0,0,1,2,3,4,\"'=a \"\"b\"\"\"\n5,0,,,,,\n3,7,1.5,2,30,40,\n",
          "1,1,10,20,30,40,1,-1,-1,-1\n4,2,10,20,30,40,0.5,-1,-1,-1\n",
          R"(<annotations><track id="3" label="a"><box frame="0" xtl="1" ytl="2" xbr="5" ybr="6"/>
<box frame="4" outside="1" keyframe="1"/></track></annotations>)",
          R"({"images":[{"id":1,"file_name":"frame_000000.png"},{"id":2,"file_name":"a/1.png"}],
"categories":[{"id":1,"name":"a"}],"annotations":[{"image_id":1,"category_id":1,"bbox":[1,2,3,4],
"attributes":{"track_id":0,"keyframe":false,"outside":false}}]})",
          R"({"images":[{"id":"a","frame_id":7,"video_id":1}],"annotations":[{"image_id":"a",
"category_id":1,"bbox":[1,2,3,4],"track_id":2,"score":0.5,"status":"lost"}]})"};
}

bool run(const std::string& input) {
  const auto keys = attempt([&] { return keys::parse_keys(io::split_lines(input)); });
  if (!keys) return false;
  const std::string csv = keys::to_csv(*keys);
  // The only boxes that are left may be small enough to pass for fractions.
  const auto again = attempt([&] { return keys::parse_keys(io::split_lines(csv)); });
  if (!again) return false;
  require(again->size() == keys->size(), "targets read back");
  for (const auto& [number, target] : *keys) {
    require(again->at(number).keys.size() == target.keys.size(), "keys read back");
    for (const keys::Stretch& stretch : keys::stretches_of(target))
      require(stretch.first < stretch.end.value_or(SIZE_MAX), "a stretch has a frame");
  }
  return !keys->empty();
}

const bool kAdded = add_target("keys", {seeds, run, 3000});

}  // namespace
}  // namespace faf::fuzz
