#include "server/wire.h"

#include <google/protobuf/arena.h>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/unknown_field_set.h>
#include <utf8_validity.h>

#include <map>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "engine/translator.h"

namespace tercuman::server {
namespace {

namespace protobuf = google::protobuf;

// Gives a parser its bytes a block at a time, until what it has built is too large. An arena holds
// the messages, lists and strings, but not the strings' characters.
class MeteredInput final : public protobuf::io::CopyingInputStream {
 public:
  MeteredInput(std::string_view bytes, const protobuf::Arena& arena, size_t max_texts)
      : bytes_(bytes), arena_(arena), budget_(kBytesPerValue * (2 * max_texts + kMaxTerms)) {}

  int Read(void* buffer, int size) override {
    stopped_ = arena_.SpaceAllocated() > budget_;
    if (stopped_) return -1;
    const size_t copied = bytes_.copy(static_cast<char*>(buffer), size);
    bytes_.remove_prefix(copied);
    return static_cast<int>(copied);
  }

  bool stopped() const { return stopped_; }

 private:
  // About three times what a glossary's entry takes, which is the largest.
  static constexpr size_t kBytesPerValue = 384;

  std::string_view bytes_;
  const protobuf::Arena& arena_;
  const size_t budget_;
  bool stopped_ = false;
};

// INVALID_ARGUMENT has what the parser said, which in binary is nothing.
absl::Status Parse(const Wire& wire, protobuf::Message& message) {
  const bool json = wire.encoding == Wire::Encoding::kJson;
  MeteredInput input(json ? absl::StripPrefix(wire.bytes, "\uFEFF") : wire.bytes,
                     *message.GetArena(), wire.max_texts);
  protobuf::io::CopyingInputStreamAdaptor stream(&input);
  absl::Status status;
  if (json) {
    status = protobuf::json::JsonStreamToMessage(&stream, &message);
  } else if (!message.ParseFromZeroCopyStream(&stream)) {
    status = absl::InvalidArgumentError("");
  }
  if (!input.stopped()) return status;
  return absl::ResourceExhaustedError(
      absl::StrCat("The request has more than ", wire.max_texts, " texts or ", kMaxTerms,
                   " terms. Split it, or for texts raise the server's --max-texts."));
}

// Text in a legacy encoding is the likely cause, so look for it.
std::string WhyNotBinary(const Wire& wire, const protobuf::Descriptor& type) {
  protobuf::Arena arena;
  auto& untyped = *protobuf::Arena::Create<protobuf::Empty>(&arena);
  const bool parsed = Parse(wire, untyped).ok();
  const protobuf::UnknownFieldSet& fields = untyped.unknown_fields();
  std::map<int, int> seen;  // By field.
  for (int i = 0; parsed && i < fields.field_count(); ++i) {
    const protobuf::UnknownField& field = fields.field(i);
    const auto* known = type.FindFieldByNumber(field.number());
    if (known == nullptr || known->type() != protobuf::FieldDescriptor::TYPE_STRING ||
        field.type() != protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
      continue;
    }
    const std::string index =
        known->is_repeated() ? absl::StrCat("[", seen[field.number()]++, "]") : "";
    const size_t valid = utf8_range::SpanStructurallyValid(field.length_delimited());
    if (valid < field.length_delimited().size()) {
      return absl::StrCat(known->name(), index, " is not valid UTF-8 at byte ", valid, ".");
    }
  }
  return absl::StrCat("The request is not a ", type.full_name(), ".");
}

}  // namespace

absl::Status ReadMessage(const Wire& wire, protobuf::Message& message) {
  absl::Status status = Parse(wire, message);
  if (status.ok() || absl::IsResourceExhausted(status)) return status;
  const protobuf::Descriptor& type = *message.GetDescriptor();
  if (wire.encoding == Wire::Encoding::kBinary) {
    return absl::InvalidArgumentError(WhyNotBinary(wire, type));
  }
  constexpr size_t kLongestCause = 400;  // It may quote the request.
  std::string cause(status.message().substr(0, kLongestCause));
  absl::RemoveExtraAsciiWhitespace(&cause);
  return absl::InvalidArgumentError(absl::StrCat("The body is not a ", type.name(), ": ", cause));
}

}  // namespace tercuman::server
