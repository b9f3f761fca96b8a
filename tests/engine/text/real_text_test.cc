// The whole engine with t5-small, on the faults that translation servers are known for.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <future>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "engine/batching/scheduler.h"
#include "engine/text/unicode.h"
#include "engine/translator.h"

namespace tercuman {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::MatchesRegex;
using ::testing::Not;

size_t Count(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

class RealTextTest : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    const char* folder = std::getenv("TERCUMAN_TEST_MODEL");
    ASSERT_NE(folder, nullptr) << "TERCUMAN_TEST_MODEL must name t5-small's folder.";
    model_ = LoadModel(folder, {.prepared_folder = PREPARED_FOLDER, .threads = 2}).value();
  }

  static Request Ask(std::vector<std::string> texts, std::string_view target = "de") {
    const auto found = std::ranges::find(model_->directions, target, &Direction::target_language);
    return {model_, static_cast<size_t>(found - model_->directions.begin()), std::move(texts)};
  }

  Translation First(Request request) {
    return translator_->Translate(std::move(request)).value().translations.at(0);
  }

  std::string T(const std::string& text, Format format = Format::kPlain) {
    Request request = Ask({text});
    request.format = format;
    return First(std::move(request)).text;
  }

  // The translation has each of `parts` exactly once.
  void ExpectKeeps(const std::string& text, std::initializer_list<const char*> parts,
                   Format format = Format::kPlain) {
    const std::string output = T(text, format);
    for (const char* part : parts) EXPECT_EQ(Count(output, part), 1) << part << " in " << output;
    EXPECT_THAT(output, Not(ContainsRegex("<unk>|⁇|\uFFFD|\uFFFC")));
  }

  static inline std::shared_ptr<const LoadedModel> model_;
  std::unique_ptr<Scheduler> scheduler_ = Scheduler::Start({.threads = 2});
  std::unique_ptr<Translator> translator_ = Translator::Create(*scheduler_, {.cache_bytes = 0});
};

TEST_F(RealTextTest, NoSentenceOrWhitespaceIsLost) {
  EXPECT_EQ(T("The shop opens at 9. Thanks! Our van has 4 seats.  Is that enough?"),
            absl::StrCat(T("The shop opens at 9."), " ", T("Thanks!"), " ",
                         T("Our van has 4 seats."), "  ", T("Is that enough?")));
  EXPECT_EQ(T("  Open file\r\n\r\n\tSave copy\nClose window \n"),
            absl::StrCat("  ", T("Open file"), "\r\n\r\n\t", T("Save copy"), "\n",
                         T("Close window"), " \n"));
  const Request abbreviated =
      Ask({"See fig. 3 for approx. 2.5 kg of parts, e.g. bolts. Then stop."});
  EXPECT_EQ(translator_->Translate(abbreviated).value().usage.sentences, 2);
}

TEST_F(RealTextTest, AHardWrappedSentenceIsTranslatedWhole) {
  const std::string first = "We have sent the parcel that you ordered last week to our new";
  const std::string wrapped = T("> " + first + "\r\n> office in the old town.");
  EXPECT_EQ(Count(wrapped, "\r\n> "), 1);
  EXPECT_EQ(absl::StrReplaceAll(wrapped, {{"\r\n> ", " "}}),
            "> " + T(first + " office in the old town."));
}

TEST_F(RealTextTest, NothingIsInvented) {
  for (const char* text : {"", "   ", "...", "?!", "08:45", "3.5 %", "🎂", "https://example.com"})
    EXPECT_EQ(T(text), text);
  for (int day = 1; day <= 31; ++day) EXPECT_EQ(T(absl::StrCat(day)), absl::StrCat(day));
  for (const std::string text :
       {"moreover", "ha ha ha ha ha ha ha ha ha ha ha ha", "no no no no", "etc"}) {
    EXPECT_LE(T(text).size(), 3 * text.size() + 30) << text;
  }
  for (const char* name : {"Quillomar Labs", "Brenwick Tools"})
    EXPECT_LE(Count(T(name), " "), 1) << name;
}

