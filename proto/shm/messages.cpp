#include "proto/shm/messages.h"

#include <cstring>
#include <type_traits>

namespace ethosu::shm {
namespace {

// More than a network has inputs or outputs. It bounds what a short request can grow into.
constexpr uint32_t kLongestListOfRequest = 8192;

template <class T, class Kind>
concept Is = std::is_same_v<std::remove_const_t<T>, Kind>;

template <class T>
concept Text = Is<T, std::string> || Is<T, std::string_view>;

template <class T>
concept List = Is<T, std::vector<typename T::value_type>>;

// The layout: calls `visit` with the fields of a structure, in their order.
template <class Visit, class T>
void Fields(Visit& visit, T& m) {
  if constexpr (Is<T, Request>) {
    visit(m.cancel, m.priority, m.replace_waiting, m.count_cycles, m.profile, m.timeout_us,
          m.pmu_events, m.inputs, m.outputs);
  } else if constexpr (Is<T, Request::Tensor>) {
    visit(m.buffer, m.offset, m.data);
  } else if constexpr (Is<T, Response>) {
    visit(m.outcome, m.error_code, m.error_message, m.outputs, m.queue_ns, m.copy_ns, m.compute_ns,
          m.superseded, m.model_hash, m.backends, m.cycles, m.pmu_counts, m.profile);
  } else if constexpr (Is<T, Response::Output>) {
    visit(m.shape, m.byte_size, m.data);
  } else {
    visit(m.operators, m.index, m.backend, m.time_ns);
  }
}

// Passes each stretch of a message's bytes to `sink`.
template <class Sink>
class Writer {
 public:
  explicit Writer(Sink sink) : sink_(sink) {}

  void operator()(const auto&... fields) { (Write(fields), ...); }

 private:
  template <class T>
  void Write(const T& field) {
    if constexpr (std::is_scalar_v<T>) {
      sink_(&field, sizeof field);
    } else if constexpr (Text<T>) {
      Write(static_cast<uint32_t>(field.size()));
      if (!field.empty()) sink_(field.data(), field.size());
    } else if constexpr (List<T>) {
      Write(static_cast<uint32_t>(field.size()));
      for (const auto& item : field) Write(item);
    } else {
      Fields(*this, field);
    }
  }

  Sink sink_;
};

class Reader {
 public:
  Reader(std::string_view bytes, uint32_t longest_list)
      : rest_(bytes), longest_list_(longest_list) {}

  void operator()(auto&... fields) { (Read(fields), ...); }
  bool whole() const { return !damaged_ && rest_.empty(); }

 private:
  std::string_view Take(size_t size) {
    damaged_ |= size > rest_.size();
    if (damaged_) return {};
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class T>
  T Number() {
    T number{};
    if (const std::string_view bytes = Take(sizeof number); !damaged_) {
      std::memcpy(&number, bytes.data(), sizeof number);
    }
    return number;
  }

  template <class T>
  void Read(T& field) {
    if constexpr (Is<T, bool>) {
      field = Number<uint8_t>() != 0;
    } else if constexpr (std::is_scalar_v<T>) {
      field = Number<T>();
    } else if constexpr (Text<T>) {
      field = Take(Number<uint32_t>());
    } else if constexpr (List<T>) {
      const auto count = Number<uint32_t>();
      damaged_ |= count > longest_list_ || count > rest_.size() / sizeof(uint32_t);
      field.resize(damaged_ ? 0 : count);
      for (auto& item : field) Read(item);
    } else {
      Fields(*this, field);
    }
  }

  std::string_view rest_;
  const uint32_t longest_list_;
  bool damaged_ = false;
};

template <class Message>
void EncodeAny(const Message& message, std::string& frame) {
  Header header{message.id};
  Writer([&](const void*, size_t size) { header.size += size; })(message);
  frame.resize(sizeof header + header.size);
  char* next = frame.data();
  Writer([&](const void* bytes, size_t size) {
    std::memcpy(next, bytes, size);
    next += size;
  })(header.id, header.size, message);
}

}  // namespace

void Encode(const Request& request, std::string& frame) { EncodeAny(request, frame); }
void Encode(const Response& response, std::string& frame) { EncodeAny(response, frame); }

Status Decode(std::string_view bytes, Request& request) {
  Reader read(bytes, kLongestListOfRequest);
  read(request);
  if (read.whole()) return {};
  return InvalidArgument("the request is damaged, or has a list of more than {} entries",
                         kLongestListOfRequest);
}

Status Decode(std::string_view bytes, Response& response) {
  Reader read(bytes, UINT32_MAX);
  read(response);
  return read.whole() ? Status() : Internal("the response is damaged");
}

}  // namespace ethosu::shm
