// Text files of rows: lines, fields, boxes, box files and the batch list.
#include <algorithm>
#include <cmath>

#include "tests/fuzz/target.h"
#include "tools/io/box_file.h"
#include "tools/jobs/batch_list.h"

namespace faf::fuzz {
namespace {

std::vector<std::string> seeds() {
  using namespace std::string_literals;
  return {
      "10,20,30,40\n11.5\t-2e1\t30\t40\r\n\n[1 2 3 4]\nNaN\n",
      "\xef\xbb\xbfsep=;\nMy boxes\nframe;xmin;ymin;xmax;ymax\n0;1,5;2;30;40\n1;;;;\n",
      "# cx,cy,width,height\n50,60,10,20\n#N/A,NA,null,None\n",
      "10,20,40,20,40,30,10,30\nm5,6,4,3,1,2,2,3\n0\n",
      "\xff\xfe"
      "1\0,\0"
      "2\0,\0"
      "3\0,\0"
      "4\0\n\0"s,
      "a.mp4,1,2,3,4\n\"b, \"\"c\"\".mp4\",1,2,3,4,red car\n# note\nd e,1,2,3,4\n",
      "\tlabel\tframe\tx0\ty0\tx1\ty1\n\tred car\t2\t1,5\t2\t30\t40\n7\t\t1\t\t\t\t\n",
      "file,time,x,y,w,h\na/10.jpg,0,1,2,3,4\na/2.jpg,1,1,2,3,4\n",
      "frame,target,label,x,y,w,h,score,status\n0,0,'=a,1,2,3,4,1,lost\n0,1,,1,2,3,4,1,tracked\n",
      "1,2,3,4\t5,6,7,8\n",
      "x,y,w,h\n1,2,3,4\n,,,\n5,6,7,8\n",
      "1,1,10,20,30,40,1,-1,-1,-1\n4,1,10,20,30,40,0.5,-1,-1,-1\n",
      R"({"frame":0,"target":0,"box":[1,2,3,4],"status":"lost","time":0.5})",
      R"(<annotations><track id="0"><box frame="0" xtl="1" ytl="2" xbr="5" ybr="6" outside="0"/>
<box frame="1" outside="1"/></track></annotations>)",
      "Title\nlabel;Video;x;y;w;h\ncar;a.mp4;1,5;2;3;4\n;;;\npath,box\nb,\"1,2,3,4\"\n"};
}

bool same(float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); }

bool same(const Box& a, const Box& b) {
  return same(a.x, b.x) && same(a.y, b.y) && same(a.w, b.w) && same(a.h, b.h);
}

std::string in_quotes(std::string_view field) {
  std::string text = "\"";
  for (const char c : field) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

void check_line(const std::string& line) {
  require(!line.empty() && io::trimmed(line) == line, "a line is trimmed, and not blank");
  require(line.find_first_of("\r\n") == std::string::npos, "a line has no break");
  if (const auto fields = attempt([&] { return io::split_fields(line); })) {
    std::string again;
    for (const std::string& field : *fields) again += in_quotes(field) + ',';
    require(io::split_fields(again) == *fields, "quoted fields read back");
  }
  if (const auto box = attempt([&] { return io::parse_box(line); }))
    require(same(io::parse_box(io::to_text(*box)), *box), "a box reads back");
}

void check_table(const io::BoxTable& table) {
  require(!table.rows.empty(), "a target has a row");
  require(std::ranges::adjacent_find(table.rows, std::greater_equal(), &io::BoxRow::frame) ==
              table.rows.end(),
          "frames rise");
  // Each frame that a number skips costs a row.
  if (table.rows.back().frame > 1000) return;
  const auto has_area = [](const io::BoxRow& row) { return row.region.has_area(); };
  for (const size_t frames : {size_t{0}, table.rows.size() + table.empty_rows.size()}) {
    const auto rows = attempt([&] { return table.each_frame(frames); });
    require(!rows || std::ranges::count_if(*rows, has_area) ==
                         std::ranges::count_if(table.rows, has_area),
            "filling in frames neither adds nor drops a box");
  }
}

bool run_box_file(std::span<const io::Line> lines) {
  const auto tables = attempt([&] { return io::parse_box_tables(lines); });
  if (tables) std::ranges::for_each(*tables, check_table);
  return tables && !tables->empty();
}

bool run_batch_list(std::span<const io::Line> lines) {
  const auto rows = attempt([&] { return jobs::parse_batch_list(lines); });
  if (!rows) return false;
  std::vector<io::Line> clean = {{1, "video,x,y,w,h,label"}};
  for (const jobs::Row& row : *rows) {
    require(!row.video.empty() && row.box.w > 0 && row.box.h > 0, "a row has a video and a box");
    clean.push_back(
        {row.line, in_quotes(row.video) + ',' + io::to_text(row.box) + ',' + in_quotes(row.label)});
  }
  const auto same_row = [](const jobs::Row& a, const jobs::Row& b) {
    return a.line == b.line && a.video == b.video && same(a.box, b.box) && a.label == b.label;
  };
  require(std::ranges::equal(jobs::parse_batch_list(clean), *rows, same_row), "a list reads back");
  return true;
}

bool run(const std::string& input) {
  const auto lines = attempt([&] { return io::split_lines(input); });
  if (!lines) return false;
  size_t last = 0;
  for (const io::Line& line : *lines) {
    require(line.number > last, "line numbers rise");
    last = line.number;
    check_line(line.text);
  }
  const bool boxes = run_box_file(*lines);
  return run_batch_list(*lines) || boxes;
}

const bool kAdded = add_target("tables", {seeds, run, 5000});

}  // namespace
}  // namespace faf::fuzz
