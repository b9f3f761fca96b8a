#include "server/service.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "server/backlog.h"
#include "server/health.h"

namespace tercuman::server {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

// Holds each request until the test ends it, as a busy engine would.
class HeldTranslator : public Translator {
 public:
  struct HeldCall : Call {
    void Cancel() override { End(absl::CancelledError()); }
    void End(absl::StatusOr<Response> result) {
      if (!ended.exchange(true)) done(std::move(result));
    }

    Request request;
    DoneCallback done;  // Kept after it has run, which the service must not turn into a cycle.
    std::thread::id thread = std::this_thread::get_id();
    std::atomic<bool> ended = false;
  };

  absl::StatusOr<std::shared_ptr<Call>> Submit(Request request, DoneCallback done,
                                               PieceCallback) override {
    if (before_submit) before_submit();
    if (!refusal.ok()) return refusal;
    auto call = std::make_shared<HeldCall>();
    call->request = std::move(request);
    call->done = std::move(done);
    const std::lock_guard lock(mutex_);
    calls_.push_back(call);
    added_.notify_all();
    return call;
  }

  int64_t unfinished_sentences(Priority) const override { return 0; }

  std::shared_ptr<HeldCall> Next() {
    std::unique_lock lock(mutex_);
    added_.wait(lock, [this] { return !calls_.empty(); });
    std::shared_ptr<HeldCall> call = calls_.front();
    calls_.pop_front();
    return call;
  }

  absl::Status refusal;
  std::function<void()> before_submit;

 private:
  std::mutex mutex_;
  std::condition_variable added_;
  std::deque<std::shared_ptr<HeldCall>> calls_;
};

ServedModel Translating(std::string name, const std::vector<std::string>& targets) {
  LoadedModel model;
  for (const std::string& target : targets) model.directions.push_back({"en", target});
  return {.name = std::move(name), .loaded = std::make_shared<LoadedModel>(std::move(model))};
}

TranslateRequest Texts(size_t count, size_t bytes, std::optional<Priority> priority = {}) {
  return {.texts = std::vector(count, std::string(bytes, 'a')),
          .source_language = "en",
          .target_language = "de",
          .priority = priority};
}

// A transport's side of one call.
class Caller {
 public:
  Caller(Service& service, TranslateRequest request, const Arrival& arrival = {})
      : exchange(service.Begin(arrival)) {
    const auto promise = std::make_shared<std::promise<absl::StatusOr<TranslateReply>>>();
    result_ = promise->get_future();
    exchange->Translate(std::move(request),
                        [promise](auto reply) { promise->set_value(std::move(reply)); });
  }

  ~Caller() {
    exchange->Cancel();
    exchange->End(code());
  }

  const absl::StatusOr<TranslateReply>& result() const { return result_.get(); }
  bool answered() const {
    return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
  StatusCode code() const { return result().status().code(); }

  const std::shared_ptr<Exchange> exchange;

 private:
  std::shared_future<absl::StatusOr<TranslateReply>> result_;
};

class ServiceTest : public testing::Test {
 protected:
  Service& Start(ServiceOptions options = {}, const std::optional<std::string>& keys = {}) {
    options.log_calls = false;
    keys_ = LoadApiKeys("", keys).value();
    service_ = std::make_unique<Service>(options, engine_, metrics_, keys_.get());
    service_->Serve({Translating("first", {"de"}), Translating("second", {"fr", "de"})});
    return *service_;
  }

  // What the engine is asked for.
  Request Submitted(TranslateRequest request, const Arrival& arrival = {}) {
    const Caller caller(*service_, std::move(request), arrival);
    return engine_.Next()->request;
  }

