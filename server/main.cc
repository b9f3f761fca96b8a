// tercuman-server: puts the engine, the service and the listeners together, and runs them.

#include <malloc.h>
#include <sys/resource.h>

#include <atomic>
#include <cstdlib>
#include <functional>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "engine/base/status_macros.h"
#include "server/config.h"
#include "server/health.h"
#include "server/http/gateway.h"
#include "server/http/probes.h"
#include "server/load_models.h"
#include "server/log.h"
#include "server/signals.h"
#include "server/task_queue.h"

namespace tercuman::server {
namespace {

absl::Status CheckExposure(const Config& config, const Address& address, bool has_keys) {
  if (address.IsLoopback()) return absl::OkStatus();
  if (has_keys && config.tls.certificate.empty()) {
    Log(LogLevel::kWarning, "no_tls", {{"message", "API keys cross the network in the clear."}});
  }
  if (has_keys || !config.tls.client_ca.empty() || config.allow_anonymous) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "Anyone who can reach ", address.ToString(),
      " could use this server. Give --api-keys-file or --tls-client-ca, or --allow-anonymous."));
}

// The usual soft limit of 1,024 is below --max-connections, and would fail the probes first.
void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// glibc gives each thread a heap, and none lends to another what it has free. Each of gRPC's many
// threads would grow to the largest burst that it ever happened to take. Workers allocate little,
// so eight can share a heap's lock.
void ShareHeaps(int workers) { mallopt(M_ARENA_MAX, (workers + 7) / 8); }

// Null if it is off.
absl::StatusOr<std::unique_ptr<HttpServer>> OpenGateway(const Config& config, Reloading<Pem>* tls,
                                                        Service& service, const Health& health) {
  if (absl::EqualsIgnoreCase(config.http_listen, kOff)) return nullptr;
  TERCUMAN_ASSIGN_OR_RETURN(const Address address, Address::Resolve(config.http_listen));
  TERCUMAN_RETURN_IF_ERROR(CheckExposure(config, address, service.needs_key()));
  HttpOptions options = config.http;
  options.tls = tls;
  SitePolicy sites = config.sites;
  sites.only_loopback = address.IsLoopback() && !service.needs_key();
  auto gateway = StartGateway(address, options, std::move(sites), service, health);
  if (gateway.ok()) return gateway;
  return absl::UnavailableError(
      absl::StrCat(gateway.status().message(), ". Change --http-listen, or set it to off."));
}

using ConfigReader = std::function<std::variant<Config, int>()>;

// All or nothing: after a failure `catalog` is as it was, and still served.
absl::Status Reload(const ConfigReader& read_config, int threads, Translator& translator,
                    Service& service, Catalog& catalog) {
  const std::variant<Config, int> parsed = read_config();
  const Config* config = std::get_if<Config>(&parsed);
  if (config == nullptr) return absl::InvalidArgumentError("The settings have the mistake above.");
  TERCUMAN_ASSIGN_OR_RETURN(catalog, LoadModels(config->models, threads, translator, catalog));
  service.Serve(catalog);
  return absl::OkStatus();
}

