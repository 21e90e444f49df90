#include "tests/simt/monitor/monitor.h"

#include <atomic>
#include <bitset>
#include <map>
#include <set>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "tests/simt/machine.h"
#include "tests/simt/monitor/races.h"
#include "tests/simt/monitor/requests.h"
#include "tests/simt/watcher.h"

namespace faf::simt {
namespace {

// A bulk load brings a warp at least this much, this often in a launch. It must use two thirds of
// the sectors that it fetches.
constexpr size_t kBulkBytes = 128;
constexpr size_t kBulkRequests = 32;

[[noreturn]] void fail_at(const void* site, const char* cause) {
  std::ostringstream message;
  message << cause << "; see addr2line -Cfie PROGRAM " << std::hex << offset_in_program(site) - 1;
  fail(message.str().c_str());
}

class Monitor final : public Watcher {
 public:
  Monitor() { watcher = this; }

  void begin_grid(bool starts_early) override {
    being_written_ = std::exchange(written_, {});
    if (!starts_early) being_written_.clear();
  }

  void begin_block() override {
    races_.begin_block();
    awaited_.reset();
    loads_constants_.reset();
    running_ = true;
  }

  void end_grid() override {
    for (const auto& [address, site] : sites_) {
      if (site.used_bytes >= kBulkBytes * kBulkRequests &&
          3 * site.used_bytes < 2 * site.fetched_bytes)
        fail_at(address, "uncoalesced bulk load");
    }
    kernel_costs.push_back(cost_);
    cost_ = {};
    races_.end_grid();
    for (const auto& [first, span] : spans_) {
      if (span.written) written_.insert(first);
    }
    sites_.clear();
    spans_.clear();
    running_ = false;
  }

  // The lanes' first passes through a site make one request, their second ones the next, and so on.
  void end_stretch() override {
    for (const void* const address : busy_sites_) {
      Site& site = sites_[address];
      for (const Request& request : site.requests) judge(request, address, site);
      site.requests.clear();
      site.passes = {};
    }
    busy_sites_.clear();
  }

  void pass_barrier() override { races_.pass_barrier(); }
  void add_shared(const void* first, size_t bytes) override { add_span(first, bytes, true); }
  void begin_constant_loads() override { loads_constants_.set(position.thread.x); }
  void await_earlier_kernels() override { awaited_.set(position.thread.x); }
  void fence() override { races_.fence(); }
  void count_up(const void* counter) override { races_.count_up(counter); }
  void multiply() override { ++cost_.matrix_products; }

  void access(const void* site, const void* address, size_t bytes, bool writes) override {
    Span* const span = running_ ? span_of(address) : nullptr;
    if (span == nullptr) return;
    if (!span->shared && !awaited_[position.thread.x] &&
        (writes || !loads_constants_[position.thread.x] || being_written_.contains(span->first)))
      fail_at(site, "memory was used before await_earlier_kernels()");
    span->written |= writes;
    const size_t offset = static_cast<const char*>(address) - span->first;
    for (size_t word = offset / kWordBytes; word * kWordBytes < offset + bytes; ++word) {
      Races::Word& history = span->word(word);
      if (!span->shared && history.write.block + history.reads[0].block == 0)
        cost_.distinct_bytes += kWordBytes;
      if (races_.collides(history, writes, span->shared)) fail_at(site, "race");
    }
    if (site != nullptr) add_to_request(site, address, bytes, writes, span->shared);
  }

 private:
  // An allocation, or an array in shared memory.
  struct Span {
    static constexpr size_t kPageWords = 1024;

    const char* first;
    size_t bytes;
    bool shared;
    std::vector<std::vector<Races::Word>> pages;
    bool written = false;

    Races::Word& word(size_t index) {
      std::vector<Races::Word>& page = pages.at(index / kPageWords);
      page.resize(kPageWords);
      return page[index % kPageWords];
    }
  };

