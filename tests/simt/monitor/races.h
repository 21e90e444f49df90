// Finds two accesses to one word, one of them a write, that nothing puts in order. Within a block
// only a barrier does. Between blocks it takes a barrier, a fence and an atomic in the first, and
// an atomic on the same counter, a fence and a barrier in the second.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace faf::simt {

class Races {
 public:
  struct Access {
    uint32_t block = 0;  // From 1, so that 0 means none.
    uint32_t epoch = 0;  // Barriers that the block had passed.
    uint32_t thread = 0;
  };
  // The last write, and the last reads of two different threads.
  struct Word {
    Access write, reads[2];
  };

  void begin_block() { blocks_.emplace_back(); }
  void end_grid() { blocks_.assign(1, {}); }
  void pass_barrier() { ++blocks_.back().epoch; }
  void fence();
  void count_up(const void* counter);
  // Notes the running thread's access.
  bool collides(Word& word, bool writes, bool shared) const;

 private:
  struct Block {
    uint32_t epoch = 0;
    Access fence, acquire;
    std::map<const void*, Access> releases;  // By counter.
    const void* counter = nullptr;           // The last one.
    uint32_t counting_thread = 0;
  };

  Access now() const;
  bool precedes(const Access& earlier, bool shared) const;

  std::vector<Block> blocks_ = {{}};
};

}  // namespace faf::simt
