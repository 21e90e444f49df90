#include "runtime/trackers/faf/learning.h"

namespace faf::runtime {
namespace {

using ops::CgStep;
using ops::FilterProduct;
using ops::MatMul;
using ops::Matrix;
using ops::PerTarget;

FilterProduct make_product(const Builder& builder, const ops::SampleMemory& memory) {
  FilterProduct product = {
      .batch = builder.batch,
      .kind = FilterProduct::kGradient,
      .memory = memory,
      .filter = {},
      .curvature = builder.allocate<float>(memory.slots * memory.shape.cells()),
      .partials = {},
      .out = builder.allocate<float>(memory.shape.filter_elements())};
  product.partials =
      builder.allocate<float>(product.partial_count() * memory.shape.filter_elements());
  return product;
}

CgStep make_solver(const Builder& builder, PerTarget<float> unknowns, ops::Unknowns filter,
                   ops::Unknowns projection, PerTarget<const float> product) {
  const auto vector = [&] { return builder.allocate<float>(filter.count + projection.count); };
  return {.batch = builder.batch,
          .phase = CgStep::kStart,
          .parts = {filter, projection},
          .preconditioned = projection.count > 0,
          .unknowns = unknowns,
          .product = product,
          .residual = vector(),
          .direction = vector(),
          .step = vector(),
          .rho = builder.allocate<float>()};
}

// Calls append(kind, solver) for each product of a Gauss-Newton step and the CG step after it.
template <class Append>
void for_each_iteration(CgStep solver, int cg_steps, const Append& append) {
  for (int step = 0; step <= cg_steps; ++step) {
    if (step > 0) solver.phase = step < cg_steps ? CgStep::kIterate : CgStep::kFinish;
    append(step == 0 ? FilterProduct::kGradient : FilterProduct::kCurvature, solver);
  }
}

// A vector of unknowns, seen as its two matrices.
struct Factors {
  Factors(PerTarget<float> vector, int channels)
      : filter(Matrix::row_major(vector, ops::kFilterTaps, ops::kProjectedChannels)),
        projection(Matrix::row_major(vector + kFilterSize, channels, ops::kProjectedChannels)) {}

  Matrix filter, projection;
};

}  // namespace

std::vector<float> draw_initial_classifier(int channels, ops::Random& random) {
  std::vector<float> values(kFilterSize + projection_size(channels));
  const float projection_divisor = std::sqrt(static_cast<float>(channels));
  for (int i = 0; i < std::ssize(values); ++i)
    values[i] = random.normal() / (i < kFilterSize ? float{kFilterSize} : projection_divisor);
  return values;
}

// Projecting and then filtering is one correlation with the joined filter, filter x projection'.
// Working on that costs a quarter of projecting every sample again in every iteration.
void append_joint_learning(const Builder& builder, const ops::SampleMemory& memory,
                           PerTarget<float> unknowns, const Parameters& parameters) {
  Plan& plan = builder.plan;
  const auto multiply = [&](const char* name, const Matrix& a, const Matrix& b, PerTarget<float> c,
                            bool accumulate = false) {
    plan.add(name,
             MatMul{.batch = builder.batch, .a = a, .b = b, .c = c, .accumulate = accumulate});
  };
  const int channels = memory.shape.channels;
  const auto joined = builder.allocate<float>(memory.shape.filter_elements());
  const auto by_unknowns = builder.allocate<float>(kFilterSize + projection_size(channels));
  FilterProduct product = make_product(builder, memory);
  product.filter = joined;
  const CgStep solver =
      make_solver(builder, unknowns, {kFilterSize, parameters.filter_regulariser},
                  {projection_size(channels), parameters.projection_regulariser}, by_unknowns);
  const Factors now(unknowns, channels);
  const Factors change(solver.direction, channels);
  const Matrix by_joined = Matrix::row_major(product.out, ops::kFilterTaps, channels);

  const auto append = [&](FilterProduct::Kind kind, const CgStep& cg_step) {
    const bool gradient = kind == FilterProduct::kGradient;
    multiply("learn.join", gradient ? now.filter : change.filter, now.projection.transposed(),
             joined);
    if (!gradient) multiply("learn.join", now.filter, change.projection.transposed(), joined, true);
    product.kind = kind;
    plan.add("learn.product", product);
    multiply("learn.split", by_joined, now.projection, by_unknowns);
    multiply("learn.split", by_joined.transposed(), now.filter, by_unknowns + kFilterSize);
    plan.add("learn.cg_step", cg_step);
  };
  for (int step = 0; step < parameters.first_newton_steps; ++step)
    for_each_iteration(solver, parameters.first_cg_steps, append);
}

void append_filter_update(const Builder& builder, const ops::SampleMemory& memory,
                          PerTarget<float> filter, const Parameters& parameters) {
  FilterProduct product = make_product(builder, memory);
  const CgStep solver =
      make_solver(builder, filter, {kFilterSize, parameters.filter_regulariser}, {}, product.out);
  for_each_iteration(
      solver, parameters.update_cg_steps, [&](FilterProduct::Kind kind, const CgStep& cg_step) {
        product.kind = kind;
        product.filter = kind == FilterProduct::kGradient ? filter : solver.direction;
        product.then = cg_step;
        builder.plan.add("update", product);
      });
}

}  // namespace faf::runtime
