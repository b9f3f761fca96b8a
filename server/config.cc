#include "server/config.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "server/names.h"
#include "server/resources.h"

namespace tercuman::server {
namespace {

constexpr int kUsageError = 2;
constexpr char kDefaultModel[] = "google-t5/t5-small";

std::string Variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

std::filesystem::path DefaultCacheDir() {
  if (const std::string cache = Variable("XDG_CACHE_HOME"); !cache.empty()) {
    return cache + "/tercuman";
  }
  const std::string home = Variable("HOME");
  return home.empty() ? "" : home + "/.cache/tercuman";
}

bool ParseSize(std::string text, size_t& bytes) try {
  return CLI::AsSizeValue(/*kb_is_1000=*/false)(text).empty() && absl::SimpleAtoi(text, &bytes);
} catch (const CLI::ValidationError&) {
  return false;
}

// TOML as people save it: with a byte order mark, or with underscores in the keys.
class ConfigFile : public CLI::ConfigTOML {
  std::vector<CLI::ConfigItem> from_config(std::istream& file) const override {
    const std::string content(std::istreambuf_iterator<char>(file), {});
    if (absl::StrContains(content, '\0')) throw CLI::FileError("--config: save the file as UTF-8");
    std::istringstream text(std::string(absl::StripPrefix(content, "\uFEFF")));
    std::vector<CLI::ConfigItem> items = CLI::ConfigTOML::from_config(text);
    for (CLI::ConfigItem& item : items) {
      item.name = absl::StrReplaceAll(absl::AsciiStrToLower(item.name), {{"_", "-"}});
    }
    return items;
  }
};

// Declares flags by the kind of their value, under the heading last given.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  void Heading(const char* heading) { app_.option_defaults()->group(heading); }

  void Switch(const char* name, bool& value, const char* help) { app_.add_flag(name, value, help); }

  void Address(const char* name, std::string& value, const char* help) {
    app_.add_option(name, value, help)->type_name("HOST:PORT")->capture_default_str();
  }

  // An empty path is refused: it is an unset shell variable, and must not turn a safeguard off.
  CLI::Option* Path(const char* name, std::filesystem::path& value, const char* help) {
    const auto set = [name, &value](const std::string& text) {
      if (text.empty()) throw CLI::ValidationError(name, "the path is empty");
      value = text;
    };
    return Add(name, set, "PATH", value.string(), help);
  }

  template <typename T>
  void Count(const char* name, T& value, int64_t least, int64_t most, const char* help) {
    const auto set = [=, &value](const std::string& text) {
      int64_t count = 0;
      if (!absl::SimpleAtoi(text, &count) || count < least || count > most) {
        throw CLI::ValidationError(
            name, absl::StrCat(text, " is not a whole number from ", least, " to ", most));
      }
      value = static_cast<T>(count);
    };
    Add(name, set, "N", absl::StrCat(value), help);
  }

  void Size(const char* name, size_t& value, size_t least, const char* help) {
    const auto set = [=, &value](const std::string& text) {
      if (!ParseSize(text, value) || value < least) {
        throw CLI::ValidationError(name, absl::StrCat(text, " is not a size of at least ", least,
                                                      " bytes, such as 4096 or 64MiB"));
      }
    };
    const bool whole = value % (1 << 20) == 0;
    Add(name, set, "SIZE", whole ? absl::StrCat(value >> 20, "MiB") : absl::StrCat(value), help);
  }

  void Time(const char* name, absl::Duration& value, bool may_be_zero, const char* help) {
    const auto set = [=, &value](const std::string& text) {
      const absl::Duration least = absl::Milliseconds(may_be_zero ? 0 : 1);
      if (!(absl::ParseDuration(text, &value) || absl::ParseDuration(text + "s", &value)) ||
          value < least || value > absl::Hours(24 * 20)) {
        throw CLI::ValidationError(name, absl::StrCat(text, " is not a time from ", least,
                                                      " to 480h, such as 500ms, 30s or 5m"));
      }
    };
    Add(name, set, "TIME", absl::FormatDuration(value), help);
  }

