#pragma once

#include <string>
#include <string_view>
#include <vector>

// What the metrics count. The rules are those of sacreBLEU's tokenizers of the same names, quirks
// included, since a score means something only beside others that were made alike.
namespace tercuman::client {

// "13a", "zh" or "char", for a target language's tag.
std::string DefaultTokenizer(std::string_view language);

// The tokens of one line of UTF-8, for BLEU.
std::vector<std::u32string> Tokenize(std::string_view line, std::string_view tokenizer);

// The code points of one line of UTF-8, without Unicode's whitespace.
std::u32string VisibleCharacters(std::string_view line);

}  // namespace tercuman::client
