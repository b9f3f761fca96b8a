#include "server/messages.h"

#include <google/protobuf/json/json.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/status_macros.h"
#include "server/names.h"

namespace tercuman::server {
namespace {

absl::StatusOr<Format> FromMessage(v1::TextFormat format) {
  switch (format) {
    case v1::TEXT_FORMAT_UNSPECIFIED:
    case v1::TEXT_FORMAT_PLAIN:
      return Format::kPlain;
    case v1::TEXT_FORMAT_HTML:
      return Format::kHtml;
    case v1::TEXT_FORMAT_XML:
      return Format::kXml;
    case v1::TEXT_FORMAT_MARKDOWN:
      return Format::kMarkdown;
    default:
      return absl::InvalidArgumentError(
          absl::StrCat("format is ", format, ", which is not a TextFormat."));
  }
}

std::vector<std::string> Take(google::protobuf::RepeatedPtrField<std::string>& strings) {
  return {std::make_move_iterator(strings.begin()), std::make_move_iterator(strings.end())};
}

// Fills `message`, and takes from it what a request to translate and one to score both have.
template <typename Message>
absl::StatusOr<TranslateRequest> ParseCommonFields(const Wire& wire, Message& message) {
  TERCUMAN_RETURN_IF_ERROR(ReadMessage(wire, message));
  if (!v1::Priority_IsValid(message.priority())) {
    return absl::InvalidArgumentError(
        absl::StrCat("priority is ", message.priority(), ", which is not a Priority."));
  }
  TranslateRequest request{.texts = Take(*message.mutable_texts()),
                           .source_language = message.source_language(),
                           .target_language = message.target_language(),
                           .model = message.model()};
  if (message.priority() == v1::PRIORITY_INTERACTIVE) request.priority = Priority::kInteractive;
  if (message.priority() == v1::PRIORITY_BULK) request.priority = Priority::kBulk;
  return request;
}

v1::Warning ToMessage(Warning warning) {
  switch (warning) {
    case Warning::kCut:
      return v1::WARNING_CUT;
    case Warning::kUntranslated:
      return v1::WARNING_UNTRANSLATED;
    case Warning::kRepetition:
      return v1::WARNING_REPETITION;
    case Warning::kOmission:
      return v1::WARNING_OMISSION;
    case Warning::kSpanMisplaced:
      return v1::WARNING_SPAN_MISPLACED;
    case Warning::kNumberChanged:
      return v1::WARNING_NUMBER_CHANGED;
    case Warning::kLetterMissing:
      return v1::WARNING_LETTER_MISSING;
    case Warning::kTagMisplaced:
      return v1::WARNING_TAG_MISPLACED;
  }
  return v1::WARNING_UNSPECIFIED;
}

// For a translation and for an alternative.
template <typename Value, typename Message>
void FillText(Value& value, Message& message) {
  message.set_text(std::move(value.text));
  message.set_score(value.score);
  for (const Warning warning : value.warnings) message.add_warnings(ToMessage(warning));
}

void Fill(Translation translation, v1::Translation& message) {
  FillText(translation, message);
  for (Alternative& other : translation.alternatives) FillText(other, *message.add_alternatives());
  for (const WordAlignment& word : translation.alignments) {
    v1::WordAlignment& alignment = *message.add_alignments();
    alignment.set_source_begin(word.source_begin);
    alignment.set_source_end(word.source_end);
    alignment.set_target_begin(word.target_begin);
    alignment.set_target_end(word.target_end);
  }
}

// Adds what the ways of earlier parts have not.
void AddWay(const Way& way, v1::Translation& message) {
  if (way.unserved && std::ranges::count(message.warnings(), v1::WARNING_UNSERVED_LANGUAGE) == 0) {
    message.add_warnings(v1::WARNING_UNSERVED_LANGUAGE);
  }
  if (way.route.size() > 1) message.set_pivot_language(kPivotLanguage);
  const int earlier = message.models_size();
  for (const Leg& leg : way.route) {
    const auto names = message.models().begin();
    if (std::count(names, names + earlier, leg.model->name) == 0) {
      message.add_models(leg.model->name);
    }
  }
}

void AddWays(const Itinerary& itinerary, size_t index, v1::Translation& message) {
  const Itinerary::Text& text = itinerary.texts[index];
  message.set_detected_source_language(text.detection.language);
  for (const Part& part : text.parts) {
    const Way& way = itinerary.ways[part.way];
    AddWay(way, message);
    if (text.parts.size() == 1) return;
    v1::LanguagePart& added = *message.add_parts();
    added.set_source_begin(part.source.begin);
    added.set_source_end(part.source.end);
    added.set_language(way.detected_language);
    added.set_unserved(way.unserved);
  }
}

template <typename Message>
void FillSummary(const TranslateReply& reply, Message& message) {
  message.set_model(reply.model);
  message.set_revision(reply.revision);
  const Usage& counts = reply.response.usage;
  v1::Usage& usage = *message.mutable_usage();
  usage.set_sentences(counts.sentences);
  usage.set_cached_sentences(counts.cached_sentences);
  usage.set_source_tokens(counts.source_tokens);
  usage.set_target_tokens(counts.target_tokens);
  usage.set_source_characters(reply.source_characters);
  usage.set_queue_seconds(std::chrono::duration<double>(counts.queue_wait).count());
  usage.set_total_seconds(absl::ToDoubleSeconds(reply.elapsed));
}

}  // namespace

absl::StatusOr<TranslateRequest> ParseRequest(const Wire& wire) {
  google::protobuf::Arena arena;
  auto& message = *google::protobuf::Arena::Create<v1::TranslateRequest>(&arena);
  TERCUMAN_ASSIGN_OR_RETURN(TranslateRequest request, ParseCommonFields(wire, message));
  request.targets = Take(*message.mutable_target_prefixes());
  TERCUMAN_ASSIGN_OR_RETURN(request.format, FromMessage(message.format()));
  for (const v1::GlossaryEntry& entry : message.glossary()) {
    request.glossary.push_back({entry.source(), entry.target()});
  }
  request.do_not_translate = Take(*message.mutable_do_not_translate());
  request.alignments = message.alignments();

  const v1::Decoding& given = message.decoding();
  DecodingChoices& chosen = request.decoding;
  if (given.beam_size() != 0) chosen.beam_size = given.beam_size();
  if (given.max_tokens() != 0) chosen.max_tokens = given.max_tokens();
  if (given.min_tokens() != 0) chosen.min_tokens = given.min_tokens();
  if (given.has_length_penalty()) chosen.length_penalty = given.length_penalty();
  if (given.has_repetition_penalty()) chosen.repetition_penalty = given.repetition_penalty();
  if (given.has_no_repeat_ngram()) chosen.no_repeat_ngram = given.no_repeat_ngram();
  chosen.exact = given.exact();
  chosen.alternatives = given.alternatives();
  return request;
}

absl::StatusOr<TranslateRequest> ParseScoreRequest(const Wire& wire) {
  google::protobuf::Arena arena;
  auto& message = *google::protobuf::Arena::Create<v1::ScoreRequest>(&arena);
  TERCUMAN_ASSIGN_OR_RETURN(TranslateRequest request, ParseCommonFields(wire, message));
  request.targets = Take(*message.mutable_translations());
  request.score_only = true;
  if (request.targets.size() == request.texts.size()) return request;
  return absl::InvalidArgumentError(absl::StrCat("There are ", request.texts.size(), " texts and ",
                                                 request.targets.size(), " translations."));
}

absl::StatusOr<DetectRequest> ParseDetectRequest(const Wire& wire) {
  google::protobuf::Arena arena;
  auto& message = *google::protobuf::Arena::Create<v1::DetectLanguageRequest>(&arena);
  TERCUMAN_RETURN_IF_ERROR(ReadMessage(wire, message));
  TERCUMAN_ASSIGN_OR_RETURN(const Format format, FromMessage(message.format()));
  return DetectRequest{Take(*message.mutable_texts()), format};
}

v1::TranslateResponse ToResponse(TranslateReply reply) {
  v1::TranslateResponse message;
  FillSummary(reply, message);
  for (size_t i = 0; i < reply.response.translations.size(); ++i) {
    v1::Translation& translation = *message.add_translations();
    Fill(std::move(reply.response.translations[i]), translation);
    AddWays(*reply.itinerary, i, translation);
  }
  return message;
}

v1::ScoreResponse ToScoreResponse(const TranslateReply& reply) {
  v1::ScoreResponse message;
  FillSummary(reply, message);
  for (const Translation& translation : reply.response.translations) {
    v1::PairScore& score = *message.add_scores();
    score.set_score(translation.score);
    score.set_log_probability(translation.log_probability);
    score.set_tokens(translation.scored_tokens);
  }
  return message;
}

v1::TranslateStreamResponse ToStreamResponse(Piece piece, const Way& way) {
  v1::TranslateStreamResponse message;
  message.mutable_piece()->set_text_index(piece.text_index);
  message.mutable_piece()->set_ends_text(piece.ends_text);
  v1::Translation& translation = *message.mutable_piece()->mutable_translation();
  Fill(std::move(piece.translation), translation);
  translation.set_detected_source_language(way.detected_language);
  AddWay(way, translation);
  return message;
}

v1::TranslateStreamResponse ToStreamResponse(const TranslateReply& reply) {
  v1::TranslateStreamResponse message;
  FillSummary(reply, *message.mutable_summary());
  return message;
}

v1::ListModelsResponse ToResponse(const Catalog& catalog) {
  v1::ListModelsResponse message;
  for (const ServedModel& served : catalog) {
    v1::Model& model = *message.add_models();
    model.set_name(served.name);
    model.set_revision(served.revision);
    model.set_family(served.loaded->family);
    model.set_license(served.loaded->license);
    model.set_text_to_text(served.loaded->task.has_value());
    model.set_precision(Name(served.precision));
    model.set_weight_bytes(served.loaded->weight_bytes);
    for (const Direction& direction : served.loaded->directions) {
      v1::LanguagePair& pair = *model.add_pairs();
      pair.set_source_language(direction.source_language);
      pair.set_target_language(direction.target_language);
    }
  }
  for (const Route& route : PivotRoutes(catalog)) {
    v1::PivotRoute& pivot = *message.add_pivot_routes();
    pivot.mutable_pair()->set_source_language(route.front().languages().source_language);
    pivot.mutable_pair()->set_target_language(route.back().languages().target_language);
    pivot.set_pivot_language(kPivotLanguage);
    for (const Leg& leg : route) pivot.add_models(leg.model->name);
  }
  return message;
}

v1::DetectLanguageResponse ToResponse(const std::vector<Detection>& detections) {
  v1::DetectLanguageResponse message;
  for (const Detection& detection : detections) {
    v1::Detection& added = *message.add_detections();
    added.set_language(detection.language);
    added.set_confident(detection.confident);
  }
  return message;
}

std::string ToJson(const google::protobuf::Message& message) {
  std::string json;
  // Only the well-known types, which the API does not use, can fail to print.
  google::protobuf::json::MessageToJsonString(message, &json,
                                              {.always_print_fields_with_no_presence = true})
      .IgnoreError();
  return json;
}

}  // namespace tercuman::server
