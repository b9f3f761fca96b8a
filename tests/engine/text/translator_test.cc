#include "engine/translator.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <future>
#include <optional>
#include <random>

#include "absl/strings/str_cat.h"
#include "tests/engine/text/fakes.h"

namespace tercuman {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// What a call has given so far.
struct Observed {
  absl::StatusOr<std::shared_ptr<Call>> call;
  std::vector<Piece> pieces;
  std::optional<absl::StatusOr<Response>> response;

  const absl::StatusOr<Response>& ended() const {
    if (!response) throw std::logic_error("The call has not ended.");
    return *response;
  }
  const Translation& first() const { return ended().value().translations.at(0); }
  const Usage& usage() const { return ended().value().usage; }
  absl::StatusCode code() const { return ended().status().code(); }
};

class TranslatorTest : public ::testing::Test {
 protected:
  void Reset(TranslatorOptions options, Behaviour behaviour = RotateWords) {
    runner_ = std::make_unique<FakeRunner>(0, std::move(behaviour));
    translator_ = Translator::Create(*runner_, options);
  }
  void SetUp() override { Reset({}); }

  Request Texts(std::vector<std::string> texts, Priority priority = Priority::kInteractive) const {
    return {.model = model_, .texts = std::move(texts), .priority = priority};
  }

  Observed& Submit(Request request, bool stream = false) {
    Observed& observed = observed_.emplace_back();
    Translator::PieceCallback on_piece;
    if (stream) on_piece = [&](Piece piece) { observed.pieces.push_back(std::move(piece)); };
    observed.call = translator_->Submit(
        std::move(request),
        [&](absl::StatusOr<Response> response) {
          EXPECT_FALSE(observed.response.has_value());
          observed.response = std::move(response);
        },
        on_piece);
    return observed;
  }

  Observed& Run(Request request) {
    Observed& observed = Submit(std::move(request));
    runner_->RunAll();
    return observed;
  }