  // Repeated, or with commas. `read` gives nothing for a text that is not `what`.
  template <typename T>
  void List(const char* name, std::vector<T>& values, std::optional<T> (*read)(std::string_view),
            const char* type, const char* what, const char* help) {
    const auto set = [=, &values](const std::vector<std::string>& texts) {
      for (const std::string& text : texts) {
        const std::optional<T> value = read(text);
        if (!value) throw CLI::ValidationError(name, absl::StrCat(text, " is not ", what));
        values.push_back(*value);
      }
    };
    app_.add_option_function<std::vector<std::string>>(name, set, help)
        ->type_name(type)
        ->delimiter(',')
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  CLI::Option* Add(const char* name, const std::function<void(const std::string&)>& set,
                   const char* type, const std::string& shown_default, const char* help) {
    return app_.add_option_function<std::string>(name, set, help)
        ->type_name(type)
        ->default_str(shown_default);
  }

 private:
  CLI::App& app_;
};

void DeclareModels(CLI::App& app, Flags& flags, Config& config) {
  ModelOptions& models = config.models;
  flags.Heading("Models");
  app.add_option("--model", models.names, "A model to serve. Repeat it, or use commas, for more")
      ->type_name("NAME[@REVISION]|FOLDER")
      ->default_str(kDefaultModel)
      ->delimiter(',')
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  flags.List("--pair", models.pairs, LanguagePair::Parse, "SOURCE-TARGET",
             "two languages, as in en-de or en-zh_TW",
             "Serve the OPUS-MT model of a pair. Repeat it, or use commas");
  flags.Size("--memory-limit", models.memory_limit, 1, "Refuse models that do not fit in this");
  const auto set_precision = [&models](const std::string& text) {
    for (const Precision precision : {Precision::kInt8, Precision::kFloat32}) {
      models.precision = precision;
      if (absl::EqualsIgnoreCase(text, Name(precision))) return;
    }
    throw CLI::ValidationError("--precision", text + " is neither int8 nor float32");
  };
  flags.Add("--precision", set_precision, "int8|float32", Name(models.precision),
            "The type of the weights");
  flags.Path("--cache-dir", models.cache_dir, "Where downloaded and prepared models are kept");
  flags.Switch("--offline", models.offline, "Never download");
  flags.Switch("--prepare-only", config.prepare_only, "Download and prepare the models, then exit");
  flags.Count("--threads", config.threads, 1, 1024, "Workers. By default, one a usable core");
  flags.Size("--cache-size", config.translator.cache_bytes, 0,
             "Memory for translated sentences. 0 turns the cache off");
}

void DeclareNetwork(Flags& flags, Config& config) {
  GrpcOptions& grpc = config.grpc;
  flags.Heading("Network");
  flags.Address("--listen", config.listen, "gRPC. Port 0 picks a free one");
  flags.Address("--metrics-listen", config.metrics_listen, "/metrics, /livez and /readyz, in HTTP");
  flags.Address("--http-listen", config.http_listen, "The HTTP API and the page");
  flags.Time("--keepalive-time", grpc.keepalive_time, false, "Ping a connection this long silent");
  flags.Time("--keepalive-timeout", grpc.keepalive_timeout, false,
             "Close it if no answer comes in this time");
  flags.Time("--max-connection-age", grpc.max_connection_age, true,
             "Ask clients to reconnect after this time. 0 is never");

  flags.Heading("Access");
  CLI::Option* certificate = flags.Path("--tls-cert", config.tls.certificate, "The server's chain");
  CLI::Option* key = flags.Path("--tls-key", config.tls.key, "Its private key");
  certificate->needs(key);
  key->needs(certificate);
  flags.Path("--tls-client-ca", config.tls.client_ca, "Require client certificates signed by this")
      ->needs(certificate);
  flags.Path("--api-keys-file", config.api_keys_file,
             "Lines of: NAME KEY [interactive|bulk]. TERCUMAN_API_KEYS can hold such lines too");
  flags.Switch("--allow-anonymous", config.allow_anonymous,
               "Serve beyond loopback with neither keys nor mutual TLS");
  flags.List("--http-allow-origin", config.sites.origins, SitePolicy::ReadOrigin, "ORIGIN",
             "an origin, such as https://example.org",
             "Let its pages call the HTTP API, or * for all");
  flags.List("--http-allow-host", config.sites.hosts, SitePolicy::ReadHost, "HOST",
             "a host, such as translate.example.org",
             "Answer in HTTP only to these names and to loopback's");
}

void DeclareLimits(Flags& flags, Config& config) {
  constexpr int kMany = 1 << 24;
  ServiceOptions& service = config.service;
  int* queue_limit = config.translator.queue_limit;
  flags.Heading("Limits");
  flags.Count("--max-texts", service.max_texts, 1, kMany, "Texts in a request");
  flags.Size("--max-request-bytes", service.max_request_bytes, 1, "Text in a request");
  flags.Count("--interactive-texts", service.interactive_texts, 0, kMany,
              "A request with more texts is bulk, unless it says otherwise");
  flags.Size("--interactive-bytes", service.interactive_bytes, 0, "So is one with more text");
  flags.Count("--interactive-queue", queue_limit[static_cast<int>(Priority::kInteractive)], 1,
              kMany, "Unfinished interactive sentences");
  flags.Count("--bulk-queue", queue_limit[static_cast<int>(Priority::kBulk)], 1, kMany,
              "Unfinished bulk sentences");
  flags.Size("--max-held-bytes", service.max_held_bytes, 1, "Requests in flight, for a priority");
  flags.Time("--send-timeout", config.grpc.send_timeout, false,
             "For a client to read a finished reply");
  flags.Count("--max-connections", config.grpc.max_connections, 1, kMany,
              "Of gRPC, and as many of HTTP");
  flags.Count("--max-streams", config.grpc.max_streams, 1, kMany, "Calls on one connection");
  flags.Size("--grpc-memory", config.grpc.buffer_bytes, 1 << 24, "gRPC's own buffers");
  flags.Size("--http-memory", config.http.buffer_bytes, 1,
             "Large bodies of unanswered HTTP requests");
  flags.Time("--http-timeout", config.http.timeout, false,
             "For the next HTTP request to arrive, then for its body");
}

void DeclareLifeCycle(Flags& flags, Config& config) {
  flags.Heading("Life cycle");
  flags.Time("--stall-timeout", config.stall_timeout, false,
             "Fail liveness when work waits this long with no step made");
  flags.Time("--drain-delay", config.drain_delay, true,
             "After SIGTERM, go on accepting calls this long while unready");
  flags.Time("--grace-period", config.grace_period, true,
             "Then wait this long for the calls in flight");
  flags.Switch("--log-calls", config.service.log_calls,
               "Log a line for each call. On, unless --log-calls=false");
}

// Adds a flag for each variable whose flag was not given. CLI11's own support ranks variables below
// the config file, and ignores a wrong one in silence. Returns the variables by flag.
std::vector<std::pair<std::string, std::string>> AddVariables(const CLI::App& app,
                                                              std::vector<std::string>& arguments) {
  std::vector<std::pair<std::string, std::string>> used;
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() || option == app.get_version_ptr()) continue;
    const std::string flag = option->get_name();
    const std::string name =
        "TERCUMAN_" + absl::StrReplaceAll(absl::AsciiStrToUpper(flag.substr(2)), {{"-", "_"}});
    const bool given = std::ranges::any_of(arguments, [&](const std::string& argument) {
      return argument.substr(0, argument.find('=')) == flag;
    });
    if (given || Variable(name).empty()) continue;
    arguments.insert(arguments.begin(), absl::StrCat(flag, "=", Variable(name)));
    used.emplace_back(flag, name);
  }
  return used;
}

}  // namespace