  struct Site {
    std::vector<Request> requests;
    std::array<size_t, kLanes> passes = {};
    bool shared = false;
    bool writes = false;
    size_t used_bytes = 0;
    size_t fetched_bytes = 0;
  };

  Span& add_span(const void* first, size_t bytes, bool shared) {
    Span& span = spans_[first] = {static_cast<const char*>(first), bytes, shared, {}};
    span.pages.resize(bytes / kWordBytes / Span::kPageWords + 1);
    return span;
  }

  // Null for what a GPU would keep in registers or constant memory.
  Span* span_of(const void* address) {
    const auto found = spans_.lower_bound(address);
    if (found != spans_.end() && address < found->second.first + found->second.bytes)
      return &found->second;
    const Allocation block = allocation_of(address);
    return block.bytes == 0 ? nullptr : &add_span(block.first, block.bytes, false);
  }

  void add_to_request(const void* address_of_site, const void* address, size_t bytes, bool writes,
                      bool shared) {
    Site& site = sites_[address_of_site];
    if (site.requests.empty()) busy_sites_.push_back(address_of_site);
    site.shared = shared;
    site.writes = writes;
    const unsigned lane = position.thread.x % kLanes;
    const size_t pass = site.passes[lane]++;
    if (pass == site.requests.size()) site.requests.push_back({{}, bytes});
    site.requests[pass].addresses[lane] = reinterpret_cast<uintptr_t>(address);
  }

  void judge(const Request& request, const void* address, Site& site) {
    if (site.shared) {
      if (request.has_bank_conflict()) fail_at(address, "bank conflict");
      return;
    }
    const size_t fetched = request.pieces(kSectorBytes).size() * kSectorBytes;
    const size_t used = request.pieces(kWordBytes).size() * kWordBytes;
    cost_.requested_bytes += fetched;
    if (site.writes || request.bytes < kWordBytes || used < kBulkBytes) return;
    site.used_bytes += used;
    site.fetched_bytes += fetched;
  }

  bool running_ = false;
  Races races_;
  std::bitset<1024> awaited_, loads_constants_;
  // Allocations, by this kernel and by the one before.
  std::set<const void*> written_, being_written_;
  std::map<const void*, Span, std::greater<>> spans_;
  std::unordered_map<const void*, Site> sites_;
  std::vector<const void*> busy_sites_;
  KernelCost cost_;
};

Monitor monitor;

// Locals and arguments are most of the accesses, and lie near the fiber's stack pointer.
void note(const void* site, const void* address, size_t bytes, bool writes) {
  constexpr uintptr_t kFrameBytes = 16384;
  const auto stack = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (reinterpret_cast<uintptr_t>(address) - stack > kFrameBytes)
    monitor.access(site, address, bytes, writes);
}

}  // namespace
}  // namespace faf::simt

// The kernels are compiled with ThreadSanitizer's instrumentation, and these replace its library.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#define FAF_HOOK(name, bytes, writes, ...)                                        \
  extern "C" void __tsan_##name(const void* address __VA_OPT__(, ) __VA_ARGS__) { \
    faf::simt::note(__builtin_return_address(0), address, bytes, writes);         \
  }
#define FAF_HOOKS(bytes) FAF_HOOK(read##bytes, bytes, false) FAF_HOOK(write##bytes, bytes, true)
FAF_HOOKS(1)
FAF_HOOKS(2)
FAF_HOOKS(4)
FAF_HOOKS(8)
FAF_HOOKS(16)
FAF_HOOK(read_range, bytes, false, size_t bytes)
FAF_HOOK(write_range, bytes, true, size_t bytes)
extern "C" void __tsan_init() {}
// For the host code's shared pointers.
extern "C" int __tsan_atomic32_fetch_add(int* counter, int step, int /*order*/) {
  return std::atomic_ref(*counter).fetch_add(step);
}
extern "C" void __tsan_vptr_update(void** /*pointer*/, void* /*value*/) {}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
