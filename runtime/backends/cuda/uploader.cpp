#include "runtime/backends/cuda/uploader.h"

#include <cstring>

namespace faf::runtime {
namespace {

using ops::cuda::check;

constexpr size_t kLeastCapacity = size_t{2} << 20U;
constexpr size_t kBytesWorthThreads = size_t{1} << 20U;
constexpr int kSlices = 8;  // Of a part, for the threads.

size_t area(const ops::Region& region) {
  return static_cast<size_t>(region.width()) * region.height();
}

// NV12's chroma rows follow its luma rows.
int packed_rows(const ops::Frame& source, const ops::Region& region) {
  return region.height() + (source.chroma == nullptr ? 0 : region.height() / 2);
}

ops::Frame packed_at(const uint8_t* pixels, ops::Frame frame, const ops::Region& region) {
  frame.pixels = pixels;
  frame.width = region.width();
  frame.height = region.height();
  frame.row_bytes = frame.width * frame.pixel_bytes;
  if (frame.chroma != nullptr) frame.chroma = pixels + frame.height * frame.row_bytes;
  frame.origin = {static_cast<float>(region.left), static_cast<float>(region.top)};
  return frame;
}

void gather(const ops::Frame& source, const ops::Region& region, int slice, std::byte* packed) {
  const size_t row_bytes = static_cast<size_t>(region.width()) * source.pixel_bytes;
  const int rows = packed_rows(source, region);
  for (int row = rows * slice / kSlices; row < rows * (slice + 1) / kSlices; ++row) {
    const uint8_t* const from =
        row < region.height()
            ? source.pixels + (region.top + row) * source.row_bytes
            : source.chroma + (region.top / 2 + row - region.height()) * source.row_bytes;
    std::memcpy(packed + row * row_bytes, from + region.left * source.pixel_bytes, row_bytes);
  }
}

// A kernel that read the wrong kind of memory would end CUDA for the whole process.
void check_readable(const void* pointer) {
  cudaPointerAttributes attributes = {};
  int current = 0;
  check(cudaPointerGetAttributes(&attributes, pointer), "look up the image's memory");
  check(cudaGetDevice(&current), "find the current GPU");
  if (attributes.type == cudaMemoryTypeUnregistered || attributes.devicePointer != pointer ||
      (attributes.type == cudaMemoryTypeDevice && attributes.device != current)) {
    throw std::invalid_argument(
        faf::format("the image is marked on_gpu, but is not in the memory of cuda:{}", current));
  }
}

class CudaPreloader final : public Preloader {
 public:
  explicit CudaPreloader(int index) : index_(index), stream_(make_stream()) {}

  Image upload(const ops::Frame& frame) override {
    const DeviceScope scope(index_);
    check(cudaStreamSynchronize(stream_.get()), "finish an upload");
    const Image source = {frame};
    const SearchRegion whole = {0, {0, 0, frame.width, frame.height}};
    Image copy = {{}, true, stream_.get()};
    uploader_.make_readable({&source, 1}, {&whole, 1}, {&copy.frame, 1}, stream_.get());
    return copy;
  }

 private:
  int index_;
  Uploader uploader_;
  Stream stream_;  // Goes first, and waits for the copy.
};

}  // namespace

void Uploader::make_readable(std::span<const Image> images, std::span<const SearchRegion> regions,
                             std::span<ops::Frame> frames, cudaStream_t stream) {
  demands_.assign(images.size(), {});
  for (const SearchRegion& search : regions) {
    if (search.pixels.empty()) continue;
    Demand& demand = demands_[search.image];
    if (demand.area == 0 && images[search.image].on_gpu) follow(images[search.image], stream);
    demand.all = joined(demand.all, search.pixels);
    demand.area += area(search.pixels);
  }

  parts_.clear();
  bytes_ = 0;
  part_of_region_.assign(regions.size(), -1);
  for (size_t i = 0; i < regions.size(); ++i) {
    if (regions[i].pixels.empty()) continue;
    const Image& image = images[regions[i].image];
    Demand& demand = demands_[regions[i].image];
    frames[i] = image.frame;
    if (image.on_gpu) continue;
    // Targets that crowd one image share a part; scattered ones get their own.
    if (demand.part < 0 && area(demand.all) <= demand.area)
      demand.part = add_part(image.frame, demand.all);
    part_of_region_[i] = demand.part >= 0 ? demand.part : add_part(image.frame, regions[i].pixels);
  }
  if (parts_.empty()) return;

  send(stream);
  for (size_t i = 0; i < regions.size(); ++i) {
    if (part_of_region_[i] < 0) continue;
    const Part& part = parts_[part_of_region_[i]];
    frames[i] = packed_at(reinterpret_cast<const uint8_t*>(device_.get()) + part.offset,
                          *part.source, part.region);
  }
}

void Uploader::follow(const Image& image, cudaStream_t stream) {
  check_readable(image.frame.pixels);
  if (image.frame.chroma != nullptr) check_readable(image.frame.chroma);
  if (!ready_) ready_ = make_event(cudaEventDisableTiming);
  check(cudaEventRecord(ready_.get(), static_cast<cudaStream_t>(image.stream)),
        "mark the image's stream");
  check(cudaStreamWaitEvent(stream, ready_.get(), 0), "wait for the image's stream");
}

int Uploader::add_part(const ops::Frame& source, const ops::Region& region) {
  parts_.push_back({&source, region, bytes_});
  bytes_ += static_cast<size_t>(packed_rows(source, region)) * region.width() * source.pixel_bytes;
  return static_cast<int>(parts_.size()) - 1;
}

void Uploader::send(cudaStream_t stream) {
  if (bytes_ > capacity_) {
    // With room to spare after the first time, as a target that grows would otherwise cause many.
    const size_t capacity = std::max(capacity_ == 0 ? bytes_ : bytes_ + bytes_ / 2, kLeastCapacity);
    capacity_ = 0;
    pinned_ = make_pinned_memory(capacity);
    device_ = make_device_memory(capacity);
    capacity_ = capacity;
  }
  const auto task = [&](int number, int /*thread*/) {
    const Part& part = parts_[number / kSlices];
    gather(*part.source, part.region, number % kSlices, pinned_.get() + part.offset);
  };
  const int tasks = static_cast<int>(parts_.size()) * kSlices;
  if (pool_ != nullptr && bytes_ >= kBytesWorthThreads) {
    pool_->run(ops::cpu::ThreadPool::job(tasks, task));
  } else {
    for (int number = 0; number < tasks; ++number) task(number, 0);
  }
  check(cudaMemcpyAsync(device_.get(), pinned_.get(), bytes_, cudaMemcpyDefault, stream),
        "upload a frame");
}

std::unique_ptr<Preloader> make_cuda_preloader(int index) {
  const DeviceScope scope(index);
  return std::make_unique<CudaPreloader>(index);
}

}  // namespace faf::runtime
