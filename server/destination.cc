#include "server/destination.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "engine/base/status_macros.h"
#include "engine/checkpoint/languages.h"
#include "server/detection.h"

namespace tercuman::server {
namespace {

Decoding Resolve(const DecodingChoices& chosen, const Decoding& usual) {
  Decoding decoding = {
      .beam_size = chosen.beam_size.value_or(usual.beam_size),
      .max_tokens = chosen.max_tokens.value_or(usual.max_tokens),
      .min_tokens = chosen.min_tokens.value_or(usual.min_tokens),
      .length_penalty = chosen.length_penalty.value_or(usual.length_penalty),
      .exact = chosen.exact || usual.exact,
      .repetition_penalty = chosen.repetition_penalty.value_or(usual.repetition_penalty),
      .no_repeat_ngram = chosen.no_repeat_ngram.value_or(usual.no_repeat_ngram),
      .alternatives = chosen.alternatives};
  // A bound that the caller gives moves the model's other one.
  if (decoding.max_tokens > 0 && decoding.min_tokens > decoding.max_tokens) {
    if (!chosen.min_tokens) decoding.min_tokens = decoding.max_tokens;
    if (!chosen.max_tokens) decoding.max_tokens = decoding.min_tokens;
  }
  return decoding;
}

}  // namespace

absl::StatusOr<Destination> FindDestination(const Catalog& catalog,
                                            const TranslateRequest& request) {
  TERCUMAN_ASSIGN_OR_RETURN(const Models models, SelectModels(catalog, request.model));
  if (!request.model.empty() && request.source_language.empty() &&
      request.target_language.empty() && models.front().loaded->task) {
    return Destination{models, "", Route{{&models.front(), kTaskDirection}}, "task",
                       Resolve(request.decoding, TaskDecoding(*models.front().loaded))};
  }
  const Decoding decoding = Resolve(request.decoding, {});
  const bool detects =
      !request.score_only &&
      (request.source_language.empty() || absl::EqualsIgnoreCase(request.source_language, "auto"));
  std::string source;
  if (!detects) {
    TERCUMAN_ASSIGN_OR_RETURN(source, ReadLanguage("source_language", request.source_language));
  }
  TERCUMAN_ASSIGN_OR_RETURN(const std::string target,
                            ReadLanguage("target_language", request.target_language));
  const std::string regional = RegionalLanguage(request.target_language).value_or("");
  if (detects) {
    TERCUMAN_RETURN_IF_ERROR(CanDetect());
    if (SourceLanguages(models, target).empty()) return NoRoute(models, request.model, "", target);
    return Destination{models, target, std::nullopt, "auto-" + target, decoding, regional};
  }
  const std::optional<Route> route = FindRoute(models, source, target);
  if (!route || (request.score_only && route->size() != 1)) {
    return NoRoute(models, request.model, source, target);
  }
  if (route->empty()) return Destination{models, target, route, "same", decoding};
  if (route->size() > 1) absl::StrAppend(&source, "-", kPivotLanguage);
  return Destination{models, target, route, absl::StrCat(source, "-", target), decoding, regional};
}

}  // namespace tercuman::server
