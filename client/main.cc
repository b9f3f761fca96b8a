// The command line of `tercuman`.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/commands.h"
#include "client/files/format.h"
#include "client/io/terminal.h"
#include "client/io/text_decoder.h"

namespace tercuman::client {
namespace {

constexpr double kDay = 86'400;

CLI::Validator Utf8() {
  return {[](const std::string& text) { return IsUtf8(text) ? "" : "This is not UTF-8."; }, ""};
}

// CLI::Range lets "nan" through.
CLI::Validator Within(double low, double high) {
  return {[=](const std::string& text) {
            double value = 0;
            if (absl::SimpleAtod(text, &value) && value >= low && value <= high)
              return std::string();
            return absl::StrCat("Give a number from ", low, " to ", high, ", not ", text, ".");
          },
          ""};
}

// An option whose default is worth showing in the help.
template <typename T>
CLI::Option* AddNumber(CLI::App& app, const std::string& name, T& value, double low, double high,
                       const std::string& help) {
  return app.add_option(name, value, help)->check(Within(low, high))->capture_default_str();
}

void AddCommonFlags(CLI::App& verb, Command& command) {
  verb.add_flag("--json", command.json, "Write JSON to standard output");

  ConnectionOptions& options = command.connection;
  verb.option_defaults()->group("Connection");
  verb.add_option("--server", options.server, "HOST:PORT. Calls rotate over the host's addresses")
      ->envname("TERCUMAN_SERVER")
      ->capture_default_str();
  AddNumber(verb, "--timeout", options.timeout_seconds, 0.001, kDay,
            "Seconds that a call may take");
  verb.add_option("--api-key-file", options.api_key_file,
                  "A file with the API key. Without it, the key is $TERCUMAN_API_KEY")
      ->envname("TERCUMAN_CLIENT_API_KEY_FILE");
  verb.add_flag("--tls", options.tls, "Use TLS. The flags below imply it")
      ->envname("TERCUMAN_CLIENT_TLS");
  verb.add_option("--tls-ca", options.tls_ca, "Trust this PEM file's authorities, not the system's")
      ->envname("TERCUMAN_CLIENT_TLS_CA");
  CLI::Option* certificate =
      verb.add_option("--tls-cert", options.tls_certificate, "Our certificate, for mutual TLS")
          ->envname("TERCUMAN_CLIENT_TLS_CERT");
  certificate->needs(verb.add_option("--tls-key", options.tls_key, "Its private key")
                         ->envname("TERCUMAN_CLIENT_TLS_KEY")
                         ->needs(certificate));
  verb.add_option("--tls-server-name", options.tls_server_name,
                  "The name on the server's certificate, if it is not that in --server")
      ->envname("TERCUMAN_CLIENT_TLS_SERVER_NAME");
  verb.option_defaults()->group("Input and output");
}

void AddRouteFlags(CLI::App& verb, RequestOptions& options) {
  verb.option_defaults()->group("Translation");
  verb.add_option("--from", options.from, "The source language, such as en. By default, detected")
      ->check(Utf8());
  verb.add_option("--to", options.to, "The target language, such as de")->check(Utf8());
  verb.add_option("--model", options.model,
                  "A name from `tercuman models`. With no languages, its text-to-text task")
      ->check(Utf8());
  verb.parse_complete_callback([&options] {
    if (options.to.empty() && (options.model.empty() || !options.from.empty())) {
      throw CLI::RequiredError("--to");
    }
  });
}

void AddRequestFlags(CLI::App& verb, RequestOptions& options,
                     const std::vector<std::string>& formats = {"plain", "html", "xml",
                                                                "markdown"}) {
  AddRouteFlags(verb, options);
  verb.add_option("--format", options.format, "Of the texts")
      ->transform(CLI::IsMember(formats, CLI::ignore_case));
  verb.add_option_function<std::string>(
          "--do-not-translate",
          [&options](const std::string& term) { options.do_not_translate.push_back(term); },
          "A term to copy as it is. Repeat the flag for more")
      ->trigger_on_parse()
      ->check(Utf8());
  verb.add_option("--beam-size", options.beam_size, "1 is greedy and fastest. The default is 4");
  verb.add_option("--max-tokens", options.max_tokens, "Cut each sentence at this many tokens");
  verb.add_option("--min-tokens", options.min_tokens, "Give each sentence at least this many");
  verb.add_option("--length-penalty", options.length_penalty,
                  "Larger favours longer translations. The default is 1");
  verb.add_option("--repetition-penalty", options.repetition_penalty,
                  "Above 1, discourages a token from coming again");
  verb.add_option("--no-repeat-ngram", options.no_repeat_ngram,
                  "Let no run of this many tokens come twice");
  verb.add_flag("--exact", options.exact, "Search without pruning, more slowly");
}

void AddEncodingFlag(CLI::App& verb, std::string& encoding) {
  verb.add_option("--encoding", encoding, "Of input that has no byte order mark")
      ->capture_default_str();
}

// The arguments that no flag took. As a positional option, CLI11 would split "[a, b]" into two
// texts and take "{}" for none.
std::vector<std::string> TakeTexts(const CLI::App& verb) {
  std::vector<std::string> texts;
  bool flags_ended = false;
  for (const std::string& argument : verb.remaining()) {
    if (argument == "--" && !std::exchange(flags_ended, true)) continue;
    if (!flags_ended && argument.starts_with("-") && !absl::StrContains(argument, ' ')) {
      throw CLI::ValidationError(absl::StrCat("There is no flag ",
                                              argument.substr(0, argument.find('=')),
                                              ". If it is a text, put -- before it."));
    }
    if (!IsUtf8(argument)) {
      throw CLI::ValidationError(absl::StrCat("Text ", texts.size() + 1, " is not UTF-8."));
    }
    texts.push_back(argument);
  }
  if (!texts.empty() && verb.count("--input") + verb.count("--encoding") > 0) {
    throw CLI::ValidationError("--input and --encoding do not go with texts as arguments.");
  }
  return texts;
}

void AddFlags(CLI::App& verb, TranslateCommand& command) {
  verb.usage("tercuman translate [--from LANGUAGE] --to LANGUAGE [OPTIONS] [--] [TEXT...]");
  verb.allow_extras()->callback([&] {
    command.texts = TakeTexts(verb);
    if (!command.request.prefix.empty() && command.texts.size() != 1) {
      throw CLI::ValidationError("--prefix goes with one text, as an argument.");
    }
  });
  AddCommonFlags(verb, command);
  CLI::Option* input =
      verb.add_option("--input", command.input, "A file or a folder, in place of standard input");
  AddEncodingFlag(verb, command.encoding);
  CLI::Option* output = verb.add_option("--output", command.output,
                                        "A file or a folder. A file changes only if all goes well");
  verb.add_flag("--in-place", command.in_place, "Replace the input file")
      ->needs(input)
      ->excludes(output);
  verb.add_flag("--overwrite", command.overwrite, "Translate anew what the output already has")
      ->needs(output);
  verb.add_flag("--strict", command.strict, "Make a warning a failure");
  verb.add_flag("--line-by-line", command.line_by_line,
                "Translate each line of plain text alone, even if it looks hard-wrapped");
  verb.add_flag("--stream", command.batches.stream, "Write each sentence as soon as it is ready");

  AddRequestFlags(verb, command.request, files::FormatNames());
  verb.get_option("--format")->description("Of the texts. By default, by the file's name");
  CLI::Option* glossary = verb.add_option("--glossary", command.glossary,
                                          "A TSV or CSV file of terms and their translations");
  verb.add_option("--glossary-encoding", command.glossary_encoding, "As --encoding")
      ->needs(glossary);
  verb.add_flag("--alignments", command.request.alignments, "Add word alignments to the JSON")
      ->needs("--json");
  verb.add_option("--alternatives", command.request.alternatives,
                  "Add up to this many other translations to the JSON")
      ->needs("--json")
      ->excludes("--stream");
  verb.add_option("--prefix", command.request.prefix, "How the translation must begin")
      ->check(Utf8());
  verb.add_option("--review-below", command.review_below,
                  "Name the texts that score less than this")
      ->check(Within(0, 1));
  verb.add_option("--priority", command.request.priority, "By default the server goes by size")
      ->check(CLI::IsMember({"interactive", "bulk"}));
  AddNumber(verb, "--parallel", command.batches.parallel, 1, 256, "Calls in flight");
  AddNumber(verb, "--patience", command.batches.patience_seconds, 0, kDay,
            "Seconds to keep trying while the server is full or restarts");
}

void AddTrafficFlags(CLI::App& verb, Kind kind, Plan::Traffic& traffic) {
  const std::string prefix = kind == kBulk ? "--bulk-" : "--";
  const std::string name(kKindNames[kind]);
  CLI::Option* rate = verb.add_option(prefix + "rate", traffic.rates,
                                      "Send this many " + name + " calls a second. A list is steps")
                          ->delimiter(',')
                          ->check(Within(0.001, kMaxRate));
  verb.add_option(prefix + "concurrency", traffic.concurrencies,
                  "Keep this many " + name + " calls in flight. A list is steps")
      ->delimiter(',')
      ->check(Within(1, 10'000))
      ->excludes(rate);
  AddNumber(verb, prefix + "texts", traffic.texts, 1, 100'000, "Lines in each " + name + " call");
}

void AddFlags(CLI::App& verb, LoadCommand& command) {
  command.connection.retries = false;
  command.connection.timeout_seconds = 60;
  AddCommonFlags(verb, command);
  Plan& plan = command.plan;
  verb.add_option("--input", command.inputs[kInteractive], "A text file, with a text on each line")
      ->required();
  verb.add_option("--bulk-input", command.inputs[kBulk], "Another, for the bulk calls");
  AddEncodingFlag(verb, command.encoding);
  verb.add_option("--html", command.html, "Also write a page with plots to this file");
  verb.add_flag("--quiet", command.quiet, "Show no progress");
  AddRequestFlags(verb, command.request);

  verb.option_defaults()->group("Traffic");
  for (const Kind kind : kKinds) AddTrafficFlags(verb, kind, plan.traffic[kind]);
  AddNumber(verb, "--duration", plan.duration_seconds, 0.1, kDay, "Measured seconds of each step");
  AddNumber(verb, "--warmup", plan.warmup_seconds, 0, kDay, "Seconds of load before those");
  verb.add_flag("--poisson", plan.poisson, "Space the calls of a rate at random, not evenly");
  AddNumber(verb, "--cancel", plan.cancel_percent, 0, 100,
            "Percent of calls to cancel at a random moment");
  verb.add_flag("--retries", command.connection.retries,
                "Retry as `translate` does, which hides refusals");
  AddNumber(verb, "--connections", command.connections, 1, 1024, "For each kind of traffic");
  verb.add_option("--seed", plan.seed, "Of the lines' order and the random times")
      ->capture_default_str();

  verb.option_defaults()->group("Objective");
  CLI::Option* latency = verb.add_option("--objective-ms", plan.objective.latency_ms,
                                         "The latency that the percentile must stay within")
                             ->check(Within(0.001, 1000 * kDay));
  AddNumber(verb, "--percentile", plan.objective.percentile, 1, 100, "Of the objective");
  AddNumber(verb, "--max-failed", plan.objective.max_failed_percent, 0, 100,
            "Percent of each kind of call that may fail");
  CLI::Option* sweep =
      verb.add_flag("--sweep", plan.sweep, "From --rate, find the highest that meets the objective")
          ->needs(latency);
  AddNumber(verb, "--sweep-steps", plan.sweep_steps, 1, 100, "The most steps to take")
      ->needs(sweep);
}

void AddFlags(CLI::App& verb, ScoreCommand& command) {
  AddCommonFlags(verb, command);
  verb.add_option("--input", command.input, "A text file, with a sentence on each line")
      ->required();
  verb.add_option("--translations", command.translations, "Their translations, line by line")
      ->required();
  AddEncodingFlag(verb, command.encoding);
  AddRouteFlags(verb, command.request);
  verb.get_option("--from")->description("The source language, such as en");
}

// The flags of the whole command, and of its last system.
void AddFlags(CLI::App& verb, EvalCommand& command) {
  verb.usage("tercuman eval --input FILE --reference FILE [OPTIONS] [--versus OPTIONS]...");
  verb.footer(
      "--versus adds a system to compare with the first. The options after it say how it differs, "
      "as in: --versus --beam-size 1 --versus --translations theirs.txt");
  EvalCommand::System& system = command.systems.back();
  AddCommonFlags(verb, system);
  verb.add_option("--input", command.input, "A text file, with a text on each line");
  verb.add_option_function<std::string>(
          "--reference", [&](const std::string& path) { command.references.push_back(path); },
          "Their right translations, line by line. Repeat the flag for more")
      ->trigger_on_parse();
  AddEncodingFlag(verb, command.encoding);
  verb.add_option("--translations", system.translations, "Score this file, and call no server")
      ->excludes(verb.add_option("--output", system.output, "Save the server's translations"));
  AddRequestFlags(verb, system.request);
  verb.add_option("--glossary", system.glossary, "A TSV or CSV file of terms and translations");

  verb.option_defaults()->group("Scoring");
  verb.add_option("--tokenize", command.tokenizer, "For BLEU. By default it follows --to")
      ->check(CLI::IsMember({"13a", "zh", "char"}));
  AddNumber(verb, "--samples", command.resampling.samples, 100, 100'000, "Of the bootstrap");
  verb.add_option("--seed", command.resampling.seed, "Of the samples")->capture_default_str();
}

void AddFlags(CLI::App& verb, ModelsCommand& command) {
  command.connection.timeout_seconds = 10;
  AddCommonFlags(verb, command);
}

void AddFlags(CLI::App& verb, PullCommand& command) {
  verb.add_option("model,--model", command.models, "NAME, NAME@REVISION or a folder");
  verb.add_option("--pair", command.pairs, "Such as en-de")->allow_extra_args(false);
  verb.add_option("--config", command.config, "The server's config file, for its models");
  verb.add_option("--cache-dir", command.cache_dir, "As the server takes it");
  verb.add_flag("--json", command.json, "Write the log's records to standard output");
}

void AddFlags(CLI::App& verb, HealthCommand& command) {
  command.connection.timeout_seconds = 5;
  AddCommonFlags(verb, command);
  verb.option_defaults()->group("Check");
  verb.add_option("--service", command.service, "Ask about this name, such as liveness")
      ->check(Utf8());
  AddNumber(verb, "--wait", command.wait_seconds, 0, kDay, "Seconds to keep asking");
}

// Nothing if the program should go on. Otherwise the help or the error has been printed.
std::optional<Exit> Parse(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::kOk : Exit::kUsage;
  }
}

Exit Finish(const absl::StatusOr<Exit>& result) {
  if (!result.ok()) Say(absl::StrCat("tercuman: ", result.status().message()));
  return result.value_or(Exit::kFailed);
}

template <typename VerbCommand>
Exit Run(CLI::App& verb, int argc, char** argv) {
  VerbCommand command;
  // With no short flag, a text that starts with a hyphen cannot be taken for one.
  verb.set_help_flag("--help", "Print this help");
  AddFlags(verb, command);
  if (const std::optional<Exit> exit = Parse(verb, argc, argv)) return *exit;
  return Finish(command.Run());
}

// Each --versus starts a command line of its own, which changes a copy of the first system.
Exit RunEval(CLI::App& verb, int argc, char** argv) {
  EvalCommand command = {.systems = {{}}};
  char** const end = argv + argc;
  for (char **first = argv, **last = argv; last != end; first = last) {
    last = std::find(first + 1, end, std::string_view("--versus"));
    if (first != argv) {
      const EvalCommand::System& base = command.systems.front();
      command.systems.push_back(
          {base, "", base.request, base.glossary, "", absl::StrJoin(first + 1, last, " ")});
    }
    CLI::App part(verb.get_description(), verb.get_name());
    part.set_help_flag("--help", "Print this help");
    AddFlags(part, command);
    if (first != argv) {
      // The first system has read the environment, and its flags must keep winning over it.
      for (CLI::Option* option : part.get_options()) option->envname("");
    }
    part.callback([&] {
      if (last != end) return;
      if (command.references.empty()) throw CLI::RequiredError("--reference");
      for (const EvalCommand::System& system : command.systems) {
        if (command.input.empty() && system.translations.empty())
          throw CLI::RequiredError("--input");
      }
    });
    if (const std::optional<Exit> exit = Parse(part, last - first, first)) return *exit;
  }
  return Finish(command.Run());
}

struct Verb {
  const char* name;
  const char* help;
  Exit (*run)(CLI::App& verb, int argc, char** argv);
};

constexpr Verb kVerbs[] = {
    {"translate", "Translate arguments, standard input or a file", Run<TranslateCommand>},
    {"load", "Measure a server under load", Run<LoadCommand>},
    {"eval", "Measure BLEU and chrF, and compare systems", RunEval},
    {"score", "Say how likely the model finds given translations", Run<ScoreCommand>},
    {"models", "List the server's models and language pairs", Run<ModelsCommand>},
    {"pull", "Download and prepare models on this machine", Run<PullCommand>},
    {"health", "Exit 0 if the server is ready", Run<HealthCommand>},
};

Exit Main(int argc, char** argv) {
  CLI::App app("The client of the Tercuman translation server.", "tercuman");
  for (const Verb& verb : kVerbs) {
    if (argc > 1 && std::string_view(argv[1]) == verb.name) {
      // A subcommand of CLI11 would give "--" and "++" meanings of its own among the texts.
      CLI::App own(verb.help, absl::StrCat("tercuman ", verb.name));
      return verb.run(own, argc - 1, argv + 1);
    }
    app.add_subcommand(verb.name, verb.help);
  }
  app.set_version_flag("--version", "tercuman " TERCUMAN_VERSION);
  app.require_subcommand(1)->failure_message(CLI::FailureMessage::help);
  return Parse(app, argc, argv).value_or(Exit::kUsage);
}

}  // namespace
}  // namespace tercuman::client

int main(int argc, char** argv) {
  // What gRPC would log also reaches the user in a call's status.
  setenv("GRPC_VERBOSITY", "NONE", /*replace=*/0);
  return static_cast<int>(tercuman::client::Main(argc, argv));
}
