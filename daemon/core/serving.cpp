#include "daemon/core/serving.h"

namespace ethosu::daemon {
namespace {

using Tie = Origin::Tie;

constexpr std::string_view kHowToMoveOn =
    "read its metadata or load it again, or connect anew, to use the new ones";

std::string HandleOf(const Principal& principal, const std::string& name,
                     const std::string& tensors_hash) {
  return fmt::format("{}-{}/{}/{}/{}", Network::kKind, name, tensors_hash, principal.account.name(),
                     principal.owner);
}

Status NotServing(const ServedModel& model) {
  return model.problem.In(fmt::format("the model \"{}\" is not being served", model.name));
}

Origin OriginOf(const std::string& name, LoadOptions options, Tie tie) {
  if (options.label.empty()) options.label = name;
  return {nullptr, std::make_shared<const LoadOptions>(std::move(options)), name, tie};
}

// Other options give other tensors.
bool IsAsByName(const LoadOptions& options) {
  return options.signature.empty() && options.input_shapes.empty();
}

}  // namespace

Status ExplainRefusal(const Network& network, const Status& refusal) {
  const bool behind = network.superseded() && network.origin().tie == Tie::kByName;
  if (!behind || refusal.code() != Code::kInvalidArgument) return refusal;
  return InvalidArgument("{}. The model has been replaced, and may have other tensors: {}",
                         refusal.message(), kHowToMoveOn);
}

Serving::Serving(Loader& loader, NetworkMaker& maker, ObjectTable& objects, Accounts& accounts,
                 TaskPool& loads)
    : maker_(maker),
      objects_(objects),
      accounts_(accounts),
      loads_(loads),
      models_(loader, [this](const std::string& name) { Announce(name); }) {}

std::string Serving::Expected(const std::shared_ptr<const Principal>& principal,
                              const ServedName& served, const ServedVersion& version) {
  if (!served.tensors_hash.empty()) return served.tensors_hash;
  if (served.present) return version.tensors_hash;
  const std::lock_guard lock(mutex_);
  return BindingsOf(principal).try_emplace(served.name, version.tensors_hash).first->second;
}

Serving::TensorHashes& Serving::BindingsOf(const std::shared_ptr<const Principal>& principal) {
  if (bindings_.size() >= sweep_at_) {
    std::erase_if(bindings_, [](const auto& item) { return item.first.expired(); });
    sweep_at_ = 2 * bindings_.size() + 16;
  }
  return bindings_[principal];
}

void Serving::Bind(const std::shared_ptr<const Principal>& principal, const Network& network) {
  if (!IsAsByName(*network.origin().options)) return;
  const std::lock_guard lock(mutex_);
  BindingsOf(principal)[network.origin().served_name] = network.tensors_hash();
}

Held<Network> Serving::Find(const std::shared_ptr<const Principal>& principal,
                            const ServedName& served) {
  const auto version = models_.Current(served.name);
  if (!version) return {};
  Result<Held<Network>> held = objects_.Find<Network>(
      principal->owner, HandleOf(*principal, served.name, Expected(principal, served, *version)));
  return held.ok() ? std::move(*held) : Held<Network>{};
}

Result<Held<Network>> Serving::Open(const std::shared_ptr<const Principal>& principal,
                                    const ServedName& served) {
  ETHOSU_ASSIGN(const ServedModel model, models_.Refresh(served.name));
  if (!model.version) return NotServing(model);
  const std::string expected = Expected(principal, served, *model.version);
  const std::string handle = HandleOf(*principal, served.name, expected);
  if (auto held = objects_.Find<Network>(principal->owner, handle); held.ok()) return held;
  if (expected != model.version->tensors_hash) {
    return FailedPrecondition("the model \"{}\" has other tensors than the caller expects; {}",
                              served.name, kHowToMoveOn);
  }
  ETHOSU_ASSIGN(auto network, maker_.Make(principal->account, model.version->file, {},
                                          OriginOf(served.name, {}, Tie::kByName)));
  ETHOSU_TRY(objects_.Add(principal->owner, {handle, {}, network}));
  return Held<Network>{handle, {}, std::move(network)};
}

Result<std::shared_ptr<Network>> Serving::Load(Account& account, const ServedName& served,
                                               LoadOptions options) {
  ETHOSU_ASSIGN(const ServedModel model, models_.Refresh(served.name));
  Origin origin =
      OriginOf(served.name, std::move(options), served.keep_version ? Tie::kFixed : Tie::kFollows);
  if (model.version) return maker_.Make(account, model.version->file, {}, std::move(origin));
  if (model.withdrawn) return NotServing(model);
  Reservation charge;
  ETHOSU_ASSIGN(const SharedBytes file, models_.ReadUnproven(served.name, charge, account));
  return maker_.Make(account, file, std::move(charge), std::move(origin));
}

// Each account's turn comes after the loads that it has begun, so none of those is missed.
void Serving::Announce(const std::string& name) {
  for (const Account* account : accounts_.All()) {
    loads_.Post(account, [this, account, name] {
      const auto version = models_.Current(name);
      std::vector<Held<Network>> networks = objects_.All<Network>();
      std::erase_if(networks, [&](const Held<Network>& held) {
        return &held.object->account() != account || held.object->origin().served_name != name;
      });
      // Each old network goes before the next new one needs room.
      for (Held<Network>& held : networks) Follow(std::exchange(held, {}), version.get());
    });
  }
}

void Serving::Follow(const Held<Network>& held, const ServedVersion* version) {
  Network& network = *held.object;
  const Origin& origin = network.origin();
  if (!version) {
    if (origin.tie == Tie::kByName) objects_.Replace(held.handle, network, nullptr);
    return;
  }
  if (network.info()->model_hash == version->model_hash) {
    network.SetSuperseded(false);
    return;
  }
  const Status moved = Move(held, *version);
  if (moved.ok()) return;
  if (MayPass(moved)) models_.Remind(origin.served_name);
  if (network.SetSuperseded(true)) return;
  Log(origin.tie == Tie::kFixed ? LogLevel::kDebug : LogLevel::kWarning,
      "a network of {} stays with {} {:.12}: {}", network.account().name(), origin.served_name,
      network.info()->model_hash, moved.message());
}

Status Serving::Move(const Held<Network>& held, const ServedVersion& version) {
  const Network& old = *held.object;
  const auto differs = [] { return InvalidArgument("the new file has other tensors"); };
  if (old.origin().tie == Tie::kFixed) return InvalidArgument("it keeps its version");
  if (old.keeps_state()) return InvalidArgument("it has state, which would be lost");
  if (IsAsByName(*old.origin().options) && old.tensors_hash() != version.tensors_hash) {
    return differs();
  }
  ETHOSU_ASSIGN(std::shared_ptr<Network> fresh, maker_.Remake(old, version.file));
  if (fresh->tensors_hash() != old.tensors_hash()) return differs();
  if (fresh->keeps_state()) return InvalidArgument("the new file has state");
  objects_.Replace(held.handle, old, std::move(fresh));
  return {};
}

}  // namespace ethosu::daemon
