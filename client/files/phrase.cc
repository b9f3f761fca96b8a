#include "client/files/phrase.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "engine/text/entities.h"
#include "engine/text/unicode.h"
#include "re2/re2.h"

namespace tercuman::client::files {
namespace {

using enum Token::Kind;

// A phrase as HTML, in which each code carries its index.
class Wire {
 public:
  explicit Wire(const Phrase& source) : source_(source), written_(source.size()) {
    std::vector<size_t> open;
    for (size_t i = 0; i < source.size(); ++i) {
      const Token& token = source[i];
      if (token.kind == kText) {
        WriteText(token.text);
        continue;
      }
      if (token.kind == kOpen) open.push_back(i);
      if (token.kind == kClose) {
        closes_[open.back()] = i;
        absl::StrAppend(&html_, "</g", open.back(), ">");
        open.pop_back();
      } else {
        html_ += Spell(token, i);
      }
    }
  }

  const std::string& html() const { return html_; }

  std::optional<Phrase> Read(std::string_view html) {
    static const RE2 code(R"((?s)(.*?)(?:<(/?)(?:g|[bhw]+r id=)(\d+)>|\{x?:(?:n:)?@(\d+)\}))");
    std::string_view before, slash, tag, placeholder;
    while (RE2::Consume(&html, code, &before, &slash, &tag, &placeholder)) {
      ReadText(before);
      size_t index = 0;
      if (!absl::SimpleAtoi(tag.empty() ? placeholder : tag, &index) ||
          !ReadCode(index, !slash.empty())) {
        return std::nullopt;
      }
    }
    ReadText(html);
    for (size_t i = 0; i < source_.size(); ++i) {
      if (source_[i].kind != kText && !written_[i]) return std::nullopt;
    }
    return std::move(result_);
  }

 private:
  // The server takes "{:...}" as filled in by position, and "n" as the name of a count.
  static std::string Spell(const Token& token, size_t index) {
    if (token.kind == kPlaceholder) {
      return absl::StrCat(token.ordered ? "{:" : "{x:", token.counts ? "n:@" : "@", index, "}");
    }
    const char* tag = token.kind == kOpen        ? "<g"
                      : token.kind == kPoint     ? "<wbr id="
                      : token.kind == kLineBreak ? "<br id="
                                                 : "<hr id=";
    return absl::StrCat(tag, index, ">");
  }

  // An entity in the text goes as it is, so the server decodes it and writes it so again.
  void WriteText(std::string_view text) {
    for (size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      const size_t entity = c == '&' ? text::ReadEntity(text.substr(at)).size : 0;
      if (entity > 0) entities_.insert(text.substr(at, entity));
      html_ += c == '<' ? "&lt;" : c == '&' && entity == 0 ? "&amp;" : text.substr(at, 1);
    }
  }

  void ReadText(std::string_view html) {
    for (size_t at = html.find('&'); at != html.npos; at = html.find('&')) {
      const text::Entity entity = text::ReadEntity(html.substr(at));
      const std::string_view spelling = html.substr(at, std::max<size_t>(entity.size, 1));
      AppendText(result_, html.substr(0, at));
      const bool stays = entity.character == 0 || entities_.contains(spelling);
      AppendText(result_, stays ? std::string(spelling) : text::ToUtf8(entity.character));
      html.remove_prefix(at + spelling.size());
    }
    AppendText(result_, html);
  }

  bool ReadCode(size_t index, bool closes) {
    if (closes) {
      if (open_.empty() || open_.back() != index) return false;
      open_.pop_back();
      index = closes_[index];
    } else if (index >= source_.size() || source_[index].kind == kText ||
               source_[index].kind == kClose) {
      return false;
    }
    const Token& token = source_[index];
    if (written_[index] || (token.ordered && index < last_ordered_)) return false;
    written_[index] = true;
    if (token.ordered) last_ordered_ = index;
    if (token.kind == kOpen) open_.push_back(index);
    result_.push_back(token);
    return true;
  }

  const Phrase& source_;
  std::string html_;
  std::map<size_t, size_t> closes_;  // By their opens.
  std::set<std::string_view> entities_;

  Phrase result_;
  std::vector<bool> written_;
  std::vector<size_t> open_;
  size_t last_ordered_ = 0;
};

}  // namespace

void AppendText(Phrase& phrase, std::string_view text) {
  if (text.empty()) return;
  if (phrase.empty() || phrase.back().kind != kText) phrase.emplace_back();
  phrase.back().text += text;
}

void Balance(Phrase& phrase) {
  std::vector<Token*> open;
  std::map<std::string_view, int> open_by_name;
  const auto pop = [&] {
    Token* top = open.back();
    open.pop_back();
    --open_by_name[top->name];
    return top;
  };
  for (Token& token : phrase) {
    if (token.kind == kOpen) {
      open.push_back(&token);
      ++open_by_name[token.name];
    } else if (token.kind == kClose && open_by_name[token.name] == 0) {
      token.kind = kPoint;
    } else if (token.kind == kClose) {
      for (Token* top = pop(); top->name != token.name; top = pop()) top->kind = kPoint;
    }
  }
  for (Token* token : open) token->kind = kPoint;
}

std::string Join(const Phrase& phrase) {
  std::string text;
  for (const Token& token : phrase) text += token.text;
  return text;
}

PhraseAnswer AskPhrase(Desk& desk, const Phrase& source) {
  const auto has_words = [](const Token& token) {
    return token.kind == kText && text::HasLetter(token.text);
  };
  if (std::ranges::none_of(source, has_words)) return {{}, source};
  Wire wire(source);
  PhraseAnswer answer = {desk.Ask(wire.html()), source};
  if (answer.text == wire.html()) return answer;
  if (std::optional<Phrase> phrase = wire.Read(answer.text)) {
    answer.phrase = *std::move(phrase);
  } else {
    answer.warnings = {"untranslated"};
  }
  return answer;
}

}  // namespace tercuman::client::files
