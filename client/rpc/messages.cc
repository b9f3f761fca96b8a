#include "client/rpc/messages.h"

#include <google/protobuf/json/json.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tercuman/v1/translation.pb.h"

namespace tercuman::client {

void SetFormat(const std::string& format, v1::TranslateRequest& request) {
  if (v1::TextFormat value{};
      v1::TextFormat_Parse("TEXT_FORMAT_" + absl::AsciiStrToUpper(format), &value)) {
    request.set_format(value);
  }
}

v1::TranslateRequest MakeRequest(const RequestOptions& options) {
  v1::TranslateRequest request;
  request.set_source_language(options.from);
  request.set_target_language(options.to);
  request.set_model(options.model);
  if (options.priority == "interactive") request.set_priority(v1::PRIORITY_INTERACTIVE);
  if (options.priority == "bulk") request.set_priority(v1::PRIORITY_BULK);
  SetFormat(options.format, request);
  for (const auto& [source, target] : options.glossary) {
    v1::GlossaryEntry& entry = *request.add_glossary();
    entry.set_source(source);
    entry.set_target(target);
  }
  for (const std::string& term : options.do_not_translate) request.add_do_not_translate(term);
  request.set_alignments(options.alignments);
  v1::Decoding& decoding = *request.mutable_decoding();
  decoding.set_beam_size(options.beam_size);
  decoding.set_max_tokens(options.max_tokens);
  decoding.set_min_tokens(options.min_tokens);
  if (options.length_penalty) decoding.set_length_penalty(*options.length_penalty);
  decoding.set_exact(options.exact);
  if (options.repetition_penalty) decoding.set_repetition_penalty(*options.repetition_penalty);
  if (options.no_repeat_ngram) decoding.set_no_repeat_ngram(*options.no_repeat_ngram);
  decoding.set_alternatives(options.alternatives);
  if (!options.prefix.empty()) request.add_target_prefixes(options.prefix);
  return request;
}

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::json::PrintOptions options;
  options.always_print_fields_with_no_presence = true;
  options.preserve_proto_field_names = true;
  options.unquote_int64_if_possible = true;
  std::string json;
  // Only an Any field can fail to print, and the API has none.
  google::protobuf::json::MessageToJsonString(message, &json, options).IgnoreError();
  return json;
}

std::string WarningName(int warning) {
  if (!v1::Warning_IsValid(warning)) return absl::StrCat(warning);
  return absl::AsciiStrToLower(absl::StripPrefix(v1::Warning_Name(warning), "WARNING_"));
}

}  // namespace tercuman::client