absl::Status Serve(const Config& config, const ConfigReader& read_config, Signals& signals) {
  TERCUMAN_ASSIGN_OR_RETURN(const Address grpc_address, Address::Resolve(config.listen));
  TERCUMAN_ASSIGN_OR_RETURN(const Address metrics_address, Address::Resolve(config.metrics_listen));
  TERCUMAN_ASSIGN_OR_RETURN(const auto keys, LoadApiKeys(config.api_keys_file, config.api_keys));
  TERCUMAN_RETURN_IF_ERROR(CheckExposure(config, grpc_address, keys != nullptr));
  TERCUMAN_ASSIGN_OR_RETURN(const auto tls, LoadTls(config.tls));
  RaiseDescriptorLimit();

  Metrics metrics;
  const auto scheduler =
      Scheduler::Start({.threads = config.threads, .on_step = [&metrics](int sentences, int rows) {
                          metrics.RecordStep(sentences, rows);
                        }});
  const auto translator = Translator::Create(*scheduler, config.translator);
  Health health([&scheduler] { return scheduler->load(); }, config.stall_timeout);
  Service service(config.service, *translator, metrics, keys.get());

  // The ports open before the models load: a taken port fails early, and probes get an answer.
  TERCUMAN_ASSIGN_OR_RETURN(
      const auto grpc, GrpcServer::Start(grpc_address, config.grpc, tls.get(), service, health));
  absl::Cleanup abandon = [&grpc] { grpc->Stop(absl::ZeroDuration()); };
  TERCUMAN_ASSIGN_OR_RETURN(
      const auto probes, StartProbes(metrics_address, health, [&] {
        return metrics.Render(
            {health.ready(), config.threads, scheduler->load(), config.translator, *translator});
      }));
  LogFields about = {{"listen", grpc->address().ToString()},
                     {"metrics_listen", probes->address().ToString()},
                     {"threads", int64_t{config.threads}},
                     {"version", TERCUMAN_VERSION}};
  TERCUMAN_ASSIGN_OR_RETURN(const auto gateway, OpenGateway(config, tls.get(), service, health));
  if (gateway) about.emplace_back("http_listen", gateway->address().ToString());
  Log(LogLevel::kInfo, "listening", about);

  TERCUMAN_ASSIGN_OR_RETURN(Catalog catalog,
                            LoadModels(config.models, config.threads, *translator, {}));
  malloc_trim(0);  // What loading freed would stay resident.
  signals.Serving();
  service.Serve(catalog);
  health.set_ready(true);
  grpc->AnnounceHealth();
  Log(LogLevel::kInfo, "ready", about);

  std::atomic<int> reloads = 0;  // Running or waiting.
  TaskQueue reloader(1);
  while (signals.Next() == Signals::Order::kReload) {
    if (reloads > 1) continue;  // The one that waits has yet to read anything.
    ++reloads;
    reloader.Add([&] {
      const absl::Status status =
          Reload(read_config, config.threads, *translator, service, catalog);
      malloc_trim(0);
      metrics.RecordReload(status.ok());
      LogFields fields = {{"what", "models"}};
      if (!status.ok()) fields.emplace_back("message", std::string(status.message()));
      Log(status.ok() ? LogLevel::kInfo : LogLevel::kError,
          status.ok() ? "reloaded" : "reload_failed", fields);
      --reloads;
    });
  }
  health.set_ready(false);
  grpc->AnnounceHealth();
  Log(LogLevel::kInfo, "draining");
  absl::SleepFor(config.drain_delay);
  std::move(abandon).Cancel();
  const absl::Time deadline = absl::Now() + config.grace_period;
  if (gateway) gateway->Drain();
  bool finished = grpc->Stop(config.grace_period);
  if (gateway) finished &= gateway->Stop(deadline);
  if (!finished) {
    Log(LogLevel::kWarning, "calls_cut_off", {{"message", "They outlasted --grace-period."}});
  }
  Log(LogLevel::kInfo, "stopped");
  if (reloads > 0) std::_Exit(EXIT_SUCCESS);  // A download may have minutes to go.
  return absl::OkStatus();
}

int Main(int argc, const char* const* argv) {
  const ConfigReader read_config = [=] { return ReadConfig(argc, argv); };
  const std::variant<Config, int> parsed = read_config();
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  const Config& config = std::get<Config>(parsed);
  ShareHeaps(config.threads);  // Before there is a second thread.
  static auto* const signals = new Signals(config.prepare_only ? EXIT_FAILURE : EXIT_SUCCESS);
  CaptureLibraryLogs();

  const absl::Status status = config.prepare_only ? PrepareModels(config.models, config.threads)
                                                  : Serve(config, read_config, *signals);
  if (status.ok()) return EXIT_SUCCESS;
  Log(LogLevel::kError, "fatal", {{"message", std::string(status.message())}});
  return EXIT_FAILURE;
}

}  // namespace
}  // namespace tercuman::server

int main(int argc, char** argv) { return tercuman::server::Main(argc, argv); }
