#include "engine/checkpoint/torch_file.h"

#include <zip.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>

#include "absl/strings/str_cat.h"
#include "engine/base/quoted.h"
#include "engine/base/status_macros.h"
#include "engine/checkpoint/pickle.h"

namespace tercuman {
namespace {

using Value = Pickle::Value;
using Kind = Value::Kind;
using Type = StoredTensor::Type;

// The bytes of a zip's entries, or of the older layout's storages.
using Records = std::map<std::string, std::string_view, std::less<>>;

constexpr size_t kLongestName = 1024;
constexpr size_t kMostTensors = 1 << 16;

struct StorageType {
  std::string_view name;
  size_t value_bytes;
  Type type = Type::kOther;
};

constexpr StorageType kStorageTypes[] = {{"FloatStorage", 4, Type::kFloat32},
                                         {"HalfStorage", 2, Type::kFloat16},
                                         {"BFloat16Storage", 2, Type::kBfloat16},
                                         {"DoubleStorage", 8},
                                         {"LongStorage", 8},
                                         {"IntStorage", 4},
                                         {"ShortStorage", 2},
                                         {"CharStorage", 1},
                                         {"ByteStorage", 1},
                                         {"BoolStorage", 1}};

const StorageType* FindStorageType(std::string_view name) {
  const StorageType* found = std::ranges::find(kStorageTypes, name, &StorageType::name);
  return found == std::end(kStorageTypes) ? nullptr : found;
}

bool IsAllowed(std::string_view module, std::string_view name) {
  if (module == "torch") return FindStorageType(name) != nullptr;
  return module == "torch._utils" && (name == "_rebuild_tensor_v2" || name == "_rebuild_parameter");
}

absl::Status Invalid(const auto&... cause) {
  return absl::InvalidArgumentError(absl::StrCat(cause...));
}

absl::Status CutShort() { return Invalid("the file is cut short or damaged. Download it again"); }

// A tensor as the pickle has it: a view of a storage, whose bytes are elsewhere in the file.
struct View {
  std::string_view name;
  const StorageType* type = nullptr;
  std::string_view storage;
  int64_t offset = 0;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

// An empty value if there is no such item.
const Value& Item(const Value& value, size_t i) {
  static const Value kAbsent;
  return i < value.items.size() ? *value.items[i] : kAbsent;
}

bool IsSize(const Value& value) { return value.kind == Kind::kInteger && value.integer >= 0; }

bool ReadSizes(const Value& tuple, std::vector<int64_t>& sizes) {
  if (tuple.kind != Kind::kSequence || tuple.items.size() > kMostDimensions) return false;
  for (const Value* item : tuple.items) sizes.push_back(item->integer);
  return std::ranges::all_of(tuple.items, [](const Value* item) { return IsSize(*item); });
}

// _rebuild_tensor_v2(("storage", type, key, device, size), offset, shape, strides, ...), perhaps
// as the first argument of _rebuild_parameter.
std::optional<View> ReadView(std::string_view name, const Value& value) {
  const Value& call = value.text == "_rebuild_parameter" ? Item(Item(value, 0), 0) : value;
  const Value& arguments = Item(call, 0);
  const Value& id = Item(Item(arguments, 0), 0);
  View view{name, FindStorageType(Item(id, 1).text), Item(id, 2).text, Item(arguments, 1).integer};
  const bool valid = call.text == "_rebuild_tensor_v2" && view.type != nullptr &&
                     std::max(name.size(), view.storage.size()) <= kLongestName &&
                     Item(id, 5).items.empty() &&  // Storages were once views of others.
                     IsSize(Item(arguments, 1)) && ReadSizes(Item(arguments, 2), view.shape) &&
                     ReadSizes(Item(arguments, 3), view.strides) &&
                     view.shape.size() == view.strides.size();
  return valid ? std::optional(view) : std::nullopt;
}

absl::StatusOr<std::vector<View>> ReadViews(std::string_view& bytes) {
  Pickle pickle;
  TERCUMAN_ASSIGN_OR_RETURN(const Value* state, pickle.Read(bytes, IsAllowed));
  if (state->kind != Kind::kDictionary || state->items.size() > 2 * kMostTensors) {
    return Invalid("it does not hold a model's state dict");
  }
  std::vector<View> views;
  for (size_t i = 0; i < state->items.size(); i += 2) {
    const std::string_view name = Item(*state, i).text;
    std::optional<View> view = ReadView(name, Item(*state, i + 1));
    if (!view) return Invalid(Quoted(name), " is not a tensor. The file must hold a state dict");
    views.push_back(*std::move(view));
  }
  return views;
}

// Whether the values lie side by side, with the last dimension, or else the first, running fastest.
bool IsDense(const View& view, bool row_major) {
  uint64_t expected = 1;
  for (size_t step = 0; step < view.shape.size(); ++step) {
    const size_t i = row_major ? view.shape.size() - 1 - step : step;
    if (view.shape[i] > 1 && view.strides[i] != expected) return false;
    expected *= view.shape[i];
  }
  return true;
}

absl::StatusOr<StoredTensors> Locate(const std::vector<View>& views, const Records& storages,
                                     std::string_view prefix, const std::string& path) {
  StoredTensors tensors;
  for (const View& view : views) {
    const auto storage = storages.find(absl::StrCat(prefix, view.storage));
    const size_t value_bytes = view.type->value_bytes;
    size_t size = value_bytes;
    bool overflow = false;
    for (const int64_t each : view.shape) overflow |= __builtin_mul_overflow(size, each, &size);
    StoredTensor tensor{.label = absl::StrCat(path, ": ", Quoted(view.name)),
                        .type = view.type->type,
                        .shape = view.shape,
                        .transposed = !IsDense(view, /*row_major=*/true)};
    if (tensor.transposed && !(view.shape.size() == 2 && IsDense(view, /*row_major=*/false))) {
      return Invalid(Quoted(view.name), " is not contiguous. Save the model as safetensors");
    }
    if (overflow || storage == storages.end() ||
        view.offset > storage->second.size() / value_bytes ||
        size > storage->second.size() - view.offset * value_bytes) {
      return Invalid(Quoted(view.name), " lies outside the bytes that the file has for it");
    }
    tensor.bytes = storage->second.substr(view.offset * value_bytes, size);
    tensors.insert_or_assign(std::string(view.name), std::move(tensor));
  }
  return tensors;
}

// By their names below the archive's one top folder. PyTorch compresses nothing.
absl::StatusOr<Records> ListZip(std::string_view bytes) {
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> source(
      zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), zip_source_free);
  const std::unique_ptr<zip_t, decltype(&zip_discard)> zip(
      zip_open_from_source(source.get(), ZIP_RDONLY, nullptr), zip_discard);
  if (zip == nullptr) return CutShort();
  zip_source_keep(source.get());  // The archive has taken our reference.