TEST_F(RealTextTest, ALineWithALetterGetsOneAtAnyBeamSize) {
  for (const int beam_size : {1, 4, 12}) {
    Request request = Ask({"a", "I", "x.", "(b)", "Hm?", "the", "- e -"});
    request.decoding.beam_size = beam_size;
    const Response response = translator_->Translate(request).value();
    for (const Translation& translation : response.translations)
      EXPECT_TRUE(text::HasLetter(translation.text)) << beam_size;
  }
}

// Given these as they are, the model writes a hotel review.
TEST_F(RealTextTest, AnInventedSentenceIsRepaired) {
  ExpectKeeps("Parking in Frankfurt could soon be noticeably more expensive.",
              {"Frankfurt", "teurer"});
  ExpectKeeps("Nothing like student accommodation with a shared bathroom and kitchen.",
              {"Student", "Küche"});
}

TEST_F(RealTextTest, NoPartOfAChatMessageIsDropped) {
  ExpectKeeps("Great job 👍 Next one is due Friday", {"Arbeit 👍", "reitag"});
  ExpectKeeps("@john.doe can you check the report? thx", {"@john.doe", "Bericht", "? "});
}

TEST_F(RealTextTest, CharactersThatTheModelLacksSurvive) {
  ExpectKeeps(
      "The cake is ready 🎂 and we have 12 plates. Bring the ladder 👩🏽‍🔧 tomorrow.",
      {"🎂", "👩🏽‍🔧", "12", "orgen"});
  ExpectKeeps("🎉 Thanks a lot! ❤️", {"🎉 ", "Dank", " ❤️"});
  ExpectKeeps("The train to Łódź runs if load < 80 and the sign shows 東京.",
              {"Łódź", "<", "東京", "Zug"});
  ExpectKeeps("Acme™ sells 10² m³ for 1½ days.", {"™", "10² m³", "1½", "Tage"});
  ExpectKeeps("Mr Şimşek paid for 3×4 boards © Acme.", {"Şimşek", "3×4", "©"});
  ExpectKeeps("She flew from Egypt to Austria.", {"Ägypten", "Österreich"});
  EXPECT_THAT(T("The label says “keep dry” — and it’s right."),
              ContainsRegex("(„|\"|“).+(“|\"|”).+richtig"));
  EXPECT_EQ(T("The infor\u00ADmation desk is up\u00ADstairs."),
            T("The information desk is upstairs."));
  EXPECT_EQ(T("The cafe\u0301 is open."), T("The café is open."));
}

TEST_F(RealTextTest, CapitalsAreTranslated) {
  ExpectKeeps("PLEASE CLOSE THE WINDOW BEFORE YOU LEAVE THE KITCHEN.", {"FENSTER", "KÜCHE"});
  ExpectKeeps("Please DO NOT OPEN THE DOOR when it rains.", {"TÜR", "regnet"});
}

TEST_F(RealTextTest, NumbersAndAmountsKeepTheirValues) {
  EXPECT_THAT(T("Order 7700088812 weighs 3,300,114 grams and costs 466.66 in total."),
              AllOf(HasSubstr("7700088812"), ContainsRegex("3[. ]300[. ]114"), HasSubstr("466,66"),
                    Not(ContainsRegex("Dollar|Euro"))));
  EXPECT_THAT(T("It holds 1,500 kg."), ContainsRegex("1[. ]?500"));
  EXPECT_THAT(T("The shop opens at 9."), Not(HasSubstr("30")));
  ExpectKeeps("The repair costs $640 and the part costs £85.", {"$640", "£85"});
  EXPECT_THAT(T("The ticket costs $12 today."), Not(ContainsRegex("Euro|€")));
  EXPECT_THAT(
      T("The company raised $5 million and spent £2.5 billion."),
      AllOf(ContainsRegex("\\$5 Mi.*£2\\.5 M"), Not(ContainsRegex("X|Dollar|Euro|Pfund|USD"))));
}

TEST_F(RealTextTest, AddressesAndPlaceholdersSurvive) {
  ExpectKeeps(
      "Read https://example.com/green-house?day=monday&size=small or write to "
      "front.desk@example.org.",
      {"https://example.com/green-house?day=monday&size=small", "front.desk@example.org"});
  ExpectKeeps("Hello {first_name}, %d files in {{folder.title}} expire on %1$s.",
              {"{first_name}", "%d", "{{folder.title}}", "%1$s", "Dateien"});
  ExpectKeeps("The X1 bag is 100% cotton, now 20% off for {name}.",
              {"X", "X1", "Baumwolle", "{name}"});
  ExpectKeeps("You have {n, plural, one {# new message} other {# new messages}}.",
              {"{n, plural, one {# neue", "other {# neue Nachrichten}}"});
}

