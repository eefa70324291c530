#include "graph/tosa/reader.h"

#include <algorithm>
#include <map>
#include <queue>

#include "graph/flat/tables.h"
#include "graph/tosa/dialect.h"
#include "graph/tosa/layout.h"
#include "graph/tosa/tensors.h"

namespace ethosu {
namespace tosa {
namespace {

using flat::FlatFile;
using flat::Length;
using Names = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;

std::string_view View(const flatbuffers::String* text) {
  return text ? std::string_view(text->c_str(), text->size()) : std::string_view();
}

// The one named "main", or else the first.
template <class T>
const T* FindMain(const flatbuffers::Vector<flatbuffers::Offset<T>>* list) {
  if (Length(list) == 0) return nullptr;
  for (const T* item : *list) {
    if (View(item->name()) == "main") return item;
  }
  return list->Get(0);
}

Result<Attributes> ReadSettings(const stored::Operator& stored) {
  Attributes attributes;
  const reflection::Object* layout = SettingsLayout(stored.code());
  if (layout == nullptr) return attributes;
  // The verifier went by the table's own number.
  if (static_cast<uint32_t>(stored.settings_type()) != static_cast<uint32_t>(stored.code()) ||
      stored.settings() == nullptr) {
    return InvalidArgument("it lacks the attributes of {}", EnumNameCode(stored.code()));
  }
  flat::ReadTable(layout, stored.settings(), attributes);
  return attributes;
}

// The format has no unsigned types: RESCALE is told to take a tensor's bytes as unsigned. Where
// nothing else touches an input or an output, clients see it with the type that it really has.
void MarkUnsignedPorts(Graph& graph) {
  std::vector<bool> as_signed(graph.tensors.size());
  std::vector<bool> as_unsigned(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    const auto mark = [&](const std::vector<TensorId>& ids, std::string_view flag) {
      const bool flagged = OperatorName(node) == "RESCALE" && node.attributes.Bool(flag);
      for (size_t index = 0; index < ids.size(); ++index) {
        (flagged && index == 0 ? as_unsigned : as_signed)[ids[index]] = true;
      }
    };
    mark(node.inputs, "input_unsigned");
    mark(node.outputs, "output_unsigned");
  }
  for (const auto* ports : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ports) {
      DType& dtype = graph.tensors[id].type.dtype;
      if (!as_unsigned[id] || as_signed[id]) continue;
      if (dtype == DType::kInt8) dtype = DType::kUint8;
      if (dtype == DType::kInt16) dtype = DType::kUint16;
    }
  }
}

class BlockReader {
 public:
  BlockReader(const stored::Block& block, FlatFile& file) : block_(block), file_(file) {}

  Result<Graph> Read() && {
    graph_.name = FlatFile::Text(block_.name());
    ETHOSU_TRY(Declare(block_.tensors()));
    ETHOSU_TRY(Declare(block_.sizes()));
    sources_.resize(graph_.tensors.size(), kNoSource);
    ETHOSU_ASSIGN(graph_.inputs, Find(block_.inputs()));
    ETHOSU_ASSIGN(graph_.outputs, Find(block_.outputs()));
    ETHOSU_TRY(Provide(graph_.inputs, kGiven));
    for (size_t index = 0; index < Length(block_.operators()); ++index) {
      const Status status = ReadOperator(*block_.operators()->Get(index), static_cast<int>(index));
      if (!status.ok()) return status.In(fmt::format("operator {}", index));
    }
    ETHOSU_TRY(SortNodes());
    MarkUnsignedPorts(graph_);
    return std::move(graph_);
  }

 private:
  // A tensor's source is the position of a node, or one of these.
  static constexpr int kNoSource = -1;
  static constexpr int kGiven = -2;

  Status In(const Status& status, TensorId id) const {
    return status.ok() ? status : status.In(fmt::format("tensor \"{}\"", graph_.tensors[id].name));
  }

  template <class List>
  Status Declare(const List* list) {
    constexpr size_t kBytesToFindIt = 128;
    for (size_t index = 0; index < Length(list); ++index) {
      const auto& stored = *list->Get(index);
      const auto context = [&] {
        return fmt::format("tensor \"{}\"", FlatFile::Text(stored.name()));
      };
      Result<Tensor> tensor = ReadTensor(stored);
      if (!tensor.ok()) return tensor.status().In(context());
      ETHOSU_TRY(file_.Spend(Length(stored.name())));
      ETHOSU_TRY(file_.Keep(Footprint(*tensor) + kBytesToFindIt));
      if (!ids_.emplace(View(stored.name()), graph_.tensors.size()).second) {
        return InvalidArgument("{} is declared twice", context());
      }
      graph_.tensors.push_back(std::move(*tensor));
    }
    return {};
  }

  Result<std::vector<TensorId>> Find(const Names* names) {
    ETHOSU_TRY(file_.Keep(Length(names) * sizeof(TensorId)));
    std::vector<TensorId> ids;
    for (size_t index = 0; index < Length(names); ++index) {
      const flatbuffers::String* name = names->Get(index);
      ETHOSU_TRY(file_.Spend(name->size()));
      const auto found = ids_.find(View(name));
      if (found == ids_.end()) {
        return InvalidArgument("there is no tensor \"{}\"", FlatFile::Text(name));
      }
      ids.push_back(found->second);
    }
    return ids;
  }

