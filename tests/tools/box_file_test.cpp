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
           "\tx\ty\tw\th\n0\t10\t20\t30,5\t40\n1\t\t\t\t\n2\t1\t2\t3\t4\n",
           "note\tx\ty\tw\th\tp\n\t10\t20\t30.5\t40\t1\na, b; c\t\t\t\t\t0\n\"a\" 1\t1\t2\t3\t4\t1",
           "label,x,y,w,h\na;b,10,20,30.5,40\n1 2,,,,\na\tb,1,2,3,4\n",
           "10\t20\t30,5\t40\nNaN\n1\t2\t3\t4\n",
           "10,\t20,\t30.5,\t40\n0\n1 2\t3 4\n",
           "x0 y0 x1 y1\n10 20 40.5 60\n0 0 0 0\n1 2 4 6\n",
           "x0,y0,x1,y1,width,height\n10,20,40.5,60,9,9\n0,0,0,0,9,9\n1,2,4,6,9,9\n",
           "# format: [min_y min_x max_y max_x]\n20,10,60,40.5\n0,0,0,0\n2,1,6,4\n",
           "Frame No.,tl_x,tl_y,br_x,br_y\n3,1,2,4,6\n2,,,,\n1,10,20,40.5,60\n",
           "frame,x,y,w,h\na.jpg,10,20,30.5,40\nb.jpg,,,,\nc.jpg,1,2,3,4\n",
           "image,x,y,w,h\n1.jpg,10,20,30.5,40\n10.jpg,1,2,3,4\n2.jpg,,,,\n",
           "1,7,10,20,30.5,40,1,-1,-1,-1\n3,7,1,2,3,4,0.5,-1,-1,-1\n",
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
  CHECK_THROWS_WITH(boxes_in("1,2,3,4\t5,6,7,8"), Contains("several targets"));
  CHECK_THROWS_WITH(boxes_in("1,234\t2\t3\t4"), Contains("mixes separators"));
  CHECK_THROWS_WITH(boxes_in("1\t\t3\t4\t0.9"), Contains("the box '1,,3,4,0.9'"));
  CHECK_THROWS_WITH(boxes_in("1;2,5;3;4\n1.116;2;3;4"), Contains("line 2: '1.116' may be over"));
  CHECK(boxes_in("1.125;2.5;3;4") == "1.125,2.5,3,4 ");
  CHECK_THROWS_WITH(boxes_in("x1,y1,x2,y2\n1,2,3,4\n1 2 3 4"), Contains("another separator"));
  CHECK_THROWS_WITH(boxes_in("1,1,10,20,30,40"), Contains("name them in a header"));
  CHECK_THROWS_WITH(boxes_in("time,x,y,w,h\n1,1,2,3,4\n0,1,2,3,4"), Contains("its time '0'"));
  CHECK_THROWS_WITH(boxes_in("1,1,1,2,3,4,1,1,1\n3,1,1,2,3,4,1,1,1\n5,1,1,2,3,4,1,1,1"),
                    Contains("each frame needs a row"));
  CHECK_THROWS_WITH(boxes_in("<annotations><track><box"), Contains("cut short"));
  CHECK_THROWS_WITH(boxes_in("id x y w h p\n1 2 3 4 0.9"), Contains("fewer fields"));
  CHECK_THROWS_WITH(boxes_in("xa ya xb yb\n1 2 3 4"), Contains("does not name the columns"));
  for (const std::string header :
       {"bild;nr;links;oben;breite;hoehe;wert;klasse", "frame,a,b,c,d,e,f,g",
        "# frame a b c d e f g", "xa,xb,xc,xd,ya,yb,yc,yd"})
    CHECK_THROWS_WITH(boxes_in(header + "\n1,1,9,1,9,9,1,9"),
                      Contains("does not name the columns"));
  for (const std::string header :
       {"ax,ay,bx,by,cx,cy,dx,dy", "The truth for each frame of this clip"})
    CHECK(boxes_in(header + "\n1,1,9,1,9,9,1,9") == boxes_in("1,1,9,1,9,9,1,9"));
  CHECK_THROWS_WITH(boxes_in("# xa,ya,xb,yb\n1,2,3,4"), Contains("does not name the columns"));
  CHECK_THROWS_WITH(boxes_in("frame_id,x,y,w,h\n8,1,2,3,4"), Contains("frame 8 but not frame 7"));
  CHECK_THROWS_WITH(boxes_in("frame,x,y,w,h\n0,1,2,3,4\n0,1,2,3,4"), Contains("several boxes"));
  CHECK_THROWS_WITH(boxes_in("Time (s),x,y,w,h\n0.8,1,2,3,4"), Contains("its box is at '0.8'"));
  CHECK_THROWS_WITH(boxes_in("cx,cy,w,h\n.5,.5,.1,.1"), Contains("give it in pixels"));
  CHECK_THROWS_WITH(boxes_in(".1,.1,.5,.1,.5,.5,.1,.5"), Contains("give it in pixels"));
  CHECK_THROWS_WITH(boxes_in("x,y,w,h\n1,5,2,5,3,5,4,5"), Contains("more fields than the header"));
}

