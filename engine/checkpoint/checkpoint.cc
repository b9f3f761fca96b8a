#include "engine/checkpoint/checkpoint.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "engine/base/quoted.h"
#include "engine/base/status_macros.h"
#include "engine/checkpoint/family.h"
#include "engine/checkpoint/weight_files.h"

namespace tercuman {
namespace {

struct Family {
  std::string_view name;  // "model_type" in config.json.
  absl::StatusOr<Description> (*describe)(const Json& config, ModelFolder& folder);
};

constexpr std::array kFamilies = {Family{"bart", DescribeBart}, Family{"m2m_100", DescribeM2m100},
                                  Family{"marian", DescribeMarian}, Family{"mbart", DescribeMbart},
                                  Family{"t5", DescribeT5}};

absl::StatusOr<Family> FindFamily(const Json& config) {
  const std::string_view name = config["model_type"].String();
  const auto family = std::ranges::find(kFamilies, name, &Family::name);
  if (family != kFamilies.end()) return *family;
  const auto add_name = [](std::string* out, const Family& each) { out->append(each.name); };
  config["model_type"].Reject(absl::StrCat(
      "is ", Quoted(name),
      ", an unsupported architecture. Supported: ", absl::StrJoin(kFamilies, ", ", add_name)));
  return config.status();
}

class FolderCheckpoint final : public Checkpoint {
 public:
  FolderCheckpoint(std::string_view family, Description description, StoredTensors stored,
                   const ModelFolder& folder)
      : family_(family),
        description_(std::move(description)),
        stored_(std::move(stored)),
        fingerprint_(folder.Fingerprint()),
        license_(folder.ReadLicense()) {}

  // Refuses a checkpoint that lacks a tensor, so that a lost bias is not taken for an absent one,
  // or whose embeddings contradict the sizes that others will allocate by.
  absl::Status Check(const std::filesystem::path& folder) const {
    for (const auto& [name, source] : description_.tensors) {
      if (const StoredTensor* tensor = Stored(name)) {
        TERCUMAN_RETURN_IF_ERROR(tensor->CheckSize());
      } else if (source.compute == nullptr && !source.optional) {
        return absl::InvalidArgumentError(absl::StrCat(folder.string(), ": the weights lack ",
                                                       Quoted(source.stored_names[0]),
                                                       ", which config.json implies."));
      }
    }
    const Architecture& a = architecture();
    using Shape = std::array<int64_t, 2>;
    TERCUMAN_RETURN_IF_ERROR(
        Stored("encoder.embedding")->CheckShape(Shape{a.encoder.vocabulary, a.width}));
    return Stored("decoder.embedding")->CheckShape(Shape{a.decoder.vocabulary, a.width});
  }

  const Architecture& architecture() const override { return description_.architecture; }
  std::string_view family() const override { return family_; }
  const std::vector<Direction>& directions() const override { return description_.directions; }
  std::shared_ptr<const Tokenizer> tokenizer() const override { return description_.tokenizer; }
  const std::optional<Task>& task() const override { return description_.task; }
  const std::string& license() const override { return license_; }
  std::string fingerprint() const override { return fingerprint_; }

  bool Has(std::string_view name) const override {
    return Stored(name) != nullptr || Source(name).compute != nullptr;
  }

  bool Tied(std::string_view a, std::string_view b) const override {
    return Stored(a) != nullptr && Stored(a) == Stored(b);
  }

  absl::StatusOr<std::vector<float>> Read(std::string_view name,
                                          std::span<const int64_t> shape) const override {
    if (const StoredTensor* tensor = Stored(name)) {
      const int unused = Source(name).unused_rows;
      if (unused == 0 || shape.size() != 2) return tensor->Read(shape);
      TERCUMAN_ASSIGN_OR_RETURN(auto values, tensor->Read(std::array{unused + shape[0], shape[1]}));
      values.erase(values.begin(), values.begin() + unused * shape[1]);
      return values;
    }
    if (Has(name) && shape.size() == 2) return Source(name).compute(shape[0], shape[1]);
    return absl::NotFoundError(absl::StrCat("This ", family_, " model has no tensor ", name, "."));
  }

 private:
  const TensorSource& Source(std::string_view name) const {
    const auto found = description_.tensors.find(std::string(name));
    return found == description_.tensors.end() ? no_source_ : found->second;
  }

  const StoredTensor* Stored(std::string_view name) const {
    for (const std::string& stored_name : Source(name).stored_names) {
      if (const auto found = stored_.find(stored_name); found != stored_.end()) {
        return &found->second;
      }
    }
    return nullptr;
  }

  std::string_view family_;
  Description description_;
  StoredTensors stored_;
  std::string fingerprint_;
  std::string license_;
  TensorSource no_source_;
};

}  // namespace

size_t Checkpoint::EstimateWeightBytes(Precision precision) const {
  const Architecture& a = architecture();
  const auto outputs = [&](const Architecture::Stack& stack, int attentions) {
    const double attention = 4.0 * stack.heads * stack.head_width;
    return stack.layers * (attentions * attention + (a.gated ? 3 : 2) * stack.feed_width);
  };
  // Each is a number of rows of the model's width.
  const double layers = outputs(a.encoder, 1) + outputs(a.decoder, 2);
  const double embeddings =
      a.encoder.vocabulary +
      (Tied("encoder.embedding", "decoder.embedding") ? 0 : a.decoder.vocabulary);
  const double projection = a.decoder.vocabulary;
  const double positions = Has("encoder.positions") ? 2 * a.max_positions : 0;

  // In int8, rows and groups have scales, and the projection may have a screen.
  const double bytes = precision == Precision::kFloat32
                           ? 4 * (layers + embeddings + projection)
                           : 1.03 * layers + 1.125 * embeddings + 1.3 * projection;
  return static_cast<size_t>(a.width * (bytes + 4 * positions));
}

absl::StatusOr<std::unique_ptr<const Checkpoint>> Checkpoint::Open(
    const std::filesystem::path& path) {
  ModelFolder folder(path);
  TERCUMAN_ASSIGN_OR_RETURN(const Json config, folder.ReadJson("config.json"));
  TERCUMAN_ASSIGN_OR_RETURN(const Family family, FindFamily(config));
  TERCUMAN_ASSIGN_OR_RETURN(StoredTensors stored, OpenWeights(folder));
  TERCUMAN_ASSIGN_OR_RETURN(Description description, family.describe(config, folder));
  std::ranges::stable_partition(description.directions,
                                [](const Direction& each) { return each.source_language == "en"; });
  auto checkpoint = std::make_unique<const FolderCheckpoint>(family.name, std::move(description),
                                                             std::move(stored), folder);
  TERCUMAN_RETURN_IF_ERROR(checkpoint->Check(path));
  return checkpoint;
}

}  // namespace tercuman
