#include "tests/libraries/library_backend.h"

#include <cublas_v2.h>
#include <cudnn.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <utility>

#include "runtime/backends/cuda/backend.h"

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
  explicit LibraryBackend(Fusion fusion)
      : CudaBackend(0, {"cuDNN and cuBLAS", {}, {}}),
        fusion_(fusion),
        dnn_(create(cudnnCreate, cudnnDestroy)),
        blas_(create(cublasCreate, cublasDestroy)),
        relu_(create(cudnnCreateActivationDescriptor, cudnnDestroyActivationDescriptor)),
        workspace_(allocate_bytes(kWorkspaceBytes)) {
    check(cudnnSetStream(dnn_, stream()));
    check(cublasSetStream(blas_, stream()));
    check(cublasSetMathMode(blas_, CUBLAS_TF32_TENSOR_OP_MATH));
    // With a workspace of its own, cuBLAS allocates nothing inside a capture.
    check(cublasSetWorkspace(blas_, workspace_, kWorkspaceBytes));
    check(cudnnSetActivationDescriptor(relu_, CUDNN_ACTIVATION_RELU, CUDNN_NOT_PROPAGATE_NAN, 0));
  }

  const void* pack(const ops::ConvWeights& weights) override {
    if (weights.inputs != ops::Stem::kInputs) return upload_halves(weights.values);
    std::vector<float> padded;  // To the crop's four channels.
    for (const float value : weights.values) {
      padded.push_back(value);
      if (padded.size() % ops::kImageChannels == ops::Stem::kInputs) padded.push_back(0);
    }
    return upload_halves(padded);
  }

  runtime::Program compile(const runtime::Plan& plan) override {
    calls_.clear();
    for (const runtime::Step& step : plan.steps())
      std::visit([this](const auto& op) { translate(op); }, step.op);
    wait();
    return program(capture());
  }

 private:
  struct Tensor {
    cudnnTensorDescriptor_t layout;
    void* data;
  };

  // The libraries' calls can become a graph only this way.
  runtime::Graph capture() {
    ops::cuda::check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal),
                     "start a capture");
    cudaGraph_t graph = nullptr;
    try {
      for (const auto& call : calls_) call();
    } catch (...) {
      if (cudaStreamEndCapture(stream(), &graph) == cudaSuccess) cudaGraphDestroy(graph);
      throw;
    }
    ops::cuda::check(cudaStreamEndCapture(stream(), &graph), "end a capture");
    const std::shared_ptr<void> owner(graph, cudaGraphDestroy);
    return runtime::instantiate(graph);
  }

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

  // Also runs it once now, so that the library's lazy set-up happens outside the capture. So a
  // library call must not change what the plan reads first.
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

  void accumulate(Tensor term, Tensor sum) {
    add_call([=, this] {
      check(cudnnAddTensor(dnn_, &kOne, term.layout, term.data, &kOne, sum.layout, sum.data));
    });
  }

  struct Convolution {
    Tensor in, out;
    cudnnFilterDescriptor_t filter;
    const void* weights;
    cudnnConvolutionDescriptor_t shape;
    cudnnConvolutionFwdAlgo_t algorithm;
  };

  cudnnConvolutionFwdAlgoPerf_t search(const Convolution& conv) {
    cudnnConvolutionFwdAlgoPerf_t best = {};
    int found = 0;
    check(cudnnFindConvolutionForwardAlgorithmEx(
        dnn_, conv.in.layout, conv.in.data, conv.filter, conv.weights, conv.shape, conv.out.layout,
        conv.out.data, 1, &found, &best, workspace_, kWorkspaceBytes));
    check(found == 1 ? best.status : CUDNN_STATUS_NOT_SUPPORTED);
    return best;
  }

  // With the fastest algorithm that cuDNN's own search finds.
  Convolution convolution(int batch, const ops::ConvTerm& term, const ops::Map& out) {
    Convolution conv = {tensor(batch, term.in),
                        tensor(batch, out),
                        create(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor),
                        term.weights,
                        create(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor),
                        {}};
    if (term.pool > 1) {
      const Tensor pooled = tensor(batch, {nullptr, term.in.height / term.pool,
                                           term.in.width / term.pool, term.in.channels});
      pool(averaging(term.pool), conv.in, pooled);
      conv.in = pooled;
    }
    check(cudnnSetFilter4dDescriptor(conv.filter, CUDNN_DATA_HALF, CUDNN_TENSOR_NHWC, out.channels,
                                     term.in.channels, term.size, term.size));
    check(cudnnSetConvolution2dDescriptor(conv.shape, term.pad, term.pad, term.stride, term.stride,
                                          1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    check(cudnnSetConvolutionMathType(conv.shape, CUDNN_TENSOR_OP_MATH));
    // A search is slow, and the benchmarks meet each shape dozens of times.
    static std::map<std::array<int, 8>, cudnnConvolutionFwdAlgoPerf_t> searched;
    const std::array key = {batch,
                            term.in.height / term.pool,
                            term.in.width / term.pool,
                            term.in.channels,
                            out.channels,
                            term.size,
                            term.stride,
                            term.pad};
    if (!searched.contains(key)) searched.emplace(key, search(conv));
    const cudnnConvolutionFwdAlgoPerf_t& best = searched.at(key);
    check(cudnnSetConvolutionMathType(conv.shape, best.mathType));
    conv.algorithm = best.algo;
    return conv;
  }

  void convolve(const Convolution& conv, const float* keep) {
    add_call([=, this] {
      check(cudnnConvolutionForward(dnn_, &kOne, conv.in.layout, conv.in.data, conv.filter,
                                    conv.weights, conv.shape, conv.algorithm, workspace_,
                                    kWorkspaceBytes, keep, conv.out.layout, conv.out.data));
    });
  }

  // out = relu(convolution + keep * earlier + bias). False if the algorithm cannot do that.
  bool convolve_fused(const Convolution& conv, const float* keep, Tensor earlier, Tensor bias) {
    const auto call = [=, this] {
      return cudnnConvolutionBiasActivationForward(
          dnn_, &kOne, conv.in.layout, conv.in.data, conv.filter, conv.weights, conv.shape,
          conv.algorithm, workspace_, kWorkspaceBytes, keep, earlier.layout, earlier.data,
          bias.layout, bias.data, relu_, conv.out.layout, conv.out.data);
    };
    if (const cudnnStatus_t status = call(); status != CUDNN_STATUS_SUCCESS) {
      std::cerr << "cuDNN left a convolution unfused: " << cudnnGetErrorString(status) << '\n';
      return false;
    }
    add_call([call] { check(call()); });
    return true;
  }

  void translate(int batch, const ops::ConvSum& sum, bool relu) {
    const ops::Map& map = sum.out;
    const Tensor out = tensor(batch, map);
    std::vector<float> bias_values(map.channels);
    download(bias_values.data(), sum.bias, bias_values.size());
    const Tensor bias = tensor(1, {upload_halves(bias_values), 1, 1, map.channels});
    bool residual_due = static_cast<bool>(sum.residual);
    for (int i = 0; i < sum.term_count; ++i) {
      const ops::ConvTerm& term = sum.terms[i];
      const float* const keep = i == 0 ? &kZero : &kOne;
      if (term.upsampled) {
        const Convolution conv =
            convolution(batch, term, {nullptr, map.height / 2, map.width / 2, map.channels});
        convolve(conv, &kZero);
        upsample(conv.out, out, keep);
        continue;
      }
      const Convolution conv = convolution(batch, term, map);
      if (fusion_ == kFused && relu && i + 1 == sum.term_count) {
        if (i > 0 && std::exchange(residual_due, false))
          accumulate(tensor(batch, sum.residual), out);
        if (convolve_fused(conv, residual_due ? &kOne : keep,
                           residual_due ? tensor(batch, sum.residual) : out, bias))
          return;
      }
      convolve(conv, keep);
    }
    accumulate(bias, out);
    if (residual_due) accumulate(tensor(batch, sum.residual), out);
    if (relu) rectify(out);
  }

  void translate(const ops::OctaveConv& op) {
    for (const ops::Frequency to : {ops::kHigh, ops::kLow}) {
      if (op.out[to]) translate(op.batch.size, lower(op, to), op.relu);
    }
  }

  void translate(const ops::Stem& op) {
    ops::Map convolved = {nullptr, 2 * op.out.height, 2 * op.out.width, op.out.channels};
    const Tensor large = tensor(op.batch.size, convolved);
    convolved.data = large.data;
    translate(op.batch.size,
              {convolved,
               {},
               op.bias,
               {{{op.in, op.weights, 1, ops::Stem::kSize, 2, false, ops::Stem::kSize / 2}}},
               1},
              true);
    pool(pooling(CUDNN_POOLING_MAX, 3, 1, 2), large, tensor(op.batch.size, op.out));
  }

  void rectify(Tensor x) {
    add_call([=, this] {
      check(cudnnActivationForward(dnn_, relu_, &kOne, x.layout, x.data, &kZero, x.layout, x.data));
    });
  }

  Tensor float_rows(int rows, int length, int pitch, void* data) {
    auto* const layout = create(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
    check(
        cudnnSetTensor4dDescriptorEx(layout, CUDNN_DATA_FLOAT, rows, length, 1, 1, pitch, 1, 1, 1));
    return {layout, data};
  }

  // cuBLAS counts column-major, in which out' = W in' + bias ones'.
  void translate(const ops::Dense& op) {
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
        if (op.relu)
          rectify(float_rows(op.rows, layer.outputs, layer.out_pitch, layer.out[target]));
      }
    }
  }

  // The slopes get the outputs' pitch, as cuDNN wants equal strides.
  void translate(const ops::DenseBackward& op) {
    for (int which = 0; which < 2; ++which) {
      const ops::DenseLayer& layer = op.layers[which];
      if (layer.outputs == 0) continue;
      auto* const slopes = allocate<float>(2 * op.rows * layer.out_pitch);
      float* const passed = slopes + op.rows * layer.out_pitch;
      for (int row = 0; row < op.rows; ++row)
        copy(slopes + row * layer.out_pitch, op.out_gradients[which], layer.outputs);
      for (int target = 0; target < op.batch.size; ++target) {
        add_call([=, this,
                  out = float_rows(op.rows, layer.outputs, layer.out_pitch, layer.out[target])] {
          check(cudnnActivationBackward(dnn_, relu_, &kOne, out.layout, out.data, out.layout,
                                        slopes, out.layout, out.data, &kZero, out.layout, passed));
          check(cublasSgemm(blas_, CUBLAS_OP_N, CUBLAS_OP_N, layer.inputs, op.rows, layer.outputs,
                            &kOne, layer.weights, layer.inputs, passed, layer.out_pitch, &kZero,
                            op.in_gradients[which][target], layer.inputs));
        });
      }
    }
  }

  void translate(const ops::RefineBoxes& op) {
    for_each_part(op, [this](const auto& part) { translate(part); });
  }

  void translate(const auto& op) {
    const runtime::Step step = {{}, op};
    for (const ops::cuda::Launch& launch : prepare({&step, 1}))
      calls_.emplace_back([this, launch] { launch.enqueue(stream()); });
  }

  Fusion fusion_;
  std::vector<std::shared_ptr<void>> owned_;
  cudnnHandle_t dnn_;
  cublasHandle_t blas_;
  cudnnActivationDescriptor_t relu_;
  void* workspace_;
  std::vector<std::function<void()>> calls_;
};

}  // namespace

bool available() { return true; }

runtime::Backend& backend(Fusion fusion) {
  static LibraryBackend* instances[2] = {};  // Never destroyed: at exit, CUDA may be gone first.
  if (instances[fusion] == nullptr) instances[fusion] = new LibraryBackend(fusion);
  return *instances[fusion];
}

}  // namespace faf::libraries
