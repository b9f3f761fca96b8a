#include "engine/preparation/rehearsal.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "engine/batching/batch.h"

namespace tercuman {
namespace {

constexpr std::string_view kSentences[] = {
    "Maria bought 14 tickets in Toronto and gave 6 of them to Hiroshi.",
    "In 1987 the Danube flooded 23 villages between Linz and Bratislava.",
    "Siemens will send 450 sensors to Nairobi before 12 August.",
    "After 35 minutes, Roberto had scored 2 goals against Ajax.",
    "The flight from Oslo to Madrid, which Elena booked, leaves from gate 27.",
    "Microsoft and Toyota employ 800 people at 9 sites near Denver.",
    "When Ahmed was 17, he read 52 books by Agatha Christie.",
    "Room 308 of the Hilton has been reserved for Laura since 2019."};

constexpr int kMostTokens = 26;

}  // namespace

// NOLINTNEXTLINE(bugprone-random-generator-seed): the words must repeat.
Rehearsal::Rehearsal(const Model& model, int threads) : model_(model) {
  for (int i = 1; i < std::min(threads, 4); ++i) {
    helpers_.emplace_back([this](const std::stop_token& stop) {
      work_.dense.team.Help([&] { return !stop.stop_requested(); });
    });
  }
}

std::vector<Rehearsal::Pair> Rehearsal::Translate(const Direction& direction,
                                                  std::span<const std::vector<int32_t>> sentences,
                                                  int max_tokens) {
  const std::shared_ptr<const Model> borrowed(std::shared_ptr<void>(), &model_);
  const size_t room = model_.architecture.max_positions - direction.source_prefix.size() -
                      direction.source_suffix.size();
  Batch batch(borrowed);
  std::vector<Pair> pairs(sentences.size());
  size_t added = 0;
  do {
    for (int now = 0; now < 16 && batch.sentences() < 64 && added < pairs.size(); ++now, ++added) {
      Pair& pair = pairs[added];
      pair.source = direction.source_prefix;
      std::copy_n(sentences[added].begin(), std::min(room, sentences[added].size()),
                  std::back_inserter(pair.source));
      std::ranges::copy(direction.source_suffix, std::back_inserter(pair.source));
      const SearchOptions search{
          .beam_size = 1,
          .max_tokens = std::min(max_tokens, model_.architecture.max_positions - 1),
          .exact = true,
          .prefix = direction.target_prefix};
      const auto keep = [&pair](absl::StatusOr<JobResult> result) {
        if (result.ok()) pair.target = std::move(result->tokens);
      };
      batch.Add({.model = borrowed, .source = pair.source, .search = search, .done = keep}, {});
    }
  } while (batch.Step(work_) > 0 || added < pairs.size());
  std::erase_if(pairs, [](const Pair& pair) { return pair.target.empty(); });
  return pairs;
}

Rehearsal::Sentences Rehearsal::BuiltInSentences(const Tokenizer& tokenizer) {
  Sentences sentences;
  for (const std::string_view text : kSentences) {
    std::vector<int32_t>& ids = sentences.emplace_back();
    for (const Token& token : tokenizer.Encode(text, Tokenizer::Side::kSource)) {
      ids.push_back(token.id);
    }
  }
  return sentences;
}

std::vector<Rehearsal::Pair> Rehearsal::TranslateRandom(const Direction& direction, int count) {
  // Vocabularies are roughly in order of frequency, so this draws words by Zipf's law.
  constexpr int kFirstWord = 3;
  const double words = model_.architecture.encoder.vocabulary - kFirstWord;
  Sentences sentences(count);
  for (std::vector<int32_t>& sentence : sentences) {
    sentence.resize(8 + random_() % 13);
    for (int32_t& token : sentence) {
      token = kFirstWord - 1 + static_cast<int32_t>(std::pow(words, std::ldexp(random_(), -32)));
    }
  }
  return Translate(direction, sentences, kMostTokens);
}

void Rehearsal::CollectStates(const Direction& direction, int sentences,
                              std::vector<float>& states) {
  work_.dense.observe = [&](const DenseOptions& layer, const Matrix& x) {
    if (layer.id != model_.projection.logits.options().id) return;
    Matrix state(1, x.columns());
    for (int i = 0; i < x.rows(); ++i) {
      Normalize(x[i], x.columns(), layer.normalization, state[0]);
      states.insert(states.end(), state[0], state[0] + x.columns());
    }
  };
  TranslateRandom(direction, sentences);
  work_.dense.observe = nullptr;
}

std::vector<InputProfile> Rehearsal::ProfileInputs(const Tokenizer& tokenizer,
                                                   std::span<const Direction> directions) {
  constexpr size_t kRandomSentences = 12;
  std::vector<InputProfile> profiles;
  work_.dense.observe = [&](const DenseOptions& layer, const Matrix& x) {
    if (layer.id >= profiles.size()) profiles.resize(layer.id + 1);
    profiles[layer.id].Add(x, layer.normalization);
  };
  Translate(directions.front(), BuiltInSentences(tokenizer), kMostTokens);
  const size_t taken = std::min(directions.size(), kRandomSentences);
  for (size_t i = 0; i < taken; ++i) {
    TranslateRandom(directions[i * directions.size() / taken], kRandomSentences / taken);
  }
  work_.dense.observe = nullptr;
  return profiles;
}

}  // namespace tercuman
