#include "engine/checkpoint/pickle.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/quoted.h"

namespace tercuman {
namespace {

using Value = Pickle::Value;
using enum Value::Kind;

// A tensor takes about 40, and the largest models have a few thousand tensors.
constexpr int kMostOperations = 1'000'000;

// The binary operations of protocols 2 to 4 that data needs, by their names in pickletools.
enum Operation : uint8_t {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNone = 'N',
  kBinPersId = 'Q',
  kReduce = 'R',
  kShortBinString = 'U',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kBuild = 'b',
  kNamedGlobal = 'c',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8A,
  kShortBinUnicode = 0x8C,
  kStackGlobal = 0x93,
  kMemoize = 0x94,
  kFrame = 0x95,
};

// Keeps the first error, and gives harmless values after it.
class Machine {
 public:
  Machine(std::string_view& bytes, Pickle::IsAllowed is_allowed, std::deque<Value>& values)
      : bytes_(bytes), is_allowed_(is_allowed), values_(values) {}

  absl::StatusOr<const Value*> Run() {
    for (int count = 0; error_.empty(); ++count) {
      if (count == kMostOperations) Fail("its pickle is too long to be a list of weights");
      const auto operation = static_cast<uint8_t>(Unsigned(1));
      if (operation != kStop) {
        Apply(operation);
      } else if (const Value* result = Top(); error_.empty()) {
        return result;
      }
    }
    return absl::InvalidArgumentError(error_);
  }

 private:
  void Apply(uint8_t operation) {
    switch (operation) {
      case kProto:
        Take(1);
        return;
      case kFrame:
        Take(8);
        return;
      case kMark:
        return marks_.push_back(stack_.size());

      case kBinFloat:
        Take(8);
        [[fallthrough]];
      case kNone:
      case kNewTrue:
      case kNewFalse:
        return Push({});
      case kBinInt1:
        return Push({kInteger, Unsigned(1)});
      case kBinInt2:
        return Push({kInteger, Unsigned(2)});
      case kBinInt:
        return PushSigned(Take(4));
      case kLong1:
        return PushSigned(Take(Unsigned(1)));
      case kShortBinString:
      case kShortBinUnicode:
        return Push({.kind = kString, .text = Take(Unsigned(1))});
      case kBinUnicode:
        return Push({.kind = kString, .text = Take(Unsigned(4))});

      case kEmptyTuple:
      case kEmptyList:
        return Push({kSequence});
      case kEmptyDict:
        return Push({kDictionary});
      case kTuple1:
      case kTuple2:
      case kTuple3:
        return Push({.kind = kSequence, .items = Pop(operation - kTuple1 + 1)});
      case kTuple:
        return Push({.kind = kSequence, .items = PopToMark()});
      case kAppend:
        return Extend(kSequence, Pop(1));
      case kAppends:
        return Extend(kSequence, PopToMark());
      case kSetItem:
        return Extend(kDictionary, Pop(2));
      case kSetItems:
        return Extend(kDictionary, PopToMark());

      case kBinPut:
        return Remember(Unsigned(1));
      case kLongBinPut:
        return Remember(Unsigned(4));
      case kMemoize:
        return Remember(static_cast<int64_t>(memo_.size()));
      case kBinGet:
        return Recall(Unsigned(1));
      case kLongBinGet:
        return Recall(Unsigned(4));

      case kNamedGlobal: {
        const std::string_view module = Line();
        return PushGlobal(module, Line());
      }
      case kStackGlobal: {
        const std::vector<const Value*> names = Pop(2);
        return PushGlobal(names[0]->text, names[1]->text);
      }
      case kReduce:
        return PushCall(Pop(2));
      case kBinPersId:
        return Push({.kind = kReference, .items = Pop(1)});
      case kBuild:
        Pop(1);
        return;  // An object's attributes, such as a state dict's _metadata.
      default:
        return Fail(absl::StrCat("its pickle has the operation 0x", absl::Hex(operation),
                                 ", which weights do not need"));
    }
  }

  void Fail(std::string cause = "its pickle is damaged") {
    if (error_.empty()) error_ = std::move(cause);
  }

  std::string_view Take(size_t size) {
    if (size > bytes_.size()) Fail("the file is cut short. Download it again");
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(taken.size());
    return taken;
  }

  int64_t Unsigned(size_t size) {
    uint32_t number = 0;
    std::ranges::copy(Take(size), reinterpret_cast<char*>(&number));
    return number;
  }

  std::string_view Line() {
    const std::string_view line = Take(bytes_.find('\n'));
    Take(1);
    return line;
  }

  void Push(Value value) { stack_.push_back(&values_.emplace_back(std::move(value))); }

  void PushSigned(std::string_view digits) {
    if (digits.size() > sizeof(int64_t)) return Push({});
    int64_t number = !digits.empty() && (digits.back() & 0x80) != 0 ? -1 : 0;
    std::ranges::copy(digits, reinterpret_cast<char*>(&number));
    Push({kInteger, number});
  }

  void PushGlobal(std::string_view module, std::string_view name) {
    if (!(module == "collections" && name == "OrderedDict") && !is_allowed_(module, name)) {
      Fail(absl::StrCat("its pickle names ", Quoted(absl::StrCat(module, ".", name)),
                        ", which is not allowed. Only plain weights are read, and no code is run"));
    }
    Push({.kind = kGlobal, .text = name});
  }

  void PushCall(const std::vector<const Value*>& call) {
    if (call[0]->kind != kGlobal || call[1]->kind != kSequence) Fail();
    if (call[0]->text == "OrderedDict") return Push({kDictionary});
    Push({.kind = kCall, .text = call[0]->text, .items = {call[1]}});
  }

  // Makes sure that the stack has `count` values.
  void Require(size_t count) {
    if (stack_.size() < count) Fail();
    while (stack_.size() < count) Push({});
  }

  Value* Top() {
    Require(1);
    return stack_.back();
  }

  std::vector<const Value*> Pop(size_t count) {
    Require(count);
    std::vector<const Value*> popped(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }

  std::vector<const Value*> PopToMark() {
    if (marks_.empty() || marks_.back() > stack_.size()) {
      Fail();
      return {};
    }
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return Pop(count);
  }

  void Extend(Value::Kind kind, const std::vector<const Value*>& items) {
    Value& container = *Top();
    if (container.kind != kind || (kind == kDictionary && items.size() % 2 != 0)) return Fail();
    container.items.insert(container.items.end(), items.begin(), items.end());
  }

  void Remember(int64_t key) { memo_[key] = Top(); }

  void Recall(int64_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) return Fail();
    stack_.push_back(found->second);
  }

  std::string_view& bytes_;
  Pickle::IsAllowed is_allowed_;
  std::deque<Value>& values_;
  std::vector<Value*> stack_;
  std::vector<size_t> marks_;
  std::map<int64_t, Value*> memo_;
  std::string error_;
};

}  // namespace

absl::StatusOr<const Value*> Pickle::Read(std::string_view& bytes, IsAllowed is_allowed) {
  return Machine(bytes, is_allowed, values_).Run();
}

}  // namespace tercuman
