#include "tools/io/box_file.h"

#include <doctest/doctest.h>

namespace faf::io {
namespace {

std::string boxes_in(const std::string& bytes) {
  std::string text;
  for (const Region& region : parse_regions(split_lines(bytes)))
    text += region.has_area() ? to_text(region.box()) + ' ' : "absent ";
  return text;
}

TEST_CASE("a box file reads the same however it was saved") {
  for (const char* text : {
           "10,20,30.5,40\nnan,nan,nan,nan\n1,2,3,4\n",
           "\357\273\27710\t20\t30.5\t40\r\n\r\n0\t0\t0\t0\r\n1\t2\t3\t4",
           "10 20 30.5 40\r-1 -1 -1 -1\r1 2 3 4\r",
           "x,y,w,h\n10,20,30.5,40\nNaN\n1,2,3,4\n,,,\n",
           "Truth of take 3\n\n# a\nX (px),Y (px),Width,Height\n10,20,30.5,40\n0,0,0,0\n1,2,3,4",
           "# w h x y\n30.5 40 10 20\n0 0 0 0\n# the end\n3 4 1 2\n",
           "sep=;\nx;y;w;h\n10;20;30,5;40\n#N/A;#N/A;#N/A;#N/A\n1;2;3;4\n",
           "\"10\",\"20\",\"30.5\",\"40\"\n\"0\",\"0\",\"0\",\"0\"\n\"1\",\"2\",\"3\",\"4\"\n",
           ",x1,y1,x2,y2\n0,10,20,40.5,60\n1,,,,\n2,1,2,4,6\n",
           "frame,cx,cy,w,h\n7,25.25,40,30.5,40\n8,0,0,0,0\n9,2.5,4,3,4\n",
           "file,width,height,xmin,ymin,xmax,ymax\na,99,99,10,20,40.5,60\nb,99,99\nc,99,99,1,2,4,6",
           "[10, 20, 30.5, 40]\n[0, 0, 0, 0]\n[1, 2, 3, 4]\n",
           "(10, 20, 30.5, 40)\n(0, 0, 0, 0)\n(1, 2, 3, 4)\n",
           "x1,y1,x2,y2,x3,y3,x4,y4\n10,20,39.5,20,39.5,59,10,59\n0\nm0,1,5,5,6,3,2,3,2,3,2,3\n",
       }) {
    CAPTURE(std::string(text));
    CHECK(boxes_in(text) == "10,20,30.5,40 absent 1,2,3,4 ");
  }
  CHECK(boxes_in(std::string("\xff\xfe\x31\0,\0\x32\0,\0\x33\0,\0\x34\0", 16)) == "1,2,3,4 ");
}

TEST_CASE("a box file that could be misread is refused with its line") {
  using doctest::Contains;
  CHECK_THROWS_WITH(boxes_in("1,2,3,4px\n1,2,3,4"), Contains("line 1: the box '1,2,3,4px'"));
  CHECK_THROWS_WITH(boxes_in("#REF!,2,3,4\n1,2,3,4"), Contains("line 1: the box '#REF!"));
  CHECK_THROWS_WITH(boxes_in("1|2|3|4\n1,2,3,4"), Contains("line 1: the box '1|2|3|4'"));
  CHECK_THROWS_WITH(boxes_in("1,2,3,4\n\nlost\n"), Contains("line 3: the box 'lost'"));
  CHECK_THROWS_WITH(boxes_in("a,b,c,d\n1,2,3,4"), Contains("'a,b,c,d' does not name the columns"));
  CHECK_THROWS_WITH(boxes_in("1,5 2,5 3,5 4,5"), Contains("mixes separators"));
  CHECK_THROWS_WITH(boxes_in("1,2,3,4\t5,6,7,8"), Contains("mixes separators"));
  CHECK_THROWS_WITH(boxes_in("x,y,w,h\n1,5,2,5,3,5,4,5"), Contains("more fields than the header"));
}

}  // namespace
}  // namespace faf::io
