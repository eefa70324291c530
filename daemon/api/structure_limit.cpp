#include "daemon/api/structure_limit.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>

namespace ethosu::daemon {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;

// Two bytes can become an object of eighty, so all but `bytes` fields are held to this.
constexpr int kMostStructureBytes = 256 << 10;
// A byte of a packed list of numbers becomes eight at most, so it counts so many times less.
constexpr int kPackedDiscount = 16;

enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

// Skips a message, and adds the sizes of its `bytes` fields to `bulk`. False if it is damaged or
// has too much else. No request type contains itself, so the recursion is shallow.
bool SkipMessage(CodedInputStream& input, const Descriptor& type, int& bulk) {
  while (const uint32_t tag = input.ReadTag()) {
    uint64_t number = 0;
    int size = 0;
    bool read = false;
    const FieldDescriptor* field = type.FindFieldByNumber(static_cast<int>(tag >> 3));
    switch (tag & 7) {
      case kVarint:
        read = input.ReadVarint64(&number);
        break;
      case kFixed64:
        read = input.Skip(8);
        break;
      case kFixed32:
        read = input.Skip(4);
        break;
      case kDelimited:
        if (!input.ReadVarintSizeAsInt(&size)) return false;
        if (field && field->message_type()) {
          const CodedInputStream::Limit outer = input.PushLimit(size);
          read = SkipMessage(input, *field->message_type(), bulk);
          input.PopLimit(outer);
        } else {
          read = input.Skip(size);
          if (read && field && field->type() == FieldDescriptor::TYPE_BYTES) bulk += size;
          if (read && field && field->is_packable()) bulk += size - size / kPackedDiscount;
        }
        break;
      default:
        break;
    }
    if (!read || input.CurrentPosition() - bulk > kMostStructureBytes) return false;
  }
  return true;
}

}  // namespace

Status CheckStructure(google::protobuf::io::ZeroCopyInputStream& bytes, size_t size,
                      const google::protobuf::Message& request) {
  if (size <= kMostStructureBytes) return {};
  CodedInputStream input(&bytes);
  if (int bulk = 0; SkipMessage(input, *request.GetDescriptor(), bulk)) return {};
  return InvalidArgument(
      "the request is not a valid {}, or has more than 256 KiB besides its tensors and model",
      std::string(request.GetTypeName()));
}

uint64_t PeekNumber(google::protobuf::io::ZeroCopyInputStream& bytes, int field) {
  constexpr int kMostFields = 1024;
  CodedInputStream input(&bytes);
  for (int i = 0; i < kMostFields; ++i) {
    const uint32_t tag = input.ReadTag();
    uint64_t number = 0;
    int size = 0;
    if ((tag & 7) == kVarint && tag != 0 && input.ReadVarint64(&number)) {
      if (static_cast<int>(tag >> 3) == field) return number;
    } else if ((tag & 7) != kDelimited || !input.ReadVarintSizeAsInt(&size) || !input.Skip(size)) {
      break;
    }
  }
  return 0;
}

}  // namespace ethosu::daemon
