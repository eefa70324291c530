#include "graph/tosa/writer.h"

#include <algorithm>
#include <set>

#include "graph/tflite/reader.h"
#include "graph/tosa/dialect.h"
#include "graph/tosa/layout.h"

namespace ethosu {
namespace tosa {
namespace {

using flatbuffers::Offset;
using stored::Code;

Code CodeOf(const Node& node) {
  return *std::ranges::find(stored::EnumValuesCode(), OperatorName(node),
                            [](Code code) { return std::string_view(EnumNameCode(code)); });
}

bool IsShapeOperand(Code code, size_t input) {
  if (code == Code::PAD) return input == 1;
  return input > 0 && (code == Code::RESHAPE || code == Code::SLICE || code == Code::TILE ||
                       code == Code::RESIZE);
}

class Writer {
 public:
  explicit Writer(const Graph& graph) : graph_(graph), names_(graph.tensors.size()) {}

  SharedBytes Write() && {
    for (const auto* ports : {&graph_.inputs, &graph_.outputs}) {
      for (const TensorId id : *ports) Declare(id, false);
    }
    for (const Node& node : graph_.nodes) {
      const Code code = CodeOf(node);
      for (size_t index = 0; index < node.inputs.size(); ++index) {
        Declare(node.inputs[index], IsShapeOperand(code, index));
      }
      for (const TensorId id : node.outputs) Declare(id, false);
      AddOperator(code, node);
    }
    const auto name = out_.CreateString("main");
    const auto block =
        stored::CreateBlock(out_, name, out_.CreateVector(operators_), out_.CreateVector(tensors_),
                            Names(graph_.inputs), Names(graph_.outputs), out_.CreateVector(sizes_));
    const auto region = stored::CreateRegion(out_, name, out_.CreateVector(&block, 1));
    const auto version = stored::CreateVersion(out_, 1, 0, 0, false);
    FinishFileBuffer(out_, stored::CreateFile(out_, version, out_.CreateVector(&region, 1)));
    const uint8_t* start = out_.GetBufferPointer();
    return SharedBytes::Adopt(std::vector(start, start + out_.GetSize()));
  }

 private:
  Offset<flatbuffers::Vector<Offset<flatbuffers::String>>> Names(const std::vector<TensorId>& ids) {
    std::vector<Offset<flatbuffers::String>> names(ids.size());
    std::ranges::transform(ids, names.begin(), [&](TensorId id) { return names_[id]; });
    return out_.CreateVector(names);
  }

  // Other readers expect the data on a multiple of 8 bytes.
  Offset<flatbuffers::Vector<uint8_t>> Data(std::span<const std::byte> bytes) {
    out_.ForceVectorAlignment(bytes.size(), 1, sizeof(int64_t));
    return out_.CreateVector(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  }

  Offset<flatbuffers::Vector<uint8_t>> Elements(const Tensor& tensor) {
    if (!tensor.value) return {};
    if (tensor.type.dtype != DType::kInt64) return Data(tensor.value->span());
    std::vector<std::byte> packed;
    for (size_t at = 0; at < tensor.value->size(); at += sizeof(int64_t)) {
      std::copy_n(tensor.value->data() + at, kInt48Bytes, std::back_inserter(packed));
    }
    return Data(packed);
  }

  void Declare(TensorId id, bool is_shape) {
    if (!names_[id].IsNull()) return;
    const Tensor& tensor = graph_.tensors[id];
    std::string name = tensor.name;
    while (name.empty() || !taken_.insert(name).second) name += fmt::format("t{}", id);
    names_[id] = out_.CreateString(name);
    if (is_shape) {
      sizes_.push_back(stored::CreateSizes(out_, names_[id], tensor.type.element_count(),
                                           Data(tensor.value->span())));
    } else {
      const auto* type =
          std::ranges::find(kTypes, tensor.type.dtype, &std::pair<stored::Type, DType>::second);
      tensors_.push_back(stored::CreateTensor(
          out_, names_[id], out_.CreateVector(tensor.type.shape), type->first, Elements(tensor)));
    }
    if (tensor.value) AddOperator(is_shape ? Code::CONST_SHAPE : Code::CONST, {.outputs = {id}});
  }

  Offset<void> List(const reflection::Field& field, const Attributes& attributes) {
    const std::string name = field.name()->str();
    if (field.type()->element() != reflection::UByte)
      return out_.CreateVector(attributes.Ints(name)).Union();
    return Data(std::as_bytes(std::span(attributes.String(name)))).Union();
  }

  Offset<void> Settings(Code code, const Attributes& attributes) {
    std::vector<std::pair<const reflection::Field*, Offset<void>>> fields;
    if (const reflection::Object* layout = SettingsLayout(code)) {
      for (const reflection::Field* field : *layout->fields()) {
        const bool is_list = field->type()->base_type() == reflection::Vector;
        fields.emplace_back(field, is_list ? List(*field, attributes) : Offset<void>());
      }
    }
    const auto start = out_.StartTable();
    for (const auto& [field, list] : fields) {
      const int value = attributes.Int(field->name()->str());
      if (!list.IsNull()) {
        out_.AddOffset(field->offset(), list);
      } else if (field->type()->base_type() == reflection::Bool) {
        out_.AddElement<uint8_t>(field->offset(), value, 0);
      } else {
        out_.AddElement<int32_t>(field->offset(), value, 0);
      }
    }
    return {out_.EndTable(start)};
  }

  void AddOperator(Code code, const Node& node) {
    operators_.push_back(stored::CreateOperator(out_, code, static_cast<stored::Settings>(code),
                                                Settings(code, node.attributes), Names(node.inputs),
                                                Names(node.outputs)));
  }

  const Graph& graph_;
  flatbuffers::FlatBufferBuilder out_;
  std::vector<Offset<flatbuffers::String>> names_;  // Of the tensors that have been declared.
  std::set<std::string> taken_;
  std::vector<Offset<stored::Operator>> operators_;
  std::vector<Offset<stored::Tensor>> tensors_;
  std::vector<Offset<stored::Sizes>> sizes_;
};

}  // namespace
}  // namespace tosa

Result<SharedBytes> WriteTosa(const Graph& graph) {
  uint64_t bytes = Footprint(graph);
  for (const Tensor& tensor : graph.tensors) bytes += tensor.value ? tensor.value->size() : 0;
  if (bytes > kMaxModelBytes) {
    return ResourceExhausted("the TOSA graph has {} bytes; the limit is {}", bytes, kMaxModelBytes);
  }
  return tosa::Writer(graph).Write();
}

}  // namespace ethosu
