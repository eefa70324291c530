// GATHER, SCATTER, IDENTITY, REVERSE and TRANSPOSE.
#include <algorithm>

#include "ops/axes.h"
#include "ops/indices.h"
#include "ops/layers/checks.h"
#include "ops/tosa/operands.h"

namespace ethosu::ops {
Prepare PrepareGather, PrepareReverse, PrepareTranspose;
}

namespace ethosu::tosa {
namespace {

// Values are [N, K, C], and indices [N, W].
Status RequireIndexedRows(const NodeContext& node) {
  ETHOSU_TRY(ops::RequireRank(node.input(0), 3, "the values"));
  ETHOSU_TRY(ops::RequireRank(node.input(1), 2, "the indices"));
  return ops::RequireTensor(node.input(1), DType::kInt32,
                            {node.input(0).shape[0], node.input(1).shape[1]}, "the indices");
}

}  // namespace

Result<Operation> PrepareGather(NodeContext& node) {
  ETHOSU_TRY(RequireIndexedRows(node));
  Attributes attributes;
  attributes.Set("axis", int64_t{1});
  attributes.Set("batch_dims", int64_t{1});
  return PrepareAs(node, ops::PrepareGather, std::move(attributes), std::nullopt);
}

// Where an index repeats, which TOSA leaves open, the last row stays.
Result<Operation> PrepareScatter(NodeContext& node) {
  ETHOSU_TRY(RequireIndexedRows(node));
  const TensorType& values = node.input(0);
  const Shape& count = node.input(1).shape;
  ETHOSU_TRY(ops::RequireTensor(node.input(2), values.dtype, {count[0], count[1], values.shape[2]},
                                "the new rows"));
  ETHOSU_TRY(ops::SetOutput(node, values.dtype, values.shape));
  ETHOSU_ASSIGN(const ops::IndexInput indices, ops::IndexInput::Of(node, 1));
  return Operation::Plain([indices, values, count](const ops::Operands& io) -> Status {
    const int rows = values.shape[1];
    const size_t row_bytes = values.shape[2] * SizeOf(values.dtype);
    std::copy_n(io.inputs[0], values.byte_size(), io.outputs[0]);
    for (int at = 0; at < count[0] * count[1]; ++at) {
      ETHOSU_ASSIGN(const int row, indices.Locate(io, at, {&rows, 1}));
      std::copy_n(io.inputs[2] + at * row_bytes, row_bytes,
                  io.outputs[0] + (at / count[1] * rows + row) * row_bytes);
    }
    return {};
  });
}

Result<Operation> PrepareIdentity(NodeContext& node) {
  ETHOSU_TRY(ops::SetOutput(node, node.input(0).dtype, node.input(0).shape));
  return Operation::Identity(node.input(0).byte_size());
}

Result<Operation> PrepareReverse(NodeContext& node) {
  return PrepareAs(node, ops::PrepareReverse, {}, std::vector{node.attributes().Int("axis")});
}

Result<Operation> PrepareTranspose(NodeContext& node) {
  ETHOSU_ASSIGN(std::vector<int> order, ReadList(node, "perms", node.input(0).rank(), 0));
  return PrepareAs(node, ops::PrepareTranspose, {}, std::move(order));
}

}  // namespace ethosu::tosa