  Records records;
  for (zip_int64_t i = 0; i < zip_get_num_entries(zip.get(), 0); ++i) {
    zip_stat_t entry;
    if (zip_stat_index(zip.get(), i, 0, &entry) != 0 || entry.name == nullptr) return CutShort();
    if (entry.comp_method != ZIP_CM_STORE) {
      return Invalid("it is a compressed archive, not a file as torch.save writes it");
    }
    const std::string_view name = entry.name;
    std::string_view& record = records[std::string(name.substr(name.find('/') + 1))];
    if (entry.size == 0) continue;

    // libzip does not tell where an entry's bytes are, but reading one byte takes its source there.
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(zip.get(), i, 0),
                                                                  zip_fclose);
    char first = 0;
    if (file == nullptr || zip_fread(file.get(), &first, 1) != 1) return CutShort();
    const size_t start = zip_source_tell(source.get()) - 1;
    if (start >= bytes.size() || bytes[start] != first || entry.size > bytes.size() - start) {
      return CutShort();
    }
    record = bytes.substr(start, entry.size);
  }
  return records;
}

absl::StatusOr<StoredTensors> ParseZip(std::string_view bytes, const std::string& path) {
  TERCUMAN_ASSIGN_OR_RETURN(Records records, ListZip(bytes));
  if (!records.contains("data.pkl")) return Invalid("it is not a PyTorch file: it has no data.pkl");
  if (records["byteorder"] == "big") return Invalid("its values are big-endian");
  TERCUMAN_ASSIGN_OR_RETURN(const std::vector<View> views, ReadViews(records["data.pkl"]));
  return Locate(views, records, "data/", path);
}

// Five pickles: a magic number, a version, facts about the machine, the state dict, and the keys
// of the storages. Then each storage, as a count in 8 bytes and that many values.
absl::StatusOr<StoredTensors> ParseLegacy(std::string_view bytes, const std::string& path) {
  Pickle pickle;
  for (int i = 0; i < 3; ++i) TERCUMAN_RETURN_IF_ERROR(pickle.Read(bytes, IsAllowed).status());
  TERCUMAN_ASSIGN_OR_RETURN(const std::vector<View> views, ReadViews(bytes));
  TERCUMAN_ASSIGN_OR_RETURN(const Value* keys, pickle.Read(bytes, IsAllowed));

  std::map<std::string_view, size_t> value_bytes;
  for (const View& view : views) value_bytes[view.storage] = view.type->value_bytes;
  Records storages;
  for (const Value* key : keys->items) {
    const auto each = value_bytes.find(key->text);
    uint64_t count = 0;
    if (each == value_bytes.end() || bytes.size() < sizeof count) return CutShort();
    std::memcpy(&count, bytes.data(), sizeof count);
    bytes.remove_prefix(sizeof count);
    if (count > bytes.size() / each->second) return CutShort();
    storages[std::string(key->text)] = bytes.substr(0, count * each->second);
    bytes.remove_prefix(count * each->second);
  }
  return Locate(views, storages, "", path);
}

}  // namespace

absl::StatusOr<StoredTensors> ParseTorchFile(std::string_view bytes, const std::string& path) {
  absl::StatusOr<StoredTensors> tensors = Invalid("it is not a PyTorch file");
  if (bytes.starts_with("PK")) tensors = ParseZip(bytes, path);
  if (bytes.starts_with('\x80')) tensors = ParseLegacy(bytes, path);
  if (!tensors.ok()) return Invalid(path, ": ", tensors.status().message(), ".");
  return tensors;
}

}  // namespace tercuman