  std::deque<Observed> observed_;
  std::shared_ptr<const LoadedModel> model_ = FakeModel();
  std::unique_ptr<FakeRunner> runner_;
  std::unique_ptr<Translator> translator_;
};

TEST_F(TranslatorTest, RejoinsSentencesWithTheirOwnWhitespace) {
  const std::string text = "  Open file\r\n\r\n\tSave copy.  Then stop!\n...\nClose window \n";
  const Observed& observed = Run(Texts({text}));
  EXPECT_EQ(observed.first().text, Rotated(text));
  EXPECT_NEAR(observed.first().score, std::exp(-0.1), 1e-5);
  EXPECT_EQ(observed.usage().sentences, 4);
  EXPECT_EQ(observed.usage().source_tokens, 10);
  EXPECT_EQ(observed.usage().target_tokens, 10);
}

TEST_F(TranslatorTest, CopiesTextWithNoLetterAtOnce) {
  for (const char* text : {"", "   ", "...", "?!", "08:45", "\n"}) {
    const Observed& observed = Submit(Texts({text}), true);
    EXPECT_EQ(observed.first().text, text);
    EXPECT_EQ(observed.pieces.size(), 1);
  }
  EXPECT_TRUE(Submit(Texts({})).response.has_value());
  EXPECT_THAT(runner_->waiting(), IsEmpty());
}

TEST_F(TranslatorTest, SplitsASentenceThatTheModelCannotHold) {
  std::string text = "Start";
  for (int box = 101; box <= 300; ++box) absl::StrAppend(&text, ", box ", box, " holds red pens");
  model_ = FakeModel(/*max_positions=*/24);
  Reset({}, [](const Job& job) {
    EXPECT_LE(job.source.size(), 24);
    EXPECT_THAT(SourceWords(job).back(), ::testing::AnyOf(",", " pens"));
    return RotateWords(job);
  });
  EXPECT_EQ(Run(Texts({text})).first().text, Rotated(text));
}

TEST_F(TranslatorTest, NeverCutsSilently) {
  Reset({}, [](const Job& job) {
    if (SourceWords(job).size() < 5) return RotateWords(job);
    return std::vector<OutputWord>(100, {" on"});
  });
  const Translation& repaired = Run(Texts({"When it rains, we stay home"})).first();
  EXPECT_EQ(repaired.text, Rotated("When it rains, we stay home"));
  EXPECT_THAT(repaired.warnings, IsEmpty());

  Request limited = Texts({"When it rains, we stay home"});
  limited.decoding.max_tokens = 3;
  const Translation& cut = Run(limited).first();
  EXPECT_EQ(cut.text, "on on on");
  EXPECT_THAT(cut.warnings, ElementsAre(Warning::kCut));
}

TEST_F(TranslatorTest, ReturnsTheSourceWhenTheModelGivesNoLetter) {
  Reset({}, [](const Job&) { return std::vector<OutputWord>{{"."}}; });
  const Translation& translation = Run(Texts({"Good morning."})).first();
  EXPECT_EQ(translation.text, "Good morning.");
  EXPECT_THAT(translation.warnings, ElementsAre(Warning::kUntranslated));
}

TEST_F(TranslatorTest, NamesWhatIsWrongWithARequest) {
  EXPECT_THAT(Submit(Texts({"fine", "ab\xC3("})).call.status().message(),
              HasSubstr("texts[1] is not UTF-8, at byte 2"));
  for (const auto& [decoding, name] : {std::pair{Decoding{.beam_size = 0}, "beam_size"},
                                       {Decoding{.max_tokens = -1}, "max_tokens"},
                                       {Decoding{.max_tokens = 2, .min_tokens = 3}, "min_tokens"},
                                       {Decoding{.length_penalty = NAN}, "length_penalty"}}) {
    Request request = Texts({"fine"});
    request.decoding = decoding;
    const absl::Status status = Submit(request).call.status();
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
    EXPECT_THAT(status.message(), HasSubstr(name));
  }
}

TEST_F(TranslatorTest, BoundsEachPriorityOnItsOwn) {
  Reset({.queue_limit = {2, 3}});
  EXPECT_TRUE(Submit(Texts({"One. Two. Three."}, Priority::kBulk)).call.ok());
  EXPECT_TRUE(absl::IsUnavailable(Submit(Texts({"Four"}, Priority::kBulk)).call.status()));
  EXPECT_TRUE(Submit(Texts({"Five"})).call.ok());
  EXPECT_TRUE(absl::IsUnavailable(Submit(Texts({"Six. Seven."})).call.status()));
  EXPECT_TRUE(absl::IsResourceExhausted(Submit(Texts({"One. Two. Three."})).call.status()));
  EXPECT_TRUE(absl::IsResourceExhausted(Submit(Texts({"a", "b", "c"})).call.status()));
  EXPECT_EQ(translator_->unfinished_sentences(Priority::kBulk), 3);
  runner_->RunOne();
  EXPECT_TRUE(Submit(Texts({"Four"}, Priority::kBulk)).call.ok());
  runner_->RunAll();
  EXPECT_EQ(translator_->unfinished_sentences(Priority::kBulk), 0);
}

TEST_F(TranslatorTest, LeavesRoomInAQueueForOtherCallers) {
  Reset({.queue_limit = {64, 64}, .cache_bytes = 0});
  const auto admitted = [&](uint64_t caller) {
    Request request = Texts({"One"});
    request.caller = caller;
    int count = 0;
    while (count < 99 && Submit(request).call.ok()) ++count;
    return count;
  };
  EXPECT_EQ(admitted(1), 56);
  EXPECT_EQ(admitted(2), 7);
  EXPECT_EQ(admitted(1), 0);
  runner_->RunAll();
  EXPECT_EQ(admitted(2), 56);
}

TEST_F(TranslatorTest, StartsWithTheLongestUnlessStreaming) {
  Submit(Texts({"Short", "Much the longest", "In between"}));
  EXPECT_EQ(SourceWords(runner_->waiting()[0].job).size(), 3);
  EXPECT_EQ(SourceWords(runner_->waiting()[2].job).size(), 1);
  Submit(Texts({"Brief", "Far far longer"}), true);
  EXPECT_THAT(SourceWords(runner_->waiting()[3].job), ElementsAre(" Brief"));
}

TEST_F(TranslatorTest, StreamsPiecesInOrder) {
  const Observed& observed = Submit(Texts({" One here.  Two here. ", "", "Three"}), true);
  runner_->RunOne(2);
  EXPECT_THAT(observed.pieces, IsEmpty());
  runner_->RunOne(0);
  EXPECT_EQ(observed.pieces.size(), 1);
  runner_->RunOne(0);
  std::string seen;
  for (const Piece& piece : observed.pieces) {
    absl::StrAppend(&seen, piece.text_index, "[", Rotated(piece.translation.text), "]",
                    piece.ends_text ? "$" : "");
  }
  EXPECT_EQ(seen, "0[ One here.]0[  Two here. ]$1[]$2[Three]$");
  EXPECT_EQ(observed.first().text, Rotated(" One here.  Two here. "));
}

TEST_F(TranslatorTest, APieceWaitsForTheSentencesThatDecideItsEdits) {
  Request request = Texts({"<div lang=en><p>X1</p><p>Two</p></div><p>Three</p>"});
  request.format = Format::kHtml;
  const Observed& observed = Submit(request, true);
  runner_->RunOne();
  EXPECT_THAT(observed.pieces, IsEmpty());
  runner_->RunOne();
  ASSERT_EQ(observed.pieces.size(), 2);
  EXPECT_EQ(observed.pieces[0].translation.text, "<div lang=de><p>X1");
}

TEST_F(TranslatorTest, CancellingStopsTheJobsAndFreesTheQueue) {
  const Observed& observed = Submit(Texts({"One. Two. Three."}));
  runner_->RunOne();
  (*observed.call)->Cancel();
  (*observed.call)->Cancel();
  EXPECT_EQ(observed.code(), absl::StatusCode::kCancelled);
  EXPECT_THAT(runner_->waiting(), IsEmpty());
  EXPECT_EQ(translator_->unfinished_sentences(Priority::kInteractive), 0);
}

TEST_F(TranslatorTest, AFailedJobFailsItsCalls) {
  const Observed& observed = Submit(Texts({"One. Two."}));
  const Job job = std::move(runner_->waiting().front().job);
  runner_->waiting().pop_front();
  job.done(absl::InternalError("broken"));
  EXPECT_EQ(observed.code(), absl::StatusCode::kInternal);
  EXPECT_THAT(runner_->waiting(), IsEmpty());
}

TEST_F(TranslatorTest, TheCacheAnswersOnlyForTheSameModelScopeLanguageAndOptions) {
  const Request base = Texts({"Good morning"});
  EXPECT_EQ(Run(base).usage().cached_sentences, 0);
  EXPECT_EQ(Submit(base).usage().cached_sentences, 1);
  std::vector<Request> others(8, base);
  others[0].model = FakeModel();
  others[1].cache_scope = "another key";
  others[2].direction = 1;
  others[3].decoding.beam_size = 1;
  others[4].decoding.max_tokens = 9;
  others[5].decoding.min_tokens = 2;
  others[6].decoding.length_penalty = 0.5;
  others[7].decoding.exact = true;
  for (const Request& other : others) EXPECT_EQ(Run(other).usage().cached_sentences, 0);
}

TEST_F(TranslatorTest, TheCacheKeepsNoModelAliveAndForgetsOneThatIsGone) {
  // Two models in turn at one address.
  const LoadedModel storage = *FakeModel();
  for (int turn = 0; turn < 2; ++turn) {
    bool released = false;
    model_ = std::shared_ptr<const LoadedModel>(&storage, [&](auto*) { released = true; });
    EXPECT_EQ(Run(Texts({"Good morning"})).usage().cached_sentences, 0);
    observed_.clear();
    model_.reset();
    EXPECT_TRUE(released);
  }
}

TEST_F(TranslatorTest, TheCacheDropsTheLeastRecentlyUsed) {
  Reset({.cache_bytes = 4096});
  for (int i = 0; i < 50; ++i) Run(Texts({"Often", absl::StrCat("Rare ", i)}));
  EXPECT_EQ(runner_->jobs_run(), 51);
  EXPECT_EQ(Run(Texts({"Rare 0"})).usage().cached_sentences, 0);
}

TEST_F(TranslatorTest, WithNoCacheEverySentenceRuns) {
  Reset({.cache_bytes = 0});
  Run(Texts({"Same", "Same"}));
  Run(Texts({"Same"}));
  EXPECT_EQ(runner_->jobs_run(), 3);
}

TEST_F(TranslatorTest, MergedWorkTakesTheMostUrgentPriorityAndOutlivesAWaiter) {
  const Observed& bulk = Submit(Texts({"Same", "Same"}, Priority::kBulk));
  const Observed& urgent = Submit(Texts({"Same"}));
  const Observed& late = Submit(Texts({"Same"}, Priority::kBulk));
  ASSERT_EQ(runner_->waiting().size(), 1);
  EXPECT_EQ(runner_->waiting()[0].priority, Priority::kInteractive);
  (*urgent.call)->Cancel();
  (*bulk.call)->Cancel();
  runner_->RunAll();
  EXPECT_EQ(late.first().text, Rotated("Same"));
  EXPECT_EQ(runner_->jobs_run(), 1);
}

TEST_F(TranslatorTest, MergedWorkStopsWithItsLastWaiter) {
  const Observed& first = Submit(Texts({"Same"}));
  const Observed& second = Submit(Texts({"Same"}));
  (*first.call)->Cancel();
  EXPECT_EQ(runner_->waiting().size(), 1);
  (*second.call)->Cancel();
  EXPECT_THAT(runner_->waiting(), IsEmpty());
  EXPECT_EQ(Run(Texts({"Same"})).first().text, Rotated("Same"));
}

TEST_F(TranslatorTest, MergingDoesNotPutACallerBehindAnothersBacklog) {
  Request backlog = Texts({});
  for (int i = 0; i < 400; ++i) backlog.texts.push_back(absl::StrCat("Item ", i));
  backlog.texts.emplace_back("Same");
  Submit(backlog);
  Request small = Texts({"Same"});
  small.caller = 7;
  Submit(small);
  EXPECT_EQ(runner_->waiting().size(), 401);
  EXPECT_EQ(runner_->waiting().back().caller, 7);
}

TEST(TranslatorThreadsTest, EveryCallEndsOnceAmongDuplicatesAndCancellations) {
  FakeRunner runner(3);
  const auto translator = Translator::Create(runner, {.cache_bytes = 4096});
  const auto model = FakeModel();
  const auto client = [&](int seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < 100; ++round) {
      Request request = {.model = model, .priority = static_cast<Priority>(random() % 2)};
      request.caller = seed;
      std::string& text = request.texts.emplace_back();
      for (int i = 0; i < 5; ++i) absl::StrAppend(&text, "Line ", random() % 30, " is here.\n");
      std::string streamed;
      const auto promise = std::make_shared<std::promise<absl::StatusOr<Response>>>();
      const auto call = translator->Submit(
          request, [promise](auto response) { promise->set_value(std::move(response)); },
          [&](const Piece& piece) { streamed += piece.translation.text; });
      const bool cancel = random() % 3 == 0;
      if (cancel) (*call)->Cancel();
      const absl::StatusOr<Response> response = promise->get_future().get();
      if (cancel && absl::IsCancelled(response.status())) continue;
      EXPECT_EQ(response.value().translations[0].text, Rotated(text));
      EXPECT_EQ(streamed, Rotated(text));
    }
  };
  std::vector<std::thread> clients;
  for (int seed = 0; seed < 4; ++seed) clients.emplace_back(client, seed);  // NOLINT(performance-*)
  for (std::thread& thread : clients) thread.join();
  EXPECT_EQ(translator->unfinished_sentences(Priority::kInteractive), 0);
  EXPECT_EQ(translator->unfinished_sentences(Priority::kBulk), 0);
}

}  // namespace
}  // namespace tercuman