std::variant<Config, int> ReadConfig(int argc, const char* const* argv) {
  Config config{
      .models = {.memory_limit = UsableMemory() >> 20 << 20, .cache_dir = DefaultCacheDir()},
      .threads = UsableCores()};
  if (const char* keys = std::getenv("TERCUMAN_API_KEYS")) config.api_keys = keys;
  if (const std::string usual = Variable("TERCUMAN_DEFAULT_HTTP_LISTEN"); !usual.empty()) {
    config.http_listen = usual;
  }

  CLI::App app("Serves translation models over gRPC and HTTP.", "tercuman-server");
  app.footer(
      "Each flag is also a variable (--cache-size is TERCUMAN_CACHE_SIZE) and a key of the config "
      "file (cache-size). A flag wins over a variable, and a variable over the file.");
  app.set_version_flag("--version", "tercuman-server " TERCUMAN_VERSION);
  app.set_config("--config", "", "A TOML file of flags")->type_name("PATH");
  app.config_formatter(std::make_shared<ConfigFile>());
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  Flags flags(app);
  DeclareModels(app, flags, config);
  DeclareNetwork(flags, config);
  DeclareLimits(flags, config);
  DeclareLifeCycle(flags, config);

  std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto variables = AddVariables(app, arguments);
  std::ranges::reverse(arguments);  // As CLI11 takes them.
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return EXIT_SUCCESS;
    if (error.get_name() == "ConfigError")
      std::cerr << "The keys of --config are the flags' names.\n";
    for (const auto& [flag, name] : variables) {
      if (absl::StrContains(error.what(), flag))
        std::cerr << flag << " came from " << name << ".\n";
    }
    return kUsageError;
  }
  if (config.models.names.empty() && config.models.pairs.empty()) {
    config.models.names = {kDefaultModel};
  }
  config.http.max_connections = config.grpc.max_connections;
  config.http.send_timeout = config.grpc.send_timeout;
  config.http.max_connection_age = config.grpc.max_connection_age;
  config.service.workers = config.threads;
  return config;
}

}  // namespace tercuman::server
