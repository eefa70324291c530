// Also libFuzzer's mutator for scripts, which changes them a call or a field at a time.
#include "tests/fuzz/script.h"

#include <google/protobuf/text_format.h>

#include <algorithm>
#include <array>
#include <random>
#include <sstream>

#include "tests/fuzz/fuzz.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace ethosu::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::MethodDescriptor;
using google::protobuf::TextFormat;

constexpr std::array kServices = {"ethosu.v1.Ethosu", "ethosu.v1.Admin", "grpc.health.v1.Health",
                                  "inference.GRPCInferenceService"};
constexpr std::string_view kManners = "wrocg";
constexpr std::array kNumbers = {"0",
                                 "1",
                                 "2",
                                 "3",
                                 "4",
                                 "16",
                                 "64",
                                 "4095",
                                 "4096",
                                 "1048577",
                                 "2147483647",
                                 "4294967295",
                                 "-1",
                                 "-2147483648",
                                 "9223372036854775807",
                                 "18446744073709551615"};
constexpr std::array kWords = {"",    "$0",     "$0",    "$1",          "$2",
                               "@0",  "@1",     "@2",    "@3",          "@4",
                               "@5",  "#4",     "#8",    "#16",         "#1100000",
                               "ref", "ethosu", "adder", "accumulator", "../served/adder"};

const std::vector<const MethodDescriptor*>& AllMethods() {
  static const auto kMethods = [] {
    std::vector<const MethodDescriptor*> methods;
    for (const char* name : kServices) {
      const auto* service =
          google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(name);
      Require(service != nullptr, "every service is linked in");
      for (int i = 0; i < service->method_count(); ++i) methods.push_back(service->method(i));
    }
    return methods;
  }();
  return kMethods;
}

std::string NameOf(const MethodDescriptor* method) {
  return std::string(method->service()->name()) + "." + std::string(method->name());
}

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  void Mutate(std::vector<Step>& steps) {
    const auto place = [&] { return steps.begin() + Below(steps.size() + 1); };
    const size_t choice = steps.empty() ? 0 : Below(10);
    if (choice == 0) {
      const MethodDescriptor* method = Pick(AllMethods());
      return Mutate(
          *steps.insert(place(), {method, Manner::kWait, NewMessage(*method->input_type())})
               ->request);
    }
    const auto step = steps.begin() + Below(steps.size());
    if (choice == 1) {
      steps.erase(step);
    } else if (choice == 2) {
      steps.insert(place(), Step(*step));
    } else if (choice == 3) {
      step->manner = static_cast<Manner>(Pick(kManners));
    } else {
      Mutate(*step->request);
    }
  }

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  template <class List>
  typename List::value_type Pick(const List& list) {
    return list[Below(list.size())];
  }

  void Mutate(Message& message) {
    const int fields = message.GetDescriptor()->field_count();
    if (fields == 0) return;
    const FieldDescriptor& field = *message.GetDescriptor()->field(Below(fields));
    if (Below(6) == 0) {
      message.GetReflection()->ClearField(&message, &field);
    } else if (field.message_type()) {
      Mutate(Inner(message, field));
    } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      MutateText(message, field);
    } else {
      // A number that does not fit the field changes nothing.
      TextFormat::ParseFieldValueFromString(kNumbers[Below(Below(2) ? 5 : kNumbers.size())], &field,
                                            &message);
    }
  }

  Message& Inner(Message& message, const FieldDescriptor& field) {
    const auto& access = *message.GetReflection();
    if (!field.is_repeated()) return *access.MutableMessage(&message, &field);
    const int size = access.FieldSize(message, &field);
    const int index = Below(size + 1);
    return index < size ? *access.MutableRepeatedMessage(&message, &field, index)
                        : *access.AddMessage(&message, &field);
  }

  void MutateText(Message& message, const FieldDescriptor& field) {
    constexpr size_t kLongest = 64;
    const auto& access = *message.GetReflection();
    std::string text = Pick(kWords);
    if (Below(3) == 0) {
      // libFuzzer knows what the daemon has compared texts with.
      if (!field.is_repeated()) text = access.GetString(message, &field);
      const size_t size = std::min(text.size(), kLongest);
      text.resize(kLongest);
      text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, kLongest));
    }
    field.is_repeated() ? access.AddString(&message, &field, text)
                        : access.SetString(&message, &field, text);
  }

  std::minstd_rand random_;
};

std::string TextOf(const std::vector<Step>& steps, size_t most_bytes) {
  TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  std::string text;
  for (const Step& step : steps) {
    std::string request;
    printer.PrintToString(*step.request, &request);
    const std::string line =
        fmt::format("{} {} {}\n", NameOf(step.method), static_cast<char>(step.manner), request);
    if (text.size() + line.size() <= most_bytes) text += line;
  }
  return text;
}

}  // namespace

std::unique_ptr<Message> NewMessage(const google::protobuf::Descriptor& type) {
  return std::unique_ptr<Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(&type)->New());
}

std::vector<Step> ReadScript(std::string_view text) {
  std::vector<Step> steps;
  std::istringstream lines{std::string(text)};
  std::string name;
  std::string fields;
  for (char manner = 0; lines >> name >> manner && std::getline(lines, fields);) {
    const auto method = std::ranges::find(AllMethods(), name, NameOf);
    if (method == AllMethods().end()) continue;
    Step step = {*method, static_cast<Manner>(manner), NewMessage(*(*method)->input_type())};
    if (TextFormat::ParseFromString(fields, step.request.get())) steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace ethosu::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  using namespace ethosu::fuzz;
  std::vector<Step> steps = ReadScript({reinterpret_cast<const char*>(data), size});
  Mutator(seed).Mutate(steps);
  return TextOf(steps, max_size).copy(reinterpret_cast<char*>(data), max_size);
}
