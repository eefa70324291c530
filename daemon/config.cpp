#include "daemon/config.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <grp.h>
#include <pwd.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <span>
#include <sstream>

namespace ethosu::daemon {
namespace {

constexpr int kMaxCount = 1'000'000;

// Reads the keys of one table. The first failure is kept, and a key that nobody asks for is one.
class Section {
 public:
  Section(const toml::table& table, Status& failure) : table_(table), failure_(failure) {}
  Section(const Section&) = delete;
  ~Section() {
    for (const auto& [key, value] : table_) {
      if (known_.contains(key.str())) continue;
      // It explains a missing key better than the other way round.
      failure_ = InvalidArgument("line {}: unknown key \"{}\"; the keys here are {}",
                                 key.source().begin.line, key.str(), fmt::join(known_, ", "));
      break;
    }
  }

  bool Has(std::string_view key) const { return table_.contains(key); }

  void Require(bool condition, std::string_view key, std::string_view rule) {
    if (condition || !failure_.ok()) return;
    const toml::node* place = Has(key) ? table_.get(key) : &table_;
    failure_ = InvalidArgument("line {}: \"{}\" {}", place->source().begin.line, key, rule);
  }

  void Read(std::string_view key, bool& value) { ReadExact(key, value, "must be true or false"); }

  void Read(std::string_view key, std::string& value) {
    ReadExact(key, value, "must be text in quotes");
  }

  void Read(std::string_view key, std::vector<std::string>& values) {
    const toml::node* node = Find(key);
    if (!node) return;
    const toml::array* list = node->as_array();
    Require(list && (list->empty() || list->is_homogeneous<std::string>()), key,
            "must be a list of texts, such as [\"simd\", \"ref\"]");
    if (!failure_.ok()) return;
    for (const toml::node& item : *list) values.push_back(item.as_string()->get());
  }

  void Read(std::string_view key, int& value, int least, int most) {
    value = static_cast<int>(Integer(key, least, most).value_or(value));
  }

  void Read(std::string_view key, std::chrono::milliseconds& value, int least) {
    constexpr int64_t kYear = int64_t{365} * 24 * 3600 * 1000;
    value = std::chrono::milliseconds(Integer(key, least, kYear).value_or(value.count()));
  }

  template <class Size>
  void ReadSize(std::string_view key, Size& value) {
    const toml::node* node = Find(key);
    if (!node) return;
    const auto size = ParseSize(node->is_integer() ? std::to_string(node->as_integer()->get())
                                                   : node->value_or(std::string()));
    Require(size.ok(), key, "must be a size, such as \"64 MiB\"");
    if (size.ok()) value = *size;
  }

  template <class Enum>
  void ReadChoice(std::string_view key, Enum& value, std::span<const std::string_view> names) {
    const toml::node* node = Find(key);
    if (!node) return;
    const auto found = std::ranges::find(names, node->value_or(std::string()));
    Require(found != names.end(), key, fmt::format("must be one of {}", fmt::join(names, ", ")));
    if (found != names.end()) value = static_cast<Enum>(found - names.begin());
  }

  // A number, or a name that `look_up` knows.
  void ReadId(std::string_view key, std::optional<id_t>& id,
              std::optional<id_t> (*look_up)(const char*)) {
    if (const auto name = table_[key].value_exact<std::string>()) {
      Find(key);
      id = look_up(name->c_str());
      // As chown does, take digits that are nobody's name for the number.
      id_t number = 0;
      const char* const end = name->data() + name->size();
      if (!id && std::from_chars(name->data(), end, number) == std::from_chars_result{end, {}})
        id = number;
      Require(id.has_value(), key, fmt::format("names {}, which this machine lacks", *name));
    } else if (const auto number = Integer(key, 0, UINT32_MAX - 1)) {
      id = static_cast<id_t>(*number);
    }
  }

  void Table(std::string_view key, const std::function<void(Section&)>& read) {
    const toml::node* node = Find(key);
    Require(!node || node->is_table(), key, fmt::format("must be a table, written [{}]", key));
    if (node && node->is_table()) Enter(*node, read);
  }

