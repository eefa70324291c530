#include "runtime/report.h"

#include <algorithm>

#include "common/text.h"

namespace ethosu::runtime {
namespace {

// gRPC carries a status in a header of at most 8 KiB, with some bytes escaped.
constexpr size_t kMaxMessageBytes = 3500;
constexpr size_t kMaxNameBytes = 80;
constexpr size_t kMaxReasonBytes = 400;
constexpr size_t kMaxPositionsShown = 4;

std::string Shorten(std::string_view text, size_t limit) {
  // The cut may fall inside a character.
  return text.size() <= limit ? std::string(text) : Printable(text.substr(0, limit)) + "...";
}

std::string PositionText(std::pair<int, int> position) {
  const auto [graph, node] = position;
  return graph == 0 ? std::to_string(node) : fmt::format("{} of subgraph {}", node, graph);
}

// As "operators 3, 7 (FOO)".
std::string DescribeAll(std::string_view op, const std::vector<std::pair<int, int>>& positions) {
  std::string text = positions.size() == 1 ? "operator " : "operators ";
  const size_t shown = std::min(positions.size(), kMaxPositionsShown);
  for (size_t index = 0; index < shown; ++index) {
    text += (index == 0 ? "" : ", ") + PositionText(positions[index]);
  }
  if (shown < positions.size()) text += fmt::format(" and {} more", positions.size() - shown);
  return fmt::format("{} ({})", text, Shorten(op, kMaxNameBytes));
}

}  // namespace

std::string Describe(const Node& node) { return DescribeAll(node.op, {{node.graph, node.index}}); }

void Report::Place(const Node& node, std::string_view backend,
                   std::vector<Placement::Refusal> refusals) {
  placements_[{node.graph, node.index}] = {.backend = std::string(backend),
                                           .refusals = std::move(refusals)};
}

Placement Report::PlacementOf(const Node& node) const {
  const auto found = placements_.find({node.graph, node.index});
  Placement placement = found != placements_.end() ? found->second : Placement();
  placement.graph = node.graph;
  placement.node = node.index;
  placement.op = node.op;
  return placement;
}

void Report::Refuse(const Node& node, std::string_view reason) {
  refusals_.try_emplace({node.graph, node.index}, node.op, reason);
}

Status Report::Verdict(std::string_view outcome) const {
  if (!any_refused()) return {};
  std::map<Cause, std::vector<Position>> positions;
  for (const auto& [position, cause] : refusals_) positions[cause].push_back(position);

  std::string message;
  size_t left_out = 0;
  for (const auto& [position, cause] : refusals_) {
    const std::vector<Position>& alike = positions[cause];
    if (alike.front() != position) continue;
    if (message.size() > kMaxMessageBytes - kMaxReasonBytes) {
      left_out += alike.size();
      continue;
    }
    message += fmt::format("{}{}: {}", message.empty() ? "" : "; ", DescribeAll(cause.first, alike),
                           Shorten(cause.second, kMaxReasonBytes));
  }
  if (left_out > 0) message += fmt::format("; and {} more operators", left_out);
  return Unsupported("{}: {}", outcome, message);
}

}  // namespace ethosu::runtime
