#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/files/codes.h"
#include "client/files/input.h"

struct XML_ParserStruct;

namespace tercuman::client::files {

// A part of an XML file that remembers how it was written.
struct XmlNode {
  enum class Kind {
    kElement,
    kEnd,  // An end tag, which only XmlReader::Next gives.
    kText,
    kEntity,  // A reference to one that the document declares.
    kOther,   // A comment, a declaration, an end of a CDATA section.
  };

  Kind kind = Kind::kOther;
  int64_t line = 0;
  std::string raw;    // Of an element, its start tag.
  std::string value;  // The text, or the element's name with any prefix.
  std::vector<std::pair<std::string, std::string>> attributes;
  std::vector<XmlNode> children;
  std::string end_tag;  // Empty for "<a/>".

  static XmlNode Element(std::string_view name);
  static XmlNode Raw(std::string_view xml) { return {.raw = std::string(xml)}; }

  // Of an element or an end tag, without any prefix. Otherwise empty.
  std::string_view name() const;
  bool is_blank() const;

  // Empty if there is none.
  std::string_view Attribute(std::string_view key) const;
  void SetAttribute(std::string_view key, std::string_view text);

  // Adds those of `other`'s namespace prefixes that this lacks.
  void DeclarePrefixesOf(const XmlNode& other);

  // The first child of that name, or null.
  XmlNode* Child(std::string_view wanted);
  const XmlNode* Child(std::string_view wanted) const;

  // Makes "<a></a>" of "<a/>".
  void Open();
  void SetContent(std::string_view xml);

  // All the text inside it.
  std::string Text() const;
  bool HasContent() const;

  std::string WriteContent() const;
  std::string Write() const { return raw + WriteContent() + end_tag; }
};

std::string EscapeXml(std::string_view text);

// Reads well-formed XML with Expat, which is given no way to reach another file. The `raw` of the
// nodes, joined, is the file, with a declaration that says UTF-8.
class XmlReader {
 public:
  explicit XmlReader(Input& input);
  XmlReader(const XmlReader&) = delete;
  XmlReader& operator=(const XmlReader&) = delete;
  ~XmlReader();

  // An element comes without its children, which follow it up to a kEnd. Nothing at the end.
  absl::StatusOr<std::optional<XmlNode>> Next();

  // Reads the rest of the element that Next has just given.
  absl::Status ReadChildren(XmlNode& element, int depth = 0);

 private:
  absl::Status Feed();
  void Add(XmlNode node);
  void AddGap(size_t end);
  int64_t Line() const;

  Input& input_;
  XML_ParserStruct* const parser_;
  std::deque<XmlNode> nodes_;
  std::string text_;  // What has been fed to the parser, from byte `text_begin_` on.
  size_t text_begin_ = 0;
  size_t taken_ = 0;  // The bytes that are in nodes.
  int64_t skipped_lines_ = 0;
  bool started_ = false;
  bool ended_ = false;
};

// What an element holds, as one message in which tickets stand for the tags.
class XmlContent {
 public:
  // Says what a child element is. A kOpen with no name stands for both its tags, with text between
  // them, and so does a kBoundary; any other kind stands for the whole element.
  using Classifier = std::function<Token(const XmlNode&)>;

  XmlContent(const XmlNode& element, const Classifier& classify);

  const std::string& message() const { return message_; }
  Shelf& shelf() { return shelf_; }

  // The XML for a translation of the message.
  std::string Write(Desk& desk, std::string_view translation) const;

 private:
  void Add(const XmlNode& element, const Classifier& classify);

  const XmlNode& element_;
  Shelf shelf_{'x'};
  std::string message_;
  bool is_cdata_ = false;  // All of it is one CDATA section.
};

}  // namespace tercuman::client::files