  void Tables(std::string_view key, const std::function<void(Section&)>& read) {
    const toml::node* node = Find(key);
    Require(!node || node->is_array_of_tables(), key, fmt::format("must be written [[{}]]", key));
    if (!node || !node->is_array_of_tables()) return;
    for (const toml::node& item : *node->as_array()) Enter(item, read);
  }

 private:
  const toml::node* Find(std::string_view key) {
    known_.insert(key);
    return table_.get(key);
  }

  void Enter(const toml::node& table, const std::function<void(Section&)>& read) {
    Section section(*table.as_table(), failure_);
    read(section);
  }

  template <class T>
  void ReadExact(std::string_view key, T& value, std::string_view rule) {
    const toml::node* node = Find(key);
    if (!node) return;
    Require(node->is<T>(), key, rule);
    value = node->value_exact<T>().value_or(value);
  }

  std::optional<int64_t> Integer(std::string_view key, int64_t least, int64_t most) {
    const toml::node* node = Find(key);
    if (!node) return {};
    const auto number = node->value_exact<int64_t>();
    const bool fits = number && *number >= least && *number <= most;
    Require(fits, key, fmt::format("must be a whole number from {} to {}", least, most));
    return fits ? number : std::nullopt;
  }

  const toml::table& table_;
  Status& failure_;
  std::set<std::string_view> known_;
};

std::optional<id_t> UserId(const char* name) {
  const passwd* user = getpwnam(name);
  return user ? std::optional(user->pw_uid) : std::nullopt;
}

std::optional<id_t> GroupId(const char* name) {
  const group* found = getgrnam(name);
  return found ? std::optional(found->gr_gid) : std::nullopt;
}

void ReadPolicy(Section& section, Policy& policy) {
  section.Read("weight", policy.weight, 1, 10'000);
  section.ReadChoice("max_priority", policy.max_priority, kPriorityNames);
  section.ReadSize("memory", policy.memory);
  section.ReadSize("device_memory", policy.device_memory);
  section.Read("networks", policy.networks, 0, kMaxCount);
  section.Read("buffers", policy.buffers, 0, kMaxCount);
  section.Read("inferences", policy.inferences, 0, kMaxCount);
  section.Read("connections", policy.connections, 0, kMaxCount);
  section.Read("sessions", policy.sessions, 0, kMaxCount);
  section.Read("calls", policy.calls, 1, kMaxCount);
  section.Read("max_run_time_ms", policy.max_run_time, 1);
  section.Read("max_npu_time_ms", policy.max_npu_time, 0);
}

void ReadAccount(Section& section, Config& config) {
  AccountRule rule{.policy = config.defaults};
  section.Read("name", rule.name);
  section.Require(!rule.name.empty(), "name", "is missing");
  section.Require(std::ranges::count(config.accounts, rule.name, &AccountRule::name) == 0, "name",
                  "is already that of another account");
  section.ReadId("user", rule.uid, UserId);
  section.ReadId("group", rule.gid, GroupId);
  section.Read("certificate", rule.certificate);
  ReadPolicy(section, rule.policy);
  config.accounts.push_back(std::move(rule));
}

void ReadListener(Section& section, Config& config) {
  ListenerConfig listener;
  section.Read("address", listener.address);
  section.Require(!listener.address.empty(), "address", "is missing");
  section.ReadId("group", listener.group, GroupId);
  bool everyone = false;
  section.Read("everyone", everyone);
  listener.mode = everyone ? 0666 : listener.group ? 0660 : 0600;
  for (const auto& [key, path] : {std::pair{"certificate", &listener.certificate},
                                  {"key", &listener.key},
                                  {"client_ca", &listener.client_ca}}) {
    section.Read(key, *path);
    section.Require(path->empty() || listener.address.starts_with("tcp:"), key,
                    "is only for a tcp: address");
  }
  for (const char* key : {"group", "everyone"}) {
    section.Require(!section.Has(key) || listener.address.starts_with("unix:"), key,
                    "is only for a unix: address");
  }
  section.Read("account", listener.account);
  section.Require(listener.account.empty() ||
                      std::ranges::count(config.accounts, listener.account, &AccountRule::name) > 0,
                  "account", "is not the name of an [[account]]");
  config.listeners.push_back(std::move(listener));
}

void ReadModel(Section& section, Config& config) {
  ModelRule rule;
  section.Read("hash", rule.hash);
  section.Require(rule.hash.size() == 64 &&
                      rule.hash.find_first_not_of("0123456789abcdef") == std::string::npos,
                  "hash", "must be what sha256sum prints for the file");
  section.Read("trusted", rule.trusted);
  section.Read("backends", rule.backends);
  config.model_rules.push_back(std::move(rule));
}

void ReadNpu(Section& section, Config& config) {
  section.Read("device", config.device);
  section.Read("kernel_interface", config.npu.kernel_interface);
  section.Read("required", config.npu.required);
  section.ReadSize("memory", config.npu.memory_limit);
  section.Read("watchdog_ms", config.npu.watchdog, 1);
  section.Read("recovery_file", config.npu.recovery_file);
}

void ReadOpenCl(Section& section, OpenClOptions& options) {
  section.Read("library", options.library);
  section.Read("device", options.device);
  section.Read("fusion", options.fusion);
  section.Read("cache", options.cache_folder);
}

void ReadTop(Section& top, Config& config) {
  top.ReadChoice("log_level", config.log_level, kLogLevelNames);
  top.Read("metrics_listen", config.metrics_listen);
  top.Read("models", config.models);
  top.Read("threads", config.threads, 1, kMaxThreads);
  top.Read("cpu_workers", config.cpu_workers, 1, kMaxThreads);
  top.Read("simd", config.catalog.simd);
  top.Read("plugins", config.catalog.plugin_folders);
  top.Read("backends", config.backends);
  top.Read("disabled_backends", config.disabled_backends);
  top.ReadSize("memory", config.memory);
  top.ReadSize("max_message", config.max_message);
  top.Require(config.max_message >= size_t{1} << 20 && config.max_message <= size_t{1} << 30,
              "max_message", "must be from 1 MiB to 1 GiB");
  top.Read("idle_expiry_ms", config.idle_expiry, 1);
  top.Read("notice_ms", config.notice, 0);
  top.Read("drain_ms", config.drain, 0);
  top.Read("shared_memory", config.shared_memory);
  top.Read("spin_us", config.spin_us, 0, 1000);
  top.Table("npu", [&](Section& section) { ReadNpu(section, config); });
  top.Table("opencl", [&](Section& section) { ReadOpenCl(section, config.catalog.opencl); });
  top.Table("defaults", [&](Section& section) { ReadPolicy(section, config.defaults); });
  top.Tables("account", [&](Section& section) { ReadAccount(section, config); });
  top.Tables("listener", [&](Section& section) { ReadListener(section, config); });
  top.Tables("model", [&](Section& section) { ReadModel(section, config); });
}

}  // namespace

size_t PhysicalMemory() {
  const uint64_t bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return std::min<uint64_t>(bytes, SIZE_MAX);
}

Result<Config> ParseConfig(std::string_view text) {
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& error) {
    return InvalidArgument("line {}: {}", error.source().begin.line, error.description());
  }
  Config config;
  Status failure;
  {
    Section top(table, failure);
    ReadTop(top, config);
  }
  ETHOSU_TRY(failure);
  for (const auto& [key, value] : table) {
    std::ostringstream printed;
    printed << toml::json_formatter(value);
    config.settings.emplace(key.str(), printed.str());
  }
  return config;
}

Result<size_t> ParseSize(std::string_view text) {
  size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  std::string_view unit = text.substr(end - text.data());
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  constexpr std::array<std::string_view, 4> kUnits = {"", "KiB", "MiB", "GiB"};
  const size_t power = std::ranges::find(kUnits, unit) - kUnits.begin();
  if (error != std::errc() || power == kUnits.size() || count > SIZE_MAX >> (10 * power)) {
    return InvalidArgument("\"{}\" is not a size, such as 64MiB", text);
  }
  return count << (10 * power);
}

}  // namespace ethosu::daemon
