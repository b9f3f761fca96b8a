// The engine as a library, for features.py:
//   library_probe MODEL_FOLDER PREPARED_FOLDER THREADS
//
// Each record on standard input ends with a NUL, and its lines are translated to German in one
// request. A record of their translations answers it.

#include <iostream>
#include <string>

#include "absl/strings/str_split.h"
#include "engine/batching/scheduler.h"
#include "engine/loaded_model.h"
#include "engine/translator.h"

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const auto model = tercuman::LoadModel(argv[1], {.prepared_folder = argv[2]});
  if (!model.ok()) {
    std::cerr << model.status() << '\n';
    return 1;
  }
  const auto& directions = (*model)->directions;
  const size_t german = std::ranges::find(directions, "de", &tercuman::Direction::target_language) -
                        directions.begin();
  const auto workers = tercuman::Scheduler::Start({.threads = std::stoi(argv[3])});
  const auto translator = tercuman::Translator::Create(*workers, {.cache_bytes = 0});

  for (std::string record; std::getline(std::cin, record, '\0');) {
    tercuman::Request request = {
        .model = *model, .direction = german, .texts = absl::StrSplit(record, '\n')};
    if (request.texts.size() > 1) request.priority = tercuman::Priority::kBulk;
    const auto response = translator->Translate(std::move(request));
    for (const auto& translation : response.value().translations) {
      std::cout << translation.text << '\n';
    }
    std::cout << '\0' << std::flush;
  }
}