TEST_F(RealTextTest, WordsAgreeWithACountOfOne) {
  ExpectKeeps("{n, plural, one {You have # file.} other {You have # files.}}",
              {"# Datei.}", "# Dateien.}"});
}

TEST_F(RealTextTest, ControlTokensInTextAreText) {
  struct Watcher : JobRunner {
    void Submit(std::vector<Job> jobs, Priority priority, uint64_t caller) override {
      for (const Job& job : jobs)
        EXPECT_EQ(std::ranges::count(job.source, model_->architecture.end_token), 1);
      real->Submit(std::move(jobs), priority, caller);
    }
    void SweepCancelled() override {}
    JobRunner* real = nullptr;
  } watcher;
  watcher.real = scheduler_.get();
  translator_ = Translator::Create(watcher, {});
  ExpectKeeps("Write </s> or <pad> in box 17.", {"</s>", "<pad>", "17"});
}

TEST_F(RealTextTest, ALongSentenceIsWholeUnlessTheCallerCutsIt) {
  std::string boxes;
  for (int box = 101; box <= 300; ++box)
    absl::StrAppend(&boxes, box > 101 ? ", " : "", "box ", box, " holds red pens");
  const std::string output = T(boxes);
  for (int box = 101; box <= 300; ++box) EXPECT_THAT(output, HasSubstr(absl::StrCat(box)));
  EXPECT_EQ(T(std::string(20000, 'a')), std::string(20000, 'a'));

  Request request =
      Ask({"When the old bridge over the river was closed for repairs last winter, the people who "
           "live in "
           "the small villages on the northern side had to drive for almost an hour to reach the "
           "market, "
           "the school and the hospital, and many of them decided that it would be easier to stay "
           "at home "
           "and work in the garden."});
  const Translation whole = First(request);
  EXPECT_THAT(whole.text, AllOf(HasSubstr("Brücke"), HasSubstr("Garten")));
  EXPECT_THAT(whole.warnings, IsEmpty());
  request.decoding.max_tokens = 8;
  const Response cut = translator_->Translate(request).value();
  EXPECT_THAT(cut.translations[0].warnings, ElementsAre(Warning::kCut));
  EXPECT_EQ(cut.usage.target_tokens, 8);
}

TEST_F(RealTextTest, MarkupIsKeptAndItsTextTranslatedWhole) {
  EXPECT_EQ(T("<p>We have sent\n  the parcel to\n  the new office.</p>", Format::kHtml),
            "<p>" + T("We have sent the parcel to the new office.") + "</p>");
  ExpectKeeps("<p>Salt &amp; pepper cost &lt; 5&nbsp;dollars.</p>",
              {"&amp;", "&lt;", "5&nbsp;", "Pfeffer"}, Format::kHtml);
  EXPECT_THAT(T("Salt & pepper cost < 5 dollars."), Not(HasSubstr(";")));
  ExpectKeeps("Type <code>remove old files</code><br/>and wait.",
              {"<code>remove old files</code>", "<br/>", "warten"}, Format::kHtml);
  ExpectKeeps("Water is H<sub>2</sub>O and the pool is 5 m<sup>2</sup>.",
              {"H<sub>2</sub>O", "m<sup>2</sup>"}, Format::kHtml);
  EXPECT_THAT(T("**Summer** [sale](/a)", Format::kMarkdown),
              MatchesRegex("\\*\\*Sommer\\*\\* \\[.+\\]\\(/a\\)"));
  ExpectKeeps("Click <b>here</b> to continue.", {"<b>hier</b>"});
  EXPECT_EQ(T("<b>not closed", Format::kHtml), "<b>" + T("not closed"));
  EXPECT_THAT(T("## Getting started\n- Press **Start**\n1. Wait a moment", Format::kMarkdown),
              MatchesRegex("## [^\n]+\n- [^\n]*\\*\\*Start[^ ]*\\*\\*[^\n]*\n1\\. [^\n]+"));

  std::string tagged =
      T("Please <b>turn</b> the <a href=\"#x\"><i>small</i> lamp</a> off.<span id=\"e\"></span>",
        Format::kHtml);
  EXPECT_THAT(tagged,
              AllOf(HasSubstr("<b>schalten"), HasSubstr("<a href=\"#x\"><i>kleine</i> Lampe</a>"),
                    HasSubstr("<span id=\"e\"></span>")));
  for (size_t at = 0; (at = tagged.find('<')) != tagged.npos;)
    tagged.erase(at, tagged.find('>') - at + 1);
  EXPECT_EQ(tagged, T("Please turn the small lamp off."));
  ExpectKeeps("I have <ui>read</ui> the <ph>book</ph> today.",
              {"<ui>gelesen</ui>", "<ph>Buch</ph>"}, Format::kXml);
}