  HeldTranslator engine_;
  Metrics metrics_;
  std::unique_ptr<Reloading<ApiKeys>> keys_;
  std::unique_ptr<Service> service_;
};

TEST_F(ServiceTest, IsUnavailableUntilItHasModels) {
  Service service({.log_calls = false}, engine_, metrics_, nullptr);
  const Caller caller(service, Texts(1, 1));
  EXPECT_EQ(caller.code(), StatusCode::kUnavailable);
  EXPECT_TRUE(absl::IsUnavailable(caller.exchange->ListModels().status()));
}

TEST_F(ServiceTest, RepliesWithTheModelAndCountsCodePoints) {
  TranslateRequest request = Texts(0, 0);
  request.texts = {"né", "🎂"};
  request.model = "second";
  {
    const Caller caller(Start(), request);
    const auto call = engine_.Next();
    EXPECT_EQ(call->request.direction, 1);
    call->End(Response{.translations = {{"über"}, {"🎂"}}});
    EXPECT_EQ(caller.result()->model, "second");
    EXPECT_EQ(caller.result()->source_characters, 3);
  }
  EXPECT_THAT(metrics_.Render({.translator = engine_}),
              HasSubstr(R"(tercuman_characters_total{key="",model="second",side="target"} 5)"));
}

TEST_F(ServiceTest, ChoosesThePriorityByKeyThenRequestThenSize) {
  Start({}, "free free-secret, fixed fixed-secret bulk");
  const Arrival free{.api_key = "free-secret"};
  EXPECT_EQ(Submitted(Texts(16, 128), free).priority, Priority::kInteractive);
  EXPECT_EQ(Submitted(Texts(17, 1), free).priority, Priority::kBulk);
  EXPECT_EQ(Submitted(Texts(1, 2049), free).priority, Priority::kBulk);
  EXPECT_EQ(Submitted(Texts(1, 1, Priority::kBulk), free).priority, Priority::kBulk);
  EXPECT_EQ(Submitted(Texts(99, 99, Priority::kInteractive), free).priority,
            Priority::kInteractive);
  EXPECT_EQ(Submitted(Texts(1, 1, Priority::kInteractive), {.api_key = "fixed-secret"}).priority,
            Priority::kBulk);
}

TEST_F(ServiceTest, AKeyIsOneCallerOnAnyConnectionAndSharesNoCache) {
  Start({}, "shop old-secret, shop new-secret, chat chat-secret");
  const Request first = Submitted(Texts(1, 1), {.peer = "a", .api_key = "old-secret"});
  const Request rotated = Submitted(Texts(1, 1), {.peer = "b", .api_key = "new-secret"});
  const Request other = Submitted(Texts(1, 1), {.peer = "a", .api_key = "chat-secret"});
  EXPECT_EQ(first.caller, rotated.caller);
  EXPECT_NE(first.caller, other.caller);
  EXPECT_NE(first.cache_scope, rotated.cache_scope);
  EXPECT_NE(first.cache_scope, other.cache_scope);
}

TEST_F(ServiceTest, AnonymousConnectionsTakeTurnsAndShareTheCache) {
  Start();
  const Request a = Submitted(Texts(1, 1), {.peer = "a"});
  const Request b = Submitted(Texts(1, 1), {.peer = "b"});
  EXPECT_NE(a.caller, b.caller);
  EXPECT_EQ(a.cache_scope, b.cache_scope);
}

TEST_F(ServiceTest, LimitsAreInclusive) {
  Service& service = Start({.max_texts = 4, .max_request_bytes = 40});
  EXPECT_EQ(Submitted(Texts(4, 10)).texts.size(), 4);
  EXPECT_EQ(Caller(service, Texts(5, 1)).code(), StatusCode::kResourceExhausted);
  EXPECT_EQ(Caller(service, Texts(1, 41)).code(), StatusCode::kResourceExhausted);
}

TEST_F(ServiceTest, ARequestIsChargedToItsPriorityUntilItsReplyIsSent) {
  Service& service = Start({.max_held_bytes = 1});
  const TranslateRequest bulk = Texts(1, 1, Priority::kBulk);
  {
    const Caller unread(service, bulk);
    engine_.Next()->End(Response());
    const Caller refused(service, bulk);
    EXPECT_EQ(refused.code(), StatusCode::kUnavailable);
    EXPECT_GE(refused.exchange->RetryDelay(), absl::Seconds(1));
    EXPECT_EQ(Submitted(Texts(1, 1)).priority, Priority::kInteractive);
    EXPECT_FALSE(service.WaitUntilIdle(absl::ZeroDuration()));
  }
  EXPECT_TRUE(service.WaitUntilIdle(absl::ZeroDuration()));
  EXPECT_EQ(Submitted(bulk).priority, Priority::kBulk);
}

TEST_F(ServiceTest, OneCallerCannotTakeAllThatMayBeHeld) {
  Service& service = Start({.max_held_bytes = 1 << 20});
  const auto exhaust = [&](std::deque<Caller>& calls, const char* host) {
    // An admitted call is held by the engine, and a refused one is answered at once.
    while (!calls.emplace_back(service, Texts(1, 1), Arrival{.host = host}).answered()) {
    }
    EXPECT_EQ(calls.back().code(), StatusCode::kUnavailable);
    return calls.size() - 1;
  };
  std::deque<Caller> greedy;
  std::deque<Caller> other;
  EXPECT_EQ(exhaust(greedy, "a"), 111);  // Of the 126 that fit.
  EXPECT_EQ(exhaust(other, "b"), 13);
}

TEST_F(ServiceTest, TheRetryDelayFollowsTheQueue) {
  Service& service = Start();
  {
    const Caller slow(service, Texts(1, 1));
    engine_.Next()->End(Response{.usage = {.queue_wait = std::chrono::seconds(40)}});
  }
  engine_.refusal = absl::UnavailableError("full");
  const Caller refused(service, Texts(1, 1));
  EXPECT_EQ(refused.result().status(), engine_.refusal);
  EXPECT_GE(refused.exchange->RetryDelay(), absl::Seconds(5));
  EXPECT_LE(refused.exchange->RetryDelay(), absl::Seconds(15));
}

TEST_F(ServiceTest, LargeBulkRequestsLeaveTheTransportsThreadAndCanBeCancelledOnTheWay) {
  Service& service = Start();
  std::promise<void> entered;
  std::promise<void> proceed;
  engine_.before_submit = [&] {
    entered.set_value();  // Throws if the second request gets here too.
    proceed.get_future().wait();
  };
  const Caller being_split(service, Texts(100, 1000));
  const Caller waiting(service, Texts(100, 1000));
  entered.get_future().wait();
  being_split.exchange->Cancel();
  waiting.exchange->Cancel();
  proceed.set_value();
  EXPECT_EQ(being_split.code(), StatusCode::kCancelled);
  EXPECT_EQ(waiting.code(), StatusCode::kCancelled);
  EXPECT_NE(engine_.Next()->thread, std::this_thread::get_id());
}

TEST_F(ServiceTest, CancellingRacesWithFinishingAndNothingIsLeft) {
  constexpr int kCalls = 300;
  Service& service = Start();
  std::jthread worker([this] {
    for (auto call = engine_.Next(); !call->request.texts.empty(); call = engine_.Next()) {
      call->End(Response());
    }
  });
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same calls in each run.
  for (int i = 0; i < kCalls; ++i) {
    const Caller caller(service, Texts(1, random() % 2 == 0 ? 10 : 50'000));
    if (random() % 2 == 0) continue;
    EXPECT_EQ(caller.code(), StatusCode::kOk);
  }
  EXPECT_EQ(Caller(service, Texts(0, 0)).exchange->status(), absl::OkStatus());
  worker.join();
  EXPECT_TRUE(service.WaitUntilIdle(absl::ZeroDuration()));
  EXPECT_THAT(metrics_.Render({.translator = engine_}),
              HasSubstr("tercuman_held_bytes{priority=\"bulk\"} 0\n"));
}

ServedModel IntoEnglish(std::string name, const std::string& source) {
  return {.name = std::move(name),
          .loaded = std::make_shared<LoadedModel>(LoadedModel{.directions = {{source, "en"}}})};
}

TEST_F(ServiceTest, APivotCarriesTermsWarningsScoresAndAlignmentsAcross) {
  Service& service = Start();
  service.Serve({IntoEnglish("in", "fr"), Translating("out", {"de"})});
  const Caller caller(service, {.texts = {"chat noir"},
                                .source_language = "fr",
                                .target_language = "de",
                                .decoding = {.max_tokens = 9},
                                .glossary = {{"chat", "Kater"}}});
  EXPECT_TRUE(engine_.Next()->request.texts.empty());  // The check of the options.
  const auto first = engine_.Next();
  EXPECT_THAT(first->request.do_not_translate, testing::ElementsAre("chat"));
  EXPECT_TRUE(first->request.glossary.empty());
  EXPECT_EQ(first->request.decoding.max_tokens, 0);
  first->End(Response{{{"black chat", 0.5, {Warning::kOmission}, {{5, 9, 0, 5}, {0, 4, 6, 10}}}},
                      {.sentences = 1}});

  const auto second = engine_.Next();
  EXPECT_THAT(second->request.texts, testing::ElementsAre("black chat"));
  EXPECT_EQ(second->request.glossary.size(), 1);
  EXPECT_EQ(second->request.decoding.max_tokens, 9);
  second->End(Response{{{"schwarzer Kater", 0.5, {Warning::kCut}, {{0, 5, 0, 9}, {6, 10, 10, 15}}}},
                       {.sentences = 1}});

  const Translation& translation = caller.result()->response.translations.at(0);
  EXPECT_EQ(translation.score, 0.25);
  EXPECT_THAT(translation.warnings, testing::ElementsAre(Warning::kCut, Warning::kOmission));
  EXPECT_THAT(translation.alignments, testing::ElementsAre(testing::FieldsAre(5, 9, 0, 9),
                                                           testing::FieldsAre(0, 4, 10, 15)));
  EXPECT_EQ(caller.result()->response.usage.sentences, 2);
  EXPECT_EQ(caller.result()->model, "out");
}

TEST_F(ServiceTest, EitherLegOfAPivotCanBeCancelledOrRefused) {
  Service& service = Start();
  service.Serve({IntoEnglish("in", "fr"), Translating("out", {"de"})});
  const TranslateRequest request = {
      .texts = {"a"}, .source_language = "fr", .target_language = "de"};
  for (const int legs : {1, 2}) {
    const Caller caller(service, request);
    for (int i = 0; i < legs; ++i) engine_.Next()->End(Response{.translations = {{"b"}}});
    caller.exchange->Cancel();
    EXPECT_TRUE(engine_.Next()->ended);
    EXPECT_EQ(caller.code(), StatusCode::kCancelled);
  }
  const Caller caller(service, request);
  engine_.refusal = absl::UnavailableError("full");
  for (int i = 0; i < 2; ++i) engine_.Next()->End(Response{.translations = {{"b"}}});
  EXPECT_EQ(caller.code(), StatusCode::kUnavailable);
}

TEST(BacklogTest, DoesNotJudgeByTheFirstOfCallsThatRunSideBySide) {
  const absl::Time start = absl::UnixEpoch();
  Backlog backlog;
  // Five end together, each second.
  backlog.Add(1, 3000, start, /*batched=*/500);
  for (int call = 0; call < 25; ++call) {
    const int second = 1 + call / 5;
    backlog.Remove(1, 100, /*completed=*/true, start + absl::Seconds(second));
    EXPECT_NEAR(absl::ToDoubleSeconds(backlog.Wait(1)), 6 - second, 2.6) << call;
  }
}

TEST(BacklogTest, ForeseesACallersWaitFromItsOwnWorkAndRate) {
  const absl::Time start = absl::UnixEpoch();
  Backlog backlog;
  backlog.Add(1, 5300, start, /*batched=*/0);
  EXPECT_EQ(backlog.Wait(1), absl::ZeroDuration());  // No rate is known yet.
  backlog.Remove(1, 200, /*completed=*/false, start + absl::Milliseconds(10));
  backlog.Remove(1, 100, /*completed=*/true, start + absl::Seconds(1));
  EXPECT_EQ(backlog.Wait(1), absl::Seconds(50));
  EXPECT_EQ(backlog.Wait(2), absl::ZeroDuration());  // Callers take turns.

  backlog.Remove(1, 5000, /*completed=*/false, start + absl::Hours(1));
  backlog.Add(1, 5000, start + absl::Hours(2), /*batched=*/0);
  EXPECT_EQ(backlog.Wait(1), absl::ZeroDuration());  // The past is forgotten.
}

TEST(RouteTest, TheFirstModelWithThePairWinsAndAPivotComesLast) {
  const Catalog catalog = {IntoEnglish("in", "fr"), Translating("first", {"de"}),
                           Translating("second", {"fr", "de"})};
  const auto names = [&](const char* source, const char* target) {
    std::string joined;
    for (const Leg& leg : FindRoute(catalog, source, target).value_or(Route())) {
      absl::StrAppend(&joined, leg.model->name, ";");
    }
    return joined;
  };
  EXPECT_EQ(names("en", "de"), "first;");
  EXPECT_EQ(names("en", "fr"), "second;");
  EXPECT_EQ(names("fr", "de"), "in;first;");
  EXPECT_EQ(names("fr", "fr"), "");
  EXPECT_FALSE(FindRoute(catalog, "de", "fr"));
  EXPECT_FALSE(FindRoute(*SelectModels(catalog, "first"), "fr", "de"));
  EXPECT_EQ(PivotRoutes(catalog).size(), 1);
  EXPECT_THAT(SourceLanguages(catalog, "de"), testing::ElementsAre("fr", "en"));
}

TEST(RouteTest, AnErrorStaysShortWithManyModels) {
  Catalog catalog;
  for (int i = 0; i < 1000; ++i) {
    catalog.push_back(Translating(absl::StrCat("model", i), {absl::StrCat("x", i)}));
  }
  EXPECT_LT(NoRoute(catalog, "", "en", "de").message().size(), 1000);
  EXPECT_LT(SelectModels(catalog, std::string(9999, '\xff')).status().message().size(), 1000);
}

TEST(HealthTest, OnlyAStallFailsLiveness) {
  Scheduler::Load load{.waiting = {99999, 99999}, .stalled = std::chrono::seconds(59)};
  const Health health([&load] { return load; }, absl::Minutes(1));
  EXPECT_TRUE(health.live());
  load.stalled = std::chrono::seconds(60);
  EXPECT_FALSE(health.live());
}

}  // namespace
}  // namespace tercuman::server
