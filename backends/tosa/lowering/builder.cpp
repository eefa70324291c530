#include "backends/tosa/lowering/builder.h"

#include <algorithm>
#include <cstring>

#include "backends/tosa_nodes.h"
#include "ops/registry.h"
#include "ops/tosa/operands.h"

namespace ethosu::tosa {
namespace {

using kernels::Multiplier;
using kernels::Rounding;

// Of level 8K.
constexpr int kMaxTosaRank = 6;

// Tensors are little-endian, so an integer's low bytes come first.
std::string ElementBytes(DType dtype, double value) {
  const auto real = static_cast<float>(value);
  if (dtype == DType::kFloat32) return {reinterpret_cast<const char*>(&real), sizeof(real)};
  const auto whole = static_cast<int64_t>(value);
  return {reinterpret_cast<const char*>(&whole), SizeOf(dtype)};
}

// The same arithmetic with a rounding that TOSA has, and the longest shift that changes nothing.
Multiplier ForRescale(Multiplier multiplier, Rounding rounding, int bits) {
  // A little too much takes each tie away from zero, and no other value past one.
  if (rounding == Rounding::kHalfAway) return {(1U << 30) + 1, 30 + multiplier.shift};
  // Converters give a dead channel no scale and a huge bias, for which a shorter shift has no room.
  if (multiplier.value == 0) return {0, 32};
  while (multiplier.shift < 30 && multiplier.value < 1U << (bits - 2)) {
    multiplier = {multiplier.value * 2, multiplier.shift + 1};
  }
  return multiplier;
}

bool IsDefined(Multiplier multiplier, int64_t bound, bool wide) {
  if (multiplier.shift < 2 || multiplier.shift > 62) return false;
  if (!wide) return bound <= int64_t{1} << std::min(multiplier.shift - 1, 31);
  return multiplier.value <= INT16_MAX && bound <= int64_t{1} << 47 &&
         multiplier.Apply(bound) < INT32_MAX;
}

}  // namespace

TensorId Builder::Refuse(std::string_view reason) {
  if (status_.ok()) status_ = Unsupported("{}", reason);
  return tensors_.empty() ? AddTensor({}) : 0;
}

void Builder::Reserve(size_t bytes) {
  Result<Reservation> reservation = budget_.Reserve(bytes, "a graph in TOSA");
  if (reservation.ok()) return memory_.push_back(std::move(*reservation));
  if (status_.ok()) status_ = Unsupported("{}", reservation.status().message());
}

TensorId Builder::AddTensor(Tensor tensor) {
  Reserve(Footprint(tensor));
  tensors_.push_back(std::move(tensor));
  return static_cast<TensorId>(tensors_.size()) - 1;
}

TensorId Builder::Constant(DType dtype, Shape shape, SharedBytes elements) {
  return AddTensor({.type = {dtype, std::move(shape)}, .value = std::move(elements)});
}

TensorId Builder::Integers(DType dtype, Shape shape, const std::vector<int64_t>& values) {
  const size_t size = SizeOf(dtype);
  Reserve(values.size() * size);
  std::vector<std::byte> bytes(values.size() * size);
  for (size_t index = 0; index < values.size(); ++index)
    std::memcpy(&bytes[index * size], &values[index], size);
  return Constant(dtype, std::move(shape), SharedBytes::Adopt(std::move(bytes)));
}

TensorId Builder::Scalar(DType dtype, double value) {
  const std::string bytes = ElementBytes(dtype, value);
  return Constant(dtype, {1}, SharedBytes::Adopt(std::vector(bytes.begin(), bytes.end())));
}

TensorId Builder::Sizes(const std::vector<int>& sizes) {
  return Integers(DType::kInt64, {static_cast<int>(sizes.size())}, {sizes.begin(), sizes.end()});
}

void Builder::AddNode(Node node, ops::Operation operation) {
  constexpr size_t kOperationBytes = 1024;
  Reserve(Footprint(node) + kOperationBytes);
  nodes_.push_back({std::move(node), std::move(operation)});
}

TensorId Builder::Add(std::string_view name, std::vector<TensorId> inputs, DType output,
                      Settings settings) {
  if (!status_.ok()) return 0;
  const TensorId result = AddTensor({.type = {output}});
  Node node{
      std::string(kPrefix).append(name), node_graph_, node_index_, std::move(inputs), {result}};
  for (const auto& [key, value] : settings) node.attributes.Set(key, value);
  const ops::LoadContext load{budget_};
  ops::NodeContext context(node, tensors_, load);
  Result<ops::Operation> operation = ops::PrepareNode(context);
  if (!operation.ok()) return Refuse(operation.status().In(node.op).message());
  const auto too_deep = [&](TensorId id) { return type(id).rank() > kMaxTosaRank; };
  if (too_deep(result) || std::ranges::any_of(node.inputs, too_deep))
    return Refuse(fmt::format("TOSA has at most {} axes", kMaxTosaRank));
  // Weights are brought into TOSA's layout here, not in each run.
  if ((name == "SLICE" || name == "TRANSPOSE") && tensors_[node.inputs[0]].value) {
    Result<SharedBytes> value = Evaluate(node, *operation, tensors_, budget_);
    if (!value.ok()) return Refuse(value.status().message());
    tensors_[result].value = *value;
    return result;
  }
  std::ranges::move(context.TakeReservations(), std::back_inserter(memory_));
  AddNode(std::move(node), std::move(*operation));
  return result;
}

TensorId Builder::Map(std::string_view name, TensorId input, Settings settings) {
  return Add(name, {input}, type(input).dtype, settings);
}

std::vector<TensorId> Builder::WithEqualRanks(std::vector<TensorId> inputs) {
  int rank = 0;
  for (const TensorId id : inputs) rank = std::max(rank, type(id).rank());
  for (TensorId& id : inputs) {
    Shape shape = type(id).shape;
    shape.insert(shape.begin(), rank - shape.size(), 1);
    id = Reshape(id, shape);
  }
  return inputs;
}

TensorId Builder::Combine(std::string_view name, std::vector<TensorId> inputs, Settings settings) {
  const DType dtype = name.starts_with("GREATER") ? DType::kBool : type(inputs.back()).dtype;
  return Add(name, WithEqualRanks(std::move(inputs)), dtype, settings);
}

TensorId Builder::CombineWith(std::string_view name, TensorId left, double right) {
  const TensorId scalar = Scalar(type(left).dtype, right);
  return name == "MUL" ? Multiply(left, scalar) : Combine(name, {left, scalar});
}

TensorId Builder::Multiply(TensorId a, TensorId b, int shift) {
  std::vector<TensorId> inputs = WithEqualRanks({a, b});
  inputs.push_back(Scalar(DType::kInt8, shift));
  return Add("MUL", std::move(inputs), type(a).dtype);
}

TensorId Builder::Reshape(TensorId input, const Shape& shape) {
  if (!status_.ok() || type(input).shape == shape) return input;
  const DType dtype = type(input).dtype;
  if (tensors_[input].value) return Constant(dtype, shape, *tensors_[input].value);
  if (const auto first = reshaped_from_.find(input); first != reshaped_from_.end())
    return Reshape(first->second, shape);
  const TensorId result = Add("RESHAPE", {input, Sizes(shape)}, dtype);
  reshaped_from_[result] = input;
  return result;
}

TensorId Builder::Slice(TensorId input, int axis, int first, int count) {
  if (!status_.ok() || type(input).shape[axis] == count) return input;
  Shape sizes = type(input).shape;
  std::vector<int> corner(sizes.size());
  corner[axis] = first;
  sizes[axis] = count;
  const std::vector<TensorId> inputs = {input, Sizes(corner), Sizes(sizes)};
  return Add("SLICE", inputs, type(input).dtype);
}

TensorId Builder::Transpose(TensorId input, const std::vector<int>& order) {
  return std::ranges::is_sorted(order) ? input : Map("TRANSPOSE", input, {{"perms", List(order)}});
}

TensorId Builder::Clamp(TensorId input, kernels::FloatRange range, NanMode nan_mode) {
  const DType dtype = type(input).dtype;
  kernels::FloatRange whole;
  if (dtype != DType::kFloat32)
    whole = {static_cast<float>(RangeOf(dtype).min), static_cast<float>(RangeOf(dtype).max)};
  if (range.min <= whole.min && range.max >= whole.max) return input;
  return Map("CLAMP", input,
             {{"min_val", ElementBytes(dtype, range.min)},
              {"max_val", ElementBytes(dtype, range.max)},
              {"nan_mode", nan_mode}});
}

TensorId Builder::Rescale(Bounded input, int32_t zero_point, Scaling scaling, DType output,
                          kernels::OutputRange range) {
  const DType dtype = type(input.tensor).dtype;
  const bool wide = dtype == DType::kInt64;
  if (wide && scaling.rounding == Rounding::kDouble) {
    input.tensor = Rescale(input, 0, {.rounding = Rounding::kHalfUp}).tensor;
    if (!status_.ok()) return 0;
    return Rescale(input, zero_point, std::move(scaling), output, range);
  }
  if ((zero_point != 0 && dtype != DType::kInt8) ||
      (range.zero_point != 0 && output != DType::kInt8))
    return Refuse("TOSA has zero points only for 8 bits");
  std::vector<Multiplier>& multipliers = scaling.multipliers;
  if (std::ranges::adjacent_find(multipliers, std::not_equal_to()) == multipliers.end())
    multipliers.resize(1);
  std::vector<int64_t> values;
  std::vector<int64_t> shifts;
  for (const Multiplier& given : multipliers) {
    const Multiplier multiplier = ForRescale(given, scaling.rounding, wide ? 16 : 32);
    if (!IsDefined(multiplier, input.bound, wide))
      return Refuse("at its scales, a value could overflow in TOSA");
    values.push_back(multiplier.value);
    shifts.push_back(multiplier.shift);
  }
  const Shape count = {static_cast<int>(values.size())};
  // Twice and once are the same for shifts of up to 31, and once needs no extension.
  const bool twice = scaling.rounding == Rounding::kDouble && std::ranges::max(shifts) > 31;
  const TensorId scaled =
      Add("RESCALE",
          {input.tensor, Integers(wide ? DType::kInt16 : DType::kInt32, count, values),
           Integers(DType::kInt8, count, shifts), Scalar(dtype, zero_point),
           Scalar(output, range.zero_point)},
          output,
          {{"scale32", !wide},
           {"rounding_mode", twice ? kDoubleRound : kSingleRound},
           {"per_channel", values.size() > 1}});
  return Clamp(scaled, {static_cast<float>(range.min), static_cast<float>(range.max)});
}

Bounded Builder::Rescale(Bounded input, int32_t zero_point, const Scaling& scaling) {
  return {Rescale(input, zero_point, scaling, DType::kInt32, RangeOf(DType::kInt32)),
          scaling.multipliers[0].Apply(input.bound, Rounding::kHalfUp) +
              (scaling.multipliers[0] == Multiplier() ? 0 : 1)};
}

TensorId Builder::FlipSign(TensorId input) {
  const bool to_signed = type(input).dtype == DType::kUint8;
  const DType output = to_signed ? DType::kInt8 : DType::kUint8;
  if (const std::optional<SharedBytes> value = tensors_[input].value) {
    Reserve(value->size());
    if (!status_.ok()) return 0;
    std::vector<std::byte> bytes(value->span().begin(), value->span().end());
    for (std::byte& byte : bytes) byte ^= std::byte{0x80};
    return Constant(output, type(input).shape, SharedBytes::Adopt(std::move(bytes)));
  }
  return Add("RESCALE",
             {input, Scalar(DType::kInt32, 1 << 30), Scalar(DType::kInt8, 30),
              Scalar(DType::kInt8, to_signed ? 128 : 0), Scalar(DType::kInt8, to_signed ? 0 : 128)},
             output,
             {{"scale32", true},
              {"rounding_mode", kSingleRound},
              {to_signed ? "input_unsigned" : "output_unsigned", true}});
}

}  // namespace ethosu::tosa