TEST_CASE("each format keeps its targets apart") {
  const auto targets_in = [](const char* text) {
    std::string found;
    for (const BoxTable& table : parse_box_tables(split_lines(text))) {
      found += table.target + ' ' + table.label + ':';
      for (const BoxRow& row : table.rows)
        found += faf::format(" {}{}", row.frame,
                             !row.region.has_area() ? "-"
                             : row.keyframe         ? ""
                                                    : "~");
      found += '|';
    }
    return found;
  };
  CHECK(targets_in("frame,target,x,y,w,h,label\n9,4,,,,,'=a\n2,4,1,2,3,4\n2,0,1,2,3,4") ==
        "4 =a: 2 9-|0 : 2|");
  CHECK(targets_in("frame,id,x,y,w,h\n0,a,1,2,3,4\n0,b,1,2,3,4") == "a : 0|b : 0|");
  CHECK(
      targets_in("frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n9,1,1,2,3,4,1,-1,-1,-1") ==
      "1 : 8|");
  CHECK(targets_in("id,frame,x,y,w,h\n1,0,1,2,3,4\n2,1,1,2,3,4") == " : 0 1|");
  CHECK(targets_in("1,2,3,4\tNaN,NaN,NaN,NaN\n1,2,3,4\t1,2,3,4") == "0 : 0 1|1 : 0- 1|");
  CHECK(targets_in("3,2,1,2,3,4,1,1,1\n1,1,1,2,3,4,1,1,1") == "2 : 2|1 : 0|");
  CHECK(targets_in(R"({"frame":3,"target":1,"label":"a","box":[1,2,3,4]})") == "1 a: 3|");
  CHECK(targets_in(R"(<annotations><!-- <track id="9"> --><track label='a &amp; b' id='5'>
      <box frame="1" xtl="1" ytl="2"
           xbr="3" ybr="4"/><box frame="2" xtl="1" ytl="2" xbr="3" ybr="4" keyframe="0"/>
      <box frame="3" outside="1"/></track></annotations>)") == "5 a & b: 1 2~ 3-|");
  CHECK(targets_in("frame,target,x,y,w,h").empty());
}

TEST_CASE("another tool's file is named for what it is") {
  for (const auto& [text, kind] : std::initializer_list<std::pair<const char*, const char*>>{
           {"3 0.5 0.5 0.1 0.2\n", "YOLO"},
           {R"({"annotations": [{"category_id": 1, "bbox": [1, 2, 3, 4]}]})", "COCO JSON"},
           {"{\n \"res\": [[1, 2, 3, 4]]\n}", "another tool's JSON"},
           {"<annotation>\n<object><bndbox></bndbox></object></annotation>", "Pascal VOC"},
           {"\n<!DOCTYPE html>\n<p>Sign in", "a web page"},
           {"MATLAB 5.0 MAT-file", "a MATLAB file"},
           {"PK\3\4", "a spreadsheet"},
           {"1,1,1,2,3,4,1,1,1\n1,2,1,2,3,4,1,1,1", "several targets ('1' and '2')"},
           {"Traceback (most recent call last):\n", "line 1: 'Traceback"}}) {
    CHECK_THROWS_WITH(boxes_in(text), doctest::Contains(kind));
  }
}

}  // namespace
}  // namespace faf::io