  Status Provide(const std::vector<TensorId>& ids, int source) {
    for (const TensorId id : ids) {
      if (std::exchange(sources_[id], source) != kNoSource) {
        return In(InvalidArgument("it has more than one source"), id);
      }
    }
    return {};
  }

  Status ReadOperator(const stored::Operator& stored, int index) {
    Node node{.index = index};
    ETHOSU_ASSIGN(node.outputs, Find(stored.outputs()));
    if (stored.code() == stored::Code::CONST || stored.code() == stored::Code::CONST_SHAPE) {
      ETHOSU_TRY(Provide(node.outputs, kGiven));
      for (const TensorId id : node.outputs) ETHOSU_TRY(In(ReadConstant(id), id));
      return {};
    }
    const std::string name = EnumNameCode(stored.code());
    node.op = std::string(kPrefix) +
              (name.empty() ? std::to_string(static_cast<uint32_t>(stored.code())) : name);
    ETHOSU_ASSIGN(node.inputs, Find(stored.inputs()));
    ETHOSU_ASSIGN(node.attributes, ReadSettings(stored));
    if (!node.outputs.empty()) {
      const Tensor& output = graph_.tensors[node.outputs[0]];
      const Shape& shape = output.open_shape.empty() ? output.type.shape : output.open_shape;
      node.attributes.Set(kDeclaredShape, std::vector<int64_t>(shape.begin(), shape.end()));
    }
    ETHOSU_TRY(file_.Keep(Footprint(node)));
    ETHOSU_TRY(Provide(node.outputs, static_cast<int>(graph_.nodes.size())));
    graph_.nodes.push_back(std::move(node));
    return {};
  }

  Status ReadConstant(TensorId id) {
    Tensor& tensor = graph_.tensors[id];
    if (!tensor.unsupported.empty()) return {};
    if (!tensor.open_shape.empty()) return InvalidArgument("a constant's shape cannot be open");
    const auto tensors = static_cast<TensorId>(Length(block_.tensors()));
    ETHOSU_ASSIGN(tensor.value,
                  id < tensors ? ReadValue(*block_.tensors()->Get(id), tensor.type, file_)
                               : ReadValue(*block_.sizes()->Get(id - tensors), tensor.type, file_));
    return {};
  }

  // A file may list its operators in any order. One that is a valid order is kept.
  Status SortNodes() {
    std::vector<Node>& nodes = graph_.nodes;
    std::vector<std::vector<int>> readers(nodes.size());
    std::vector<int> awaited(nodes.size());
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int at = 0; at < std::ssize(nodes); ++at) {
      for (const TensorId id : nodes[at].inputs) {
        if (sources_[id] == kNoSource) return In(InvalidArgument("nothing writes it"), id);
        if (sources_[id] == kGiven) continue;
        readers[sources_[id]].push_back(at);
        ++awaited[at];
      }
      if (awaited[at] == 0) ready.push(at);
    }
    std::vector<Node> sorted;
    while (!ready.empty()) {
      const int at = ready.top();
      ready.pop();
      sorted.push_back(std::move(nodes[at]));
      for (const int reader : readers[at]) {
        if (--awaited[reader] == 0) ready.push(reader);
      }
    }
    if (sorted.size() != nodes.size()) return InvalidArgument("the operators form a cycle");
    nodes = std::move(sorted);
    return {};
  }

  const stored::Block& block_;
  FlatFile& file_;
  Graph graph_;
  std::map<std::string_view, TensorId> ids_;  // Not hashed, since a file chooses the names.
  std::vector<int> sources_;
};

// Version 1.1 only adds to 1.0, and Arm's converter marks all that it writes with it.
Result<std::string> CheckVersion(const stored::Version& version) {
  std::string text = fmt::format("TOSA {}.{}.{}{}", version.major_number(), version.minor_number(),
                                 version.patch_number(), version.draft() ? " (draft)" : "");
  if (version.major_number() == 1) return text;
  return Unsupported("the model is {}, and only version 1 is supported", text);
}

}  // namespace
}  // namespace tosa

Result<std::shared_ptr<const Model>> ReadTosa(const SharedBytes& file, MemoryBudget& budget) {
  namespace stored = tosa::stored;
  // Older versions have other tables, and would pass for damaged files.
  const auto verify_version = [](flatbuffers::Verifier& verifier) {
    return verifier.VerifyBuffer<stored::Heading>(stored::FileIdentifier());
  };
  flat::Format format{"TOSA", stored::FileIdentifier(), verify_version};
  ETHOSU_ASSIGN(flat::FlatFile source, flat::FlatFile::Verify(file, format, budget));
  const auto charged = std::make_shared<flat::ChargedModel>();
  ETHOSU_ASSIGN(charged->model.description,
                tosa::CheckVersion(*stored::GetFile(source.data())->version()));
  format.verify = stored::VerifyFileBuffer;
  ETHOSU_ASSIGN(source, flat::FlatFile::Verify(file, format, budget));

  const stored::Region* region = tosa::FindMain(stored::GetFile(source.data())->regions());
  const stored::Block* block = region ? tosa::FindMain(region->blocks()) : nullptr;
  if (block == nullptr) return InvalidArgument("the model has no graph");
  ETHOSU_ASSIGN(charged->model.graphs.emplace_back(), tosa::BlockReader(*block, source).Read());
  charged->model.hash = source.Hash();
  charged->reservations = source.TakeReservations();
  return std::shared_ptr<const Model>(charged, &charged->model);
}

}  // namespace ethosu