TEST_F(RealTextTest, AGlossaryIsHonoured) {
  Request request = Ask({"Put the apple in your basket."});
  request.glossary = {{"basket", "Warenkorb"}};
  request.do_not_translate = {"apple"};
  EXPECT_THAT(First(request).text, AllOf(HasSubstr("Warenkorb"), HasSubstr("apple")));
}

TEST_F(RealTextTest, OutputDependsOnNeitherNeighboursNorTheCache) {
  const char* const languages[] = {"de", "fr", "ro"};
  const std::vector<std::string> texts = {
      "The house is small.", "Good morning!",
      "Although it had rained all night, the long road to the coast was dry by noon."};
  std::vector<std::vector<std::string>> alone(3);
  for (int language = 0; language < 3; ++language) {
    for (const std::string& text : texts)
      alone[language].push_back(First(Ask({text}, languages[language])).text);
  }
  EXPECT_THAT(alone[0][0], HasSubstr("Haus"));
  EXPECT_THAT(alone[1][0], HasSubstr("maison"));
  EXPECT_THAT(alone[2][0], HasSubstr("Casa"));

  const auto cached = Translator::Create(*scheduler_, {});
  for (Translator* translator : {translator_.get(), cached.get(), cached.get()}) {
    std::vector<std::future<absl::StatusOr<Response>>> clients(16);
    for (size_t client = 0; client < clients.size(); ++client) {
      clients[client] = std::async(std::launch::async, [&, client] {
        return translator->Translate(Ask(texts, languages[client % 3]));
      });
    }
    for (size_t client = 0; client < clients.size(); ++client) {
      const Response response = clients[client].get().value();
      for (size_t i = 0; i < texts.size(); ++i)
        EXPECT_EQ(response.translations[i].text, alone[client % 3][i]);
    }
  }
  Request greedy = Ask({texts[2]});
  greedy.decoding.beam_size = 1;
  EXPECT_EQ(cached->Translate(greedy).value().translations[0].text, First(greedy).text);
}

TEST_F(RealTextTest, TheLargestRequestEqualsItsTextsOneByOne) {
  const std::vector<std::string> texts = {"Yes.", "Thank you.", "It is red.", "Open the door."};
  Request request = Ask({});
  request.decoding.beam_size = 1;
  std::vector<std::string> alone;
  for (const std::string& text : texts) {
    request.texts = {text};
    alone.push_back(First(request).text);
  }
  request.texts.clear();
  for (int i = 0; i < TranslatorOptions().queue_limit[0]; ++i)
    request.texts.push_back(texts[i % texts.size()]);
  const Response response = translator_->Translate(request).value();
  for (size_t i = 0; i < request.texts.size(); ++i)
    ASSERT_EQ(response.translations[i].text, alone[i % texts.size()]) << i;
}

TEST_F(RealTextTest, StreamedPiecesJoinToTheUnaryReply) {
  const std::string text = " The door is green. Größe 5 🎂!\n\nClose the kitchen window. ";
  std::string joined;
  const auto done = std::make_shared<std::promise<void>>();
  const auto call = translator_->Submit(
      Ask({text}), [done](const auto&) { done->set_value(); },
      [&](const Piece& piece) {
        EXPECT_EQ(text::FindInvalidUtf8(piece.translation.text), std::string::npos);
        joined += piece.translation.text;
      });
  ASSERT_TRUE(call.ok());
  done->get_future().wait();
  EXPECT_EQ(joined, T(text));
}

}  // namespace
}  // namespace tercuman
