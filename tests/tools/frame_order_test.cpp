#include "tools/io/frame_order.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "tools/io/fields.h"

namespace faf::io {
namespace {

// Of names parted by bars.
std::vector<std::filesystem::path> files(std::string_view names) {
  std::vector<std::filesystem::path> paths;
  for (const std::string& name : split_fields(names, '|')) paths.emplace_back(name + ".jpg");
  return paths;
}

TEST_CASE("frames are ordered by their numbers, and by decimal times as times") {
  for (const char* names :
       {"0|0.05|0.25|0.5|1|1.5|10", "t0.0s|t0.125s|t0.5s|t1.0s|t1.04s", "0.25|0.50|1.00",
        "a1.8|a1.9|b", "2024.1.5|2024.1.12|2024.10.1", "1_cat|2_cat|3_dog|10_cat",
        "f1_3fa9c|f2_77b01e|f3_c4d4e4|f10_abc", "v1_9|v1_10|v2_1", "copy1|copy2"}) {
    CAPTURE(std::string(names));
    std::vector<std::filesystem::path> expected = files(names);
    const std::vector reversed(expected.rbegin(), expected.rend());
    std::erase(expected, "b.jpg");  // A stray.
    CHECK(order_frames(reversed) == expected);
  }
  CHECK_THROWS_WITH(order_frames(files("1.9|1.10|1.11")), doctest::Contains("has decimals"));
}

TEST_CASE("a copy or a thumbnail is named") {
  for (const std::string odd :
       {"2 copy 2", "2 - Copy (2)", "2 - Kopie (2)", "2_1", "2.1", "2_64x64", "thumb_128", "cover9",
        "Screenshot 2024-05-01", "9_thumb"}) {
    CHECK_THROWS_WITH(order_frames(files("1|2|3|4|" + odd)), doctest::Contains(odd.c_str()));
  }
  for (const char* names : {"1|2|1 (1)|2 (1)", "1|2|1_64x64|2_64x64", "a|b|c|b copy"})
    CHECK_THROWS_WITH(order_frames(files(names)), doctest::Contains("a copy or a thumbnail"));
}

TEST_CASE("a hole is found only in an even series") {
  for (const char* names : {"1|2|4|5", "a7_0098|a7_0099|a7_0101", "0|5|15|20", "1|2|900|901"})
    CHECK(first_hole(files(names)) == 2);
  for (const char* names : {"0.04|0.08|0.12|0.2|0.24", "f_01_10|f_02_20|f_03_30|f_05_50",
                            "0028|0029|0030|0100|0101", "0010|0011|0012|0101",
                            "1257|1258|1259|1400", "0128|0129|0130|0201", "2410|2411|2412|2502"}) {
    CAPTURE(std::string(names));
    CHECK(first_hole(files(names)) == 3);
  }
  for (const char* names :
       {"1", "7|8|9", "0|5|10", "0|33|67|100|133", "3|20|21|70|95", "105958|105959|110000|110001",
        "0130|0131|0201|0202", "1_8|1_9|2_1", "202411|202412|202501|202502",
        "20241230|20241231|20250101", "1240|1250|1300|1310", "120000|121500|123000|124500|130000",
        "2024013122|2024013123|2024020100", "125959920|125959960|130000000",
        "0.033|0.067|0.1|0.133", "1.1|1.2|1.3|2.1|2.2", "00_00|01_30|03_00|04_30"}) {
    CAPTURE(std::string(names));
    CHECK(!first_hole(files(names)));
  }
}

}  // namespace
}  // namespace faf::io
