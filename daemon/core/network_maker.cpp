#include "daemon/core/network_maker.h"

namespace ethosu::daemon {

// Networks of one model are charged for one copy of its file, so they must hold only one.
std::shared_ptr<const SharedBytes> NetworkMaker::Share(const std::string& hash,
                                                       const SharedBytes& file) {
  const std::lock_guard lock(mutex_);
  std::erase_if(files_, [](const auto& item) { return item.second.expired(); });
  std::shared_ptr<const SharedBytes> shared = files_[hash].lock();
  if (!shared) files_[hash] = shared = std::make_shared<const SharedBytes>(file);
  return shared;
}

Books NetworkMaker::BooksFor(const Network& network, const Origin& origin) {
  constexpr size_t kHashDigits = 12;
  const NetworkInfo& info = *network.info();
  Ledger::Key key{network.account().name(), !origin.served_name.empty(), origin.served_name};
  if (!key.served) {
    key.network = info.label.empty() ? info.model_hash.substr(0, kHashDigits) : info.label;
  }
  return {++made_, std::make_shared<Tally>(), ledger_.For(std::move(key)), &captures_};
}

Result<std::shared_ptr<Network>> NetworkMaker::Load(Account& account, const SharedBytes& file,
                                                    Reservation charge, Origin& origin) {
  ETHOSU_ASSIGN(auto network, loader_.Load(account, file, std::move(charge), *origin.options));
  origin.file = Share(network->info()->model_hash, file);
  return network;
}

Result<std::shared_ptr<Network>> NetworkMaker::Make(Account& account, const SharedBytes& file,
                                                    Reservation charge, Origin origin) {
  ETHOSU_ASSIGN(auto network, Load(account, file, std::move(charge), origin));
  network->Settle(origin, BooksFor(*network, origin));
  return network;
}

Result<std::shared_ptr<Network>> NetworkMaker::Remake(const Network& old, const SharedBytes& file) {
  Origin origin = old.origin();
  ETHOSU_ASSIGN(auto network, Load(old.account(), file, {}, origin));
  network->Settle(std::move(origin), old.books());
  return network;
}

Result<std::shared_ptr<Network>> NetworkMaker::Fork(const Network& source) {
  ETHOSU_ASSIGN(auto network, source.Fork());
  Origin origin = source.origin();
  origin.tie = Origin::Tie::kFixed;
  network->Settle(origin, BooksFor(*network, origin));
  network->SetSuperseded(source.superseded());
  return network;
}

}  // namespace ethosu::daemon
