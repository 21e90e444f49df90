#include "tests/libraries/library_backend.h"

#include <cublas_v2.h>
#include <cudnn.h>

#include <algorithm>

#include "runtime/backends/cuda.h"

namespace faf::libraries {
namespace {

constexpr size_t kWorkspaceBytes = size_t{256} << 20U;
constexpr float kZero = 0;
constexpr float kOne = 1;
constexpr float kFour = 4;

void check(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuDNN: ") + cudnnGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

class LibraryBackend final : public runtime::CudaBackend {
 public:
  LibraryBackend()
      : CudaBackend(0, "cuDNN and cuBLAS"),
        dnn_(create(cudnnCreate, cudnnDestroy)),
        blas_(create(cublasCreate, cublasDestroy)),
        relu_(create(cudnnCreateActivationDescriptor, cudnnDestroyActivationDescriptor)),
        workspace_(allocate_bytes(kWorkspaceBytes)) {
    check(cudnnSetStream(dnn_, stream()));
    check(cublasSetStream(blas_, stream()));
    // With a workspace of its own, cuBLAS allocates nothing inside a capture.
    check(cublasSetWorkspace(blas_, workspace_, kWorkspaceBytes));
    check(cudnnSetActivationDescriptor(relu_, CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0));
  }

  const void* pack(const ops::ConvWeights& weights) override {
    return upload_halves(weights.values);
  }

  runtime::Program compile(const runtime::Plan& plan) override {
    calls_.clear();
    for (const runtime::Step& step : plan.steps())
      std::visit([this](const auto& op) { prepare(op); }, step.op);
    return record([this] {
      for (const auto& call : calls_) call();
    });
  }

 private:
  struct Tensor {
    cudnnTensorDescriptor_t layout;
    void* data;
  };

  template <class Handle, class Status>
  Handle create(Status (*make)(Handle*), Status (*destroy)(Handle)) {
    Handle handle = nullptr;
    check(make(&handle));
    owned_.emplace_back(handle, destroy);
    return handle;
  }

  ops::Half* upload_halves(std::span<const float> values) {
    std::vector<ops::Half> halves(values.size());
    std::ranges::transform(values, halves.begin(), ops::to_half);
    return upload(halves);
  }

  // Also runs it once now, so that the library's lazy set-up happens outside the capture.
  void add_call(const std::function<void()>& call) {
    call();
    calls_.push_back(call);
  }

  // A map without data gets new memory.
  Tensor tensor(int batch, const ops::Map& map) {
    auto* const layout = create(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
    check(cudnnSetTensor4dDescriptor(layout, CUDNN_TENSOR_NHWC, CUDNN_DATA_HALF, batch,
                                     map.channels, map.height, map.width));
    return {layout,
            map ? map.data : allocate<ops::Half>(static_cast<size_t>(batch) * map.elements())};
  }

  cudnnPoolingDescriptor_t pooling(cudnnPoolingMode_t mode, int size, int pad, int stride) {
    auto* const window = create(cudnnCreatePoolingDescriptor, cudnnDestroyPoolingDescriptor);
    check(cudnnSetPooling2dDescriptor(window, mode, CUDNN_PROPAGATE_NAN, size, size, pad, pad,
                                      stride, stride));
    return window;
  }

  cudnnPoolingDescriptor_t averaging(int size) {
    return pooling(CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING, size, 0, size);
  }

  void pool(cudnnPoolingDescriptor_t window, Tensor in, Tensor out) {
    add_call([=, this] {
      check(cudnnPoolingForward(dnn_, window, &kOne, in.layout, in.data, &kZero, out.layout,
                                out.data));
    });
  }

  // The gradient of a 2 x 2 mean, times four, repeats each cell.
  void upsample(Tensor in, Tensor out, const float* keep) {
    add_call([=, this, window = averaging(2)] {
      check(cudnnPoolingBackward(dnn_, window, &kFour, in.layout, in.data, in.layout, in.data,
                                 out.layout, out.data, keep, out.layout, out.data));
    });
  }

  void add(Tensor term, Tensor sum) {
    add_call([=, this] {
      check(cudnnAddTensor(dnn_, &kOne, term.layout, term.data, &kOne, sum.layout, sum.data));
    });
  }

  // With the fastest algorithm that cuDNN's own search finds.
  void convolve(const ops::ConvTerm& term, int outputs, Tensor in, Tensor out, const float* keep) {
    auto* const filter = create(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor);
    auto* const conv = create(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);
    check(cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_HALF, CUDNN_TENSOR_NHWC, outputs,
                                     term.in.channels, term.size, term.size));
    check(cudnnSetConvolution2dDescriptor(conv, term.size / 2, term.size / 2, term.stride,
                                          term.stride, 1, 1, CUDNN_CROSS_CORRELATION,
                                          CUDNN_DATA_FLOAT));
    check(cudnnSetConvolutionMathType(conv, CUDNN_TENSOR_OP_MATH));
    cudnnConvolutionFwdAlgoPerf_t best = {};
    int found = 0;
    check(cudnnFindConvolutionForwardAlgorithmEx(dnn_, in.layout, in.data, filter, term.weights,
                                                 conv, out.layout, out.data, 1, &found, &best,
                                                 workspace_, kWorkspaceBytes));
    check(found == 1 ? best.status : CUDNN_STATUS_NOT_SUPPORTED);
    check(cudnnSetConvolutionMathType(conv, best.mathType));
    add_call([=, this] {
      check(cudnnConvolutionForward(dnn_, &kOne, in.layout, in.data, filter, term.weights, conv,
                                    best.algo, workspace_, kWorkspaceBytes, keep, out.layout,
                                    out.data));
    });
  }

  void prepare_term(int batch, const ops::ConvTerm& term, const ops::Map& out, const float* keep) {
    Tensor in = tensor(batch, term.in);
    if (term.pool > 1) {
      const Tensor pooled = tensor(batch, {nullptr, term.in.height / term.pool,
                                           term.in.width / term.pool, term.in.channels});
      pool(averaging(term.pool), in, pooled);
      in = pooled;
    }
    const Tensor result = tensor(
        batch,
        term.upsampled ? ops::Map{nullptr, out.height / 2, out.width / 2, out.channels} : out);
    convolve(term, out.channels, in, result, term.upsampled ? &kZero : keep);
    if (term.upsampled) upsample(result, tensor(batch, out), keep);
  }

  void prepare(const ops::OctaveConv& op) {
    for (const ops::Frequency to : {ops::kHigh, ops::kLow}) {
      const ops::ConvSum sum = lower(op, to);
      if (!sum.out) continue;
      const Tensor out = tensor(op.batch.size, sum.out);
      for (int i = 0; i < sum.term_count; ++i)
        prepare_term(op.batch.size, sum.terms[i], sum.out, i == 0 ? &kZero : &kOne);
      std::vector<float> bias(sum.out.channels);
      download(bias.data(), sum.bias, bias.size());
      add(tensor(1, {upload_halves(bias), 1, 1, sum.out.channels}), out);
      if (sum.residual) add(tensor(op.batch.size, sum.residual), out);
      if (op.relu) rectify(out);
    }
  }

  void rectify(Tensor x) {
    add_call([=, this] {
      check(cudnnActivationForward(dnn_, relu_, &kOne, x.layout, x.data, &kZero, x.layout, x.data));
    });
  }

  void prepare(const ops::MaxPool& op) {
    pool(pooling(CUDNN_POOLING_MAX, 3, 1, 2), tensor(op.batch.size, op.in),
         tensor(op.batch.size, op.out));
  }

  // cuBLAS counts column-major, in which out' = W in' + bias ones'.
  void prepare(const ops::Dense& op) {
    const float* const ones = upload(std::vector<float>(op.rows, 1));
    for (int target = 0; target < op.batch.size; ++target) {
      for (const ops::DenseLayer& layer : op.layers) {
        if (layer.outputs == 0) continue;
        add_call([=, this] {
          check(cublasSgemm(blas_, CUBLAS_OP_T, CUBLAS_OP_N, layer.outputs, op.rows, layer.inputs,
                            &kOne, layer.weights, layer.inputs, layer.in[target], layer.inputs,
                            &kZero, layer.out[target], layer.out_pitch));
          check(cublasSger(blas_, layer.outputs, op.rows, &kOne, layer.bias, 1, ones, 1,
                           layer.out[target], layer.out_pitch));
        });
        if (!op.relu) continue;
        auto* const layout = create(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
        check(cudnnSetTensor4dDescriptorEx(layout, CUDNN_DATA_FLOAT, op.rows, layer.outputs, 1, 1,
                                           layer.out_pitch, 1, 1, 1));
        rectify({layout, layer.out[target]});
      }
    }
  }

  void prepare(const auto& op) {
    calls_.emplace_back([this, op] { enqueue(op); });
  }

  std::vector<std::shared_ptr<void>> owned_;
  cudnnHandle_t dnn_;
  cublasHandle_t blas_;
  cudnnActivationDescriptor_t relu_;
  void* workspace_;
  std::vector<std::function<void()>> calls_;
};

}  // namespace

bool available() { return true; }

runtime::Backend& backend() {
  static auto* const instance =
      new LibraryBackend;  // Never destroyed: at exit, CUDA may be gone first.
  return *instance;
}

}  // namespace faf::libraries
